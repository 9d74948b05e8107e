//! The kernel: a quadratic trend, an additive term and a Matérn 5/2 term, with automatic relevance
//! determination (ARD).
//!
//! Notation, for inputs x and x′ with D dimensions:
//!
//! - wⱼ is the ARD weight of dimension j, divided by D.
//! - zⱼ = √wⱼ xⱼ for a numeric dimension. A categorical one acts as a one-hot vector of norm √(2wⱼ).
//! - z̃ⱼ is zⱼ after the dimension's input warp, if it has one.
//! - Σⱼ and ‖z‖ run over the numeric dimensions; z · z′ and ‖z̃ − z̃′‖ over all.
//!
//! ```text
//! k(x, x′) = 1 + (1 + r + r²/3) exp(−r)      Matérn 5/2 (GPML 4.17), r² = p ‖z̃ − z̃′‖²
//!          + v_linear z · z′
//!          + v_quadratic D Σⱼ zⱼ² z′ⱼ²
//!          + v_radial (1 + ‖z‖² ‖z′‖²)
//!          + v_additive / D Σⱼ (1 − tⱼ)³ (3tⱼ + 1)   Wendland (GPML 4.21), tⱼ = min(q √D |z̃ⱼ − z̃′ⱼ|, 1)
//! ```
//!
//! The trend identifies a slope or a basin from few or noisy observations. The additive term
//! generalises one parameter's effect across the values of the others. The trend is not warped, so
//! that it represents a linear or quadratic function exactly.

use super::input_warp::{InputWarp, Standardization};
use crate::numeric::simd::{F32x16, from_fn, min, splat};
use crate::numeric::special::exp;

/// Up to 16 inputs: one block per dimension, with one lane per input. Numeric dimensions come
/// first, standardised; categorical ones follow as indices.
pub type InputBlock = Vec<F32x16>;

#[derive(Clone)]
pub struct InputShape {
    /// One for each numeric dimension.
    pub standardizations: Vec<Standardization>,
    pub dimension_count: usize,
}

// The indices of the global hyperparameters. One ARD weight per dimension follows them, and then the
// slope of each numeric dimension's input warp.
/// p, the inverse squared lengthscale.
pub const MATERN_PRECISION: usize = 0;
pub const LINEAR_VARIANCE: usize = 1;
pub const QUADRATIC_VARIANCE: usize = 2;
pub const RADIAL_VARIANCE: usize = 3;
pub const NOISE_VARIANCE: usize = 4;
pub const ADDITIVE_VARIANCE: usize = 5;
/// q.
pub const ADDITIVE_INVERSE_LENGTHSCALE: usize = 6;
pub const GLOBAL_COUNT: usize = 7;

#[derive(Clone)]
pub struct Kernel {
    pub numeric_count: usize,
    /// The global hyperparameters, with their factors of D applied.
    pub globals: [f32; GLOBAL_COUNT],
    /// √wⱼ.
    pub ard_scales: Vec<f32>,
    pub input_warps: Vec<InputWarp>,
}

/// The sums over dimensions in k, between one input and a block.
pub struct PairwiseSums {
    pub squared_distance: F32x16,
    pub linear: F32x16,
    pub quadratic: F32x16,
    pub additive: F32x16,
}

impl Kernel {
    pub fn new(shape: &InputShape, log_hyperparameters: &[f32]) -> Self {
        let (log_globals, rest) = log_hyperparameters.split_at(GLOBAL_COUNT);
        let (log_ard_weights, log_slopes) = rest.split_at(shape.dimension_count);
        let dimension_count = log_ard_weights.len() as f32;
        let mut globals = std::array::from_fn(|index| libm::expf(log_globals[index]));
        globals[QUADRATIC_VARIANCE] *= dimension_count;
        globals[ADDITIVE_VARIANCE] /= dimension_count;
        globals[ADDITIVE_INVERSE_LENGTHSCALE] *= dimension_count.sqrt();
        let ard_scales =
            log_ard_weights.iter().map(|&x| (libm::expf(x) / dimension_count).sqrt()).collect();
        let input_warps = (shape.standardizations.iter().zip(log_slopes))
            .map(|(&standardization, &x)| InputWarp { standardization, slope: libm::expf(x) })
            .collect();
        Self { numeric_count: shape.standardizations.len(), globals, ard_scales, input_warps }
    }

    /// The length of one scaled input.
    #[inline(always)]
    pub fn get_scaled_size(&self) -> usize {
        self.dimension_count() + 1 + self.numeric_count
    }

    /// z̃ within a scaled input or block.
    #[inline(always)]
    pub fn get_warped<'a, T>(&self, scaled: &'a [T]) -> &'a [T] {
        &scaled[self.dimension_count() + 1..][..self.numeric_count]
    }

    #[inline(always)]
    pub fn dimension_count(&self) -> usize {
        self.ard_scales.len()
    }

    /// Writes the *scaled inputs* that the other methods take: z, the category indices, ‖z‖², z̃.
    #[inline(always)]
    pub fn scale_inputs(&self, block: &[F32x16], scaled: &mut InputBlock) {
        scaled.clear();
        let mut squared_norm = splat(0.0);
        for (x, scale) in block.iter().zip(&self.ard_scales).take(self.numeric_count) {
            let z = from_fn(|i| x[i] * scale);
            squared_norm = from_fn(|i| squared_norm[i] + z[i] * z[i]);
            scaled.push(z);
        }
        scaled.extend_from_slice(&block[self.numeric_count..]);
        scaled.push(squared_norm);
        for ((x, scale), warp) in block.iter().zip(&self.ard_scales).zip(&self.input_warps) {
            scaled.push(from_fn(|i| warp.apply(x[i]) * scale));
        }
    }

    #[inline(always)]
    pub fn compute_pairwise_sums(&self, input: &[f32], block: &[F32x16]) -> PairwiseSums {
        let [mut squared_distance, mut linear, mut quadratic, mut additive] = [splat(0.0); 4];
        for (&a, b) in input[..self.numeric_count].iter().zip(block) {
            let product = from_fn(|i| a * b[i]);
            linear = from_fn(|i| linear[i] + product[i]);
            quadratic = from_fn(|i| quadratic[i] + product[i] * product[i]);
        }
        for (&a, b) in self.get_warped(input).iter().zip(self.get_warped(block)) {
            squared_distance = from_fn(|i| squared_distance[i] + (a - b[i]) * (a - b[i]));
            additive = from_fn(|i| additive[i] + self.evaluate_wendland(a - b[i]).0);
        }
        let categorical = self.numeric_count..self.dimension_count();
        let pairs = input[categorical.clone()].iter().zip(&block[categorical.clone()]);
        for ((&a, b), scale) in pairs.zip(&self.ard_scales[categorical]) {
            let weight = 2.0 * scale * scale;
            let product = from_fn(|i| if a == b[i] { weight } else { 0.0 });
            squared_distance = from_fn(|i| squared_distance[i] + 2.0 * (weight - product[i]));
            linear = from_fn(|i| linear[i] + product[i]);
        }
        PairwiseSums { squared_distance, linear, quadratic, additive }
    }

    /// One dimension's additive term at `difference` = z̃ⱼ − z̃′ⱼ, and its derivative in
    /// `difference`².
    #[inline(always)]
    pub fn evaluate_wendland(&self, difference: f32) -> (f32, f32) {
        let q = self.globals[ADDITIVE_INVERSE_LENGTHSCALE];
        let t = min(difference.abs() * q, 1.0);
        let u = 1.0 - t;
        (u * u * u * (3.0 * t + 1.0), -6.0 * (q * u) * (q * u))
    }

    /// The Matérn term, and its derivative in `squared_distance`.
    #[inline(always)]
    pub fn evaluate_matern(&self, squared_distance: f32) -> (f32, f32) {
        let precision = self.globals[MATERN_PRECISION];
        let r_squared = squared_distance * precision;
        let r = r_squared.sqrt();
        let decay = exp(-r);
        ((1.0 + r + r_squared * (1.0 / 3.0)) * decay, (1.0 + r) * decay * precision * (-1.0 / 6.0))
    }

    /// k without its Matérn term, and the squared distance that this term needs.
    #[inline(always)]
    pub fn evaluate_without_matern(&self, input: &[f32], block: &[F32x16]) -> (F32x16, F32x16) {
        let (sums, globals) = (self.compute_pairwise_sums(input, block), &self.globals);
        let radial = globals[RADIAL_VARIANCE] * input[self.dimension_count()];
        let squared_norms = &block[self.dimension_count()];
        let covariance = from_fn(|i| {
            let trend = globals[LINEAR_VARIANCE] * sums.linear[i]
                + globals[QUADRATIC_VARIANCE] * sums.quadratic[i];
            let additive = globals[ADDITIVE_VARIANCE] * sums.additive[i];
            self.get_constant_term() + trend + radial * squared_norms[i] + additive
        });
        (covariance, sums.squared_distance)
    }

    /// k(x, x), without noise.
    #[inline(always)]
    pub fn evaluate_diagonal(&self, block: &[F32x16]) -> F32x16 {
        let globals = &self.globals;
        let mut quadratic = splat(0.0);
        for z in &block[..self.numeric_count] {
            quadratic = from_fn(|i| quadratic[i] + (z[i] * z[i]) * (z[i] * z[i]));
        }
        let categorical: f32 =
            self.ard_scales[self.numeric_count..].iter().map(|scale| 2.0 * scale * scale).sum();
        let squared_norms = &block[self.dimension_count()];
        let stationary = globals[ADDITIVE_VARIANCE] * self.numeric_count as f32 + 1.0;
        from_fn(|i| {
            let trend = globals[LINEAR_VARIANCE] * (squared_norms[i] + categorical)
                + globals[QUADRATIC_VARIANCE] * quadratic[i];
            let radial = globals[RADIAL_VARIANCE] * squared_norms[i] * squared_norms[i];
            self.get_constant_term() + trend + radial + stationary
        })
    }

    #[inline(always)]
    fn get_constant_term(&self) -> f32 {
        1.0 + self.globals[RADIAL_VARIANCE]
    }
}
