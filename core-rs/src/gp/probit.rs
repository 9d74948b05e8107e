//! Gaussian-process classification by assumed density filtering (Csató and Opper 2002): one pass
//! of expectation propagation (GPML, section 3.6).
//!
//! A label is the sign of a latent value, noise included. Each label in turn is replaced by the
//! Gaussian observation, its *site*, that gives the latent value the same posterior mean and
//! variance. Unlike a regression on the labels, this lets the boundary become arbitrarily sharp.
//!
//! Notation: the latent value is N(μ, σ²) given the earlier labels, its label is y = ±1, and
//! z = y μ / σ. With λ = φ(z) / Φ(z), the label shifts the mean by y σ λ and removes the share
//! δ = λ (λ + z) of the variance (GPML 3.58).

use std::f64::consts::{SQRT_2, TAU};

/// Beyond this |z| a label is certain, or impossible, in single precision.
const MAX_Z_SCORE: f64 = 8.0;

/// A site, in the terms of `regressor`.
pub struct Site {
    /// The reciprocal of its diagonal element of L: √δ / σ.
    pub inverse_stddev: f32,
    /// Its element of L⁻¹ y: y λ / √δ.
    pub whitened_target: f32,
    /// ln Φ(z), the log probability of the label given the earlier ones.
    pub log_probability: f64,
}

impl Site {
    /// The site of the `label` ±1 for a latent value with this `mean` and `stddev`.
    pub fn new(label: f32, mean: f32, stddev: f32) -> Self {
        let z = f64::from(label * mean / stddev).clamp(-MAX_Z_SCORE, MAX_Z_SCORE);
        let probability = 0.5 * libm::erfc(-z / SQRT_2);
        let lambda = libm::exp(-0.5 * z * z) / TAU.sqrt() / probability;
        let sqrt_delta = (lambda * (lambda + z)).sqrt();
        Self {
            inverse_stddev: sqrt_delta as f32 / stddev,
            whitened_target: label * (lambda / sqrt_delta) as f32,
            log_probability: libm::log(probability),
        }
    }

    /// A site that leaves the posterior unchanged.
    pub fn uninformative(stddev: f32) -> Self {
        Self::new(1.0, f32::INFINITY, stddev)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{OutputKind, fit_hyperparameters, reference};
    use super::*;
    use crate::config::kernel_priors::CLASSIFIER_PRIORS;
    use crate::numeric::simd::{LANES, splat};

    #[test]
    fn site_matches_the_moments_of_the_truncated_normal() {
        for (label, mean, stddev) in [(1.0, 0.3, 2.0), (-1.0, 1.5, 0.5), (-1.0, -2.0, 1.0)] {
            let standard = (-16_000..16_000).map(|k| 5e-4 * (f64::from(k) + 0.5));
            let kept = standard
                .filter(|z| f64::from(label) * (f64::from(mean) + f64::from(stddev) * z) > 0.0);
            let [mass, first, second] = [0.0, 1.0, 2.0].map(|power| {
                kept.clone().map(|z| libm::pow(z, power) * libm::exp(-0.5 * z * z)).sum::<f64>()
            });
            let site = Site::new(label, mean, stddev);
            let gain = f64::from(site.inverse_stddev * stddev);
            let shift = first / mass;
            assert!((gain * f64::from(site.whitened_target) - shift).abs() < 1e-3);
            assert!((1.0 - gain * gain - (second / mass - shift * shift)).abs() < 1e-3);
            assert!((site.log_probability - libm::log(5e-4 * mass / TAU.sqrt())).abs() < 1e-3);
        }
    }

    #[test]
    fn classifier_locates_a_boundary_and_ignores_unlabelled_points() {
        let get_label = |x: reference::Input| (x[0] + 0.5 * x[1] - 0.4).signum();
        let (shape, data) = (reference::get_shape(), reference::sample_data(0, 80));
        let blocks = Vec::from_iter(data.chunks(LANES).map(reference::to_block));
        let labels = Vec::from_iter(data.iter().map(|&(x, _)| f64::from(get_label(x))));
        let mut gp = fit_hyperparameters(
            &CLASSIFIER_PRIORS,
            &shape,
            &blocks,
            OutputKind::PassFail,
            &[labels],
            None,
        )
        .create_prior(&shape);
        for (block, samples) in blocks.iter().zip(data.chunks(LANES)) {
            let targets = Vec::from_iter(samples.iter().map(|&(x, _)| Some(splat(get_label(x)))));
            gp.append_observations(block, &targets);
        }
        let mut error_count = 0;
        for queries in reference::sample_data(1, 20 * LANES).chunks(LANES) {
            let (block, mut means) = (reference::to_block(queries), [splat(0.0)]);
            let variances = gp.predict(&block, &mut means);
            let pairs = queries.iter().zip(*means[0]);
            error_count += pairs.filter(|&(&(x, _), mean)| get_label(x) != mean.signum()).count();
            gp.append_observations(&block, &[None]);
            assert!((gp.predict(&block, &mut means)[0] / variances[0] - 1.0).abs() < 1e-3);
        }
        assert!(error_count < 16, "{error_count} of 320 are misclassified");
    }
}
