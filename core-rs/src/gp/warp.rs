//! Output warping (Snelson et al. 2003): a monotone map that standardises values of any scale and
//! compresses heavy tails.
//!
//! g(y) = (asinh((y − center) / width) − mean) / stddev
//!
//! is linear near the centre and logarithmic far from it.

use crate::config::GP;
use crate::numeric::special::exp;
use crate::numeric::{compute_median, square};

/// A value of this magnitude or more counts as infinite, so that differences and squares are finite.
pub const MAX_FINITE_VALUE: f64 = 1e150;

/// The warp that is linear over all values, however tightly most of them cluster.
pub const LINEAR_WARP_INDEX: usize = GP.warp_widths.len();

#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    /// The warp is centred near the minimum.
    Objective,
    /// The warp is centred on zero.
    Constraint,
    /// A constraint of which only the sign is informative. The warp keeps that sign.
    PassFail,
}

#[derive(Clone)]
pub struct OutputWarp {
    center: f64,
    width: f64,
    mean: f64,
    stddev: f64,
    /// What infinite values are clamped to: just outside the observed range.
    bounds: (f64, f64),
    /// Replaces zero in a constraint that is never negative, such as a pass/fail indicator, so that
    /// satisfied observations lie inside the boundary.
    satisfied_value: Option<f64>,
}

impl OutputWarp {
    /// `warp_index` selects one of `GP.warp_widths`, or is `LINEAR_WARP_INDEX`.
    pub fn fit(kind: OutputKind, values: &[f64], warp_index: usize) -> Self {
        let mut sorted: Vec<f64> =
            values.iter().copied().filter(|y| y.abs() < MAX_FINITE_VALUE).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let (low, high) = (*sorted.first().unwrap_or(&0.0), *sorted.last().unwrap_or(&0.0));
        let center = match kind {
            OutputKind::Objective => {
                *sorted.get(sorted.len() / GP.warp_center_divisor).unwrap_or(&0.0)
            }
            OutputKind::Constraint | OutputKind::PassFail => 0.0,
        };
        let deviations = sorted.iter().map(|y| (y - center).abs());
        let median_deviation =
            compute_median(deviations.filter(|&x| x > 1.0 / MAX_FINITE_VALUE).collect())
                .unwrap_or(1.0);
        let width = match warp_index {
            LINEAR_WARP_INDEX => median_deviation.max(high - low) * GP.warp_widths[0],
            _ => median_deviation * GP.warp_widths[warp_index],
        };
        let mut warp = Self {
            center,
            width,
            mean: 0.0,
            stddev: 1.0,
            bounds: (low.min(center) - median_deviation, high.max(center) + median_deviation),
            satisfied_value: (kind != OutputKind::Objective && low == 0.0)
                .then_some(-median_deviation),
        };
        if kind == OutputKind::PassFail {
            return warp;
        }
        let warped: Vec<f64> = values.iter().map(|&y| warp.apply_unclamped(y)).collect();
        let count = warped.len().max(1) as f64;
        warp.mean = warped.iter().sum::<f64>() / count;
        let variance = warped.iter().map(|x| square(x - warp.mean)).sum::<f64>() / count;
        warp.stddev = if variance > 1e-20 { variance.sqrt() } else { median_deviation / width };
        warp
    }

    /// (y − center) / width.
    fn normalize(&self, value: f64) -> f64 {
        let value = match self.satisfied_value {
            Some(satisfied_value) if value <= 0.0 => satisfied_value,
            _ if value.abs() >= MAX_FINITE_VALUE => value.clamp(self.bounds.0, self.bounds.1),
            _ => value,
        };
        ((value - self.center) / self.width).clamp(-MAX_FINITE_VALUE, MAX_FINITE_VALUE)
    }

    fn apply_unclamped(&self, value: f64) -> f64 {
        let x = self.normalize(value);
        let asinh = libm::log(x.abs() + (1.0 + x * x).sqrt()).copysign(x);
        (asinh - self.mean) / self.stddev
    }

    /// g(`value`), clamped so that a value observed after the fit cannot overflow the regressor.
    pub fn apply(&self, value: f64) -> f32 {
        (self.apply_unclamped(value) as f32).clamp(-30.0, 30.0)
    }

    /// g⁻¹(`warped`), which is always finite.
    pub fn invert(&self, warped: f32) -> f64 {
        let x = libm::sinh(f64::from(warped) * self.stddev + self.mean);
        if x.is_nan() {
            self.center
        } else {
            (self.center + self.width * x).clamp(-MAX_FINITE_VALUE, MAX_FINITE_VALUE)
        }
    }

    /// The warped boundary of a constraint.
    pub fn get_threshold(&self) -> f32 {
        (-self.mean / self.stddev) as f32
    }

    /// ln g′(`value`): the Jacobian term that makes likelihoods under different warps comparable.
    pub fn compute_log_derivative(&self, value: f64) -> f64 {
        let x = self.normalize(value);
        -0.5 * libm::log(1.0 + x * x) - libm::log(self.width * self.stddev)
    }

    /// The map from a warped value to (g⁻¹(warped) − `origin`) / `scale`.
    pub fn create_inverse(&self, origin: f64, scale: f64) -> InverseWarp {
        let to_f32 = |x: f64| x.clamp(-1e15, 1e15) as f32;
        InverseWarp {
            center: to_f32((self.center - origin) / scale),
            width: to_f32(self.width / scale),
            mean: self.mean as f32,
            stddev: self.stddev as f32,
        }
    }
}

/// A single-precision inverse of an [`OutputWarp`], which vectorises.
#[derive(Clone, Copy)]
pub struct InverseWarp {
    center: f32,
    width: f32,
    mean: f32,
    stddev: f32,
}

impl InverseWarp {
    #[inline(always)]
    pub fn apply(&self, warped: f32) -> f32 {
        let x = warped * self.stddev + self.mean;
        let decay = exp(-x.abs());
        let closed_form = (0.5 * (1.0 / decay - decay)).copysign(x);
        // The Taylor series avoids cancellation near zero.
        let sinh = if x.abs() < 0.1 { x + x * x * x * (1.0 / 6.0) } else { closed_form };
        self.center + self.width * sinh
    }
}

#[cfg(test)]
mod tests {
    use super::OutputKind::{Constraint, Objective};
    use super::*;

    #[test]
    fn warps_are_monotone_and_invertible() {
        let values = [-3e3, -2.0, 0.5, 1.0, 4.0, 9e2];
        for (kind, warp_index) in [(Objective, 1), (Objective, 3), (Constraint, 2)] {
            let warp = OutputWarp::fit(kind, &values, warp_index);
            assert!(values.map(|y| warp.apply(y)).is_sorted_by(|a, b| a < b));
            assert!(warp.apply(f64::INFINITY) > warp.apply(9e2));
            assert!((warp.invert(warp.apply(9e2)) / 9e2 - 1.0).abs() < 1e-2);
            assert!((warp.create_inverse(100.0, 400.0).apply(warp.apply(9e2)) - 2.0).abs() < 1e-2);
        }
    }

    #[test]
    fn linear_warp_ignores_a_cluster_at_the_minimum() {
        let warp =
            OutputWarp::fit(Objective, &[0.0, 1e-12, 2e-12, 3e-12, 1.0, 2.0], LINEAR_WARP_INDEX);
        assert!((warp.apply(0.0) - 2.0 * warp.apply(1.0) + warp.apply(2.0)).abs() < 1e-3);
    }

    #[test]
    fn pass_fail_values_lie_on_either_side_of_the_threshold() {
        let warp = OutputWarp::fit(Constraint, &[0.0, 0.0, 1.0], 1);
        assert!(warp.apply(0.0) < warp.get_threshold());
        assert!(warp.apply(1.0) > warp.get_threshold());
    }
}
