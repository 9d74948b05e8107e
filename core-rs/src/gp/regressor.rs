//! Incremental Gaussian-process regression (GPML, algorithm 2.1).
//!
//! Notation: n training inputs; targets y; K = k(X, X) + σₙ² I = L Lᵀ; k∗ = k(X, x∗); v = L⁻¹ k∗.
//!
//! - Posterior mean: vᵀ L⁻¹ y (2.25).
//! - Posterior variance: s² (k(x∗, x∗) − vᵀ v) (2.26).
//! - Signal variance, at its maximum likelihood: s² = ‖L⁻¹ y‖² / n.
//!
//! Up to 16 outputs share K, one per lane, each with its own s². Lanes are independent, so results
//! do not depend on how inputs are grouped into blocks.

use super::cholesky::CholeskyFactor;
use super::kernel::{InputBlock, Kernel, NOISE_VARIANCE};
use super::probit::Site;
use crate::config::{GP, OUTLIERS};
use crate::numeric::simd::{
    F32x16, compute_weighted_sum, from_fn, max, min, prevent_loop_vectorization, simd_dispatch,
    splat,
};

pub struct GaussianProcess {
    pub(super) kernel: Kernel,
    /// Whether only the sign of each target is observed. There is then one output, with s² = 1.
    is_classifier: bool,
    /// A classifier's log marginal likelihood.
    pub log_evidence: f64,
    /// The scaled training inputs, row-major.
    pub(super) inputs: Vec<f32>,
    pub(super) factor: CholeskyFactor,
    /// L⁻¹ y, with one lane per output.
    pub(super) whitened_targets: Vec<F32x16>,
    /// If set, the whitened targets of appended observations are clipped to this magnitude.
    pub(super) outlier_threshold: Option<f32>,
    /// Scratch space: the scaled query block, v, and the squared distances to the training inputs.
    scaled_queries: InputBlock,
    whitened_covariances: Vec<F32x16>,
    squared_distances: Vec<F32x16>,
}

impl GaussianProcess {
    pub(super) fn new(kernel: Kernel, is_classifier: bool) -> Self {
        Self {
            kernel,
            is_classifier,
            log_evidence: 0.0,
            inputs: Vec::new(),
            factor: CholeskyFactor::default(),
            whitened_targets: Vec::new(),
            outlier_threshold: None,
            scaled_queries: Vec::new(),
            whitened_covariances: Vec::new(),
            squared_distances: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.whitened_targets.len()
    }

    /// Keeps the first `count` observations.
    pub fn truncate(&mut self, count: usize) {
        self.inputs.truncate(count * self.kernel.get_scaled_size());
        self.factor.truncate(count);
        self.whitened_targets.truncate(count);
    }

    /// Appends the first `targets.len()` inputs of `block`. A target of None stands for the posterior
    /// mean, which leaves the mean unchanged and reduces the variance.
    pub fn append_observations(&mut self, block: &[F32x16], targets: &[Option<F32x16>]) {
        append_observations(self, block, targets);
    }

    /// Replaces y.
    pub(super) fn set_targets(&mut self, targets: Vec<F32x16>) {
        self.whitened_targets = self.factor.solve(targets);
    }

    /// Writes each output's posterior mean, and returns the posterior variance for s² = 1.
    pub fn predict(&mut self, block: &[F32x16], means: &mut [F32x16]) -> F32x16 {
        predict(self, block, means)
    }

    /// s² of each output.
    pub fn estimate_signal_variances(&self) -> F32x16 {
        if self.is_classifier {
            return splat(1.0);
        }
        let add_square = |sum: F32x16, x: &F32x16| from_fn(|i| sum[i] + x[i] * x[i]);
        let squared_norms = self.whitened_targets.iter().fold(splat(0.0), add_square);
        from_fn(|i| max(squared_norms[i] / self.len().max(1) as f32, 1e-12))
    }

    /// σₙ², relative to s².
    pub fn noise_variance(&self) -> f32 {
        self.kernel.globals[NOISE_VARIANCE]
    }

    /// α = K⁻¹ y.
    pub fn compute_alpha(&self) -> Vec<F32x16> {
        self.factor.solve_transposed(self.whitened_targets.clone())
    }

    /// The posterior mean at training input `row`: y − σₙ² α.
    pub fn compute_fitted_value(&self, row: usize, alpha: &[F32x16]) -> F32x16 {
        let (off_diagonal, inverse_diagonal) = self.factor.get_row(row);
        let sum = compute_weighted_sum(off_diagonal, &self.whitened_targets);
        from_fn(|i| {
            let target = sum[i] + self.whitened_targets[row][i] / inverse_diagonal;
            target - self.noise_variance() * alpha[row][i]
        })
    }

    /// The site of the label of one `lane` of the block that was last whitened.
    #[inline(always)]
    fn compute_site(&self, lane: usize, target: Option<F32x16>, stddev: f32) -> Site {
        let Some(target) = target else { return Site::uninformative(stddev) };
        let pairs = self.whitened_covariances.iter().zip(&self.whitened_targets);
        let mean = pairs.map(|(v, whitened_target)| v[lane] * whitened_target[0]).sum();
        Site::new(if target[0] > 0.0 { 1.0 } else { -1.0 }, mean, stddev)
    }

    /// Computes v for `block`, and returns its prior and posterior variances for s² = 1.
    #[inline(always)]
    fn whiten_covariances(&mut self, block: &[F32x16]) -> (F32x16, F32x16) {
        let count = self.len();
        let Self { kernel, scaled_queries, whitened_covariances: v, squared_distances, .. } = self;
        kernel.scale_inputs(block, scaled_queries);
        v.resize(count, splat(0.0));
        squared_distances.resize(count, splat(0.0));
        // Two short loops pipeline better than one long loop.
        let inputs = self.inputs.chunks(scaled_queries.len());
        for ((covariance, distance), input) in v.iter_mut().zip(&mut *squared_distances).zip(inputs)
        {
            (*covariance, *distance) = kernel.evaluate_without_matern(input, scaled_queries);
        }
        for (covariance, distance) in v.iter_mut().zip(&*squared_distances) {
            prevent_loop_vectorization();
            *covariance = from_fn(|i| covariance[i] + kernel.evaluate_matern(distance[i]).0);
        }
        let prior_variance = kernel.evaluate_diagonal(scaled_queries);
        let mut variance = prior_variance;
        for row in 0..count {
            let x = self.factor.solve_next_row(0, &v[..row], &v[row]);
            variance = from_fn(|i| variance[i] - x[i] * x[i]);
            v[row] = x;
        }
        (prior_variance, variance)
    }
}

simd_dispatch! {
    fn append_observations(gp: &mut GaussianProcess, block: &[F32x16], targets: &[Option<F32x16>]) {
        let (prior_variance, mut variance) = gp.whiten_covariances(block);
        for (lane, target) in targets.iter().enumerate() {
            let nugget = gp.noise_variance() + GP.relative_jitter * prior_variance[lane];
            let stddev = (max(variance[lane], 0.0) + nugget).sqrt();
            let site = gp.is_classifier.then(|| gp.compute_site(lane, *target, stddev));
            let inverse_stddev = site.as_ref().map_or(1.0 / stddev, |site| site.inverse_stddev);
            gp.factor.push_row(gp.whitened_covariances.iter().map(|v| v[lane]), inverse_stddev);
            let input_offset = gp.inputs.len();
            gp.inputs.extend(gp.scaled_queries.iter().map(|z| z[lane]));
            let whitened_target = match (site, target) {
                (Some(site), _) => {
                    gp.log_evidence += target.map_or(0.0, |_| site.log_probability);
                    splat(site.whitened_target)
                }
                (None, Some(target)) => {
                    let whitened = gp.factor.solve_next_row(0, &gp.whitened_targets, target);
                    let limit = gp.outlier_threshold.map_or(f32::MAX, |threshold| {
                        max(threshold, OUTLIERS.min_threshold * inverse_stddev)
                    });
                    from_fn(|i| min(max(whitened[i], -limit), limit))
                }
                (None, None) => splat(0.0),
            };
            gp.whitened_targets.push(whitened_target);

            // Conditions the remaining inputs of the block on this one.
            let (partial, distance) =
                gp.kernel.evaluate_without_matern(&gp.inputs[input_offset..], &gp.scaled_queries);
            let covariance = from_fn(|i| partial[i] + gp.kernel.evaluate_matern(distance[i]).0);
            let v = gp.factor.solve_next_row(0, &gp.whitened_covariances, &covariance);
            variance = from_fn(|i| variance[i] - v[i] * v[i]);
            gp.whitened_covariances.push(v);
        }
    }

    fn predict(gp: &mut GaussianProcess, block: &[F32x16], means: &mut [F32x16]) -> F32x16 {
        let (_, variance) = gp.whiten_covariances(block);
        for (output, mean) in means.iter_mut().enumerate() {
            let mut sum = splat(0.0);
            for (v, whitened_target) in gp.whitened_covariances.iter().zip(&gp.whitened_targets) {
                let weight = whitened_target[output];
                sum = from_fn(|i| sum[i] + v[i] * weight);
            }
            *mean = sum;
        }
        from_fn(|i| max(variance[i], 1e-9))
    }
}

#[cfg(test)]
mod tests {
    use super::super::reference::{self, LOG_HYPERPARAMETERS};
    use super::*;
    use crate::numeric::simd::LANES;

    fn predict_block(gp: &mut GaussianProcess, block: &[F32x16]) -> ([f32; LANES], [f32; LANES]) {
        let mut means = [splat(0.0)];
        let variances = gp.predict(block, &mut means);
        (*means[0], *variances)
    }

    #[test]
    fn posterior_matches_the_reference_for_any_block_size() {
        let (data, queries) = (reference::sample_data(0, 40), reference::sample_data(1, LANES));
        let block = reference::to_block(&queries);
        let predict = |block_size| predict_block(&mut reference::fit(&data, block_size), &block);
        let (means, variances) = predict(LANES);
        for (lane, &(query, _)) in queries.iter().enumerate() {
            let expected = reference::solve(&LOG_HYPERPARAMETERS, &data, query);
            assert!((f64::from(means[lane]) - expected.mean).abs() < 5e-3);
            assert!((f64::from(variances[lane]) / expected.variance - 1.0).abs() < 5e-3);
        }
        assert_eq!(predict(1), (means, variances));
        assert_eq!(predict(7), (means, variances));
    }

    #[test]
    fn observation_without_target_reduces_only_the_variance_until_truncated() {
        let mut gp = reference::fit(&reference::sample_data(0, 40), LANES);
        let block = reference::to_block(&reference::sample_data(1, LANES));
        let (means, variances) = predict_block(&mut gp, &block);
        gp.append_observations(&block, &[None]);
        let (conditioned_means, conditioned_variances) = predict_block(&mut gp, &block);
        assert_eq!(conditioned_means, means);
        assert!(conditioned_variances[0] < variances[0].min(gp.noise_variance()));
        gp.truncate(40);
        assert_eq!(predict_block(&mut gp, &block), (means, variances));
    }
}
