//! The order of numeric choices such as 16, 32, 64, which makes a categorical parameter ordinal.

use crate::numeric::random::Rng;

/// With fewer numbers, an order says nothing beyond equality.
const MIN_NUMBER_COUNT: usize = 3;

pub struct ChoiceOrder {
    /// The rank of each choice. None for one that is not a number, such as `null`.
    ranks: Vec<Option<usize>>,
    choices_by_rank: Vec<usize>,
}

impl ChoiceOrder {
    /// `choices` are distinct JSON texts. None if too few of them are numbers.
    pub fn new<'a>(choices: impl ExactSizeIterator<Item = &'a str>) -> Option<Self> {
        let mut ranks = vec![None; choices.len()];
        let mut numbers: Vec<(usize, f64)> = choices
            .enumerate()
            .filter_map(|(index, choice)| Some((index, choice.parse().ok()?)))
            .filter(|(_, number): &(usize, f64)| !number.is_nan())
            .collect();
        numbers.sort_by(|a, b| a.1.total_cmp(&b.1));
        let choices_by_rank: Vec<usize> = numbers.into_iter().map(|(index, _)| index).collect();
        choices_by_rank.iter().enumerate().for_each(|(rank, &index)| ranks[index] = Some(rank));
        (choices_by_rank.len() >= MIN_NUMBER_COUNT).then_some(Self { ranks, choices_by_rank })
    }

    fn get_rank(&self, coordinate: f64) -> Option<usize> {
        if coordinate.is_nan() { None } else { *self.ranks.get(coordinate as usize)? }
    }

    /// The rank of the choice at `coordinate`, normalised as an integer range is; or NaN.
    pub fn get_normalized_rank(&self, coordinate: f64) -> f64 {
        let normalize = |rank| (rank as f64 + 0.5) / self.choices_by_rank.len() as f64;
        self.get_rank(coordinate).map_or(f64::NAN, normalize)
    }

    /// The coordinate of the next smaller or larger choice.
    pub fn sample_neighbor(&self, coordinate: f64, rng: &mut Rng) -> Option<f64> {
        let rank = self.get_rank(coordinate)?;
        let is_larger =
            rank == 0 || rank + 1 < self.choices_by_rank.len() && rng.sample_bernoulli(0.5);
        Some(self.choices_by_rank[if is_larger { rank + 1 } else { rank - 1 }] as f64)
    }
}
