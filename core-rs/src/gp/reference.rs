//! A naive double-precision Gaussian process, and a data set, for this module's tests.

use super::input_warp::Standardization;
use super::kernel::*;
use super::regressor::GaussianProcess;
use crate::numeric::random::Rng;
use crate::numeric::simd::{from_fn, splat};
use crate::numeric::square;

/// Two numeric dimensions and one categorical.
pub type Input = [f32; 3];
pub type Sample = (Input, f32);

pub const LOG_HYPERPARAMETERS: [f32; GLOBAL_COUNT + 5] =
    [0.5, -1.0, -2.0, -1.5, -3.0, -0.5, 0.2, 0.3, -0.4, 0.1, 0.9, -0.6];

/// Keeps the coordinates of `sample_data` within [0, 1].
const STANDARDIZATION: Standardization = Standardization { center: 0.48, scale: 0.13 };

pub fn get_shape() -> InputShape {
    InputShape { standardizations: vec![STANDARDIZATION; 2], dimension_count: 3 }
}

pub fn sample_data(seed: u64, count: usize) -> Vec<Sample> {
    let mut rng = Rng::new(seed);
    let inputs = (0..count).map(|_| {
        [rng.sample_normal() as f32, rng.sample_normal() as f32, rng.sample_index(3) as f32]
    });
    inputs.map(|x| (x, libm::sinf(2.0 * x[0]) + x[1] * x[2])).collect()
}

pub fn to_block(data: &[Sample]) -> InputBlock {
    (0..3).map(|dimension| from_fn(|i| data.get(i).map_or(0.0, |(x, _)| x[dimension]))).collect()
}

/// The implementation under test, given `data` in blocks of `block_size`.
pub fn fit(data: &[Sample], block_size: usize) -> GaussianProcess {
    let mut gp = GaussianProcess::new(Kernel::new(&get_shape(), &LOG_HYPERPARAMETERS), false);
    for chunk in data.chunks(block_size) {
        let targets: Vec<_> = chunk.iter().map(|&(_, y)| Some(splat(y))).collect();
        gp.append_observations(&to_block(chunk), &targets);
    }
    gp
}

fn evaluate_kernel(log_hyperparameters: &[f32], a: Input, b: Input) -> f64 {
    let get = |index: usize| libm::exp(log_hyperparameters[index].into());
    let scale = |x: Input| [0, 1].map(|j| f64::from(x[j]) * (get(GLOBAL_COUNT + j) / 3.0).sqrt());
    let (u, v, category_weight) = (scale(a), scale(b), 2.0 * get(GLOBAL_COUNT + 2) / 3.0);
    let category_product = if a[2] == b[2] { category_weight } else { 0.0 };
    let sum = |term: &dyn Fn(f64, f64) -> f64| term(u[0], v[0]) + term(u[1], v[1]);
    let warp = |x: Input| {
        let Standardization { center, scale } = STANDARDIZATION;
        [0, 1].map(|j| {
            let (slope, u) = (get(GLOBAL_COUNT + 3 + j), f64::from(center + scale * x[j]));
            let weight = (get(GLOBAL_COUNT + j) / 3.0).sqrt();
            weight * slope * u / (1.0 + (slope - 1.0) * u) / f64::from(scale)
        })
    };
    let (p, q) = (warp(a), warp(b));
    let sum_warped = |term: &dyn Fn(f64, f64) -> f64| term(p[0], q[0]) + term(p[1], q[1]);
    let squared_distance =
        sum_warped(&|x, y| square(x - y)) + 2.0 * (category_weight - category_product);
    let r = (get(MATERN_PRECISION) * squared_distance).sqrt();
    let wendland = |x: f64, y: f64| {
        let t = ((x - y).abs() * get(ADDITIVE_INVERSE_LENGTHSCALE) * 3f64.sqrt()).min(1.0);
        libm::pow(1.0 - t, 3.0) * (3.0 * t + 1.0)
    };
    1.0 + (1.0 + r + r * r / 3.0) * libm::exp(-r)
        + get(LINEAR_VARIANCE) * (sum(&|x, y| x * y) + category_product)
        + get(QUADRATIC_VARIANCE) * 3.0 * sum(&|x, y| square(x * y))
        + get(RADIAL_VARIANCE) * (1.0 + sum(&|x, _| x * x) * sum(&|_, y| y * y))
        + get(ADDITIVE_VARIANCE) / 3.0 * sum_warped(&wendland)
}

pub struct Solution {
    pub mean: f64,
    pub variance: f64,
    /// Up to a constant.
    pub log_likelihood: f64,
}

/// The posterior at `query` and the likelihood of `data`, by Gaussian elimination.
pub fn solve(log_hyperparameters: &[f32], data: &[Sample], query: Input) -> Solution {
    let n = data.len();
    let samples = [data, &[(query, 0.0)]].concat();
    let build_row = |&(a, y): &Sample| {
        let covariances = samples.iter().map(|&(b, _)| evaluate_kernel(log_hyperparameters, a, b));
        covariances.chain([f64::from(y)]).collect()
    };
    let mut rows: Vec<Vec<f64>> = samples.iter().map(build_row).collect();
    let (mut log_determinant, mut quadratic_form) = (0.0, 0.0);
    for pivot in 0..n {
        rows[pivot][pivot] += libm::exp(log_hyperparameters[NOISE_VARIANCE].into());
        let pivot_row = rows[pivot].clone();
        log_determinant += libm::log(pivot_row[pivot]);
        quadratic_form += square(pivot_row[n + 1]) / pivot_row[pivot];
        for row in &mut rows[pivot + 1..] {
            let multiplier = row[pivot] / pivot_row[pivot];
            row.iter_mut().zip(&pivot_row).for_each(|(x, y)| *x -= multiplier * y);
        }
    }
    let log_likelihood = -0.5 * (n as f64 * libm::log(quadratic_form) + log_determinant);
    Solution { mean: -rows[n][n + 1], variance: rows[n][n], log_likelihood }
}
