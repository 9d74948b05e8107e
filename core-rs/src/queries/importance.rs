//! Parameter importances as total-effect Sobol indices.
//!
//! With x and x′ independent and uniform on the space, and x⁽ⁱ⁾ equal to x except that its i-th
//! coordinate is that of x′, the total effect of parameter i on a function f is
//! Tᵢ = ½ E[(f(x) − f(x⁽ⁱ⁾))²] (Jansen 1999). It includes every
//! interaction of i, and is 0 exactly when f does not depend on i.
//!
//! Under parameter constraints, x is uniform on their region and x⁽ⁱ⁾ is projected onto it, so the
//! effect of a part of a mixture includes that of the other parts' compensation.

use super::QUERIES;
use crate::numeric::random::Rng;
use crate::numeric::simd::LANES;
use crate::space::{PointMatrix, SearchSpace};

/// Moves all `coordinates` but that of `dimension` into the region of the parameter constraints.
/// Returns false if no such point is found.
fn project_around(space: &SearchSpace, dimension: usize, coordinates: &mut [f64]) -> bool {
    let Some(region) = &space.region else { return true };
    let mut point = space.decode(coordinates);
    let mut fixed_values = vec![f64::NAN; point.len()];
    fixed_values[dimension] = point[dimension];
    region.conditions.mask_inactive(&mut point);
    let is_found = region.project(&mut point, &fixed_values);
    space.update_coordinates(coordinates, &point);
    is_found
}

/// Returns Tᵢ / ΣTⱼ for each parameter, or equal shares if `evaluate` is constant.
/// `output_count` is the number of estimates that share the work budget.
pub fn estimate_importances(
    space: &SearchSpace,
    output_count: usize,
    mut evaluate: impl FnMut(&PointMatrix) -> Vec<f64>,
) -> Vec<f64> {
    let dimension_count = space.len();
    let affordable_count =
        QUERIES.sobol_evaluation_budget / (output_count * dimension_count).max(1);
    let sample_count = affordable_count.clamp(LANES, QUERIES.max_sobol_sample_count);
    let mut rng = Rng::new(0);
    let mut base_points = PointMatrix::new(dimension_count, sample_count);
    for _ in 0..sample_count {
        let mut coordinates: Vec<f64> =
            space.params.iter().map(|param| param.sample_uniform(&mut rng)).collect();
        if let Some(point) = space.region.as_ref().and_then(|region| region.sample(&[], &mut rng)) {
            space.update_coordinates(&mut coordinates, &point);
        }
        base_points.push(coordinates);
    }
    let base_values = evaluate(&base_points);
    let estimate_total_effect = |dimension: usize| {
        let mut points = PointMatrix::new(dimension_count, sample_count);
        for point in base_points.iter() {
            let mut coordinates = point.to_vec();
            coordinates[dimension] = match space.get_constrained_dimensions().contains(&dimension) {
                true => base_points.get_row(rng.sample_index(sample_count))[dimension],
                false => space.params[dimension].sample_uniform(&mut rng),
            };
            let is_admissible = project_around(space, dimension, &mut coordinates);
            points.push(if is_admissible { &coordinates } else { point }.iter().copied());
        }
        evaluate(&points).iter().zip(&base_values).map(|(a, b)| (a - b) * (a - b)).sum()
    };
    let effects: Vec<f64> = (0..dimension_count).map(estimate_total_effect).collect();
    let total: f64 = effects.iter().sum();
    let normalize =
        |effect| if total > 0.0 { effect / total } else { 1.0 / dimension_count as f64 };
    effects.into_iter().map(normalize).collect()
}
