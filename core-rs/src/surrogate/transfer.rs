//! Models of a warm start's sources, and their weights by how well they rank the new results.
//!
//! As in ranking-weighted ensembles (Feurer et al. 2018), each source has its own Gaussian process,
//! and only the order of the new results is compared with it. Scale and offset do not matter.
//!
//! Notation, for source i and one of its objectives:
//!
//! - yᵢ(x) is the prediction: the posterior quantile μ + κσ, unwarped. The term κσ keeps the optimum
//!   of the model near the source's data.
//! - rᵢ(x) = (yᵢ(x) − y∗) / (ȳ − y∗) is the regret, with y∗ the best observed value and ȳ the median
//!   prediction at uniform points.
//! - The *loss* is asinh(rᵢ / ε) / asinh(1 / ε): 0 at the best value, 1 at a typical point, and more
//!   sensitive near the best.
//! - τᵢ is Kendall's rank correlation between the losses and the new study's n results. Without any
//!   relation it has mean 0 and variance v = 2 (2n + 5) / (9n (n − 1)) (Kendall 1938).
//!
//! The *evidence* for a source is the likelihood ratio N(τᵢ; ρ, v) / N(τᵢ; 0, v) of a true correlation
//! ρ against none. A source can rank the poor results correctly and still misplace the optimum, so
//! there is a penalty on ℓᵢ: its loss at the best result, minus its least loss at any result.
//!
//! ln Bᵢ = ρ (τᵢ − ρ / 2) / v − λ max(0, ℓᵢ − ℓ₀).

use std::cmp::Ordering;

use super::model::{HyperparameterCache, Surrogate};
use super::targets::select_target_groups;
use crate::config::TRANSFER;
use crate::numeric::compute_median;
use crate::numeric::random::Rng;
use crate::numeric::simd::LANES;
use crate::observations::{Observations, PriorStudy};
use crate::space::{PointMatrix, SearchSpace};

/// A source's prediction at one point.
pub struct SourcePrediction {
    /// One for each objective of the new study.
    losses: Vec<f64>,
    /// The probability that the source's trial would have been feasible and complete.
    feasibility: f64,
}

impl SourcePrediction {
    /// The augmented Chebyshev scalarisation of the losses (Knowles 2006), in expectation: an
    /// infeasible point is no better than a typical one. `weights` sum to 1.
    pub fn compute_expected_loss(&self, weights: &[f64]) -> f64 {
        let terms = self.losses.iter().zip(weights).map(|(loss, weight)| loss * weight);
        let share = TRANSFER.augmentation_weight;
        let loss =
            (1.0 - share) * terms.clone().fold(f64::MIN, f64::max) + share * terms.sum::<f64>();
        self.feasibility * loss + (1.0 - self.feasibility) * loss.max(1.0)
    }
}

/// y∗ and ȳ − y∗ of one objective.
struct RegretScale {
    best_value: f64,
    width: f64,
}

pub struct SourceModel {
    surrogate: Surrogate,
    /// One for each objective of the new study.
    scales: Vec<RegretScale>,
    /// The coordinates assumed for parameters that the new study lacks: those of the best trials.
    default_coordinates: Vec<f64>,
}

impl SourceModel {
    /// `source` must have a row with objective values.
    pub fn fit(source: &PriorStudy) -> Self {
        let PriorStudy { space, observations, ranked_rows: rows, .. } = source;
        let groups = select_target_groups(observations, rows);
        let mut hyperparameters = HyperparameterCache::new(rows.clone());
        let mut surrogate = Surrogate::fit(observations, space, groups, rows, &mut hyperparameters);

        let mut rng = Rng::new(0);
        let mut sample_posterior = |_| {
            let mut block = PointMatrix::new(space.len(), LANES);
            for _ in 0..LANES {
                block.push(space.params.iter().map(|param| param.sample_uniform(&mut rng)));
            }
            surrogate.predict_posterior(&block)
        };
        let posteriors = Vec::from_iter((0..TRANSFER.scale_block_count).map(&mut sample_posterior));
        let compute_scale = |&objective: &usize| {
            let warp = &surrogate.warps[objective];
            let observed = rows.iter().filter(|&&row| observations.has_objectives(row));
            let best_tier = observed.clone().map(|&row| observations.tiers[row]).min();
            let get_value =
                |&row: &usize| warp.invert(warp.apply(observations.get_objectives(row)[objective]));
            let best_value = (observed.clone())
                .filter(|&&row| Some(observations.tiers[row]) == best_tier)
                .map(get_value)
                .fold(f64::MAX, f64::min);
            // Constraints may exclude points that are better than the best, hence the distance.
            let means = posteriors.iter().flat_map(|posterior| *posterior.means[objective]);
            let distances = means.map(|mean| (warp.invert(mean) - best_value).abs());
            let width = compute_median(distances.collect()).filter(|&width| width > 0.0);
            RegretScale { best_value, width: width.unwrap_or(1.0) }
        };
        let scales = source.objective_indices.iter().map(compute_scale).collect();
        let points = observations.get_points(space, rows);
        let find_default = |j| points.get_column(j).find(|x| !x.is_nan()).unwrap_or(f64::NAN);
        let default_coordinates = (0..space.len()).map(find_default).collect();
        Self { surrogate, scales, default_coordinates }
    }

    /// The predictions at points of the new study, given as stored values of `space`.
    pub fn predict(
        &mut self,
        source: &PriorStudy,
        space: &SearchSpace,
        stored_values: &PointMatrix,
    ) -> Vec<SourcePrediction> {
        let is_shared =
            Vec::from_iter(source.space.layout.keys.iter().map(|&key| space.layout.contains(key)));
        let thresholds: Vec<f32> = self.surrogate.get_constraint_thresholds().collect();
        let first_constraint = source.observations.objective_count();
        let unit_loss = libm::asinh(1.0 / TRANSFER.loss_resolution);
        let mut predictions = Vec::with_capacity(stored_values.len());
        for first_row in (0..stored_values.len()).step_by(LANES) {
            let mut block = PointMatrix::new(source.space.len(), LANES);
            for values in stored_values.iter().skip(first_row).take(LANES) {
                let coordinates = source.space.encode(&space.layout, values).enumerate();
                block.push(
                    coordinates
                        .map(|(j, x)| if is_shared[j] { x } else { self.default_coordinates[j] }),
                );
            }
            let posterior = self.surrogate.predict_posterior(&block);
            for lane in 0..block.len() {
                let get_normal = |target: usize| {
                    (posterior.means[target][lane], posterior.stddevs[target][lane])
                };
                let compute_loss = |(&objective, scale): (&usize, &RegretScale)| {
                    let (mean, stddev) = get_normal(objective);
                    let quantile = mean + TRANSFER.pessimism * stddev;
                    let value = self.surrogate.warps[objective].invert(quantile);
                    let regret = (value - scale.best_value) / scale.width;
                    let regret = regret.clamp(-TRANSFER.max_extrapolated_gain, f64::from(f32::MAX));
                    libm::asinh(regret / TRANSFER.loss_resolution) / unit_loss
                };
                let compute_probability = |(target, threshold): (usize, &f32)| {
                    let (mean, stddev) = get_normal(target);
                    0.5 * libm::erfc(
                        f64::from((mean - threshold) / stddev) / std::f64::consts::SQRT_2,
                    )
                };
                predictions.push(SourcePrediction {
                    losses: source
                        .objective_indices
                        .iter()
                        .zip(&self.scales)
                        .map(compute_loss)
                        .collect(),
                    feasibility: (first_constraint..)
                        .zip(&thresholds)
                        .map(compute_probability)
                        .product(),
                });
            }
        }
        predictions
    }
}

/// ln B of a source that has one of `predictions` for each row of the new study.
pub fn compute_log_evidence(observations: &Observations, predictions: &[SourcePrediction]) -> f64 {
    let objective_count = observations.objective_count();
    let compute_excess_loss = |objective: usize| {
        let get_value = |row: usize| observations.get_objectives(row)[objective];
        let feasible_rows = (0..predictions.len()).filter(|&row| observations.is_feasible(row));
        let best_row =
            feasible_rows.clone().min_by(|&a, &b| get_value(a).total_cmp(&get_value(b)))?;
        let get_loss = |row: usize| predictions[row].losses[objective].min(1.0);
        let least_loss = feasible_rows.map(get_loss).fold(f64::MAX, f64::min);
        Some((get_loss(best_row) - least_loss - TRANSFER.tolerated_best_loss).max(0.0))
    };
    let excess_loss: f64 = (0..objective_count).filter_map(compute_excess_loss).sum();
    compute_log_likelihood_ratio(observations, predictions)
        - TRANSFER.best_loss_penalty * excess_loss / objective_count as f64
}

/// ρ (τ − ρ / 2) / v.
///
/// A pair of rows with objective values is compared in each objective. A row without them is worse
/// than a feasible one. Other pairs and ties in the results carry no information, and raise v.
fn compute_log_likelihood_ratio(
    observations: &Observations,
    predictions: &[SourcePrediction],
) -> f64 {
    let objective_count = observations.objective_count();
    let equal_weights = vec![1.0 / objective_count as f64; objective_count];
    let compare = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(Ordering::Equal) as i32;
    let (mut concordance, mut comparison_count) = (0, 0);
    for (a, prediction_a) in predictions.iter().enumerate() {
        for (b, prediction_b) in predictions[..a].iter().enumerate() {
            for objective in 0..objective_count {
                let (observed, predicted) = if observations.has_objectives(a)
                    && observations.has_objectives(b)
                {
                    let [y_a, y_b] = [a, b].map(|row| observations.get_objectives(row)[objective]);
                    (
                        compare(y_a, y_b),
                        compare(prediction_a.losses[objective], prediction_b.losses[objective]),
                    )
                } else {
                    let [is_a_good, is_b_good] = [a, b].map(|row| {
                        observations.is_feasible(row) && observations.has_objectives(row)
                    });
                    let [loss_a, loss_b] = [prediction_a, prediction_b]
                        .map(|prediction| prediction.compute_expected_loss(&equal_weights));
                    (is_b_good.cmp(&is_a_good) as i32, compare(loss_a, loss_b))
                };
                concordance += observed * predicted;
                comparison_count += observed.abs();
            }
        }
    }
    if comparison_count == 0 {
        return 0.0;
    }
    let n = predictions.len() as f64;
    let informative_share =
        f64::from(comparison_count) / (objective_count as f64 * n * (n - 1.0) / 2.0);
    let variance = 2.0 * (2.0 * n + 5.0) / (9.0 * n * (n - 1.0)) / informative_share;
    let tau = f64::from(concordance) / f64::from(comparison_count);
    let rho = TRANSFER.related_rank_correlation;
    rho * (tau - rho / 2.0) / variance
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observations::{Observation, Outcome};
    use crate::space::Param;

    fn create_space(names: &[&str]) -> SearchSpace {
        let params = names.iter().map(|name| Param::real(name, 0.0, 1.0, false, None).unwrap());
        SearchSpace::new(params.collect()).unwrap()
    }

    /// `count` uniform points. A trial fails where `objective` is NaN.
    fn observe(space: &SearchSpace, count: u64, objective: impl Fn(&[f64]) -> f64) -> Observations {
        let (mut observations, mut rng) = (Observations::new(&[false]), Rng::new(count));
        for trial_number in 0..count {
            let point = &Vec::from_iter((0..space.len()).map(|_| rng.sample_uniform()));
            let values = &[objective(point)];
            let outcome = if values[0].is_nan() { Outcome::Error } else { Outcome::Complete };
            let (constraints, step, prediction) = (&[], 0, &[]);
            let observation = Observation {
                trial_number,
                space,
                point,
                outcome,
                values,
                constraints,
                step,
                prediction,
                parameter_violation: 0.0,
            };
            observations.push(&observation).unwrap();
        }
        observations
    }

    /// The expected losses at values of the parameter "x", under a source that also has "y".
    fn predict_losses(objective: impl Fn(&[f64]) -> f64, values: &[f64]) -> Vec<f64> {
        let space = create_space(&["y", "x"]);
        let observations = observe(&space, 60, objective);
        let source = PriorStudy::new(space, observations, vec![0]).unwrap();
        let mut points = PointMatrix::new(1, values.len());
        values.iter().for_each(|&x| points.push([x]));
        let predictions =
            SourceModel::fit(&source).predict(&source, &create_space(&["x"]), &points);
        predictions.iter().map(|prediction| prediction.compute_expected_loss(&[1.0])).collect()
    }

    fn evaluate_sphere(point: &[f64]) -> f64 {
        point.iter().map(|x| (x - 0.3) * (x - 0.3)).sum()
    }

    #[test]
    fn loss_is_least_at_the_optimum_for_any_scale_and_offset() {
        let values = [0.3, 0.5, 0.95];
        let losses = predict_losses(evaluate_sphere, &values);
        assert!(losses.is_sorted() && losses[0].abs() < 0.2 && losses[2] > 1.0, "{losses:?}");
        let scaled = predict_losses(|point| 1e6 * evaluate_sphere(point) - 5e7, &values);
        assert!(losses.iter().zip(scaled).all(|(a, b)| (a - b).abs() < 0.02));
    }

    #[test]
    fn region_of_failures_has_the_loss_of_a_typical_point() {
        let objective = |point: &[f64]| if point[1] < 0.4 { f64::NAN } else { point[1] };
        let losses = predict_losses(objective, &[0.1, 0.5]);
        assert!(losses[0] > 0.8 && losses[1] < losses[0], "{losses:?}");
    }

    fn compute_evidence(observations: &Observations, predict: impl Fn(f64) -> f64) -> f64 {
        let predictions = Vec::from_iter((0..observations.len()).map(|row| SourcePrediction {
            losses: vec![predict(observations.get_objectives(row)[0])],
            feasibility: 1.0,
        }));
        compute_log_evidence(observations, &predictions)
    }

    #[test]
    fn evidence_matches_its_closed_form_for_exact_and_reversed_rankings() {
        let observations = observe(&create_space(&["x"]), 10, |point| point[0]);
        let (rho, variance) = (TRANSFER.related_rank_correlation, 50.0 / 810.0);
        let exact = compute_evidence(&observations, |y| y - 1.0);
        assert!((exact - rho * (1.0 - rho / 2.0) / variance).abs() < 1e-9);
        let values = (0..10).map(|row| observations.get_objectives(row)[0]);
        let range = values.clone().fold(0.0, f64::max) - values.fold(1.0, f64::min);
        let penalty = TRANSFER.best_loss_penalty * (range - TRANSFER.tolerated_best_loss);
        let reversed = compute_evidence(&observations, |y| 1.0 - y);
        assert!((reversed - rho * (-1.0 - rho / 2.0) / variance + penalty).abs() < 1e-9);
    }

    #[test]
    fn equal_or_failed_results_are_no_evidence() {
        for value in [1.0, f64::NAN] {
            let observations = observe(&create_space(&["x"]), 10, |_| value);
            assert_eq!(compute_evidence(&observations, |_| 0.0), 0.0);
        }
    }
}
