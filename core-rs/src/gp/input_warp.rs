//! Input warping (Snoek et al. 2014): a monotone map of a coordinate that stretches one end of its
//! range, for a parameter whose effect is concentrated there.
//!
//! Notation: u ∈ [0, 1] is a coordinate, and x = (u − c) / s its standardised input. The warp
//!
//! ```text
//! w(u) = γ u / (1 + (γ − 1) u)
//! ```
//!
//! has the slope γ at 0 and 1 / γ at 1, and is the identity for γ = 1. The warped input
//!
//! ```text
//! (w(u) − w(c)) / s = x γ / ((1 + (γ − 1) u) (1 + (γ − 1) c))
//! ```
//!
//! is computed by the right-hand side, which has no cancellation however small s is.

use crate::numeric::simd::{max, min};

/// The centre c and the scale s of a numeric input.
#[derive(Clone, Copy)]
pub struct Standardization {
    pub center: f32,
    pub scale: f32,
}

#[derive(Clone, Copy)]
pub struct InputWarp {
    pub standardization: Standardization,
    /// γ.
    pub slope: f32,
}

impl InputWarp {
    /// u and c. Beyond [0, 1], where a narrowed range leaves points, the warp continues linearly.
    #[inline(always)]
    fn get_coordinates(&self, input: f32) -> (f32, f32) {
        let Standardization { center, scale } = self.standardization;
        let clamp = |u: f32| min(max(u, 0.0), 1.0);
        (clamp(center + scale * input), clamp(center))
    }

    #[inline(always)]
    fn compute_denominator(&self, coordinate: f32) -> f32 {
        1.0 + (self.slope - 1.0) * coordinate
    }

    #[inline(always)]
    pub fn apply(&self, input: f32) -> f32 {
        let (u, c) = self.get_coordinates(input);
        input * self.slope / (self.compute_denominator(u) * self.compute_denominator(c))
    }

    /// The derivative of ln |`apply(input)`| in ln γ: 1 − w(u) − w(c).
    #[inline(always)]
    pub fn compute_log_derivative(&self, input: f32) -> f32 {
        let (u, c) = self.get_coordinates(input);
        1.0 - self.slope * (u / self.compute_denominator(u) + c / self.compute_denominator(c))
    }
}
