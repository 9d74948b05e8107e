//! The search distribution of CMA-ES and its update, with the active covariance update and the
//! default parameters of Hansen's tutorial, *The CMA Evolution Strategy* (arXiv 1604.00772).
//!
//! Notation: `d` dimensions; a population of `λ` points `x_i = m + σ A z_i`, best first, with
//! `z_i ~ N(0, I)` and the covariance `C = A Aᵀ`; weights `w_i`, positive for the best `μ = ⌊λ/2⌋`;
//! `z̄ = Σ_{i≤μ} w_i z_i`. One generation does
//!
//! ```text
//! m   ← Σ_{i≤μ} w_i x_i                                                                      (1)
//! p_σ ← (1 − c_σ) p_σ + √(c_σ (2 − c_σ) μ_eff) z̄                                             (2)
//! σ   ← σ exp(c_σ / d_σ · (|p_σ| / E|N(0, I)| − 1))                                          (3)
//! p_c ← (1 − c_c) p_c + h_σ √(c_c (2 − c_c) μ_eff) z̄                                         (4)
//! M   = (1 − c_1 − c_μ Σ w_i) I + c_1 p_c p_cᵀ + c_μ Σ w°_i z_i z_iᵀ,    A ← A M^½           (5)
//! ```
//!
//! where `w°_i = w_i d / |z_i|²` if `w_i` is negative. Equation 5 is the tutorial's update of `C`,
//! written for the factor `A`, so `p_c` is kept as an offset in the metric.

use crate::numeric::linalg::{Eigendecomposition, Matrix, add_scaled, dot, norm, scale};
use crate::numeric::random::Rng;
use crate::samplers::local::Metric;

struct StrategyParameters {
    weights: Vec<f64>,
    mu_eff: f64,
    c_sigma: f64,
    d_sigma: f64,
    c_c: f64,
    c_1: f64,
    c_mu: f64,
}

impl StrategyParameters {
    fn new(dimension_count: usize, population_size: usize) -> Self {
        let d = dimension_count as f64;
        let middle = libm::log(f64::midpoint(population_size as f64, 1.0));
        let mut weights: Vec<f64> =
            (1..=population_size).map(|rank| middle - libm::log(rank as f64)).collect();
        let (positive, negative) = weights.split_at_mut(population_size / 2);
        let sum = |weights: &[f64]| weights.iter().sum::<f64>();
        let effective_size = |weights: &[f64]| sum(weights) * sum(weights) / dot(weights, weights);
        let mu_eff = effective_size(positive);
        let c_1 = 2.0 / ((d + 1.3) * (d + 1.3) + mu_eff);
        let c_mu = 2.0 * (mu_eff - 1.75 + 1.0 / mu_eff) / ((d + 2.0) * (d + 2.0) + mu_eff);
        let c_mu = c_mu.min(1.0 - c_1);
        let negative_sum = (1.0 + c_1 / c_mu)
            .min(1.0 + 2.0 * effective_size(negative) / (mu_eff + 2.0))
            .min((1.0 - c_1 - c_mu) / (d * c_mu));
        for (group, total) in [(positive, 1.0), (negative, negative_sum)] {
            let factor = total / sum(group).abs();
            group.iter_mut().for_each(|weight| *weight *= factor);
        }
        let c_sigma = (mu_eff + 2.0) / (d + mu_eff + 5.0);
        let d_sigma = 1.0 + c_sigma + 2.0 * (((mu_eff - 1.0) / (d + 1.0)).sqrt() - 1.0).max(0.0);
        let c_c = (4.0 + mu_eff / d) / (d + 4.0 + 2.0 * mu_eff / d);
        Self { weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu }
    }
}

pub struct Distribution {
    pub mean: Vec<f64>,
    pub step_size: f64,
    pub metric: Metric,
    parameters: StrategyParameters,
    /// `p_σ`.
    step_size_path: Vec<f64>,
    /// `p_c`.
    covariance_path: Vec<f64>,
    /// The variance that each element of `p_σ` has reached under random selection.
    path_variance: f64,
}

impl Distribution {
    pub fn new(mean: Vec<f64>, step_size: f64, population_size: usize) -> Self {
        let dimension_count = mean.len();
        Self {
            mean,
            step_size,
            metric: Metric::identity(dimension_count),
            parameters: StrategyParameters::new(dimension_count, population_size),
            step_size_path: vec![0.0; dimension_count],
            covariance_path: vec![0.0; dimension_count],
            path_variance: 0.0,
        }
    }

    /// A random point, clamped to the unit cube.
    pub fn sample(&self, rng: &mut Rng) -> Vec<f64> {
        let offset: Vec<f64> = self.mean.iter().map(|_| rng.sample_normal()).collect();
        self.metric.decode(&self.mean, self.step_size, &offset)
    }

    /// The step size along the coordinate that varies most.
    pub fn compute_radius(&self) -> f64 {
        self.step_size * self.metric.compute_max_extent()
    }

    /// `z` for a point that was drawn with `mean` and `step_size`. It is shortened to a plausible
    /// length, since the metric may have changed or the point may have been moved.
    pub fn standardize(&self, point: &[f64], mean: &[f64], step_size: f64) -> Vec<f64> {
        let d = self.mean.len() as f64;
        let offset = scale(&self.metric.encode(mean, point), 1.0 / step_size);
        scale(&offset, ((d.sqrt() + 2.0 * d / (d + 2.0)) / norm(&offset)).min(1.0))
    }

    /// Equations 1 to 5 for a whole population of `(x_i, z_i)`, best first. Returns `M^½`, or None
    /// if `M` is not finite.
    pub fn update(&mut self, ranked: &[(&[f64], &[f64])]) -> Option<Matrix> {
        let StrategyParameters { ref weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu } =
            self.parameters;
        let d = self.mean.len() as f64;
        let mut shift = vec![0.0; self.mean.len()];
        self.mean.fill(0.0);
        for ((point, offset), &weight) in ranked.iter().zip(weights) {
            add_scaled(&mut self.mean, weight.max(0.0), point);
            add_scaled(&mut shift, weight.max(0.0), offset);
        }

        let accumulate = |path: &mut Vec<f64>, rate: f64, gate: f64| {
            *path = scale(path, 1.0 - rate);
            add_scaled(path, gate * (rate * (2.0 - rate) * mu_eff).sqrt(), &shift);
        };
        accumulate(&mut self.step_size_path, c_sigma, 1.0);
        self.path_variance += c_sigma * (2.0 - c_sigma) * (1.0 - self.path_variance);
        let expected_norm = d.sqrt() * (1.0 - 1.0 / (4.0 * d) + 1.0 / (21.0 * d * d));
        let path_ratio = norm(&self.step_size_path) / expected_norm;
        self.step_size *= libm::exp((c_sigma / d_sigma * (path_ratio - 1.0)).min(1.0));
        let h_sigma = f64::from(path_ratio / self.path_variance.sqrt() < 1.4 + 2.0 / (d + 1.0));
        accumulate(&mut self.covariance_path, c_c, h_sigma);

        let mut update = Matrix::zeros(self.mean.len(), self.mean.len());
        let rank_one_decay = c_1 * (1.0 - (1.0 - h_sigma) * c_c * (2.0 - c_c));
        update.add_to_diagonal(1.0 - rank_one_decay - c_mu * weights.iter().sum::<f64>());
        update.add_outer_product(c_1, &self.covariance_path);
        for ((_, offset), &weight) in ranked.iter().zip(weights) {
            let factor = if weight < 0.0 { d / dot(offset, offset).max(f64::EPSILON) } else { 1.0 };
            update.add_outer_product(c_mu * weight * factor, offset);
        }
        let eigen = Eigendecomposition::new(&update)?;
        let get_factor = |value: f64| value.max(f64::EPSILON).sqrt();
        self.covariance_path =
            eigen.map_values(|value| 1.0 / get_factor(value)).apply(&self.covariance_path);
        Some(self.metric.stretch(&eigen, get_factor))
    }
}
