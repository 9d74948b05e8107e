//! Numerical primitives.
//!
//! A seed gives the same proposals on every platform. The crate therefore uses only the operations
//! that IEEE 754 rounds exactly, and takes other functions from `libm` instead of the platform's
//! math library. `clippy.toml` enforces this.

pub mod least_distance;
pub mod linalg;
pub mod random;
pub mod simd;
pub mod special;

#[inline(always)]
pub fn square<T: Copy + std::ops::Mul<Output = T>>(x: T) -> T {
    x * x
}

/// The indices of `scores`, highest score first. The sort is stable.
pub fn argsort_descending<T: Copy + Into<f64>>(scores: &[T]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].into().total_cmp(&scores[a].into()));
    order
}

/// The upper median, or None if `values` is empty.
pub fn compute_median<T: Copy + Into<f64>>(mut values: Vec<T>) -> Option<T> {
    let middle = values.len() / 2;
    let compare = |a: &T, b: &T| (*a).into().total_cmp(&(*b).into());
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, compare).1)
}

/// The concordant pairs of `samples` less the discordant ones: the numerator of Kendall's τ.
pub fn compute_concordance<T: PartialOrd>(samples: &[(T, T)]) -> i32 {
    let sign = |a: &T, b: &T| i32::from(a > b) - i32::from(a < b);
    let sum_earlier = |(index, a): (usize, &(T, T))| -> i32 {
        samples[..index].iter().map(|b| sign(&a.0, &b.0) * sign(&a.1, &b.1)).sum()
    };
    samples.iter().enumerate().map(sum_earlier).sum()
}
