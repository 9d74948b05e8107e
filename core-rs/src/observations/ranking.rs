//! The ranking of observations that every sampler uses, and a bounded set of the best.

use super::Observations;
use crate::config::HYPERVOLUME;
use crate::pareto::{
    order_by_crowding_distance, order_by_hypervolume_contribution, sort_non_dominated,
};
use crate::space::PointMatrix;

/// What orders the observations of one non-domination rank.
#[derive(Clone, Copy, PartialEq)]
pub enum DiversityCriterion {
    CrowdingDistance,
    HypervolumeContribution,
}

/// The best `max_count` of `rows`, best first.
///
/// Feasible rows come first: by value, or by non-domination rank and then `criterion`. Pruned rows
/// follow by last step and value, then infeasible rows by violation, then failed rows. The later row
/// wins a tie, so that the search drifts across a plateau.
pub fn rank_rows(
    observations: &Observations,
    mut rows: Vec<usize>,
    max_count: usize,
    criterion: DiversityCriterion,
) -> Vec<usize> {
    let Observations { tiers, tier_sort_keys, .. } = observations;
    let get_first_objective = |row| observations.get_objectives(row)[0];
    rows.sort_by(|&a, &b| {
        (tiers[a].cmp(&tiers[b]))
            .then(tier_sort_keys[a].total_cmp(&tier_sort_keys[b]))
            .then(get_first_objective(a).total_cmp(&get_first_objective(b)))
            .then(b.cmp(&a))
    });
    if observations.objective_count() > 1 {
        let feasible_count = rows.partition_point(|&row| observations.is_feasible(row));
        let values: Vec<&[f64]> =
            rows[..feasible_count].iter().map(|&row| observations.get_objectives(row)).collect();
        let mut ranked_rows = Vec::with_capacity(feasible_count);
        for front in sort_non_dominated(&values) {
            if ranked_rows.len() >= max_count {
                break;
            }
            let order = match criterion {
                _ if front.len() == 1 => vec![0],
                DiversityCriterion::CrowdingDistance => {
                    order_by_crowding_distance(&normalize_front(&values, &front))
                }
                DiversityCriterion::HypervolumeContribution => {
                    order_by_hypervolume_contribution(&normalize_front(&values, &front))
                }
            };
            ranked_rows.extend(order.iter().map(|&index| rows[front[index]]));
        }
        rows[..ranked_rows.len()].copy_from_slice(&ranked_rows);
    }
    rows.truncate(max_count);
    rows
}

/// The `values` at the indices in `front`, with each objective's finite range mapped to [0, 1].
fn normalize_front(values: &[&[f64]], front: &[usize]) -> PointMatrix {
    let objective_count = values[0].len();
    // Halving keeps the width of the widest range finite.
    let compute_range = |objective: usize| {
        let finite = front.iter().map(|&i| values[i][objective] / 2.0).filter(|x| x.is_finite());
        let (low, high) = finite.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        (low, if high > low { high - low } else { 1.0 })
    };
    let ranges: Vec<(f64, f64)> = (0..objective_count).map(compute_range).collect();
    let offset = HYPERVOLUME.infinity_offset;
    let mut points = PointMatrix::new(objective_count, front.len());
    for &index in front {
        let normalized =
            values[index].iter().zip(&ranges).map(|(x, (low, width))| (x / 2.0 - low) / width);
        points.push(normalized.map(|x| x.clamp(-offset, 1.0 + offset)));
    }
    points
}

/// The best rows so far. Rows are merged in batches with fixed boundaries, so the members do not
/// depend on when they are queried.
pub struct EliteSet {
    capacity: usize,
    batch_size: usize,
    criterion: DiversityCriterion,
    members: Vec<usize>,
    merged_row_count: usize,
}

impl EliteSet {
    pub fn new(capacity: usize, batch_size: usize, criterion: DiversityCriterion) -> Self {
        Self { capacity, batch_size, criterion, members: Vec::new(), merged_row_count: 0 }
    }

    /// The best rows of all complete batches, best first.
    pub fn get_survivors(&mut self, observations: &Observations) -> &[usize] {
        self.merge_batches(observations, observations.len());
        &self.members
    }

    /// The best of the first `row_count` rows, best first. `row_count` must never decrease.
    pub fn get_best_rows(&mut self, observations: &Observations, row_count: usize) -> Vec<usize> {
        self.merge_batches(observations, row_count);
        if self.merged_row_count == row_count {
            self.members.clone()
        } else {
            self.rank_with_new_rows(observations, row_count)
        }
    }

    fn merge_batches(&mut self, observations: &Observations, row_count: usize) {
        while self.merged_row_count + self.batch_size <= row_count {
            let batch_end = self.merged_row_count + self.batch_size;
            self.members = self.rank_with_new_rows(observations, batch_end);
            self.merged_row_count = batch_end;
        }
    }

    fn rank_with_new_rows(&self, observations: &Observations, row_count: usize) -> Vec<usize> {
        let rows = self.members.iter().copied().chain(self.merged_row_count..row_count).collect();
        rank_rows(observations, rows, self.capacity, self.criterion)
    }
}
