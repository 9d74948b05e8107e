//! A derivative-free trust-region method with constraints, in the family of Powell's NEWUOA and
//! Ragonneau's COBYQA.
//!
//! Notation: the centre `x₀` is the sample of least merit. The trust region is `x₀ + A u` for
//! `|u| ≤ Δ`, with the radius `Δ` and a metric `A` of determinant 1. After each result the run
//!
//! 1. compares the actual reduction of the merit function with the predicted one, and updates `Δ`
//!    from their ratio;
//! 2. fits a quadratic model of each output to the nearest samples ([`Regression`]);
//! 3. solves the constrained subproblem for the next step ([`model`], [`subproblem`]);
//! 4. moves the metric towards the one in which the Hessian `H` of the Lagrangian is isotropic:
//!
//! ```text
//! A ← A (|H| + floor)^(−η/2),   scaled to determinant 1.                                     (1)
//! ```
//!
//! A *geometry step* samples where the models are least certain. It follows a failed step when the
//! gradient is poorly determined, and it fills the other slots of a parallel batch.

mod model;
mod subproblem;
#[cfg(test)]
mod tests;

use model::{Models, Step};
use subproblem::HalfSpace;

use super::local::{LocalProposal, Metric, Regression, Sample, StepKind, Termination};
use crate::config::TRUST_REGION;
use crate::numeric::linalg::{Eigendecomposition, Matrix, norm, scale, subtract};
use crate::numeric::random::Rng;

pub struct TrustRegion {
    centre: Sample,
    /// The other samples with results. After a fit, the nearest come first.
    samples: Vec<Sample>,
    /// The offsets, in units of the radius, of the samples that the models were fitted to.
    training_offsets: Matrix,
    regression: Option<Regression>,
    radius: f64,
    metric: Metric,
    models: Models,
    /// None if the next trial is to be a geometry step.
    step: Option<Step>,
    /// The curvature that the metric has yet to adapt to, and its floor.
    curvature: Option<(Eigendecomposition, f64)>,
    /// How much each trial reduced the merit function, or 0.
    gains: Vec<f64>,
    /// The failed model steps since the last successful one.
    failure_count: usize,
    /// The consecutive fits that predicted a negligible reduction.
    negligible_step_count: usize,
}

impl TrustRegion {
    /// Starts at `centre`, which must have outputs, with earlier `samples` to learn from.
    pub fn new(centre: Sample, samples: Vec<Sample>, radius: f64) -> Self {
        let dimension_count = centre.point.len();
        let mut run = Self {
            models: Models::new(dimension_count, &centre.outputs),
            centre,
            samples: samples.into_iter().filter(Sample::has_outputs).collect(),
            training_offsets: Matrix::zeros(0, dimension_count),
            regression: None,
            radius,
            metric: Metric::identity(dimension_count),
            step: None,
            curvature: None,
            gains: Vec::new(),
            failure_count: 0,
            negligible_step_count: 0,
        };
        run.fit_models();
        run.plan_step(false);
        run
    }

    fn dimension_count(&self) -> usize {
        self.centre.point.len()
    }

    /// How much a trial with these `outputs` reduces the merit function. 0 if there are none.
    pub fn compute_gain(&self, outputs: &[f64]) -> f64 {
        if outputs.is_empty() { 0.0 } else { self.models.compute_reduction(outputs) }
    }

    /// Learns from a trial that this run proposed as a `kind` of step at `proposed_radius`.
    pub fn add_result(&mut self, sample: Sample, kind: StepKind, proposed_radius: f64) {
        let config = &TRUST_REGION;
        let offset = self.metric.encode(&self.centre.point, &sample.point);
        let step_length = norm(&offset);
        let is_model_step = kind == StepKind::Model;
        if !sample.has_outputs() || self.is_outlier(&sample, step_length) {
            let factor =
                if is_model_step { config.shrink_factor } else { config.mild_shrink_factor };
            self.radius = self.radius.min(factor * proposed_radius.min(2.0 * step_length));
            self.gains.push(0.0);
            self.fit_models();
            return self.plan_step(is_model_step);
        }

        let predicted = self.models.predict(&offset);
        let reduction = self.models.compute_reduction(&sample.outputs);
        let predicted_reduction = self.models.compute_reduction(&predicted);
        let ratio = if predicted_reduction > 0.0 { reduction / predicted_reduction } else { 0.0 };
        for (index, rate) in self.models.error_rates.iter_mut().enumerate() {
            let error = (sample.outputs[index] - predicted[index]).abs();
            *rate = (error / (step_length * step_length)).min(f64::MAX).max(0.5 * *rate);
        }
        self.gains.push(reduction.max(0.0));
        let has_failed = is_model_step && ratio < config.min_success_ratio;
        if is_model_step {
            self.failure_count = if has_failed { self.failure_count + 1 } else { 0 };
            self.update_radius(ratio, step_length, proposed_radius);
        }
        if reduction > 0.0 {
            self.move_centre(sample);
        } else {
            self.samples.push(sample);
        }
        self.adapt_metric();
        self.fit_models();
        self.plan_step(has_failed);
    }

    /// Continues from a better `sample` that another method found, with the same metric.
    pub fn adopt_centre(&mut self, sample: Sample) {
        self.move_centre(sample);
        self.fit_models();
        self.plan_step(false);
    }

    fn move_centre(&mut self, sample: Sample) {
        let offset = self.metric.encode(&self.centre.point, &sample.point);
        for (model, &value) in self.models.outputs.iter_mut().zip(&sample.outputs) {
            model.move_centre(&offset, value);
        }
        self.samples.push(std::mem::replace(&mut self.centre, sample));
    }

    /// Whether the objective of `sample` is a penalty value rather than part of the landscape.
    fn is_outlier(&self, sample: &Sample, step_length: f64) -> bool {
        let centre_value = self.centre.outputs[0];
        let variation = self.models.outputs[0].bound_variation(step_length.max(self.radius));
        self.samples.len() > self.dimension_count()
            && variation > 0.0
            && sample.outputs[0] - centre_value > TRUST_REGION.outlier_factor * variation
    }

    fn update_radius(&mut self, ratio: f64, step_length: f64, proposed_radius: f64) {
        let config = &TRUST_REGION;
        let step_length = step_length.min(proposed_radius);
        // The models learn one number per trial, so the radius adapts more slowly in more dimensions.
        let get_factor = |rate: f64| libm::exp(rate / (self.dimension_count() as f64 + 3.0));
        if ratio >= config.min_success_ratio {
            let rate =
                if ratio >= config.min_expansion_ratio { config.expansion_rate } else { 0.0 };
            let floor = get_factor(-config.short_step_shrink_rate) * self.radius;
            self.radius = floor.max(get_factor(rate) * step_length);
        } else {
            // A failure says little of the radius while the gradient is poorly determined.
            let is_poised = self.compute_gradient_variance() <= config.max_gradient_variance;
            let rate = if is_poised { config.shrink_rate } else { config.mild_shrink_rate };
            let rate = rate + config.repeated_failure_rate * self.failure_count as f64;
            let radius = proposed_radius
                .min(config.max_radius_per_step * step_length)
                .max(config.failure_floor * proposed_radius);
            self.radius = self.radius.min(get_factor(-rate) * radius);
        }
        self.radius = self.radius.min(config.max_radius);
    }

    /// Equation 1.
    fn adapt_metric(&mut self) {
        let config = &TRUST_REGION;
        let Some((eigen, floor)) = self.curvature.take() else { return };
        let largest = eigen.values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let floor = floor + largest / config.max_curvature_ratio;
        if !floor.is_normal() || self.metric.estimate_axis_ratio() > config.max_axis_ratio {
            return;
        }
        let log_curvature = |value: f64| libm::log(value.abs() + floor);
        let count = eigen.values.len() as f64;
        let mean = eigen.values.iter().copied().map(log_curvature).sum::<f64>() / count;
        let rate = config.metric_learning_rate / count;
        let get_factor = |value| libm::exp(-0.5 * rate * (log_curvature(value) - mean));
        let transform = self.metric.stretch(&eigen, get_factor);
        self.models.outputs.iter_mut().for_each(|model| model.transform(&transform));
    }

    fn encode(&self, point: &[f64]) -> Vec<f64> {
        scale(&self.metric.encode(&self.centre.point, point), 1.0 / self.radius)
    }

    fn fit_models(&mut self) {
        let (config, dimension_count) = (&TRUST_REGION, self.dimension_count());
        let coefficient_count = dimension_count * (dimension_count + 3) / 2;
        let capacity = (coefficient_count + config.extra_sample_count).min(config.max_sample_count);
        let points = Vec::from_iter(self.samples.iter().map(|sample| &sample.point[..]));
        let offsets = self.metric.encode_points(&self.centre.point, &points, self.radius);
        let mut nearest: Vec<(f64, &[f64], Sample)> = (offsets
            .iter_rows()
            .zip(self.samples.drain(..)))
        .map(|(offset, sample)| (norm(offset), offset, sample))
        .filter(|(distance, ..)| (config.min_distance..config.max_distance).contains(distance))
        .collect();
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        nearest.truncate(capacity + capacity / 4);
        self.training_offsets =
            Matrix::from_fn(nearest.len().min(capacity), dimension_count, |i, j| nearest[i].1[j]);
        self.samples.extend(nearest.into_iter().map(|(.., sample)| sample));

        self.regression = Regression::new(config.kernel, self.training_offsets.clone());
        let Some(regression) = &self.regression else { return };
        let samples = &self.samples[..self.training_offsets.row_count()];
        for (index, model) in self.models.outputs.iter_mut().enumerate() {
            let targets: Vec<f64> = samples.iter().map(|sample| sample.outputs[index]).collect();
            regression.update_model(model, &targets, self.radius);
        }
    }

    /// The posterior variance of the gradient in its least certain direction.
    fn compute_gradient_variance(&self) -> f64 {
        let covariance =
            |regression: &Regression| regression.get_gradient_covariance().compute_frobenius_norm();
        self.regression.as_ref().map_or(f64::INFINITY, covariance)
    }

    /// The faces of the unit cube that the trust region reaches, in units of the radius.
    fn get_bounds(&self) -> Vec<HalfSpace> {
        let mut bounds = Vec::new();
        for (dimension, &x) in self.centre.point.iter().enumerate() {
            let extent = self.metric.compute_extent(dimension);
            for (distance, sign) in [(x, -1.0), (1.0 - x, 1.0)] {
                if distance < extent * self.radius {
                    let gradient = self.metric.get_coordinate_gradient(dimension);
                    bounds.push(HalfSpace {
                        value: -distance / (extent * self.radius),
                        gradient: scale(gradient, sign / extent),
                    });
                }
            }
        }
        bounds
    }

    /// The reduction of the merit function below which double precision cannot resolve a step.
    fn get_resolution(&self) -> f64 {
        TRUST_REGION.relative_tolerance * self.centre.outputs[0].abs()
    }

    /// Decides between a model step and a geometry step.
    fn plan_step(&mut self, has_failed: bool) {
        let config = &TRUST_REGION;
        self.step = None;
        if self.training_offsets.row_count() < self.dimension_count() {
            return;
        }
        let step = self.models.compute_step(self.radius, &self.get_bounds());
        self.curvature = Eigendecomposition::new(&step.lagrangian_hessian)
            .map(|eigen| (eigen, step.curvature_floor));
        let is_useful = step.predicted_reduction > self.get_resolution()
            && norm(&step.offset) > config.min_distance * self.radius;
        if !is_useful {
            // The models see an optimum here. Samples at a smaller radius confirm or refute it.
            self.negligible_step_count += 1;
            if self.compute_gradient_variance() <= config.max_gradient_variance
                || self.negligible_step_count == 1
            {
                self.radius *= config.confirmation_shrink_factor;
                self.fit_models();
            }
            return;
        }
        self.negligible_step_count = 0;
        if !has_failed || self.compute_gradient_variance() <= config.max_gradient_variance {
            self.step = Some(step);
        }
    }

    /// Why the run should end, if it should. `best_value` is the study's best feasible objective.
    pub fn check_termination(&self, best_value: Option<f64>) -> Option<Termination> {
        let (config, dimension_count) = (&TRUST_REGION, self.dimension_count());
        if self.negligible_step_count > config.confirmation_count + dimension_count / 2
            || self.radius * self.metric.compute_max_extent() < config.min_radius
        {
            return Some(Termination::Converged);
        }

        // A run that gains a sliver of its distance from the best trial will not catch up with it.
        let window = config.stall_window + config.stall_window_per_dimension * dimension_count;
        let sum_gains = |count: usize| {
            Some(self.gains[self.gains.len().checked_sub(count)?..].iter().sum::<f64>())
        };
        let gap = self.models.compute_penalty(&self.centre.outputs)
            + best_value.map_or(0.0, |best| self.centre.outputs[0] - best);
        let is_stalled = sum_gains(window)? < config.min_gap_fraction * gap;
        let is_flat = sum_gains(config.flat_window_count * window)
            .is_some_and(|gain| gain <= self.get_resolution());
        (is_stalled || is_flat).then_some(Termination::Stalled)
    }

    /// The next point, away from the `pending` ones.
    pub fn propose(&self, pending: &[Vec<f64>], rng: &mut Rng) -> LocalProposal {
        let pending: Vec<Vec<f64>> = (pending.iter().map(|point| self.encode(point)))
            .filter(|offset| norm(offset) < TRUST_REGION.max_pending_distance)
            .collect();
        if let Some(step) = &self.step {
            let offset = scale(&step.offset, 1.0 / self.radius);
            let separation = TRUST_REGION.min_pending_separation * norm(&offset);
            if pending.iter().all(|other| norm(&subtract(other, &offset)) > separation) {
                let point = self.metric.decode(&self.centre.point, 1.0, &step.offset);
                return LocalProposal { point, kind: StepKind::Model, radius: self.radius };
            }
        }
        let point = self.choose_geometry_point(pending, rng);
        LocalProposal { point, kind: StepKind::Geometry, radius: self.radius }
    }

    /// Among points near the boundary of the trust region whose posterior variance is close to the
    /// largest, the one of least predicted merit.
    fn choose_geometry_point(&self, pending: Vec<Vec<f64>>, rng: &mut Rng) -> Vec<f64> {
        let (config, dimension_count) = (&TRUST_REGION, self.dimension_count());
        let conditioned = (!pending.is_empty()).then(|| {
            let rows = Vec::from_iter(
                self.training_offsets.iter_rows().chain(pending.iter().map(Vec::as_slice)),
            );
            Regression::new(
                config.kernel,
                Matrix::from_fn(rows.len(), dimension_count, |i, j| rows[i][j]),
            )
        });
        let regression = conditioned.as_ref().unwrap_or(&self.regression).as_ref();

        let mut directions: Vec<Vec<f64>> = (0..config.random_direction_count)
            .map(|_| (0..dimension_count).map(|_| rng.sample_normal()).collect())
            .collect();
        let covariance = regression.map(Regression::get_gradient_covariance);
        if let Some(eigen) = covariance.and_then(Eigendecomposition::new) {
            directions.push(eigen.get_principal_vector().to_vec());
        }
        let length = config.geometry_step_fraction * self.radius;
        let candidates: Vec<(Vec<f64>, f64)> = (directions.iter())
            .flat_map(|direction| [(direction, length), (direction, -length)])
            .map(|(direction, length)| {
                let point =
                    self.metric.decode(&self.centre.point, length / norm(direction), direction);
                // Clamping to the cube can leave the trust region of an anisotropic metric.
                let offset = self.encode(&point);
                let offset = scale(&offset, 1.0 / norm(&offset).max(1.0));
                let variance = regression.map_or(0.0, |known| known.compute_variance(&offset));
                (offset, variance.max(0.0))
            })
            .collect();
        let largest = candidates.iter().fold(0.0, |largest, (_, variance)| variance.max(largest));
        let predict_reduction = |offset: &[f64]| {
            self.models.compute_reduction(&self.models.predict(&scale(offset, self.radius)))
        };
        let (offset, _) = (candidates.iter())
            .filter(|(_, variance)| *variance >= config.geometry_variance_fraction * largest)
            .map(|(offset, _)| (offset, predict_reduction(offset)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("the candidate of the largest variance passes the filter");
        self.metric.decode(&self.centre.point, self.radius, offset)
    }
}
