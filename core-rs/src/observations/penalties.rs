//! Detects penalty values: large constants that an objective returns where it cannot be evaluated.
//!
//! A penalty says that a point failed, and nothing about the objective. The surrogate therefore
//! models it as a failure, which makes the search independent of its size.
//!
//! A *penalty cluster* is a tight group of worst values, separated from the regular values by a gap.
//! A constant needs only a moderate gap; other values need an extreme one.

use crate::config::PENALTIES;

/// The smallest penalty value of one objective.
#[derive(Clone, Copy)]
struct Threshold {
    value: f64,
    /// Whether a penalty in this objective suffices. Otherwise all objectives must have one, since
    /// a moderately bad value may be a genuine trade-off.
    is_sufficient: bool,
}

#[derive(Default)]
pub struct PenaltyDetector {
    /// For each objective, the finite values of the first complete rows, ascending.
    samples: Vec<Vec<f64>>,
    sample_size: usize,
    thresholds: Vec<Threshold>,
}

fn get_range(sorted: &[f64]) -> f64 {
    sorted[sorted.len() - 1] - sorted[0]
}

/// Splits `sorted` at its largest gap, if the values above that gap form a tight cluster.
fn split_worst_cluster(sorted: &[f64]) -> Option<(&[f64], &[f64])> {
    let get_gap = |&index: &usize| sorted[index] - sorted[index - 1];
    let start = (1..sorted.len()).max_by(|a, b| get_gap(a).total_cmp(&get_gap(b)))?;
    let (regular, cluster) = sorted.split_at(start);
    let has_range = regular.chunk_by(|a, b| a == b).count() >= PENALTIES.min_regular_value_count;
    let is_tight = get_range(cluster) < PENALTIES.max_cluster_width * get_gap(&start);
    (has_range && is_tight).then_some((regular, cluster))
}

fn compute_threshold(sorted: &[f64]) -> Threshold {
    // A first penalty may still occur after the sample is full.
    let value = match sorted {
        [low, .., high] if low < high => high + PENALTIES.extreme_gap_ratio * (high - low),
        _ => f64::INFINITY,
    };
    let mut threshold = Threshold { value, is_sufficient: false };
    let mut remaining = sorted;
    for cluster_index in 0..PENALTIES.max_cluster_count {
        let Some((regular, cluster)) = split_worst_cluster(remaining) else { break };
        let gap_ratio = (cluster[0] - regular[regular.len() - 1]) / get_range(regular);
        let is_constant = cluster.len() > 1 && get_range(cluster) == 0.0;
        let is_extreme = gap_ratio > PENALTIES.extreme_gap_ratio;
        if is_extreme
            || cluster_index == 0 && is_constant && gap_ratio > PENALTIES.constant_gap_ratio
        {
            threshold = Threshold { value: cluster[0], is_sufficient: is_extreme && is_constant };
        }
        remaining = regular;
    }
    threshold
}

impl PenaltyDetector {
    /// Takes a complete row into account. Returns false if the sample was already full, in which
    /// case no earlier result of `is_penalty` changes.
    pub fn update(&mut self, objectives: &[f64]) -> bool {
        if self.sample_size == PENALTIES.max_sample_size {
            return false;
        }
        self.sample_size += 1;
        self.samples.resize(objectives.len(), Vec::new());
        for (sample, &value) in self.samples.iter_mut().zip(objectives) {
            if value.is_finite() {
                sample.insert(sample.partition_point(|&other| other < value), value);
            }
        }
        self.thresholds = self.samples.iter().map(|sample| compute_threshold(sample)).collect();
        true
    }

    pub fn is_penalty(&self, objectives: &[f64]) -> bool {
        let mut pairs = objectives.iter().zip(&self.thresholds);
        pairs.clone().all(|(&value, threshold)| value >= threshold.value)
            || pairs.any(|(&value, threshold)| threshold.is_sufficient && value >= threshold.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_penalty_rows<const N: usize>(rows: &[[f64; N]]) -> Vec<usize> {
        let mut detector = PenaltyDetector::default();
        rows.iter().for_each(|row| _ = detector.update(row));
        (0..rows.len()).filter(|&row| detector.is_penalty(&rows[row])).collect()
    }

    #[test]
    fn constant_and_extreme_values_are_penalties() {
        let regular = [[0.1], [0.5], [0.2], [0.9]];
        for penalties in [[10.0, 10.0], [1e10, 1e10 + 3.0], [1e9, 1e10], [f64::INFINITY, f64::MAX]]
        {
            assert_eq!(
                find_penalty_rows(&[&regular[..], &penalties.map(|y| [y])].concat()),
                [4, 5]
            );
        }
    }

    #[test]
    fn heavy_tails_ties_and_trade_offs_are_not_penalties() {
        assert!(find_penalty_rows(&[1.0, 2.0, 5.0, 1e2, 1e4, 1e6].map(|y| [y])).is_empty());
        assert!(find_penalty_rows(&[1.0, 2.0, 3.0, 4.0, 4.0].map(|y| [y])).is_empty());
        assert!(find_penalty_rows(&[0.0, 0.0, 1.0, 1.0].map(|y| [y])).is_empty());
        let rows = [[1.0, 0.9], [2.0, 0.8], [3.0, 0.7], [50.0, 0.1], [50.0, 0.2]];
        assert!(find_penalty_rows(&rows).is_empty());
    }
}
