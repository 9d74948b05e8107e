//! The surrogate: one Gaussian process per group of targets, over one search space.

use super::encoder::InputEncoder;
use super::targets::{Target, TargetGroup};
use crate::config::SURROGATE;
use crate::config::kernel_priors::{CLASSIFIER_PRIORS, SEARCH_PRIORS};
use crate::gp::{
    GaussianProcess, Hyperparameters, InputBlock, OutputKind, OutputWarp, fit_hyperparameters,
    shrink_outliers,
};
use crate::numeric::simd::{F32x16, LANES, from_fn, splat};
use crate::observations::Observations;
use crate::space::{PointMatrix, SearchSpace};

/// The hyperparameters of each target group, fitted to fixed rows on first use.
pub struct HyperparameterCache {
    training_rows: Vec<usize>,
    entries: Vec<(TargetGroup, Hyperparameters)>,
}

impl HyperparameterCache {
    pub fn new(training_rows: Vec<usize>) -> Self {
        Self { training_rows, entries: Vec::new() }
    }

    fn get_or_fit(
        &mut self,
        observations: &Observations,
        space: &SearchSpace,
        targets: &[Target],
    ) -> &Hyperparameters {
        if let Some(index) = self.entries.iter().position(|(group, _)| group == targets) {
            return &self.entries[index].1;
        }
        let encoder =
            InputEncoder::fit(space, &observations.get_points(space, &self.training_rows));
        let rows = targets[0].filter_observed_rows(observations, &self.training_rows);
        let blocks = encoder.encode_blocks(&observations.get_points(space, &rows));
        let outputs: Vec<_> =
            targets.iter().map(|target| target.get_values(observations, &rows)).collect();
        let kind = targets[0].kind();
        let priors = if kind == OutputKind::PassFail { &CLASSIFIER_PRIORS } else { &SEARCH_PRIORS };
        let fitted = fit_hyperparameters(priors, &encoder.shape, &blocks, kind, &outputs, None);
        &self.entries.push_mut((targets.to_vec(), fitted)).1
    }
}

/// The Gaussian process of one target group.
struct GroupModel {
    targets: TargetGroup,
    /// The index of `targets[0]` among all targets of the surrogate.
    first_target_index: usize,
    /// It holds `training_rows`, followed by any pending points.
    gp: GaussianProcess,
    training_rows: Vec<usize>,
    signal_variances: F32x16,
    has_outliers: bool,
}

impl GroupModel {
    /// Whether this models failures, and predicts them little better than a constant rate does.
    fn has_random_failures(&self, observations: &Observations) -> bool {
        if self.targets != [Target::Failure] {
            return false;
        }
        let labels = Target::Failure.get_values(observations, &self.training_rows);
        let (failure_count, count) = (labels.iter().sum::<f64>(), labels.len() as f64);
        // The marginal likelihood of a rate with a uniform prior.
        let constant_log_evidence = libm::lgamma(failure_count + 1.0)
            + libm::lgamma(count - failure_count + 1.0)
            - libm::lgamma(count + 2.0);
        self.gp.log_evidence - constant_log_evidence < SURROGATE.min_failure_log_bayes_factor
    }
}

/// The marginal posterior at up to 16 points, on the warped scale: one block per target, objectives
/// first, with one lane per point.
pub struct Posterior {
    pub means: Vec<F32x16>,
    pub stddevs: Vec<F32x16>,
}

pub struct Surrogate {
    pub encoder: InputEncoder,
    /// One per target, objectives first.
    pub warps: Vec<OutputWarp>,
    models: Vec<GroupModel>,
    /// Whether trials fail regardless of their parameters, as on an unreliable machine. The last
    /// target is then that failure.
    pub has_random_failures: bool,
}

impl Surrogate {
    /// Fits to `rows`, which are ordered best first.
    pub fn fit(
        observations: &Observations,
        space: &SearchSpace,
        target_groups: Vec<TargetGroup>,
        rows: &[usize],
        hyperparameter_cache: &mut HyperparameterCache,
    ) -> Self {
        let encoder = InputEncoder::fit(space, &observations.get_points(space, rows));
        let (mut warps, mut models) = (Vec::new(), Vec::new());
        for targets in target_groups {
            let hyperparameters = hyperparameter_cache.get_or_fit(observations, space, &targets);
            let rows = targets[0].filter_observed_rows(observations, rows);
            let first_target_index = warps.len();
            for (target, &warp_index) in targets.iter().zip(&hyperparameters.warp_indices) {
                let values = target.get_values(observations, &rows);
                warps.push(OutputWarp::fit(target.kind(), &values, warp_index));
            }
            models.push(GroupModel {
                targets,
                first_target_index,
                gp: hyperparameters.create_prior(&encoder.shape),
                training_rows: Vec::new(),
                signal_variances: splat(1.0),
                has_outliers: hyperparameters.has_outliers,
            });
        }
        let mut surrogate = Self { encoder, warps, models, has_random_failures: false };
        surrogate.append_observations(observations, space, rows);
        for model in surrogate.models.iter_mut().filter(|model| model.has_outliers) {
            let warp = &surrogate.warps[model.first_target_index];
            let values = model.targets[0].get_values(observations, &model.training_rows);
            shrink_outliers(&mut model.gp, &Vec::from_iter(values.iter().map(|&y| warp.apply(y))));
        }
        surrogate
    }

    /// The warped boundary of each constraint. Constraints are the last targets.
    pub fn get_constraint_thresholds(&self) -> impl Iterator<Item = f32> {
        let kinds = self.models.iter().flat_map(|model| &model.targets).map(|target| target.kind());
        let constraints = kinds.zip(&self.warps).filter(|(kind, _)| *kind != OutputKind::Objective);
        constraints.map(|(_, warp)| warp.get_threshold())
    }

    /// Whether no constraint tells how far a trial is from feasibility.
    pub fn has_only_classifiers(&self) -> bool {
        self.models.iter().all(|model| model.targets[0].kind() != OutputKind::Constraint)
    }

    /// The largest share of an objective's warped variance that is attributed to noise.
    pub fn estimate_noise_fraction(&self) -> f32 {
        let objectives =
            self.models.iter().filter(|model| model.targets[0].kind() == OutputKind::Objective);
        let fractions = objectives.flat_map(|model| {
            let signal_variances = &model.signal_variances[..model.targets.len()];
            signal_variances.iter().map(|variance| variance * model.gp.noise_variance())
        });
        fractions.fold(0.0, f32::max)
    }

    pub fn has_target_groups(&self, target_groups: &[TargetGroup]) -> bool {
        self.models.iter().map(|model| &model.targets).eq(target_groups)
    }

    /// Adds `rows` to the training set with fixed hyperparameters, and clears the pending points.
    pub fn append_observations(
        &mut self,
        observations: &Observations,
        space: &SearchSpace,
        rows: &[usize],
    ) {
        self.clear_pending();
        // Consecutive groups usually have the same rows, which are then encoded once.
        let (mut encoded_rows, mut blocks): (Vec<usize>, Vec<InputBlock>) = Default::default();
        for model in &mut self.models {
            let rows = model.targets[0].filter_observed_rows(observations, rows);
            if rows != encoded_rows {
                blocks = self.encoder.encode_blocks(&observations.get_points(space, &rows));
                encoded_rows = rows;
            }
            let warps = &self.warps[model.first_target_index..];
            let warp_row = |&row: &usize| {
                let mut warped = splat(0.0);
                for ((value, target), warp) in warped.iter_mut().zip(&model.targets).zip(warps) {
                    *value = warp.apply(target.get_value(observations, row));
                }
                Some(warped)
            };
            let warped_rows: Vec<_> = encoded_rows.iter().map(warp_row).collect();
            for (block, targets) in blocks.iter().zip(warped_rows.chunks(LANES)) {
                model.gp.append_observations(block, targets);
            }
            model.training_rows.extend(&encoded_rows);
            model.signal_variances = model.gp.estimate_signal_variances();
        }
        self.has_random_failures =
            self.models.last().is_some_and(|model| model.has_random_failures(observations));
    }

    pub(super) fn clear_pending(&mut self) {
        self.models.iter_mut().for_each(|model| model.gp.truncate(model.training_rows.len()));
    }

    /// Conditions on the posterior mean at the `pending` points (the Kriging believer of Ginsbourger
    /// et al. 2010). Returns the posterior and the point count of each block of them.
    pub fn condition_on_pending(&mut self, pending: &PointMatrix) -> Vec<(Posterior, usize)> {
        let mut posteriors = Vec::new();
        for (index, block) in self.encoder.encode_blocks(pending).iter().enumerate() {
            let point_count = LANES.min(pending.len() - index * LANES);
            posteriors.push((self.predict_encoded(block), point_count));
            for model in &mut self.models {
                model.gp.append_observations(block, &[None; LANES][..point_count]);
            }
        }
        posteriors
    }

    /// The posterior at up to 16 `points`. That of a constraint includes the observation noise,
    /// since feasibility is decided on the observed value.
    pub fn predict_posterior(&mut self, points: &PointMatrix) -> Posterior {
        self.predict_encoded(&self.encoder.encode_block(points.iter()))
    }

    fn predict_encoded(&mut self, block: &[F32x16]) -> Posterior {
        let mut means = vec![splat(0.0); self.warps.len()];
        let mut stddevs = Vec::with_capacity(means.len());
        for model in &mut self.models {
            let output_count = model.targets.len();
            let variances =
                model.gp.predict(block, &mut means[model.first_target_index..][..output_count]);
            let noise_variance = match model.targets[0].kind() {
                OutputKind::Constraint | OutputKind::PassFail => model.gp.noise_variance(),
                OutputKind::Objective => 0.0,
            };
            for signal_variance in &model.signal_variances[..output_count] {
                stddevs
                    .push(from_fn(|i| ((variances[i] + noise_variance) * signal_variance).sqrt()));
            }
        }
        Posterior { means, stddevs }
    }

    /// The warped objectives of complete `rows`, row-major. Where an objective is noisy, a training
    /// row has its posterior mean instead of its observed value.
    pub fn denoise_objectives(&self, observations: &Observations, rows: &[usize]) -> Vec<f32> {
        let objective_count = observations.objective_count();
        let warp_row = |&row: &usize| {
            observations.get_objectives(row).iter().zip(&self.warps).map(|(&y, warp)| warp.apply(y))
        };
        let mut values: Vec<f32> = rows.iter().flat_map(warp_row).collect();
        for model in self.models.iter().filter(|model| model.first_target_index < objective_count) {
            if model.gp.noise_variance() < SURROGATE.negligible_noise_variance
                && !model.has_outliers
            {
                continue;
            }
            let alpha = model.gp.compute_alpha();
            for (row, values) in rows.iter().zip(values.chunks_mut(objective_count)) {
                if let Some(index) = model.training_rows.iter().position(|other| other == row) {
                    let output_count = model.targets.len();
                    let fitted = model.gp.compute_fitted_value(index, &alpha);
                    values[model.first_target_index..][..output_count]
                        .copy_from_slice(&fitted[..output_count]);
                }
            }
        }
        values
    }
}
