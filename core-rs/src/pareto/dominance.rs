//! Pareto dominance and non-dominated sorting of n points with m objectives.

use std::cmp::Ordering;

/// Whether `a` is at least as good as `b` in every objective.
#[inline]
pub fn weakly_dominates(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).fold(true, |all, (x, y)| all & (x <= y))
}

#[inline]
pub fn dominates(a: &[f64], b: &[f64]) -> bool {
    weakly_dominates(a, b) && a != b
}

/// The indices of the points of each front, in stable lexicographic order.
///
/// Efficient non-dominated sort with binary search (ENS-BS; Zhang et al. 2015). It takes O(n log n)
/// for m ≤ 2, where only the last point of a front can dominate a later one, and otherwise O(m n²).
pub fn sort_non_dominated(points: &[&[f64]]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[a].partial_cmp(points[b]).unwrap_or(Ordering::Equal));
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let point = points[index];
        let comparison_count = if point.len() <= 2 { 1 } else { usize::MAX };
        let rank = fronts.partition_point(|front| {
            front.iter().rev().take(comparison_count).any(|&other| dominates(points[other], point))
        });
        match fronts.get_mut(rank) {
            Some(front) => front.push(index),
            None => fronts.push(vec![index]),
        }
    }
    fronts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Rng;

    #[test]
    fn fronts_match_naive_peeling() {
        let mut rng = Rng::new(0);
        for objective_count in [1, 2, 3, 5, 9] {
            for level_count in [4, 30, 1_000_000] {
                let values: Vec<f64> = (0..150 * objective_count)
                    .map(|_| rng.sample_index(level_count))
                    .map(|level| if level == 3 { f64::INFINITY } else { level as f64 })
                    .collect();
                let points: Vec<&[f64]> = values.chunks(objective_count).collect();
                let mut remaining: Vec<usize> = (0..points.len()).collect();
                for mut front in sort_non_dominated(&points) {
                    let is_dominated = |&index: &usize| {
                        remaining.iter().any(|&other| {
                            let mut pairs = points[other].iter().zip(points[index]);
                            pairs.clone().all(|(a, b)| a <= b) && pairs.any(|(a, b)| a < b)
                        })
                    };
                    let (dominated, expected): (Vec<usize>, Vec<usize>) =
                        remaining.iter().copied().partition(is_dominated);
                    front.sort_unstable();
                    assert_eq!(front, expected);
                    remaining = dominated;
                }
                assert!(remaining.is_empty());
            }
        }
    }
}
