//! Adapts the priors of the kernel's hyperparameters to the size of the data.

use std::iter::repeat_n;

use super::kernel::{
    ADDITIVE_INVERSE_LENGTHSCALE, ADDITIVE_VARIANCE, GLOBAL_COUNT, InputShape, LINEAR_VARIANCE,
    MATERN_PRECISION, NOISE_VARIANCE, QUADRATIC_VARIANCE, RADIAL_VARIANCE,
};
use crate::config::kernel_priors::{
    KernelPriors, LogNormalPrior, MAX_ADAPTED_QUADRATIC_MEAN, REFERENCE_SIZE, SizeEffect,
};

/// The prior of each hyperparameter, in the order of `kernel`.
pub fn adapt_priors(
    base: &KernelPriors,
    shape: &InputShape,
    row_count: usize,
) -> Vec<LogNormalPrior> {
    let log_sizes = [
        libm::logf(shape.dimension_count as f32 / REFERENCE_SIZE[0]).max(0.0),
        libm::logf(row_count.max(1) as f32 / REFERENCE_SIZE[1]),
    ];
    let compute_effect = |effect: SizeEffect| effect[0] * log_sizes[0] + effect[1] * log_sizes[1];
    let adapt_quadratic = |prior: LogNormalPrior, effect: SizeEffect| {
        let max_mean = prior.mean.max(MAX_ADAPTED_QUADRATIC_MEAN);
        LogNormalPrior {
            mean: (prior.mean + compute_effect(effect)).clamp(prior.low, max_mean),
            ..prior
        }
    };

    let mut priors = vec![base.matern_precision; GLOBAL_COUNT];
    priors[MATERN_PRECISION].mean += compute_effect(base.matern_size_effect);
    priors[LINEAR_VARIANCE] = base.linear_variance;
    priors[QUADRATIC_VARIANCE] =
        adapt_quadratic(base.quadratic_variance, base.quadratic_size_effect);
    priors[RADIAL_VARIANCE] = adapt_quadratic(base.radial_variance, base.radial_size_effect);
    priors[NOISE_VARIANCE] = base.noise_variance;
    priors[ADDITIVE_VARIANCE] = base.additive_variance;
    priors[ADDITIVE_INVERSE_LENGTHSCALE] = base.additive_inverse_lengthscale;
    let mut ard_weight = base.ard_weight;
    ard_weight.stddev *= libm::expf(compute_effect(base.ard_size_effect));
    priors.extend(repeat_n(ard_weight, shape.dimension_count));
    priors.extend(repeat_n(base.input_warp_slope, shape.standardizations.len()));
    priors
}
