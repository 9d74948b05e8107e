//! The best trials by estimated value, for noisy results.
//!
//! Trials at the same point are pooled. A model of the whole space selects the most promising
//! points, which keeps lucky measurements from selecting themselves. A second model of those points
//! gives each a posterior N(m, s²) of its noise-free value. The k repeats that did not enter that
//! model, with mean ȳ and noise variance σₙ², then update it by the conjugate normal rule:
//! 1/s′² = 1/s² + k/σₙ², and m′ = s′² (m/s² + k ȳ/σₙ²).

use rustc_hash::{FxHashMap, FxHashSet};

use super::dataset::{compute_squared_distance, order_by_distance, subsample};
use super::warped_gp::{Normal, Sample, WarpedGp, WarpedGpPrior};
use super::{QUERIES, compute_quantile, get_training_size};
use crate::gp::{MAX_FINITE_VALUE, OutputKind};
use crate::numeric::random::combine_hash;
use crate::numeric::square;
use crate::observations::Observations;
use crate::pareto::sort_non_dominated;
use crate::space::{PointMatrix, SearchSpace};
use crate::surrogate::InputEncoder;

pub struct Recommendation {
    pub trial_number: u64,
    /// For each objective, in the units of the told values.
    pub values: Vec<f64>,
    pub stddevs: Vec<f64>,
    pub repeat_count: usize,
}

/// The complete trials at one point.
struct RepeatGroup {
    /// The first feasible trial, if at least half of the repeats are feasible.
    feasible_trial_number: Option<u64>,
    /// For each objective, the minimised value of each repeat.
    values: Vec<Vec<f64>>,
}

/// A bounded copy of the complete trials, grouped by point.
pub struct PooledResults {
    points: PointMatrix,
    groups: Vec<RepeatGroup>,
    signs: Vec<f64>,
}

/// The estimate of one objective at one point.
#[derive(Clone, Copy)]
struct Estimate {
    value: f64,
    stddev: f64,
}

impl PooledResults {
    /// Copies from the first `row_count` rows. `best_numbers`, which ascend, are always included.
    pub fn new(
        observations: &Observations,
        row_count: usize,
        space: &SearchSpace,
        best_numbers: &[u64],
    ) -> Self {
        let is_finite = |row: usize| {
            observations.get_objectives(row).iter().all(|y| y.abs() < MAX_FINITE_VALUE)
        };
        let hash_point = |row: usize| {
            let (layout, stored_values) = observations.params.get_row(row);
            let cells = layout.keys.iter().zip(stored_values);
            cells.fold(0_u64, |sum, (&key, value)| {
                sum.wrapping_add(combine_hash(key, value.to_bits()))
            })
        };
        let rows: Vec<usize> =
            (0..row_count).filter(|&row| observations.is_complete[row] && is_finite(row)).collect();
        let is_best =
            |row: &usize| best_numbers.binary_search(&observations.trial_numbers[*row]).is_ok();
        let best_rows: Vec<usize> = rows.iter().copied().filter(is_best).collect();
        // An infinite best value is beyond any noise, so there is nothing to estimate.
        let rows = if best_rows.is_empty() { Vec::new() } else { rows };

        let mut group_indices = FxHashMap::default();
        for row in subsample(&rows).into_iter().chain(subsample(&best_rows)) {
            let group_count = group_indices.len();
            group_indices.entry(hash_point(row)).or_insert(group_count);
        }
        let mut group_rows = vec![Vec::new(); group_indices.len()];
        for &row in &rows {
            if let Some(&index) = group_indices.get(&hash_point(row)) {
                group_rows[index].push(row);
            }
        }
        let build_group = |rows: &Vec<usize>| {
            let mut feasible_rows = rows.iter().filter(|&&row| observations.is_feasible(row));
            let is_feasible = 2 * feasible_rows.clone().count() >= rows.len();
            let copy_values =
                |index| rows.iter().map(|&row| observations.get_objectives(row)[index]).collect();
            RepeatGroup {
                feasible_trial_number: feasible_rows
                    .next()
                    .filter(|_| is_feasible)
                    .map(|&row| observations.trial_numbers[row]),
                values: (0..observations.objective_count()).map(copy_values).collect(),
            }
        };
        let first_rows: Vec<usize> = group_rows.iter().map(|rows| rows[0]).collect();
        Self {
            points: observations.get_points(space, &first_rows),
            groups: group_rows.iter().map(build_group).collect(),
            signs: observations.objective_signs.clone(),
        }
    }

    /// The feasible points that are undominated by estimated value, in order of trial number.
    /// None if no objective shows noise, or no point is feasible.
    pub fn recommend(&self, space: &SearchSpace) -> Option<Vec<Recommendation>> {
        let is_feasible = |group: &usize| self.groups[*group].feasible_trial_number.is_some();
        (0..self.groups.len()).find(is_feasible)?;
        let selected = self.select_promising_groups(space);
        let estimates: Vec<_> = (0..self.signs.len())
            .map(|objective| self.estimate(space, objective, &selected))
            .collect();
        estimates.iter().find(|estimates| estimates.is_some())?;

        let get_estimate = |rank: usize, objective: usize| match &estimates[objective] {
            Some(estimates) => estimates[rank],
            None => Estimate {
                value: compute_mean(&self.groups[selected[rank]].values[objective]),
                stddev: 0.0,
            },
        };
        let candidates: Vec<usize> =
            (0..selected.len()).filter(|&rank| is_feasible(&selected[rank])).collect();
        let get_values = |&rank: &usize| {
            (0..self.signs.len()).map(|objective| get_estimate(rank, objective).value).collect()
        };
        let values: Vec<Vec<f64>> = candidates.iter().map(get_values).collect();
        let front = sort_into_fronts(&values).swap_remove(0);
        let mut recommendations: Vec<Recommendation> = front
            .into_iter()
            .filter_map(|index| {
                let (rank, group) = (candidates[index], &self.groups[selected[candidates[index]]]);
                Some(Recommendation {
                    trial_number: group.feasible_trial_number?,
                    values: values[index]
                        .iter()
                        .zip(&self.signs)
                        .map(|(value, sign)| sign * value)
                        .collect(),
                    stddevs: (0..self.signs.len())
                        .map(|objective| get_estimate(rank, objective).stddev)
                        .collect(),
                    repeat_count: group.values[0].len(),
                })
            })
            .collect();
        recommendations.sort_unstable_by_key(|recommendation| recommendation.trial_number);
        // A trial and the local search's replicate of it have equal estimates.
        let mut estimates = FxHashSet::default();
        recommendations.retain(|each| {
            estimates.insert(Vec::from_iter(each.values.iter().map(|y| y.to_bits())))
        });
        Some(recommendations)
    }

    /// The indices of the groups to model: the feasible ones first, each part best first.
    fn select_promising_groups(&self, space: &SearchSpace) -> Vec<usize> {
        let size = get_training_size(2 * self.signs.len(), space.len());
        let mut values: Vec<Vec<f64>> = self
            .groups
            .iter()
            .map(|group| group.values.iter().map(|values| compute_mean(values)).collect())
            .collect();
        if self.groups.len() > size {
            let order = order_by_distance(space, &self.points, size / 2);
            // Half of the sample is space-filling, and half follows the density of the trials.
            let mut indices: Vec<usize> = order.into_iter().map(|(index, _)| index).collect();
            indices.extend((1..=size / 2).map(|i| i * self.groups.len() / (size / 2) - 1));
            indices.sort_unstable();
            indices.dedup();
            for objective in 0..self.signs.len() {
                let column: Vec<f64> = values.iter().map(|values| values[objective]).collect();
                let mut gp = fit_gp(
                    space,
                    Sample { points: &self.points, values: &column, indices: &indices },
                );
                for (values, normal) in values.iter_mut().zip(gp.predict(&self.points)) {
                    values[objective] = normal.mean;
                }
            }
        }
        let (feasible, infeasible): (Vec<usize>, Vec<usize>) = (0..self.groups.len())
            .partition(|&group| self.groups[group].feasible_trial_number.is_some());
        let sort_groups = |groups: Vec<usize>| {
            let values: Vec<Vec<f64>> = groups.iter().map(|&group| values[group].clone()).collect();
            sort_into_fronts(&values).into_iter().flatten().map(move |index| groups[index])
        };
        sort_groups(feasible).chain(sort_groups(infeasible)).take(size).collect()
    }

    /// The estimate of `objective` for each of the `selected` groups, or None if it shows no noise.
    fn estimate(
        &self,
        space: &SearchSpace,
        objective: usize,
        selected: &[usize],
    ) -> Option<Vec<Estimate>> {
        let get_repeats = |group: usize| self.groups[group].values[objective].as_slice();
        let repeat_variance =
            compute_pooled_variance(selected.iter().map(|&group| get_repeats(group)));
        if repeat_variance == Some(0.0) {
            return None;
        }
        let (mut points, mut values) = (PointMatrix::new(space.len(), selected.len()), Vec::new());
        let spare_count = 2 * get_training_size(2 * self.signs.len(), space.len()) / selected.len();
        let max_repeat_count = spare_count.clamp(1, QUERIES.max_training_repeats);
        for &group in selected {
            for &value in get_repeats(group).iter().take(max_repeat_count) {
                points.push(self.points.get_row(group).iter().copied());
                values.push(value);
            }
        }
        let indices: Vec<usize> = (0..values.len()).collect();
        let sample = Sample { points: &points, values: &values, indices: &indices };
        let mut gp = fit_gp(space, sample);
        if repeat_variance.is_none() && !has_nugget(space, sample, &gp) {
            return None;
        }
        let normals = gp.predict(
            &Sample { points: &self.points, values: &[], indices: selected }.copy_points(),
        );
        let estimates = selected.iter().zip(normals).map(|(&group, normal)| {
            let (value, mut stddev) = gp.unwarp(normal);
            // Repeats measure the noise directly, and the model may have underestimated it.
            let (_, fitted_noise) = gp.unwarp(Normal { variance: gp.noise_variance(), ..normal });
            let own_variance = compute_pooled_variance([get_repeats(group)].into_iter());
            if let Some(variance) = own_variance.filter(|_| fitted_noise > 0.0) {
                stddev *= (variance.sqrt() / fitted_noise).max(1.0);
            }
            match (get_repeats(group).get(max_repeat_count..), repeat_variance) {
                (Some(rest @ [_, ..]), Some(noise_variance)) => {
                    let gain =
                        stddev * stddev / (stddev * stddev + noise_variance / rest.len() as f64);
                    Estimate {
                        value: value + gain * (compute_mean(rest) - value),
                        stddev: stddev * (1.0 - gain).sqrt(),
                    }
                }
                _ => Estimate { value, stddev },
            }
        });
        Some(estimates.collect())
    }
}

fn fit_gp(space: &SearchSpace, sample: Sample) -> WarpedGp {
    let encoder = InputEncoder::fit(space, &sample.copy_points());
    WarpedGp::new(WarpedGpPrior::fit(encoder, OutputKind::Objective, sample, false), sample)
}

fn sort_into_fronts(values: &[Vec<f64>]) -> Vec<Vec<usize>> {
    sort_non_dominated(&values.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn compute_mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

/// The variance within groups of repeats, or None if no group has more than one value.
fn compute_pooled_variance<'a>(groups: impl Iterator<Item = &'a [f64]>) -> Option<f64> {
    let (mut sum_of_squares, mut degrees_of_freedom) = (0.0, 0);
    for values in groups {
        let mean = compute_mean(values);
        sum_of_squares += values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>();
        degrees_of_freedom += values.len() - 1;
    }
    (degrees_of_freedom > 0).then(|| sum_of_squares / degrees_of_freedom as f64)
}

/// Whether the values differ by about σₙ even between the closest points. A Gaussian process also
/// attributes fine deterministic structure to noise, but that difference vanishes with distance.
fn has_nugget(space: &SearchSpace, sample: Sample, gp: &WarpedGp) -> bool {
    let Sample { points, values, .. } = sample;
    let find_nearest_earlier = |a: usize| {
        let distances = (0..a)
            .map(|b| (compute_squared_distance(space, points.get_row(a), points.get_row(b)), a, b));
        distances.min_by(|x, y| x.0.total_cmp(&y.0))
    };
    let mut pairs: Vec<_> = (0..points.len()).filter_map(find_nearest_earlier).collect();
    pairs.sort_unstable_by(|x, y| x.0.total_cmp(&y.0));
    // The default sampler measures noise with a trial at almost the same point, which settles it.
    let mut replicates =
        pairs.iter().take_while(|pair| pair.0 < square(QUERIES.replicate_distance)).peekable();
    if replicates.peek().is_some() {
        let scale = compute_quantile(values.iter().map(|value| value.abs()), 0.99);
        return replicates
            .any(|&(_, a, b)| (values[a] - values[b]).abs() > QUERIES.min_relative_noise * scale);
    }
    let warp = |index: usize| f64::from(gp.prior.warp.apply(values[index]));
    let differences = pairs.iter().map(|&(_, a, b)| (warp(a) - warp(b)).abs());
    let noise_stddev = gp.noise_variance().sqrt();
    let exceeds = |count: usize, fraction: f64, ratio: f64| {
        compute_quantile(differences.clone().take(count), fraction) > ratio * noise_stddev
    };
    let (close_count, closest_count) = QUERIES.nugget_pair_counts;
    let (close_ratio, closest_ratio) = QUERIES.nugget_ratios;
    noise_stddev > QUERIES.min_noise_stddev
        && exceeds(close_count.max(pairs.len() / close_count), 0.5, close_ratio)
        && exceeds(closest_count, 1.0, closest_ratio)
}
