//! The log probability of feasibility, for independent constraints with warped boundaries tₖ:
//!
//! ln PoF = Σₖ ln Φ(zₖ), where zₖ = (tₖ − μₖ) / σₖ.
//!
//! With a margin m, each constraint also has a hinge penalty proportional to max(m − zₖ, 0).

use super::AcquisitionFunction;
use crate::config::ACQUISITION;
use crate::numeric::simd::{F32x16, from_fn, max, min, simd_dispatch, splat};
use crate::numeric::special::compute_normal_log_cdf;
use crate::surrogate::Posterior;

/// Beyond this z-score Φ is 1 in single precision.
const MAX_Z_SCORE: f32 = 8.0;

pub struct LogFeasibilityProbability {
    /// tₖ, for the last targets of the posterior.
    pub thresholds: Vec<f32>,
    pub margin: f32,
    /// How many of the first constraints have that margin.
    pub margin_count: usize,
}

impl AcquisitionFunction for LogFeasibilityProbability {
    fn evaluate(&self, posterior: &Posterior) -> F32x16 {
        compute_log_feasibility(self, posterior)
    }
}

simd_dispatch! {
    fn compute_log_feasibility(function: &LogFeasibilityProbability, posterior: &Posterior) -> F32x16 {
        let first_target = posterior.means.len() - function.thresholds.len();
        let mut sum = splat(0.0);
        for (target, threshold) in (first_target..).zip(&function.thresholds) {
            let (mean, stddev) = (&posterior.means[target], &posterior.stddevs[target]);
            let z = from_fn(|i| min((threshold - mean[i]) / stddev[i], MAX_Z_SCORE));
            let has_margin = target < first_target + function.margin_count;
            let penalty_weight = if has_margin { ACQUISITION.margin_penalty_weight } else { 0.0 };
            let penalty = from_fn(|i| penalty_weight * max(function.margin - z[i], 0.0));
            sum = from_fn(|i| sum[i] + compute_normal_log_cdf(z[i]) - penalty[i]);
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_multiply_and_only_points_inside_the_margin_are_penalized() {
        let means = vec![splat(9.0), splat(1.0), from_fn(|i| -(i as f32))];
        let posterior = Posterior { means, stddevs: vec![splat(1.0); 3] };
        let evaluate = |thresholds: [f32; 2], margin_count| {
            LogFeasibilityProbability { thresholds: thresholds.into(), margin: 1.0, margin_count }
                .evaluate(&posterior)
        };
        assert!((evaluate([1.0, 0.0], 0)[0] - libm::logf(0.25)).abs() < 1e-5);
        let (plain, penalized) = (evaluate([9.0, 0.0], 0), evaluate([9.0, 0.0], 2));
        assert_eq!(*evaluate([9.0, 0.0], 1), *plain);
        assert_eq!(penalized[0], plain[0] - ACQUISITION.margin_penalty_weight);
        assert_eq!(penalized[1..], plain[1..]);
    }
}
