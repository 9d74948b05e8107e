//! The priors of a Gaussian process's hyperparameters, for each of its uses. `gp::kernel` defines
//! the hyperparameters. All values are empirical.

/// A truncated normal prior on the logarithm of a hyperparameter.
#[derive(Clone, Copy)]
pub struct LogNormalPrior {
    pub mean: f32,
    pub stddev: f32,
    pub low: f32,
    pub high: f32,
}

const fn log_normal(mean: f32, stddev: f32, [low, high]: [f32; 2]) -> LogNormalPrior {
    LogNormalPrior { mean, stddev, low, high }
}

/// The factors on the logarithms of the dimension count and the row count, each relative to its
/// entry in `REFERENCE_SIZE`. Fewer dimensions have no effect.
pub type SizeEffect = [f32; 2];

pub const REFERENCE_SIZE: [f32; 2] = [8.0, 40.0];
/// The highest mean to which a size effect raises the prior of a quadratic term.
pub const MAX_ADAPTED_QUADRATIC_MEAN: f32 = -2.0;

pub struct KernelPriors {
    pub matern_precision: LogNormalPrior,
    pub linear_variance: LogNormalPrior,
    pub quadratic_variance: LogNormalPrior,
    pub radial_variance: LogNormalPrior,
    pub noise_variance: LogNormalPrior,
    pub additive_variance: LogNormalPrior,
    pub additive_inverse_lengthscale: LogNormalPrior,
    pub ard_weight: LogNormalPrior,
    pub input_warp_slope: LogNormalPrior,
    /// On the mean of `matern_precision`.
    pub matern_size_effect: SizeEffect,
    /// On the mean of `quadratic_variance`.
    pub quadratic_size_effect: SizeEffect,
    /// On the mean of `radial_variance`.
    pub radial_size_effect: SizeEffect,
    /// On the logarithm of the stddev of `ard_weight`.
    pub ard_size_effect: SizeEffect,
}

/// For predictions, importances and recommendations, which must hold far from the trials too. A
/// warp would compress the end of a range that the search has left, so its slope is fixed at 1.
pub const QUERY_PRIORS: KernelPriors = KernelPriors {
    matern_precision: log_normal(-0.5, 1.5, [-4.0, 6.0]),
    linear_variance: log_normal(-1.0, 2.5, [-8.0, 6.0]),
    quadratic_variance: log_normal(-3.0, 2.5, [-10.0, 5.0]),
    radial_variance: log_normal(-4.0, 2.5, [-10.0, 5.0]),
    noise_variance: log_normal(-7.5, 3.0, [-13.0, 3.0]),
    additive_variance: log_normal(-2.0, 2.5, [-10.0, 5.0]),
    additive_inverse_lengthscale: log_normal(0.0, 1.5, [-2.0, 4.0]),
    ard_weight: log_normal(0.0, 1.5, [-7.0, 4.0]),
    input_warp_slope: log_normal(0.0, 1.0, [0.0, 0.0]),
    matern_size_effect: [0.0; 2],
    quadratic_size_effect: [0.0; 2],
    radial_size_effect: [0.0; 2],
    ard_size_effect: [0.0; 2],
};

/// For the samplers. Few rows can fit a spurious trend, or make a relevant parameter look
/// irrelevant, and either hides other basins.
pub const SEARCH_PRIORS: KernelPriors = KernelPriors {
    matern_precision: log_normal(0.5, 1.0, [-4.0, 6.0]),
    linear_variance: log_normal(0.0, 2.5, [-8.0, 6.0]),
    quadratic_variance: log_normal(-6.5, 2.8, [-10.0, 5.0]),
    radial_variance: log_normal(-6.0, 2.2, [-10.0, 5.0]),
    additive_variance: log_normal(-1.2, 1.6, [-10.0, 5.0]),
    additive_inverse_lengthscale: log_normal(-0.4, 1.5, [-2.0, 4.0]),
    ard_weight: log_normal(0.0, 1.05, [-7.0, 4.0]),
    input_warp_slope: log_normal(0.0, 1.5, [-5.0, 5.0]),
    matern_size_effect: [-0.35, -0.2],
    quadratic_size_effect: [1.3, 2.0],
    radial_size_effect: [1.3, 2.0],
    ard_size_effect: [0.4, 0.18],
    ..QUERY_PRIORS
};

/// For the samplers' classifiers. A boundary is mostly smooth, and some failures are random.
pub const CLASSIFIER_PRIORS: KernelPriors = KernelPriors {
    matern_precision: log_normal(0.0, 1.0, [-4.0, 6.0]),
    linear_variance: log_normal(2.5, 2.5, [-8.0, 6.0]),
    quadratic_variance: log_normal(-0.5, 2.8, [-10.0, 5.0]),
    noise_variance: log_normal(-4.5, 3.0, [-13.0, 3.0]),
    input_warp_slope: log_normal(0.0, 0.3, [-5.0, 5.0]),
    matern_size_effect: [0.0; 2],
    quadratic_size_effect: [0.0; 2],
    ..SEARCH_PRIORS
};
