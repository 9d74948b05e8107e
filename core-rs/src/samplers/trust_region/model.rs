//! The models of one iteration, the merit function that they define, and the step that they suggest.
//!
//! Notation: `f` is the objective, `c_i ≤ 0` a constraint, `σ_i` the most that its model varies in
//! the trust region per unit of radius, and `λ_i` the multiplier of `c_i / σ_i`. Points are compared
//! by the exact penalty function
//!
//! ```text
//! φ(x) = f(x) + w |(c_i(x)⁺ / σ_i)_i|,    which needs w > |λ|.                               (1)
//! ```

use super::subproblem::{CONSTRAINT_TOLERANCE, HalfSpace, Solution, solve_subproblem};
use crate::config::TRUST_REGION;
use crate::numeric::linalg::{Matrix, dot, norm, scale};
use crate::samplers::local::Quadratic;

/// The solution of a subproblem.
pub struct Step {
    /// From the centre, in the metric.
    pub offset: Vec<f64>,
    /// The reduction of equation 1 that the models predict.
    pub predicted_reduction: f64,
    /// The Hessian of the Lagrangian, for an objective that varies by 1 in the unit ball.
    pub lagrangian_hessian: Matrix,
    /// The curvature, on that scale, below which the ball or the constraints decide the step.
    pub curvature_floor: f64,
}

pub struct Models {
    /// The objective, then each constraint, as functions of the offset from the centre.
    pub outputs: Vec<Quadratic>,
    /// Each output's recent prediction error per squared step length.
    pub error_rates: Vec<f64>,
    /// `σ` for each output.
    slopes: Vec<f64>,
    /// `w`.
    penalty_weight: f64,
}

impl Models {
    pub fn new(dimension_count: usize, centre_outputs: &[f64]) -> Self {
        let constant = |&value: &f64| Quadratic::constant(dimension_count, value);
        Self {
            outputs: centre_outputs.iter().map(constant).collect(),
            error_rates: vec![0.0; centre_outputs.len()],
            slopes: vec![1.0; centre_outputs.len()],
            penalty_weight: 1.0,
        }
    }

    pub fn predict(&self, offset: &[f64]) -> Vec<f64> {
        self.outputs.iter().map(|model| model.evaluate(offset)).collect()
    }

    fn compute_violation(&self, outputs: &[f64]) -> f64 {
        let scaled = outputs.iter().zip(&self.slopes).skip(1).map(|(c, slope)| c.max(0.0) / slope);
        scaled.map(|violation| violation * violation).sum::<f64>().sqrt()
    }

    /// The second term of equation 1.
    pub fn compute_penalty(&self, outputs: &[f64]) -> f64 {
        self.penalty_weight * self.compute_violation(outputs)
    }

    /// How much lower equation 1 is for `outputs` than at the centre.
    pub fn compute_reduction(&self, outputs: &[f64]) -> f64 {
        let centre: Vec<f64> = self.outputs.iter().map(|model| model.value).collect();
        (centre[0] - outputs[0]) + (self.compute_penalty(&centre) - self.compute_penalty(outputs))
    }

    /// Solves the subproblem within `radius`, and adapts the merit function to its solution.
    /// `bounds` are in units of `radius`.
    pub fn compute_step(&mut self, radius: f64, bounds: &[HalfSpace]) -> Step {
        for (slope, model) in self.slopes.iter_mut().zip(&self.outputs) {
            let variation = model.bound_variation(radius);
            *slope = if variation.is_normal() { variation / radius } else { 1.0 / radius };
        }
        let normalize =
            |index: usize| self.outputs[index].rescale(radius, 1.0 / (radius * self.slopes[index]));
        // A constraint whose model is constant, or cannot reach 0 in the ball, has no effect.
        let can_bind = |&index: &usize| {
            let variation = self.outputs[index].bound_variation(radius);
            variation.is_normal() && self.outputs[index].value + variation > 0.0
        };
        let indices: Vec<usize> = (1..self.outputs.len()).filter(can_bind).collect();
        let objective = Quadratic { value: 0.0, ..normalize(0) };
        let mut constraints: Vec<Quadratic> = indices.iter().copied().map(normalize).collect();

        let mut solution = solve_subproblem(&objective, &constraints, bounds);
        let mut predicted_reduction = self.update_penalty_weight(&solution, radius);
        let multiplier_sum: f64 = solution.multipliers.iter().sum();
        let is_binding = |model: &Quadratic| model.evaluate(&solution.step) > -1e-6;
        if constraints.iter().any(is_binding) {
            // A step onto a predicted boundary is infeasible half of the time. So each constraint is
            // tightened by its expected error, as far as that costs little of the reduction.
            let affordable = TRUST_REGION.margin_cost_fraction * predicted_reduction
                / (radius * self.slopes[0] * multiplier_sum.max(0.1));
            let squared_length = dot(&solution.step, &solution.step);
            for (model, &index) in constraints.iter_mut().zip(&indices) {
                let error = self.error_rates[index] * squared_length * radius / self.slopes[index];
                let rounding = 4.0 * CONSTRAINT_TOLERANCE + 8.0 * f64::EPSILON / radius;
                model.value += (TRUST_REGION.margin_factor * error).max(rounding).min(affordable);
            }
            solution.step = solve_subproblem(&objective, &constraints, bounds).step;
            predicted_reduction =
                self.compute_reduction(&self.predict(&scale(&solution.step, radius)));
        }

        let mut lagrangian_hessian = objective.hessian;
        for (model, &multiplier) in constraints.iter().zip(&solution.multipliers) {
            lagrangian_hessian.add_scaled(multiplier, &model.hessian);
        }
        Step {
            offset: scale(&solution.step, radius),
            predicted_reduction,
            lagrangian_hessian,
            curvature_floor: TRUST_REGION.metric_ball_weight * solution.ball_multiplier
                + TRUST_REGION.metric_constraint_weight * multiplier_sum,
        }
    }

    /// Moves `w` towards the least value at which `solution` reduces equation 1 with room to spare.
    /// Returns that reduction.
    fn update_penalty_weight(&mut self, solution: &Solution, radius: f64) -> f64 {
        let predicted = self.predict(&scale(&solution.step, radius));
        let centre: Vec<f64> = self.outputs.iter().map(|model| model.value).collect();
        let remaining = self.compute_violation(&predicted);
        let restored = self.compute_violation(&centre) - remaining;
        let cost = if restored > 0.0 { (predicted[0] - centre[0]) / restored } else { 0.0 };
        let multiplier = norm(&solution.multipliers).clamp(TRUST_REGION.min_multiplier, 1e3);
        let required = TRUST_REGION.penalty_factor * cost.max(multiplier * self.slopes[0]);
        self.penalty_weight =
            required.max((required * self.penalty_weight).sqrt().min(1e3 * required));
        self.compute_reduction(&predicted)
    }
}
