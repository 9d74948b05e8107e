//! Projection onto a region: sequential linearisation, inside a depth-first search that rounds the
//! discrete variables.

use super::{Problem, Variable};
use crate::config::REGION;
use crate::numeric::least_distance::LeastDistanceProblem;
use crate::space::constraints::{Comparison, Relation};

/// The step of a finite difference, in coordinates: about the square root of the machine epsilon.
const DIFFERENCE_STEP: f64 = 1e-8;

impl Variable {
    /// The derivative of the value with respect to the coordinate.
    fn compute_scale(&self, value: f64) -> f64 {
        self.range.log_width.map_or(self.range.high - self.range.low, |width| value * width)
    }
}

/// Writes the gradient of a comparison's residual with respect to the variables' coordinates.
fn write_gradient(
    comparison: &Comparison,
    variables: &[Variable],
    point: &mut [f64],
    gradient: &mut [f64],
) {
    gradient.fill(0.0);
    let find_variable = |dimension: usize| {
        let index = variables.binary_search_by_key(&dimension, |each| each.dimension).ok()?;
        Some((index, variables[index]))
    };
    if let Some(form) = &comparison.linear_form {
        for &(j, coefficient) in &form.terms {
            if let Some((index, variable)) = find_variable(j) {
                gradient[index] += coefficient * variable.compute_scale(point[j]);
            }
        }
        return;
    }
    let (residual, _) = comparison.evaluate(point);
    for (index, variable) in comparison.dimensions.iter().filter_map(|&j| find_variable(j)) {
        let (j, value) = (variable.dimension, point[variable.dimension]);
        let step = if value < variable.range.high { DIFFERENCE_STEP } else { -DIFFERENCE_STEP };
        point[j] += step * variable.compute_scale(value);
        gradient[index] = (comparison.evaluate(point).0 - residual) / step;
        point[j] = value;
    }
}

impl Problem<'_> {
    /// Moves `point` into the region, solving at most about `node_count` relaxations.
    pub(super) fn project(&self, point: &mut [f64], mut node_count: usize) -> bool {
        let original = point.to_vec();
        for &Variable { dimension, range } in &self.variables {
            point[dimension] = point[dimension].clamp(range.low, range.high);
        }
        node_count += self.variables.len();
        let is_found = self.solve_relaxation(point, &self.variables)
            && self.round_discrete(point, &self.variables, &mut node_count);
        if !is_found {
            point.copy_from_slice(&original);
        }
        is_found
    }

    /// Moves the continuous variables of a `point` of the region just inside it, if they can move.
    pub(super) fn move_to_interior(mut self, point: &mut [f64]) {
        self.variables.retain(|variable| variable.range.step.is_none());
        let mut moved = point.to_vec();
        if !self.variables.is_empty()
            && self.iterate_linearizations(&mut moved, &self.variables, REGION.interior_margin)
        {
            point.copy_from_slice(&moved);
        }
    }

    /// Satisfies the comparisons with `variables` treated as continuous. The result is strictly
    /// inside the inequalities and ranges, unless the region has no interior.
    fn solve_relaxation(&self, point: &mut [f64], variables: &[Variable]) -> bool {
        self.is_satisfied(point)
            || !variables.is_empty()
                && [REGION.interior_margin, 0.0]
                    .into_iter()
                    .any(|margin| self.iterate_linearizations(point, variables, margin))
    }

    fn iterate_linearizations(
        &self,
        point: &mut [f64],
        variables: &[Variable],
        margin: f64,
    ) -> bool {
        let mut gradient = vec![0.0; variables.len()];
        let mut is_included = vec![false; self.comparisons.len()];
        for iteration in 0..REGION.max_linearization_count {
            let get_bounds = |variable: &Variable| {
                let (value, range) = (point[variable.dimension], variable.range);
                let inverse_scale = 1.0 / variable.compute_scale(value);
                let margin = if range.step.is_none() { margin } else { 0.0 };
                [(range.low, margin), (range.high, -margin)].map(|(bound, offset)| {
                    (bound + offset * variable.compute_scale(bound) - value) * inverse_scale
                })
            };
            let bounds = variables.iter().map(get_bounds).collect();
            let mut linearized = LeastDistanceProblem::new(bounds, self.comparisons.len());
            for (comparison, is_included) in self.comparisons.iter().zip(&mut is_included) {
                // Most inequalities are far from binding, so each is omitted until it is violated.
                *is_included = *is_included
                    || iteration >= REGION.lazy_linearization_count
                    || comparison.relation == Relation::Equal
                    || !comparison.is_satisfied(point)
                    || comparison.is_on_boundary(point);
                if !*is_included {
                    continue;
                }
                write_gradient(comparison, variables, point, &mut gradient);
                let (mut residual, _) = comparison.evaluate(point);
                if comparison.linear_form.is_none() && residual > 0.0 && margin > 0.0 {
                    residual *= REGION.overrelaxation_factor;
                }
                let margin = match comparison.relation {
                    Relation::Less => Some(REGION.interior_margin),
                    Relation::LessOrEqual => Some(margin),
                    Relation::Equal => None,
                };
                let is_added = linearized.add_constraint(&gradient, -residual, margin);
                if !is_added && !comparison.is_satisfied(point) {
                    return false;
                }
            }
            let Some(steps) = linearized.solve() else { return false };
            for (variable, step) in variables.iter().zip(steps) {
                let (value, range) = (&mut point[variable.dimension], variable.range);
                let moved = *value + step * variable.compute_scale(*value);
                *value = moved.max(range.low).min(range.high);
            }
            if self.is_satisfied(point) {
                return true;
            }
        }
        false
    }

    /// Gives each discrete variable of a relaxed solution a valid value, nearest first.
    fn round_discrete(
        &self,
        point: &mut [f64],
        variables: &[Variable],
        node_count: &mut usize,
    ) -> bool {
        let steps = variables.iter().enumerate().filter_map(|(i, v)| Some((i, v.range.step?)));
        let Some((index, step)) = steps.max_by(|a, b| a.1.total_cmp(&b.1)) else { return true };
        let (relaxed, mut others) = (point.to_vec(), variables.to_vec());
        let Variable { dimension, range } = others.remove(index);
        let nearest = self.snap_value(dimension, relaxed[dimension]);
        let first_sign = if relaxed[dimension] < nearest { -1.0 } else { 1.0 };
        // The next value to try on each side. In a convex region, a side ends at its first
        // infeasible relaxation.
        let mut sides =
            [(nearest, -first_sign), (nearest + first_sign * step, first_sign)].map(Some);
        while sides.iter().any(Option::is_some) {
            for side in &mut sides {
                let Some((value, sign)) = side.take() else { continue };
                if *node_count == 0 {
                    return false;
                }
                *node_count -= 1;
                point.copy_from_slice(&relaxed);
                point[dimension] = self.snap_value(dimension, value);
                let is_in_range =
                    (range.low - step / 2.0..=range.high + step / 2.0).contains(&value);
                if is_in_range && self.solve_relaxation(point, &others) {
                    if self.round_discrete(point, &others, node_count) {
                        return true;
                    }
                    *side = Some((value + sign * step, sign));
                }
            }
        }
        false
    }
}
