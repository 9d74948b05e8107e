//! The logarithm of expected improvement over the best value y∗ (Jones et al. 1998, equation 15;
//! Ament et al. 2023):
//!
//! ln EI = ln βσ + ln h(z), where z = (y∗ − μ) / βσ and h(z) = φ(z) + z Φ(z).

use super::AcquisitionFunction;
use crate::config::ACQUISITION;
use crate::numeric::simd::{F32x16, from_fn, max, min, simd_dispatch};
use crate::numeric::special::{compute_normal_pdf, compute_normal_survival, ln};
use crate::surrogate::Posterior;

pub struct LogEi {
    pub best_value: f32,
    pub exploration_weight: f32,
}

impl AcquisitionFunction for LogEi {
    fn evaluate(&self, posterior: &Posterior) -> F32x16 {
        let mean_improvement = from_fn(|i| self.best_value - posterior.means[0][i]);
        let stddev = from_fn(|i| self.exploration_weight * posterior.stddevs[0][i]);
        compute_log_ei(&mean_improvement, &stddev)
    }
}

/// ln h(z), with a polynomial tail below `log_ei_tail_start`.
#[inline(always)]
fn compute_log_h(z: f32) -> f32 {
    let tail_start = ACQUISITION.log_ei_tail_start;
    let clamped = max(z, tail_start);
    // h(z) = max(z, 0) + h(−|z|).
    let magnitude = clamped.abs();
    let reflected = compute_normal_pdf(magnitude) - magnitude * compute_normal_survival(magnitude);
    let tail = ACQUISITION.log_ei_tail_exponent * ln(min(z, tail_start) * (1.0 / tail_start));
    ln(max(clamped, 0.0) + max(reflected, 1e-20)) - tail
}

simd_dispatch! {
    /// ln E[max(I, 0)] for a normally distributed improvement I.
    pub fn compute_log_ei(mean_improvement: &F32x16, stddev: &F32x16) -> F32x16 {
        from_fn(|i| {
            let stddev = max(stddev[i], 1e-6);
            ln(stddev) + compute_log_h(mean_improvement[i] / stddev)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::simd::splat;

    #[test]
    fn log_ei_matches_quadrature() {
        let means = from_fn(|i| 0.3 * i as f32 - 3.0);
        let posterior = Posterior { means: vec![means], stddevs: vec![splat(0.25)] };
        let actual = LogEi { best_value: 0.2, exploration_weight: 2.0 }.evaluate(&posterior);
        for (&mean, &actual) in means.iter().zip(&*actual) {
            let integrand = |z: f64| {
                let density = libm::exp(-0.5 * z * z) / std::f64::consts::TAU.sqrt();
                (0.2 - f64::from(mean) - 0.5 * z).max(0.0) * density
            };
            let expected: f64 = (-8000..8000).map(|k| 1e-3 * integrand(1e-3 * f64::from(k))).sum();
            assert!((f64::from(actual) - libm::log(expected)).abs() < 2e-3, "mean {mean}");
        }
    }

    #[test]
    fn log_h_is_strictly_increasing_through_its_tail() {
        assert!((-1000..100).map(|k| compute_log_h(0.1 * k as f32)).is_sorted_by(|a, b| a < b));
    }
}
