//! A model of one output over the whole search space, calibrated by cross-validation.
//!
//! For a held-out point with warped value z and predictive distribution N(μ, σ² + σₙ²), the
//! standardised residual is r = |z − μ| / √(σ² + σₙ²). Predictive deviations are multiplied by
//! max(1, q / 1.96), with q the 95% quantile of r, as in conformal prediction.
//! The accuracy is R² = 1 − Σ(z − μ)² / Σ(z − z̄)².

use super::dataset::{Dataset, order_by_distance};
use super::importance::estimate_importances;
use super::warped_gp::{Normal, Sample, WarpedGp, WarpedGpPrior, Z_95};
use super::{QUERIES, compute_quantile, get_training_size};
use crate::error::{Result, ensure};
use crate::gp::OutputKind;
use crate::numeric::square;
use crate::space::{PointMatrix, SearchSpace};
use crate::surrogate::InputEncoder;

/// The distribution of a new measurement, in the units of the told values.
pub struct Prediction {
    pub value: f64,
    pub stddev: f64,
    /// The probability of a value from `min_value` to 0.
    pub feasibility_probability: f64,
}

pub struct GlobalSurrogate {
    space: SearchSpace,
    gp: WarpedGp,
    sign: f64,
    /// The lowest and highest value of the dataset.
    value_range: (f64, f64),
    /// Whether this is a constraint that is never below 0, such as a pass/fail one.
    is_nonnegative: bool,
    variance_scale: f64,
    /// The number of models that share the work budget.
    output_count: usize,
    pub r_squared: f64,
    pub observation_count: usize,
}

impl GlobalSurrogate {
    /// `output_count` is the number of models that share the work budget.
    pub fn fit(space: &SearchSpace, dataset: &Dataset, output_count: usize) -> Self {
        let Dataset { points, values, sign, kind, observation_count } = dataset;
        let order = order_by_distance(space, points, get_training_size(output_count, space.len()));
        let indices: Vec<usize> = order.iter().map(|&(index, _)| index).collect();
        let threshold = QUERIES.thinning_distance * QUERIES.thinning_distance;
        let distinct_count = order.partition_point(|&(_, distance)| distance >= threshold);
        // Noise shows only in close pairs, so a small discrete space keeps some of its repeats.
        let thinned_count = distinct_count.max(QUERIES.min_training_size).min(indices.len());
        let training = Sample { points, values, indices: &indices };
        let thinned = Sample { indices: &indices[..thinned_count], ..training };

        let encoder = InputEncoder::fit(space, &training.copy_points());
        // The joint fit of warp and kernel has local optima, in which a strong warp distorts a
        // simple function. Cross-validation chooses between that fit and an unwarped one.
        let [warped, linear] = [false, true].map(|is_linear| {
            let prior = WarpedGpPrior::fit(encoder.clone(), *kind, thinned, is_linear);
            let validation = cross_validate(&prior, *kind, thinned, is_linear);
            (prior, validation)
        });
        // Values that cluster at an optimum give a strong warp a high density, even if it is wrong.
        let is_linear_better = linear.1.log_density > warped.1.log_density
            || linear.1.r_squared > QUERIES.exact_r_squared.max(warped.1.r_squared);
        let (prior, validation) = if is_linear_better { linear } else { warped };
        let CrossValidation { r_squared, variance_scale, .. } = validation;
        // A cluster is easy to predict, so it would lower the estimate of the signal variance.
        let thinned_variance = WarpedGp::new(prior.clone(), thinned).signal_variance;
        let mut gp = WarpedGp::new(prior, training);
        gp.signal_variance = gp.signal_variance.max(thinned_variance);
        let value_range =
            values.iter().fold((f64::MAX, f64::MIN), |(low, high), &y| (low.min(y), high.max(y)));
        Self {
            space: space.clone(),
            gp,
            sign: *sign,
            value_range,
            is_nonnegative: *kind == OutputKind::Constraint,
            variance_scale,
            output_count,
            r_squared,
            observation_count: *observation_count,
        }
    }

    /// Each point has one value per parameter, NaN for a parameter that it does not use.
    pub fn predict(
        &mut self,
        points: &[Vec<f64>],
        min_value: Option<f64>,
    ) -> Result<Vec<Prediction>> {
        let mut coordinates = PointMatrix::new(self.space.len(), points.len());
        for (index, point) in points.iter().enumerate() {
            self.space.validate_point(point)?;
            let params = self.space.params.iter().zip(point);
            coordinates.push(
                params.clone().map(|(param, &value)| param.encode(param.to_stored_value(value))),
            );
            for ((param, value), x) in params.zip(coordinates.get_row(index)) {
                ensure!(
                    value.is_nan() || param.is_categorical() || (-1.0 < *x && *x < 2.0),
                    "points[{index}]: parameter {:?} is {value}, which is outside its range by more than the range's width",
                    param.name
                );
            }
        }
        let noise_variance = self.gp.noise_variance();
        let warp = &self.gp.prior.warp;
        let threshold =
            f64::from(if self.is_nonnegative { warp.get_threshold() } else { warp.apply(0.0) });
        let lower_threshold = min_value.map_or(f64::NEG_INFINITY, |y| f64::from(warp.apply(y)));
        let normals = self.gp.predict(&coordinates);
        let predictions = normals.into_iter().map(|Normal { mean, variance }| {
            let variance = (variance + noise_variance) * self.variance_scale;
            let (value, stddev) = self.gp.unwarp(Normal { mean, variance });
            let cdf = |z: f64| 0.5 * libm::erfc((mean - z) / (2.0 * variance).sqrt());
            Prediction {
                value: if self.is_nonnegative { value.max(0.0) } else { self.sign * value },
                stddev,
                feasibility_probability: (cdf(threshold) - cdf(lower_threshold)).max(0.0),
            }
        });
        Ok(predictions.collect())
    }

    /// One importance per parameter. They sum to 1.
    pub fn estimate_importances(&mut self) -> Vec<f64> {
        // An extrapolation must not outweigh what was measured.
        let (low, high) = self.value_range;
        let gp = &mut self.gp;
        estimate_importances(&self.space, self.output_count, |points| {
            let normals = gp.predict(points);
            let medians = normals.iter().map(|normal| gp.prior.warp.invert(normal.mean as f32));
            medians.map(|y| y.min(high).max(low)).collect()
        })
    }
}

struct CrossValidation {
    r_squared: f64,
    /// The factor that calibrates predictive variances.
    variance_scale: f64,
    /// The log predictive density of the held-out values, up to a constant.
    log_density: f64,
}

fn cross_validate(
    prior: &WarpedGpPrior,
    kind: OutputKind,
    sample: Sample,
    is_linear: bool,
) -> CrossValidation {
    let count = sample.indices.len();
    let (mut squared_error, mut log_density, mut residuals) = (0.0, 0.0, vec![0.0; count]);
    let warp = |y: f64| f64::from(prior.warp.apply(y));
    for fold in 0..if count > 1 { QUERIES.fold_count.min(count) } else { 0 } {
        let (test_ranks, training_ranks): (Vec<usize>, Vec<usize>) =
            (0..count).partition(|rank| rank % QUERIES.fold_count == fold);
        let [test_indices, training_indices] = [&test_ranks, &training_ranks]
            .map(|ranks| ranks.iter().map(|&rank| sample.indices[rank]).collect::<Vec<_>>());
        let training = Sample { indices: &training_indices, ..sample };
        let fold_prior = if count <= QUERIES.max_refit_size {
            WarpedGpPrior::fit(prior.encoder.clone(), kind, training, is_linear)
        } else {
            prior.clone()
        };
        let mut gp = WarpedGp::new(fold_prior, training);
        let normals = gp.predict(&Sample { indices: &test_indices, ..sample }.copy_points());
        for (rank, normal) in test_ranks.into_iter().zip(normals) {
            let (value, fold_warp) = (sample.values[sample.indices[rank]], &gp.prior.warp);
            let stddev = (normal.variance + gp.noise_variance()).sqrt();
            residuals[rank] = (f64::from(fold_warp.apply(value)) - normal.mean).abs() / stddev;
            // Student's t with 3 degrees of freedom, so that one outlier does not decide.
            log_density += fold_warp.compute_log_derivative(value)
                - libm::log(stddev)
                - 2.0 * libm::log1p(square(residuals[rank]) / 3.0);
            squared_error += square(warp(value) - warp(fold_warp.invert(normal.mean as f32)));
        }
    }
    // The warp centres the sample's values, so z̄ = 0.
    let total: f64 = sample.indices.iter().map(|&index| square(warp(sample.values[index]))).sum();
    let r_squared = if total > 1e-6 { 1.0 - squared_error / total } else { 0.0 };
    // The first points of the traversal are the most isolated, as a new point usually is.
    let quantiles =
        [count, count / 3].map(|end| compute_quantile(residuals[..end].iter().copied(), 0.95));
    let variance_scale = square((quantiles[0].max(quantiles[1]) / Z_95).max(1.0));
    CrossValidation { r_squared, variance_scale, log_density }
}
