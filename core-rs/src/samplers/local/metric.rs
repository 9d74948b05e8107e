//! The linear map between a subspace's coordinates and those in which a search is isotropic.

use crate::numeric::linalg::{Eigendecomposition, Matrix, add_scaled, norm, subtract};

/// A point `x` near a centre `x₀` is `x₀ + A u`, where `u` is its offset.
#[derive(Clone)]
pub struct Metric {
    /// `A`.
    forward: Matrix,
    /// `A⁻¹`.
    inverse: Matrix,
}

impl Metric {
    pub fn identity(dimension_count: usize) -> Self {
        let identity = Matrix::identity(dimension_count);
        Self { forward: identity.clone(), inverse: identity }
    }

    /// The offset of `point` from `centre`.
    pub fn encode(&self, centre: &[f64], point: &[f64]) -> Vec<f64> {
        self.inverse.apply(&subtract(point, centre))
    }

    /// The offsets of `points` from `centre` in units of `radius`, one per row.
    pub fn encode_points(&self, centre: &[f64], points: &[&[f64]], radius: f64) -> Matrix {
        let differences =
            Matrix::from_fn(points.len(), centre.len(), |i, j| points[i][j] - centre[j]);
        let mut offsets = differences.multiply(&self.inverse.transpose());
        offsets.scale(1.0 / radius);
        offsets
    }

    /// The point at `length * offset` from `centre`, clamped to the unit cube.
    pub fn decode(&self, centre: &[f64], length: f64, offset: &[f64]) -> Vec<f64> {
        let mut point = centre.to_vec();
        add_scaled(&mut point, length, &self.forward.apply(offset));
        point.iter_mut().for_each(|x| *x = x.clamp(0.0, 1.0));
        point
    }

    /// The gradient of one coordinate with respect to the offset.
    pub fn get_coordinate_gradient(&self, dimension: usize) -> &[f64] {
        &self.forward[dimension]
    }

    /// How far one coordinate can move within a unit offset.
    pub fn compute_extent(&self, dimension: usize) -> f64 {
        norm(&self.forward[dimension])
    }

    /// The largest extent of any coordinate.
    pub fn compute_max_extent(&self) -> f64 {
        let dimensions = 0..self.forward[0].len();
        dimensions.map(|dimension| self.compute_extent(dimension)).fold(0.0, f64::max)
    }

    /// An estimate of the ratio of the longest axis to the shortest.
    pub fn estimate_axis_ratio(&self) -> f64 {
        self.forward.compute_frobenius_norm() * self.inverse.compute_frobenius_norm()
            / self.forward[0].len() as f64
    }

    /// Lengthens the axis along each eigenvector by `get_factor` of its eigenvalue: `A ← A T`.
    /// Returns the symmetric `T`, which maps new offsets to old ones.
    pub fn stretch(
        &mut self,
        eigen: &Eigendecomposition,
        get_factor: impl Fn(f64) -> f64,
    ) -> Matrix {
        let transform = eigen.map_values(&get_factor);
        self.forward = self.forward.multiply(&transform);
        self.inverse = eigen.map_values(|value| 1.0 / get_factor(value)).multiply(&self.inverse);
        transform
    }
}
