//! Test functions that the local methods' tests share.

use super::Quadratic;
use crate::numeric::linalg::Matrix;
use crate::numeric::random::Rng;
use crate::numeric::square;

/// A quadratic with standard normal coefficients.
pub fn sample_quadratic(dimension_count: usize, rng: &mut Rng) -> Quadratic {
    let mut sample = |count| Vec::from_iter((0..count).map(|_| rng.sample_normal()));
    let elements = sample(dimension_count * dimension_count);
    let hessian = Matrix::from_fn(dimension_count, dimension_count, |i, j| {
        elements[i.min(j) * dimension_count + i.max(j)]
    });
    Quadratic { value: sample(1)[0], gradient: sample(dimension_count), hessian }
}

/// An ellipsoid with the condition number 1e6, rotated by a reflection, and 0 at (0.3, …, 0.3).
pub fn evaluate_rotated_ellipsoid(point: &[f64]) -> f64 {
    let count = point.len() as f64;
    let mean = point.iter().map(|x| x - 0.3).sum::<f64>() / count;
    let get_weight = |index: usize| libm::pow(1e6, index as f64 / (count - 1.0));
    point
        .iter()
        .enumerate()
        .map(|(index, x)| get_weight(index) * square(x - 0.3 - 2.0 * mean))
        .sum()
}
