//! Maps coordinates to the inputs of a Gaussian process: centred on the best training points,
//! scaled to the training set, and with inactive parameters imputed.

use std::sync::Arc;

use crate::config::SURROGATE;
use crate::gp::{InputBlock, InputShape, Standardization};
use crate::numeric::simd::{LANES, splat};
use crate::numeric::square;
use crate::space::{ChoiceOrder, InferredConditions, PointMatrix, SearchSpace};

/// Standardised inputs are clamped to this magnitude, so that the kernel cannot overflow.
const MAX_INPUT: f32 = 100.0;

#[derive(Clone)]
pub struct InputEncoder {
    pub shape: InputShape,
    numeric_inputs: Vec<NumericInput>,
    categorical_dimensions: Vec<usize>,
    /// The positive *input scale* of each dimension of the search space.
    pub scales: Vec<f64>,
    pub conditions: InferredConditions,
}

/// A numeric parameter, or the rank of an ordinal one. An ordinal parameter is a categorical input
/// too, so that the ARD weights decide whether its order is informative.
#[derive(Clone)]
struct NumericInput {
    dimension: usize,
    order: Option<Arc<ChoiceOrder>>,
    center: f64,
}

impl NumericInput {
    #[inline]
    fn get_value(&self, point: &[f64]) -> f64 {
        let coordinate = point[self.dimension];
        self.order.as_ref().map_or(coordinate, |order| order.get_normalized_rank(coordinate))
    }
}

/// The mean of the values that are not NaN.
fn compute_nan_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let present = values.filter(|x| !x.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl InputEncoder {
    /// `points` are the training points, best first.
    pub fn fit(space: &SearchSpace, points: &PointMatrix) -> Self {
        let (mut numeric_inputs, mut categorical_dimensions) = (Vec::new(), Vec::new());
        let mut scales = vec![1.0; space.len()];
        let best_count = points.len().div_ceil(SURROGATE.centering_divisor);
        for (dimension, param) in space.params.iter().enumerate() {
            let order = param.choice_order().cloned();
            if param.is_categorical() {
                categorical_dimensions.push(dimension);
                if order.is_none() {
                    continue;
                }
            }
            let mut input = NumericInput { dimension, order, center: 0.0 };
            let values = points.iter().map(|point| input.get_value(point));
            // A dimension that no point uses gets about the moments of the uniform prior.
            let best = values.clone().filter(|x| !x.is_nan()).take(best_count);
            let center = compute_nan_mean(best).unwrap_or(0.5);
            let variance = compute_nan_mean(values.map(|x| square(x - center))).unwrap_or(0.1);
            let min_scale = SURROGATE.min_discrete_scale / param.cardinality();
            scales[dimension] = variance.sqrt().max(min_scale).max(1e-12);
            input.center = center;
            numeric_inputs.push(input);
        }
        // Sampling noise narrows some dimensions, so each scale is shrunk towards the pooled one.
        let variances = numeric_inputs.iter().map(|input| square(scales[input.dimension]));
        let pooled_scale = compute_nan_mean(variances).unwrap_or(1.0).sqrt();
        for &NumericInput { dimension, .. } in &numeric_inputs {
            scales[dimension] = (scales[dimension] * pooled_scale).sqrt();
        }
        let get_standardization = |input: &NumericInput| Standardization {
            center: input.center as f32,
            scale: scales[input.dimension] as f32,
        };
        let shape = InputShape {
            standardizations: numeric_inputs.iter().map(get_standardization).collect(),
            dimension_count: numeric_inputs.len() + categorical_dimensions.len(),
        };
        let conditions = InferredConditions::new(space, points);
        Self { shape, numeric_inputs, categorical_dimensions, scales, conditions }
    }

    /// Encodes up to 16 points. An inactive number is imputed with the centre, and an inactive
    /// categorical parameter with an extra category.
    pub fn encode_block<'a>(&self, points: impl Iterator<Item = &'a [f64]>) -> InputBlock {
        let mut block = vec![splat(0.0); self.shape.dimension_count];
        let mut masked = Vec::new();
        for (lane, mut point) in points.enumerate() {
            if !self.conditions.is_empty() {
                point.clone_into(&mut masked);
                self.conditions.mask_inactive(&mut masked);
                point = &masked;
            }
            let (numeric, categorical) = block.split_at_mut(self.numeric_inputs.len());
            for (lanes, input) in numeric.iter_mut().zip(&self.numeric_inputs) {
                let x =
                    ((input.get_value(point) - input.center) / self.scales[input.dimension]) as f32;
                lanes[lane] = if x.is_nan() { 0.0 } else { x.clamp(-MAX_INPUT, MAX_INPUT) };
            }
            for (lanes, &j) in categorical.iter_mut().zip(&self.categorical_dimensions) {
                lanes[lane] = if point[j].is_nan() { -1.0 } else { point[j] as f32 };
            }
        }
        block
    }

    pub fn encode_blocks(&self, points: &PointMatrix) -> Vec<InputBlock> {
        let encode_from = |first_row: usize| {
            let rows = first_row..points.len().min(first_row + LANES);
            self.encode_block(rows.map(|row| points.get_row(row)))
        };
        (0..points.len()).step_by(LANES).map(encode_from).collect()
    }
}
