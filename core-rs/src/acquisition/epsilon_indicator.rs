//! Multi-objective expected improvement of the additive epsilon indicator (Zitzler et al. 2003),
//! also known as the maximin improvement (Svenson and Santner 2016).
//!
//! Notation: P is the Pareto front, and ŷ a lower confidence bound on a point's objectives. Both are
//! unwarped and normalised so that the front spans [0, 1].
//!
//! I(ŷ) = min over p in P of (maxⱼ (pⱼ − ŷⱼ) + ρ Σⱼ (pⱼ − ŷⱼ))
//!
//! The augmentation term keeps a tiny gain in one objective from outweighing large losses in the
//! others. I is treated as normal, with a standard deviation proportional to the objectives' mean.

use super::log_ei::compute_log_ei;
use super::{AcquisitionFunction, Incumbents};
use crate::config::ACQUISITION;
use crate::numeric::simd::{
    F32x16, from_fn, max, min, prevent_loop_vectorization, simd_dispatch, splat,
};
use crate::surrogate::Posterior;

pub struct EpsilonIndicatorLogEi<'a> {
    pub incumbents: &'a Incumbents,
    pub exploration_weight: f32,
}

impl AcquisitionFunction for EpsilonIndicatorLogEi<'_> {
    fn evaluate(&self, posterior: &Posterior) -> F32x16 {
        let (improvement, stddev) =
            compute_epsilon_improvement(self.incumbents, posterior, self.exploration_weight);
        compute_log_ei(&improvement, &stddev)
    }
}

simd_dispatch! {
    /// I(ŷ) and its standard deviation.
    fn compute_epsilon_improvement(
        incumbents: &Incumbents,
        posterior: &Posterior,
        exploration_weight: f32,
    ) -> (F32x16, F32x16) {
        let objective_count = incumbents.inverse_warps.len();
        let (mut indicator_stddev, mut bound_sum) = (splat(0.0), splat(0.0));
        let mut bounds = Vec::with_capacity(objective_count);
        let offset = ACQUISITION.optimism * exploration_weight;
        let next_offset = (ACQUISITION.optimism + 1.0) * exploration_weight;
        for (objective, inverse_warp) in incumbents.inverse_warps.iter().enumerate() {
            let (mean, stddev) = (&posterior.means[objective], &posterior.stddevs[objective]);
            let bound = from_fn(|i| inverse_warp.apply(mean[i] - offset * stddev[i]));
            // The unwarped distance to a bound βσ lower estimates the objective's standard deviation.
            let next_bound = from_fn(|i| inverse_warp.apply(mean[i] - next_offset * stddev[i]));
            indicator_stddev = from_fn(|i| {
                let stddev = ACQUISITION.indicator_stddev_ratio * (bound[i] - next_bound[i]);
                indicator_stddev[i] + stddev / objective_count as f32
            });
            bound_sum = from_fn(|i| bound_sum[i] + bound[i]);
            bounds.push(bound);
        }
        let mut improvement = splat(f32::MAX);
        for point in incumbents.values.chunks(objective_count) {
            let (mut epsilon, mut point_sum) = (splat(f32::MIN), 0.0);
            for (value, bound) in point.iter().zip(&bounds) {
                prevent_loop_vectorization();
                epsilon = from_fn(|i| max(value - bound[i], epsilon[i]));
                point_sum += value;
            }
            improvement = from_fn(|i| {
                let augmentation = ACQUISITION.augmentation_weight * (point_sum - bound_sum[i]);
                min(epsilon[i] + augmentation, improvement[i])
            });
        }
        (improvement, indicator_stddev)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gp::{OutputKind, OutputWarp};

    #[test]
    fn improvement_is_the_augmented_distance_past_the_front() {
        let warp = OutputWarp::fit(OutputKind::Objective, &[0.0, 0.5, 1.0], 1);
        let inverse_warps = vec![warp.create_inverse(0.0, 1.0); 2];
        let incumbents = Incumbents { values: vec![0.0, 1.0, 1.0, 0.0], inverse_warps };
        let points = [[0.5, 0.5], [0.0, 1.0], [1.25, 0.25]];
        let means = (0..2).map(|j| from_fn(|i| warp.apply(points[i % 3][j]))).collect();
        let posterior = Posterior { means, stddevs: vec![splat(0.0); 2] };
        let (actual, _) = compute_epsilon_improvement(&incumbents, &posterior, 1.0);
        let expected = [0.5, 0.0, -0.25 - 0.5 * ACQUISITION.augmentation_weight];
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
