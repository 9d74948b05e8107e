//! Robust regression: targets with large leave-one-out residuals are shrunk towards their prediction.
//!
//! Notation as in `regressor`. The leave-one-out residual of row i is eᵢ = αᵢ / [K⁻¹]ᵢᵢ, with
//! variance 1 / [K⁻¹]ᵢᵢ (GPML 5.12). Beyond a threshold c it is replaced by c² / eᵢ, which gives a
//! redescending M-estimator (Hampel 1974), computed by iterating on pseudo-observations.

use super::cholesky::InverseFactor;
use super::regressor::GaussianProcess;
use crate::config::OUTLIERS;
use crate::numeric::simd::{LANES, splat};
use crate::numeric::{compute_median, square};

/// Shrinks the outliers among the `targets` of a single-output `gp`, which then also clips appended
/// targets. Returns false, with `gp` unchanged, if the residuals are small.
pub fn shrink_outliers(gp: &mut GaussianProcess, targets: &[f32]) -> bool {
    shrink_outliers_with_inverse(gp, &gp.factor.invert(), targets)
}

pub(super) fn shrink_outliers_with_inverse(
    gp: &mut GaussianProcess,
    inverse: &InverseFactor,
    targets: &[f32],
) -> bool {
    let n = targets.len();
    if n < OUTLIERS.min_observation_count {
        return false;
    }
    let compute_precision =
        |i: usize| inverse[i / LANES].iter().map(|x| square(x[i % LANES])).sum();
    let precisions: Vec<f32> = (0..n).map(compute_precision).collect();
    let mut pseudo_targets = targets.to_vec();
    for iteration in 0..OUTLIERS.iteration_count {
        let alpha = gp.compute_alpha();
        let residuals: Vec<f32> =
            (0..n).map(|i| targets[i] - pseudo_targets[i] + alpha[i][0] / precisions[i]).collect();
        let squared_error: f32 = residuals.iter().map(|e| e * e).sum();
        if iteration == 0 && squared_error < OUTLIERS.min_mean_squared_residual * n as f32 {
            return false;
        }
        let standardized = residuals.iter().zip(&precisions).map(|(e, p)| e.abs() * p.sqrt());
        let standardized_threshold =
            OUTLIERS.threshold_in_mads * compute_median(standardized.collect()).unwrap_or(0.0);
        for (i, e) in residuals.into_iter().enumerate() {
            let c = (standardized_threshold / precisions[i].sqrt()).max(OUTLIERS.min_threshold);
            let shrunk = if e.abs() > c { c * c / e } else { e };
            pseudo_targets[i] += OUTLIERS.damping * (targets[i] - e + shrunk - pseudo_targets[i]);
        }
        gp.set_targets(pseudo_targets.iter().map(|&y| splat(y)).collect());
        gp.outlier_threshold = Some(standardized_threshold);
    }
    true
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::super::reference;
    use super::*;

    /// Whether targets were shrunk, and the error of the fitted value at the shifted target.
    fn fit_with_shifted_target(shift: f32) -> (bool, f32) {
        let mut data = reference::sample_data(0, 40);
        data.iter_mut().for_each(|(x, y)| *y = x[0]);
        data[7].1 += shift;
        let mut gp = reference::fit(&data, LANES);
        let is_shrunk = shrink_outliers(&mut gp, &Vec::from_iter(data.iter().map(|&(_, y)| y)));
        (is_shrunk, (gp.compute_fitted_value(7, &gp.compute_alpha())[0] - data[7].0[0]).abs())
    }

    #[test]
    fn only_outliers_are_shrunk() {
        assert_matches!(fit_with_shifted_target(0.0), (false, ..0.1));
        assert_matches!(fit_with_shifted_target(8.0), (true, ..2.0));
    }
}
