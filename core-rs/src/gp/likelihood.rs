//! The gradient of the log marginal likelihood, in the notation of `regressor` and `kernel`.
//!
//! With s² profiled out, GPML 5.9 gives ∂ ln p(y) / ∂θ = Σₐᵦ Wₐᵦ ∂Kₐᵦ / ∂θ, where
//! W = (α αᵀ / s² − K⁻¹) / 2. With several outputs, W is their mean.

use super::cholesky::InverseFactor;
use super::kernel::{
    ADDITIVE_INVERSE_LENGTHSCALE, ADDITIVE_VARIANCE, GLOBAL_COUNT, InputBlock, Kernel,
    LINEAR_VARIANCE, MATERN_PRECISION, NOISE_VARIANCE, QUADRATIC_VARIANCE, RADIAL_VARIANCE,
};
use super::regressor::GaussianProcess;
use crate::numeric::simd::{
    F32x16, LANES, compute_weighted_sum, from_fn, prevent_loop_vectorization, reduce_sum,
    simd_dispatch, splat,
};

/// ∂z̃ⱼ / ∂ ln γⱼ for each numeric dimension of a block that is not scaled.
#[inline(always)]
fn differentiate_input_warps(kernel: &Kernel, block: &[F32x16]) -> InputBlock {
    let mut derivatives = Vec::with_capacity(kernel.numeric_count);
    for ((x, scale), warp) in block.iter().zip(&kernel.ard_scales).zip(&kernel.input_warps) {
        derivatives.push(from_fn(|i| scale * warp.apply(x[i]) * warp.compute_log_derivative(x[i])));
    }
    derivatives
}

/// Adds `weights` · ∂k / ∂ ln θ, between one scaled `input` and a scaled `block`, to `gradient`.
/// `warp_derivatives` are those of the input and of the block.
#[inline(always)]
fn accumulate_kernel_gradient(
    kernel: &Kernel,
    input: &[f32],
    block: &[F32x16],
    warp_derivatives: (impl Iterator<Item = f32>, &[F32x16]),
    weights: &F32x16,
    gradient: &mut [F32x16],
) {
    let sums = kernel.compute_pairwise_sums(input, block);
    let matern = from_fn(|i| weights[i] * kernel.evaluate_matern(sums.squared_distance[i]).1);
    let linear = from_fn(|i| weights[i] * kernel.globals[LINEAR_VARIANCE]);
    let quadratic = from_fn(|i| weights[i] * kernel.globals[QUADRATIC_VARIANCE]);
    let radial = from_fn(|i| weights[i] * kernel.globals[RADIAL_VARIANCE]);
    let additive = from_fn(|i| weights[i] * kernel.globals[ADDITIVE_VARIANCE]);
    let (input_norm, block_norms) =
        (input[kernel.dimension_count()], block[kernel.dimension_count()]);

    let (globals, rest) = gradient.split_at_mut(GLOBAL_COUNT);
    let (ard_weights, slopes) = rest.split_at_mut(kernel.dimension_count());
    for (index, factor, term) in [
        (MATERN_PRECISION, matern, sums.squared_distance),
        (LINEAR_VARIANCE, linear, sums.linear),
        (QUADRATIC_VARIANCE, quadratic, sums.quadratic),
        (RADIAL_VARIANCE, radial, from_fn(|i| 1.0 + input_norm * block_norms[i])),
        (ADDITIVE_VARIANCE, additive, sums.additive),
    ] {
        globals[index] = from_fn(|i| globals[index][i] + factor[i] * term[i]);
    }

    let (numeric, categorical) = ard_weights.split_at_mut(kernel.numeric_count);
    for ((sum, &a), b) in numeric.iter_mut().zip(input).zip(block) {
        prevent_loop_vectorization();
        *sum = from_fn(|i| {
            let product = a * b[i];
            let trend = product * (linear[i] + 2.0 * quadratic[i] * product);
            let radial = radial[i] * (a * a * block_norms[i] + input_norm * b[i] * b[i]);
            sum[i] + (trend + radial)
        });
    }
    let mut inverse_lengthscale = globals[ADDITIVE_INVERSE_LENGTHSCALE];
    let warped = kernel.get_warped(input).iter().zip(kernel.get_warped(block));
    let derivatives = warp_derivatives.0.zip(warp_derivatives.1);
    for (((sum, slope), (&a, b)), (da, db)) in
        numeric.iter_mut().zip(slopes).zip(warped).zip(derivatives)
    {
        prevent_loop_vectorization();
        let difference = from_fn(|i| a - b[i]);
        let wendland =
            from_fn(|i| additive[i] * kernel.evaluate_wendland(difference[i]).1 * difference[i]);
        inverse_lengthscale =
            from_fn(|i| inverse_lengthscale[i] + 2.0 * wendland[i] * difference[i]);
        // Half the derivative of the stationary terms in `difference`.
        let stationary = from_fn(|i| matern[i] * difference[i] + wendland[i]);
        *sum = from_fn(|i| sum[i] + stationary[i] * difference[i]);
        *slope = from_fn(|i| slope[i] + 2.0 * stationary[i] * (da - db[i]));
    }
    globals[ADDITIVE_INVERSE_LENGTHSCALE] = inverse_lengthscale;
    for (sum, dimension) in categorical.iter_mut().zip(kernel.numeric_count..) {
        prevent_loop_vectorization();
        let (a, b) = (input[dimension], &block[dimension]);
        let weight = 2.0 * kernel.ard_scales[dimension] * kernel.ard_scales[dimension];
        *sum = from_fn(|i| sum[i] + weight * if a == b[i] { linear[i] } else { 2.0 * matern[i] });
    }
}

simd_dispatch! {
    /// The gradient in the log hyperparameters. `blocks` holds the training inputs of `gp`.
    pub fn compute_log_likelihood_gradient(
        gp: &GaussianProcess,
        inverse: &InverseFactor,
        blocks: &[InputBlock],
        output_count: usize,
    ) -> Vec<f32> {
        let (kernel, n) = (&gp.kernel, gp.len());
        let input_size = kernel.get_scaled_size();
        let signal_variances = gp.estimate_signal_variances();
        let mut alpha = gp.compute_alpha();
        for row in &mut alpha {
            *row = from_fn(|i| row[i] / (signal_variances[i] * output_count as f32).sqrt());
        }
        // The columns of L⁻¹ in packed storage, each from its diagonal element.
        let mut inverse_columns = Vec::with_capacity(n * (n + 1) / 2);
        for column in 0..n {
            let lane = column % LANES;
            inverse_columns.extend(inverse[column / LANES][lane..].iter().map(|row| row[lane]));
        }

        let mut gradient = vec![splat(0.0); GLOBAL_COUNT + kernel.dimension_count() + kernel.numeric_count];
        let mut warp_derivatives = Vec::with_capacity(blocks.len());
        for block in blocks {
            warp_derivatives.push(differentiate_input_warps(kernel, block));
        }
        let (mut scaled_block, mut block_alpha) = (Vec::new(), vec![splat(0.0); output_count]);
        for (block_index, block) in blocks.iter().enumerate() {
            let first_row = block_index * LANES;
            kernel.scale_inputs(block, &mut scaled_block);
            for (output, values) in block_alpha.iter_mut().enumerate() {
                *values = from_fn(|i| alpha.get(first_row + i).map_or(0.0, |row| row[output]));
            }
            for row in first_row..n {
                let column = &inverse_columns[row * (2 * n + 1 - row) / 2..][..n - row];
                let precision = compute_weighted_sum(column, &inverse[block_index][row - first_row..]);
                let outer_product = compute_weighted_sum(&alpha[row][..output_count], &block_alpha);
                // By symmetry, an element below the diagonal blocks counts twice.
                let is_diagonal_block = row < first_row + LANES;
                let multiplier = if is_diagonal_block { 0.5 } else { 1.0 };
                let weights = from_fn(|i| multiplier * (outer_product[i] - precision[i]));
                if is_diagonal_block {
                    gradient[NOISE_VARIANCE][0] += weights[row - first_row] * gp.noise_variance();
                }
                let input = &gp.inputs[row * input_size..][..input_size];
                let derivatives = (
                    warp_derivatives[row / LANES].iter().map(|lanes| lanes[row % LANES]),
                    &warp_derivatives[block_index][..],
                );
                accumulate_kernel_gradient(kernel, input, &scaled_block, derivatives, &weights, &mut gradient);
            }
        }
        gradient.into_iter().map(reduce_sum).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::reference::{self, LOG_HYPERPARAMETERS};
    use super::*;

    #[test]
    fn gradient_matches_finite_differences_of_the_reference() {
        let data = reference::sample_data(0, 40);
        let blocks: Vec<InputBlock> = data.chunks(LANES).map(reference::to_block).collect();
        let gp = reference::fit(&data, LANES);
        let gradient = compute_log_likelihood_gradient(&gp, &gp.factor.invert(), &blocks, 1);
        for (index, actual) in gradient.into_iter().enumerate() {
            let compute_log_likelihood = |step: f32| {
                let mut log_hyperparameters = LOG_HYPERPARAMETERS;
                log_hyperparameters[index] += step;
                reference::solve(&log_hyperparameters, &data, [0.0; 3]).log_likelihood
            };
            let expected = (compute_log_likelihood(0.01) - compute_log_likelihood(-0.01)) / 0.02;
            assert!((f64::from(actual) - expected).abs() < 0.02, "{index}: {actual} != {expected}");
        }
    }
}
