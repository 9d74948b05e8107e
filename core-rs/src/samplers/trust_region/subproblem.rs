//! The trust-region subproblem: minimise a quadratic in the unit ball, subject to quadratic
//! constraints and linear bounds. Nothing need be convex, and the constraints may be inconsistent.
//!
//! Notation: the step is `s`, the objective `f(s)`, each constraint `c_i(s) ≤ 0` with the multiplier
//! `λ_i`, and `z⁺ = max(z, 0)`. The caller scales each function to vary by about 1 in the ball.
//!
//! As in the composite step of Byrd and Omojokun, a normal step first finds the least violation,
//!
//! ```text
//! n = argmin ½ Σ (c_i(s)⁺)²   within the bounds and a smaller ball,                          (1)
//! ```
//!
//! and the full step then minimises `f` subject to `c_i(s) ≤ c_i(n)⁺`. Both are solved by the method
//! of multipliers, with a semismooth Newton method for each augmented Lagrangian:
//!
//! ```text
//! L(s) = f(s) + Σ ((λ_i + ρ c_i(s))⁺)² / 2ρ,    then   λ_i ← (λ_i + ρ c_i(s))⁺.              (2)
//! ```
//!
//! This needs no constraint qualification, so two opposed inequalities act as one equality.

use crate::config::TRUST_REGION;
use crate::numeric::linalg::{Cholesky, Matrix, add_scaled, dot, norm, scale};
use crate::samplers::local::Quadratic;

/// The values of `ρ`, one for each update of the multipliers.
const PENALTIES: [f64; 8] = [1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e6, 1e6];
const MAX_NEWTON_ITERATIONS: usize = 12;
const MAX_LINE_SEARCH_ITERATIONS: usize = 40;
/// The error in a constraint at which the solver stops.
pub const CONSTRAINT_TOLERANCE: f64 = 1e-9;
/// Added to the Hessian's diagonal, so that the shortest of equally good steps is taken.
const MIN_DAMPING: f64 = 1e-11;

/// The linear constraint `value + gradient·s ≤ 0`, which must hold at `s = 0`.
pub struct HalfSpace {
    pub value: f64,
    pub gradient: Vec<f64>,
}

pub struct Solution {
    pub step: Vec<f64>,
    /// One for each constraint.
    pub multipliers: Vec<f64>,
    /// The multiplier of `½ (|s|² − 1) ≤ 0`.
    pub ball_multiplier: f64,
}

/// One function of the problem, expanded at the current step.
struct Term<'a> {
    value: f64,
    gradient: Vec<f64>,
    hessian: Option<&'a Matrix>,
    multiplier: f64,
    /// Whether this is a term of equation 1, which has the penalty 1 and no multiplier.
    is_soft: bool,
}

impl<'a> Term<'a> {
    fn new(value: f64, gradient: &[f64], hessian: Option<&'a Matrix>) -> Self {
        Self { value, gradient: gradient.to_vec(), hessian, multiplier: 0.0, is_soft: false }
    }

    fn from_model(model: &'a Quadratic) -> Self {
        Self::new(model.value, &model.gradient, Some(&model.hessian))
    }

    fn get_penalty(&self, penalty: f64) -> f64 {
        if self.is_soft { 1.0 } else { penalty }
    }

    /// The first and second derivatives along `direction`.
    fn differentiate(&self, direction: &[f64]) -> (f64, f64) {
        let curvature = self.hessian.map_or(0.0, |matrix| matrix.compute_quadratic_form(direction));
        (dot(&self.gradient, direction), curvature)
    }

    fn take_step(&mut self, step: &[f64]) {
        self.value += dot(&self.gradient, step);
        if let Some(hessian) = self.hessian {
            let change = hessian.apply(step);
            self.value += 0.5 * dot(&change, step);
            add_scaled(&mut self.gradient, 1.0, &change);
        }
    }
}

struct AugmentedLagrangian<'a> {
    step: Vec<f64>,
    objective: Term<'a>,
    constraints: Vec<Term<'a>>,
}

impl AugmentedLagrangian<'_> {
    fn take_step(&mut self, step: &[f64]) {
        add_scaled(&mut self.step, 1.0, step);
        self.objective.take_step(step);
        self.constraints.iter_mut().for_each(|term| term.take_step(step));
    }

    /// The Newton direction of equation 2, damped until it is one of descent.
    fn compute_direction(&self, penalty: f64) -> Option<Vec<f64>> {
        let mut direction = scale(&self.objective.gradient, -1.0);
        let zeros = || Matrix::zeros(direction.len(), direction.len());
        let mut hessian = self.objective.hessian.map_or_else(zeros, Matrix::clone);
        let mut curvature_bound = hessian.compute_frobenius_norm();
        for term in &self.constraints {
            let penalty = term.get_penalty(penalty);
            let weight = term.multiplier + penalty * term.value;
            if weight > 0.0 {
                add_scaled(&mut direction, -weight, &term.gradient);
                hessian.add_outer_product(penalty, &term.gradient);
                if let Some(curvature) = term.hessian {
                    hessian.add_scaled(weight, curvature);
                    curvature_bound += weight * curvature.compute_frobenius_norm();
                }
            }
        }
        let mut damping = MIN_DAMPING;
        while damping.is_finite() {
            hessian.add_to_diagonal(damping);
            if let Some(cholesky) = Cholesky::new(hessian.clone()) {
                cholesky.solve(&mut direction);
                return Some(direction);
            }
            damping = (8.0 * damping).max(1e-3 * curvature_bound);
        }
        None
    }

    /// A local minimiser of equation 2 along `direction`, by Newton's method within a bracket.
    fn search_line(&self, direction: &[f64], penalty: f64) -> f64 {
        let (objective_slope, objective_curvature) = self.objective.differentiate(direction);
        let derivatives: Vec<(f64, f64)> =
            self.constraints.iter().map(|term| term.differentiate(direction)).collect();
        // No useful step is longer than the ball's diameter.
        let (mut low, mut high) = (0.0, 2.5 / norm(direction));
        let mut length = f64::min(1.0, high);
        for _ in 0..MAX_LINE_SEARCH_ITERATIONS {
            let mut first = objective_slope + length * objective_curvature;
            let mut second = objective_curvature;
            for (term, &(slope, curvature)) in self.constraints.iter().zip(&derivatives) {
                let penalty = term.get_penalty(penalty);
                let value = term.value + length * (slope + 0.5 * length * curvature);
                let weight = term.multiplier + penalty * value;
                if weight > 0.0 {
                    let slope = slope + length * curvature;
                    first += weight * slope;
                    second += weight * curvature + penalty * slope * slope;
                }
            }
            *(if first < 0.0 { &mut low } else { &mut high }) = length;
            let newton = length - first / second;
            if (newton - length).abs() <= 1e-9 * length {
                break;
            }
            length = if low < newton && newton < high { newton } else { f64::midpoint(low, high) };
        }
        length
    }

    fn minimize(&mut self) {
        for penalty in PENALTIES {
            for _ in 0..MAX_NEWTON_ITERATIONS {
                let Some(direction) = self.compute_direction(penalty) else { return };
                if !norm(&direction).is_normal() {
                    break;
                }
                let length = self.search_line(&direction, penalty);
                self.take_step(&scale(&direction, length));
                // Early multipliers are rough, so their subproblems need no accuracy.
                if length.max(1.0) * norm(&direction) <= 0.1 / penalty * norm(&self.step) {
                    break;
                }
            }
            let mut error: f64 = 0.0;
            for term in self.constraints.iter_mut().filter(|term| !term.is_soft) {
                let multiplier = (term.multiplier + penalty * term.value).max(0.0);
                error = error.max((multiplier - term.multiplier).abs() / penalty);
                term.multiplier = multiplier;
            }
            if error <= CONSTRAINT_TOLERANCE && (error > 0.0 || penalty > PENALTIES[1]) {
                return;
            }
        }
    }
}

pub fn solve_subproblem(
    objective: &Quadratic,
    constraints: &[Quadratic],
    bounds: &[HalfSpace],
) -> Solution {
    let origin = vec![0.0; objective.gradient.len()];
    let identity = Matrix::identity(origin.len());
    let create_problem = |objective, radius: f64, is_soft| {
        let constraints =
            constraints.iter().map(|model| Term { is_soft, ..Term::from_model(model) });
        let bounds = bounds.iter().map(|bound| Term::new(bound.value, &bound.gradient, None));
        let ball = Term::new(-0.5 * radius * radius, &origin, Some(&identity));
        let constraints = constraints.chain(bounds).chain([ball]).collect();
        AugmentedLagrangian { step: origin.clone(), objective, constraints }
    };

    let mut problem = create_problem(Term::from_model(objective), 1.0, false);
    if constraints.iter().any(|model| model.value > 0.0) {
        let zero = Term::new(0.0, &origin, None);
        let mut normal = create_problem(zero, TRUST_REGION.normal_step_fraction, true);
        normal.minimize();
        problem.take_step(&normal.step);
        for term in &mut problem.constraints[..constraints.len()] {
            term.value = term.value.min(0.0);
        }
    }
    problem.minimize();
    let mut multipliers: Vec<f64> = problem.constraints.iter().map(|c| c.multiplier).collect();
    let ball_multiplier = multipliers[multipliers.len() - 1];
    multipliers.truncate(constraints.len());
    let step = scale(&problem.step, 1.0 / norm(&problem.step).max(1.0));
    Solution { step, multipliers, ball_multiplier }
}
