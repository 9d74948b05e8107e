//! Maximum a posteriori estimation of the kernel's hyperparameters (GPML, section 5.4.1), and
//! selection of each output's warp by the likelihood of a warped GP (Snelson et al. 2003).
//!
//! The optimiser is Rprop (Riedmiller and Braun 1993) on the log hyperparameters. It uses only the
//! signs of the gradient, which are reliable in single precision.

use super::kernel::{InputBlock, InputShape, Kernel};
use super::likelihood::compute_log_likelihood_gradient;
use super::outliers::shrink_outliers_with_inverse;
use super::priors::adapt_priors;
use super::regressor::GaussianProcess;
use super::warp::{OutputKind, OutputWarp};
use crate::config::kernel_priors::{KernelPriors, LogNormalPrior};
use crate::config::{GP, OUTLIERS};
use crate::numeric::simd::{F32x16, LANES, from_fn, splat};

#[derive(Clone)]
pub struct Hyperparameters {
    log_values: Vec<f32>,
    is_classifier: bool,
    /// For each output, an index into `GP.warp_widths`.
    pub warp_indices: Vec<usize>,
    pub has_outliers: bool,
}

impl Hyperparameters {
    /// A Gaussian process with no observations, for inputs that are standardised as in `shape`.
    pub fn create_prior(&self, shape: &InputShape) -> GaussianProcess {
        GaussianProcess::new(Kernel::new(shape, &self.log_values), self.is_classifier)
    }
}

/// The targets under one candidate warp, with one lane per output.
struct WarpedTargets {
    targets: Vec<F32x16>,
    log_jacobians: F32x16,
}

impl WarpedTargets {
    fn new(kind: OutputKind, outputs: &[Vec<f64>], warp_index: usize) -> Self {
        let (mut targets, mut log_jacobians) = (vec![splat(0.0); outputs[0].len()], splat(0.0));
        for (lane, values) in outputs.iter().enumerate() {
            let warp = OutputWarp::fit(kind, values, warp_index);
            targets.iter_mut().zip(values).for_each(|(row, &y)| row[lane] = warp.apply(y));
            log_jacobians[lane] =
                values.iter().map(|&y| warp.compute_log_derivative(y)).sum::<f64>() as f32;
        }
        Self { targets, log_jacobians }
    }
}

/// Sets each output's entry of `warp_indices` to its most likely warp under the kernel of `gp`.
fn select_warps(
    gp: &mut GaussianProcess,
    candidates: &[WarpedTargets],
    warp_indices: &mut [usize],
) {
    let mut best_log_likelihoods = splat(f32::MIN);
    for (index, candidate) in candidates.iter().enumerate() {
        gp.set_targets(candidate.targets.clone());
        let signal_variances = gp.estimate_signal_variances();
        for (output, selected) in warp_indices.iter_mut().enumerate() {
            let log_likelihood = candidate.log_jacobians[output]
                - 0.5 * gp.len() as f32 * libm::logf(signal_variances[output]);
            if log_likelihood > best_log_likelihoods[output] {
                (best_log_likelihoods[output], *selected) = (log_likelihood, index);
            }
        }
    }
}

struct Rprop {
    priors: Vec<LogNormalPrior>,
    steps: Vec<f32>,
    previous_gradient: Vec<f32>,
}

impl Rprop {
    fn new(priors: Vec<LogNormalPrior>) -> Self {
        let count = priors.len();
        Self { priors, steps: vec![GP.initial_step; count], previous_gradient: vec![0.0; count] }
    }

    /// One ascent step on the log posterior.
    fn step(&mut self, log_values: &mut [f32], log_likelihood_gradient: &[f32]) {
        for (index, value) in log_values.iter_mut().enumerate() {
            let LogNormalPrior { mean, stddev, low, high } = self.priors[index];
            let derivative = log_likelihood_gradient[index] - (*value - mean) / (stddev * stddev);
            let (step, previous) = (&mut self.steps[index], &mut self.previous_gradient[index]);
            if derivative * *previous < 0.0 {
                *step *= GP.step_decrease;
            } else if derivative * *previous > 0.0 {
                *step = (*step * GP.step_increase).min(GP.max_step);
            }
            if derivative.abs() > GP.gradient_tolerance {
                *value = (*value + step.copysign(derivative)).clamp(low, high);
            }
            *previous = derivative;
        }
    }
}

/// Fits to the inputs in `blocks`. Each of up to 16 `outputs` has one value per input.
pub fn fit_hyperparameters(
    priors: &KernelPriors,
    shape: &InputShape,
    blocks: &[InputBlock],
    kind: OutputKind,
    outputs: &[Vec<f64>],
    fixed_warp_index: Option<usize>,
) -> Hyperparameters {
    let row_count = outputs[0].len();
    let mut optimizer = Rprop::new(adapt_priors(priors, shape, row_count));
    let mut fitted = Hyperparameters {
        log_values: optimizer.priors.iter().map(|prior| prior.mean).collect(),
        warp_indices: vec![fixed_warp_index.unwrap_or(GP.default_warp_index); outputs.len()],
        is_classifier: kind == OutputKind::PassFail,
        has_outliers: false,
    };
    let is_constant = |values: &Vec<f64>| values.iter().all(|y| *y == values[0]);
    if row_count < GP.min_observation_count || outputs.iter().all(is_constant) {
        return fitted;
    }
    let last_warp_index = fixed_warp_index.unwrap_or(GP.warp_widths.len() - 1);
    let candidates: Vec<WarpedTargets> =
        (0..=last_warp_index).map(|index| WarpedTargets::new(kind, outputs, index)).collect();
    let detects_outliers = kind == OutputKind::Objective && outputs.len() == 1;
    let selects_warps = fixed_warp_index.is_none() && !fitted.is_classifier;
    // A classifier's factor depends on its labels. Other targets are set once their warp is known.
    let initial_targets: Vec<Option<F32x16>> =
        candidates[0].targets.iter().map(|&row| fitted.is_classifier.then_some(row)).collect();

    for iteration in 0..GP.iteration_count {
        let mut gp = fitted.create_prior(shape);
        for (block, targets) in blocks.iter().zip(initial_targets.chunks(LANES)) {
            gp.append_observations(block, targets);
        }
        if selects_warps && iteration.is_multiple_of(GP.warp_selection_interval) {
            select_warps(&mut gp, &candidates, &mut fitted.warp_indices);
        }
        let get_target = |row: usize, output: usize| {
            let warp_index = fitted.warp_indices.get(output);
            warp_index.map_or(0.0, |&index| candidates[index].targets[row][output])
        };
        if !fitted.is_classifier {
            gp.set_targets((0..row_count).map(|row| from_fn(|i| get_target(row, i))).collect());
        }
        let inverse = gp.factor.invert();
        if detects_outliers && iteration >= OUTLIERS.first_fit_iteration {
            let targets: Vec<f32> = (0..row_count).map(|row| get_target(row, 0)).collect();
            fitted.has_outliers = shrink_outliers_with_inverse(&mut gp, &inverse, &targets);
        }
        let gradient = compute_log_likelihood_gradient(&gp, &inverse, blocks, outputs.len());
        optimizer.step(&mut fitted.log_values, &gradient);
    }
    fitted
}

#[cfg(test)]
mod tests {
    use super::super::kernel::NOISE_VARIANCE;
    use super::super::reference::{self, Input};
    use super::*;
    use crate::config::kernel_priors::SEARCH_PRIORS;
    use crate::numeric::random::Rng;

    fn fit(mut objective: impl FnMut(Input) -> f64) -> Hyperparameters {
        let data = reference::sample_data(0, 60);
        let blocks: Vec<InputBlock> = data.chunks(LANES).map(reference::to_block).collect();
        let values = data.iter().map(|&(x, _)| objective(x)).collect();
        fit_hyperparameters(
            &SEARCH_PRIORS,
            &reference::get_shape(),
            &blocks,
            OutputKind::Objective,
            &[values],
            None,
        )
    }

    fn fit_kernel(objective: impl FnMut(Input) -> f64) -> Kernel {
        fit(objective).create_prior(&reference::get_shape()).kernel
    }

    #[test]
    fn input_warp_stretches_the_end_at_which_the_objective_varies() {
        let fit_slope = |sign: f64| {
            let objective =
                |x: Input| libm::sin(4.0 * libm::exp(0.7 * sign * f64::from(x[0]) - 1.0));
            fit_kernel(objective).input_warps[0].slope
        };
        assert!(fit_slope(-1.0) > 1.5 && fit_slope(1.0) < 1.0 / 1.5);
    }

    #[test]
    fn irrelevant_dimensions_get_small_ard_weights() {
        let scales = fit_kernel(|x| libm::sin(2.0 * f64::from(x[1]))).ard_scales;
        assert!(scales[1] > 2.0 * scales[0].max(scales[2]), "{scales:?}");
    }

    #[test]
    fn noise_variance_follows_the_noise() {
        let fit_noise_variance = |stddev: f64| {
            let mut rng = Rng::new(1);
            fit_kernel(|x| f64::from(x[0]) + stddev * rng.sample_normal()).globals[NOISE_VARIANCE]
        };
        assert!(fit_noise_variance(0.3) > 100.0 * fit_noise_variance(0.0));
    }

    #[test]
    fn heavy_tail_selects_a_narrower_warp() {
        let linear = fit(|x| x[0].into());
        let exponential = fit(|x| libm::exp(3.0 * f64::from(x[0])));
        assert!(exponential.warp_indices[0] > linear.warp_indices[0]);
    }
}
