//! The ranking of a study at a checkpoint, and the training rows selected from it.

use rustc_hash::FxHashSet;

use crate::config::{CheckpointSchedule, SURROGATE};
use crate::observations::{DiversityCriterion, Observations, rank_rows};
use crate::pareto::{dominates, weakly_dominates};

/// The latest checkpoint of `schedule` that does not exceed `row_count`.
pub fn round_down_to_checkpoint(row_count: usize, schedule: CheckpointSchedule) -> usize {
    let interval = 1 << row_count.bit_width().saturating_sub(schedule.significant_bits);
    row_count - row_count % schedule.max_interval.min(interval)
}

#[derive(Clone, Default)]
pub struct Ranking {
    /// The best rows, best first.
    pub rows: Vec<usize>,
    /// How many leading rows form the Pareto front. 0 with one objective.
    pub front_size: usize,
}

impl Ranking {
    fn new(observations: &Observations, rows: Vec<usize>) -> Self {
        let is_on_front = |&(rank, &row): &(usize, &usize)| {
            let dominates_row = |&other: &usize| {
                dominates(observations.get_objectives(other), observations.get_objectives(row))
            };
            observations.objective_count() > 1
                && observations.is_feasible(row)
                && !rows[..rank].iter().any(dominates_row)
        };
        Self { front_size: rows.iter().enumerate().take_while(is_on_front).count(), rows }
    }

    /// The Pareto front, extended to `min_count` rows if that many are feasible.
    pub fn get_best_feasible_rows(
        &self,
        observations: &Observations,
        min_count: usize,
    ) -> Vec<usize> {
        let best = self.rows.iter().copied().take(self.front_size.max(min_count));
        best.filter(|&row| observations.is_feasible(row) && !observations.is_penalty[row]).collect()
    }
}

/// The ranking of the first `row_count` rows.
#[derive(Default)]
pub struct Checkpoint {
    pub row_count: usize,
    pub ranking: Ranking,
}

impl Checkpoint {
    pub fn new(observations: &Observations, row_count: usize, best_rows: Vec<usize>) -> Self {
        Self { row_count, ranking: Ranking::new(observations, best_rows) }
    }

    /// The best rows, the latest unsuccessful rows, and the latest rows. They concentrate as the
    /// search converges, which makes the surrogate local and accurate.
    pub fn select_training_rows(
        &self,
        observations: &Observations,
        dimension_count: usize,
    ) -> Vec<usize> {
        let size =
            SURROGATE.base_training_size + SURROGATE.training_rows_per_dimension * dimension_count;
        let size = size.next_multiple_of(8).min(SURROGATE.max_training_size);
        let best = self.ranking.rows.iter().take(size / SURROGATE.best_row_divisor);
        let unsuccessful = &observations.unsuccessful_rows;
        let unsuccessful =
            &unsuccessful[..unsuccessful.partition_point(|&row| row < self.row_count)];
        let unsuccessful =
            unsuccessful.iter().rev().take(size / SURROGATE.unsuccessful_row_divisor);
        let rows = best.chain(unsuccessful).copied().chain((0..self.row_count).rev());
        let mut selected = FxHashSet::default();
        rows.filter(|&row| selected.insert(row)).take(size).collect()
    }

    /// The ranking extended to the first `row_count` rows. A Pareto front is updated incrementally.
    pub fn extend_ranking(&self, observations: &Observations, row_count: usize) -> Ranking {
        let (Ranking { rows, front_size }, new_rows) = (&self.ranking, self.row_count..row_count);
        if *front_size == 0 {
            let rows = rows.iter().copied().chain(new_rows).collect();
            let criterion = DiversityCriterion::CrowdingDistance;
            return Ranking::new(
                observations,
                rank_rows(observations, rows, usize::MAX, criterion),
            );
        }
        let row_dominates = |a: usize, b: usize| {
            weakly_dominates(observations.get_objectives(a), observations.get_objectives(b))
        };
        let mut front = rows[..*front_size].to_vec();
        for row in new_rows.filter(|&row| observations.is_feasible(row)) {
            if !front.iter().any(|&other| row_dominates(other, row)) {
                front.retain(|&other| !row_dominates(row, other));
                front.insert(front.len().min(SURROGATE.front_insertion_index), row);
            }
        }
        Ranking { front_size: front.len(), rows: [&front, &rows[*front_size..]].concat() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoint_intervals_double_up_to_the_maximum() {
        let schedule = CheckpointSchedule { significant_bits: 2, max_interval: 8 };
        let checkpoints = (0..50).filter(|&n| round_down_to_checkpoint(n, schedule) == n);
        assert!(checkpoints.eq([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 40, 48]));
    }
}
