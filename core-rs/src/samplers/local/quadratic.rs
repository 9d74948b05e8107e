//! Quadratic models, and their regression on scattered points.
//!
//! Notation: `d` dimensions; `m` training points `u_i`, as offsets from the model's centre in units
//! of the search radius; targets `y_i`; `t = u·u'` and `r = |u|`.
//!
//! The model is `q(u) = c + g·u + ½ uᵀHu`. Its coefficients have a Gaussian prior around an earlier
//! model, and the Taylor remainder counts as noise, which gives the covariance
//!
//! ```text
//! k(u, u') = v_c + v_g t + t² + v_iso r² r'² + v_diag Σ_j u_j² u'_j²    the quadratic        (1)
//!          + v_3 t³ + δ(u, u') (v_noise + v_rem (r⁶ + r⁸))              the remainder        (2)
//! ```
//!
//! With `α = K⁻¹ (y − prior)`, the posterior mean adds to the prior
//!
//! ```text
//! Δc = v_c Σ α_i,   Δg = v_g Σ α_i u_i,
//! ΔH = 2 Σ α_i (u_i u_iᵀ + v_iso r_i² I + v_diag diag(u_i²))                                 (3)
//! ```
//!
//! With only `t²` and a flat prior on `c` and `g`, this is the least Frobenius norm update of
//! Powell's NEWUOA. The remainder lets it use any number of points in any position: distant points
//! inform the curvature without corrupting the gradient.

use std::cell::OnceCell;

use crate::config::TaylorKernel;
use crate::numeric::linalg::{Cholesky, Matrix, add_scaled, dot, scale};
use crate::numeric::square;

/// Added to the diagonal of `K`, relative to it, so that rounding leaves `K` positive definite.
const RELATIVE_JITTER: f64 = 1e-13;

/// `value + gradient·u + ½ uᵀ hessian u`.
#[derive(Clone, Debug)]
pub struct Quadratic {
    pub value: f64,
    pub gradient: Vec<f64>,
    pub hessian: Matrix,
}

impl Quadratic {
    pub fn constant(dimension_count: usize, value: f64) -> Self {
        Self {
            value,
            gradient: vec![0.0; dimension_count],
            hessian: Matrix::zeros(dimension_count, dimension_count),
        }
    }

    pub fn evaluate(&self, offset: &[f64]) -> f64 {
        self.value + dot(&self.gradient, offset) + 0.5 * self.hessian.compute_quadratic_form(offset)
    }

    /// An upper bound on `|q(u) − q(0)|` for `|u| ≤ radius`.
    pub fn bound_variation(&self, radius: f64) -> f64 {
        let slope = dot(&self.gradient, &self.gradient).sqrt();
        radius * (slope + 0.5 * radius * self.hessian.compute_frobenius_norm())
    }

    /// Moves the centre to `offset`, where the function is known to equal `value`.
    pub fn move_centre(&mut self, offset: &[f64], value: f64) {
        self.value = value;
        add_scaled(&mut self.gradient, 1.0, &self.hessian.apply(offset));
    }

    /// The model `u ↦ output_factor · q(input_factor · u)`.
    pub fn rescale(&self, input_factor: f64, output_factor: f64) -> Self {
        let mut hessian = self.hessian.clone();
        hessian.scale(output_factor * input_factor * input_factor);
        let gradient = scale(&self.gradient, output_factor * input_factor);
        Self { value: output_factor * self.value, gradient, hessian }
    }

    /// Becomes `u ↦ q(transform u)`, for a symmetric `transform`.
    pub fn transform(&mut self, transform: &Matrix) {
        self.gradient = transform.apply(&self.gradient);
        self.hessian = transform.multiply(&self.hessian).multiply(transform);
    }
}

/// Equations 1 and 2 without the white noise, from `t`, `Σ_j u_j² u'_j²` and `r² r'²`.
#[inline]
fn compute_covariance(kernel: &TaylorKernel, t: f64, diagonal: f64, isotropic: f64) -> f64 {
    kernel.constant_variance
        + t * (kernel.linear_variance + t * (1.0 + t * kernel.cubic_variance))
        + kernel.isotropic_variance * isotropic
        + kernel.diagonal_variance * diagonal
}

/// The factorised covariance of a set of points, which serves the objective and every constraint.
pub struct Regression {
    kernel: TaylorKernel,
    /// `U`, with one row per point.
    offsets: Matrix,
    /// The squares of its elements.
    squares: Matrix,
    squared_norms: Vec<f64>,
    cholesky: Cholesky,
    gradient_covariance: OnceCell<Matrix>,
}

impl Regression {
    /// None if the covariance cannot be factorised, as when an offset is not finite.
    pub fn new(kernel: TaylorKernel, offsets: Matrix) -> Option<Self> {
        let squares = Matrix::from_fn(offsets.row_count(), offsets.column_count(), |i, j| {
            square(offsets[i][j])
        });
        let squared_norms: Vec<f64> = squares.iter_rows().map(|row| row.iter().sum()).collect();
        let mut covariance = Matrix::zeros(offsets.row_count(), offsets.row_count());
        covariance.add_upper_gram(1.0, &offsets);
        for (index, &r2) in squared_norms.iter().enumerate() {
            let row = &mut covariance[index][index..];
            for (t, other_r2) in row.iter_mut().zip(&squared_norms[index..]) {
                *t = compute_covariance(&kernel, *t, 0.0, r2 * other_r2);
            }
            row[0] += RELATIVE_JITTER * row[0]
                + kernel.noise_variance
                + kernel.remainder_variance * r2 * r2 * r2 * (1.0 + r2);
        }
        covariance.add_upper_gram(kernel.diagonal_variance, &squares);
        let (cholesky, gradient_covariance) = (Cholesky::new(covariance)?, OnceCell::new());
        Some(Self { kernel, offsets, squares, squared_norms, cholesky, gradient_covariance })
    }

    /// The posterior mean given one of `targets` for each point, by equation 3.
    ///
    /// The Hessian of `prior` is first scaled by the factor in [0, 1] that explains `targets` best,
    /// so that curvature which no longer holds is dropped at once.
    fn fit(&self, targets: &[f64], prior: &Quadratic) -> Quadratic {
        let (kernel, offsets) = (&self.kernel, &self.offsets);
        let mut weights: Vec<f64> = (offsets.iter_rows().zip(targets))
            .map(|(offset, target)| target - prior.value - dot(&prior.gradient, offset))
            .collect();
        let mut curvatures: Vec<f64> =
            (offsets.multiply(&prior.hessian).iter_rows().zip(offsets.iter_rows()))
                .map(|(product, offset)| 0.5 * dot(product, offset))
                .collect();
        self.cholesky.solve_lower(&mut weights);
        self.cholesky.solve_lower(&mut curvatures);
        let retention = dot(&weights, &curvatures) / dot(&curvatures, &curvatures);
        let retention = if retention > 0.0 { retention.min(1.0) } else { 0.0 };
        add_scaled(&mut weights, -retention, &curvatures);
        self.cholesky.solve_upper(&mut weights);

        let weighted = Matrix::from_fn(offsets.column_count(), weights.len(), |j, i| {
            weights[i] * offsets[i][j]
        });
        let mut change = weighted.multiply(offsets);
        let isotropic = kernel.isotropic_variance * dot(&weights, &self.squared_norms);
        let mut model = prior.clone();
        model.value += kernel.constant_variance * weights.iter().sum::<f64>();
        for (j, slope) in model.gradient.iter_mut().enumerate() {
            *slope += kernel.linear_variance * weighted[j].iter().sum::<f64>();
            change[j][j] += isotropic + kernel.diagonal_variance * change[j][j];
        }
        model.hessian.scale(retention);
        model.hessian.add_scaled(1.0, &change);
        // Rounding makes `change` slightly asymmetric, so its transpose is the second half.
        model.hessian.add_scaled(1.0, &change.transpose());
        model
    }

    /// Refits a `model` whose argument is `radius` times the offset. On overflow it becomes constant.
    pub fn update_model(&self, model: &mut Quadratic, targets: &[f64], radius: f64) {
        let fitted = self.fit(targets, &model.rescale(radius, 1.0)).rescale(1.0 / radius, 1.0);
        *model = if (fitted.value + fitted.bound_variation(radius)).is_finite() {
            fitted
        } else {
            Quadratic::constant(model.gradient.len(), model.value)
        };
    }

    /// The posterior variance of the function at `offset`, in units of the kernel.
    pub fn compute_variance(&self, offset: &[f64]) -> f64 {
        let squares: Vec<f64> = offset.iter().copied().map(square).collect();
        let r2: f64 = squares.iter().sum();
        let get_covariance = |i: usize| {
            let (t, diagonal) = (dot(&self.offsets[i], offset), dot(&self.squares[i], &squares));
            compute_covariance(&self.kernel, t, diagonal, r2 * self.squared_norms[i])
        };
        let mut covariances: Vec<f64> = (0..self.offsets.row_count()).map(get_covariance).collect();
        self.cholesky.solve_lower(&mut covariances);
        compute_covariance(&self.kernel, r2, dot(&squares, &squares), r2 * r2)
            - dot(&covariances, &covariances)
    }

    /// The posterior covariance of the gradient at the centre: `v_g I − v_g² Uᵀ K⁻¹ U`.
    pub fn get_gradient_covariance(&self) -> &Matrix {
        self.gradient_covariance.get_or_init(|| {
            let whitened = self.cholesky.solve_lower_columns(self.offsets.clone());
            let mut covariance = whitened.transpose().multiply(&whitened);
            covariance.scale(-square(self.kernel.linear_variance));
            covariance.add_to_diagonal(self.kernel.linear_variance);
            covariance
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::TRUST_REGION;
    use crate::numeric::linalg::norm;
    use crate::numeric::random::Rng;
    use crate::samplers::local::testing::sample_quadratic;

    fn sample_offsets(count: usize, rng: &mut Rng) -> Matrix {
        let elements = Vec::from_iter((0..3 * count).map(|_| 0.5 * rng.sample_normal()));
        Matrix::from_fn(count, 3, |i, j| elements[3 * i + j])
    }

    #[test]
    fn exact_kernel_recovers_a_quadratic_whatever_the_prior() {
        let mut rng = Rng::new(0);
        let (expected, prior) = (sample_quadratic(3, &mut rng), sample_quadratic(3, &mut rng));
        let kernel = TaylorKernel {
            constant_variance: 1.0,
            cubic_variance: 0.0,
            remainder_variance: 0.0,
            ..TRUST_REGION.kernel
        };
        let offsets = sample_offsets(14, &mut rng);
        let targets: Vec<f64> =
            offsets.iter_rows().map(|offset| expected.evaluate(offset)).collect();
        let model = Regression::new(kernel, offsets).unwrap().fit(&targets, &prior);
        for offset in sample_offsets(10, &mut rng).iter_rows() {
            assert!((model.evaluate(offset) - expected.evaluate(offset)).abs() < 1e-5);
        }
    }

    #[test]
    fn gradient_covariance_matches_the_variance_near_the_centre() {
        let mut rng = Rng::new(1);
        let regression = Regression::new(TRUST_REGION.kernel, sample_offsets(5, &mut rng)).unwrap();
        let covariance = regression.get_gradient_covariance();
        for direction in sample_offsets(10, &mut rng).iter_rows() {
            let expected = regression.compute_variance(&scale(direction, 1e-6)) / 1e-12;
            assert!((covariance.compute_quadratic_form(direction) / expected - 1.0).abs() < 1e-3);
        }
    }

    #[test]
    fn changes_of_variables_keep_the_function() {
        let mut rng = Rng::new(2);
        let (original, other) = (sample_quadratic(3, &mut rng), sample_quadratic(3, &mut rng));
        let mut model = original.clone();
        model.move_centre(&other.gradient, original.evaluate(&other.gradient));
        model.transform(&other.hessian);
        let model = model.rescale(3.0, 0.5);
        for offset in sample_offsets(10, &mut rng).iter_rows() {
            let mut point = other.gradient.clone();
            add_scaled(&mut point, 3.0, &other.hessian.apply(offset));
            assert!((model.evaluate(offset) - 0.5 * original.evaluate(&point)).abs() < 1e-10);
            assert!(
                (model.evaluate(offset) - model.value).abs() <= model.bound_variation(norm(offset))
            );
        }
    }
}
