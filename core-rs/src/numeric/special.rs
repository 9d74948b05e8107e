//! Branch-free single-precision special functions, which vectorise.
//!
//! Notation: φ and Φ are the standard normal density and distribution function.

use super::simd::{F32x16, from_fn, max, prevent_loop_vectorization, reduce, reduce_sum, splat};

/// φ(0) = 1 / √(2π).
pub const NORMAL_PDF_AT_ZERO: f32 = 0.398_942_3;

/// eˣ for x ≤ 0, with a relative error of about 3e-7. The result is at least e⁻⁴⁰, so that products
/// do not become subnormal.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 · 2²³ rounds to an integer and leaves it in the low bits.
    const ROUNDING_OFFSET: f32 = 12_582_912.0;
    let x = max(x, -40.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDING_OFFSET;
    let exponent = shifted - ROUNDING_OFFSET;
    // Cody–Waite range reduction: r = x − exponent · ln 2, with ln 2 split into two terms.
    let r = x - exponent * 0.693_359_4 + exponent * 2.121_944_4e-4;
    let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * tail));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// ln x for a positive normal x, with an error of about 1e-6.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = mantissa · 2^exponent, with the mantissa in [√½, √2).
    let exponent = x.to_bits().wrapping_sub(0x3f35_04f3).cast_signed() >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23).cast_unsigned()));
    // Abramowitz and Stegun, 4.1.27.
    let r = (mantissa - 1.0) / (mantissa + 1.0);
    let series = 2.0 + r * r * (2.0 / 3.0 + r * r * (2.0 / 5.0 + r * r * (2.0 / 7.0)));
    exponent as f32 * std::f32::consts::LN_2 + r * series
}

#[inline(always)]
pub fn compute_normal_pdf(x: f32) -> f32 {
    NORMAL_PDF_AT_ZERO * exp(-0.5 * x * x)
}

/// 1 − Φ(x) for x ≥ 0, with an absolute error of about 1e-7 (Abramowitz and Stegun, 26.2.17).
#[inline(always)]
pub fn compute_normal_survival(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.231_641_9 * x);
    let series =
        0.319_381_53 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_4)));
    compute_normal_pdf(x) * t * series
}

/// ln Φ(z). Below z = −5 it continues with the leading asymptotic term, −z² / 2.
#[inline(always)]
pub fn compute_normal_log_cdf(z: f32) -> f32 {
    let clamped = max(z, -5.0);
    let tail = compute_normal_survival(clamped.abs());
    ln(if z < 0.0 { tail } else { 1.0 - tail }) - 0.5 * (z * z - clamped * clamped)
}

/// ln Σ exp(term), over all lanes of all blocks.
#[inline(always)]
pub fn log_sum_exp(terms: &[F32x16]) -> f32 {
    let mut maxima = splat(f32::MIN);
    for block in terms {
        prevent_loop_vectorization();
        maxima = from_fn(|i| max(block[i], maxima[i]));
    }
    let maximum = reduce(maxima, max);
    let mut sums = splat(0.0);
    for block in terms {
        prevent_loop_vectorization();
        sums = from_fn(|i| sums[i] + exp(block[i] - maximum));
    }
    maximum + libm::logf(reduce_sum(sums))
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::numeric::simd::pack_blocks;

    /// Φ(z) in double precision.
    pub fn compute_exact_normal_cdf(z: f64) -> f64 {
        0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
    }

    fn linspace(low: f32, high: f32) -> impl Iterator<Item = f32> {
        (0..=1000).map(move |index| low + (high - low) * index as f32 / 1000.0)
    }

    #[test]
    fn exp_and_ln_match_libm() {
        for x in linspace(-40.0, 0.0) {
            assert!((f64::from(exp(x)) / libm::exp(x.into()) - 1.0).abs() < 5e-7, "exp({x})");
        }
        assert_eq!(exp(f32::NEG_INFINITY), exp(-40.0));
        for x in linspace(-80.0, 80.0).map(libm::expf) {
            let expected = libm::log(x.into());
            assert!(
                (f64::from(ln(x)) - expected).abs() < 1e-6 * expected.abs().max(1.0),
                "ln({x})"
            );
        }
    }

    #[test]
    fn normal_distribution_matches_erfc() {
        for z in linspace(-5.0, 5.0) {
            let expected = compute_exact_normal_cdf(z.into());
            assert!((f64::from(compute_normal_log_cdf(z)) - libm::log(expected)).abs() < 3e-3);
            assert!(z > 0.0 || (f64::from(compute_normal_survival(-z)) - expected).abs() < 4e-7);
        }
        assert!(linspace(-100.0, 0.0).map(compute_normal_log_cdf).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn log_sum_exp_ignores_padding_and_does_not_overflow() {
        let terms = pack_blocks([500.0; 20].into_iter(), f32::NEG_INFINITY);
        assert!((log_sum_exp(&terms) - 500.0 - libm::logf(20.0)).abs() < 1e-4);
    }
}
