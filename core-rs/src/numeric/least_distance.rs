//! The shortest vector that satisfies linear constraints, by the dual active-set method of Goldfarb
//! and Idnani (1983) with an identity Hessian.

use super::linalg::{add_scaled, dot};

/// A unit normal whose squared distance from the active normals' span is smaller lies in that span.
const MIN_SQUARED_DISTANCE: f64 = 1e-20;
/// A smaller violation is rounding error.
const TOLERANCE: f64 = 1e-15;
/// The same for a constraint that the active ones determine, in which their errors accumulate.
const DEPENDENT_TOLERANCE: f64 = 1e-11;
/// Bounds the iterations, in case rounding makes the active set cycle.
const MAX_ITERATIONS_PER_CONSTRAINT: usize = 4;

/// Constraints `normal · u ≤ limit` or `normal · u = limit`, within a box.
pub struct LeastDistanceProblem {
    /// The lower and upper bound of each variable.
    bounds: Vec<[f64; 2]>,
    /// Unit vectors, row-major.
    normals: Vec<f64>,
    /// Each limit, and whether it is that of an equality.
    limits: Vec<(f64, bool)>,
}

/// The active constraints, whose normals are the columns of `Q R`.
struct ActiveSet {
    /// Each constraint's index and its Lagrange multiplier.
    members: Vec<(usize, f64)>,
    /// The orthonormal columns of `Q`.
    basis: Vec<f64>,
    /// The columns of the upper triangle of `R`, packed.
    triangle: Vec<f64>,
}

impl ActiveSet {
    /// Replaces `vector` with its component orthogonal to `Q`, and `coefficients` with `Qᵀ vector`.
    fn orthogonalize(&self, vector: &mut [f64], coefficients: &mut Vec<f64>) {
        coefficients.clear();
        for column in self.basis.chunks_exact(vector.len()) {
            let coefficient = *coefficients.push_mut(dot(column, vector));
            add_scaled(vector, -coefficient, column);
        }
    }

    /// Appends a column, given the results of `orthogonalize`.
    fn extend_factors(&mut self, orthogonal: &[f64], coefficients: &[f64]) {
        let length = dot(orthogonal, orthogonal).sqrt();
        self.basis.extend(orthogonal.iter().map(|x| x / length));
        self.triangle.extend(coefficients.iter().chain([&length]));
    }

    /// Replaces `vector` with `R⁻¹ vector`.
    fn solve_triangle(&self, vector: &mut [f64]) {
        for j in (0..vector.len()).rev() {
            let column = &self.triangle[j * (j + 1) / 2..][..=j];
            vector[j] /= column[j];
            let factor = -vector[j];
            add_scaled(&mut vector[..j], factor, &column[..j]);
        }
    }
}

impl LeastDistanceProblem {
    pub fn new(bounds: Vec<[f64; 2]>, capacity: usize) -> Self {
        let normals = Vec::with_capacity(bounds.len() * capacity);
        Self { bounds, normals, limits: Vec::with_capacity(capacity) }
    }

    /// Adds a constraint, with an inequality tightened by the distance `margin`. Returns false, and
    /// adds nothing, if `normal` is zero or a number is not finite.
    pub fn add_constraint(&mut self, normal: &[f64], limit: f64, margin: Option<f64>) -> bool {
        let inverse_length = 1.0 / dot(normal, normal).sqrt();
        let is_valid = inverse_length.is_normal() && limit.is_finite();
        if is_valid {
            self.normals.extend(normal.iter().map(|x| x * inverse_length));
            self.limits.push((limit * inverse_length - margin.unwrap_or(0.0), margin.is_none()));
        }
        is_valid
    }

    fn is_equality(&self, index: usize) -> bool {
        self.limits.get(index).is_some_and(|&(_, is_equality)| is_equality)
    }

    /// Writes a constraint's normal. The added constraints are followed by two for each variable.
    fn write_normal(&self, index: usize, normal: &mut [f64]) {
        match index.checked_sub(self.limits.len()) {
            None => normal.copy_from_slice(&self.normals[index * normal.len()..][..normal.len()]),
            Some(bound) => {
                normal.fill(0.0);
                normal[bound / 2] = [-1.0, 1.0][bound % 2];
            }
        }
    }

    /// `normal · u − limit` for each constraint, in the order of `write_normal`.
    fn compute_residuals(&self, u: &[f64]) -> impl Iterator<Item = f64> {
        let rows = self.normals.chunks_exact(u.len()).zip(&self.limits);
        let bounds = self.bounds.iter().zip(u).flat_map(|([low, high], x)| [low - x, x - high]);
        rows.map(|(normal, (limit, _))| dot(normal, u) - limit).chain(bounds)
    }

    /// None if the constraints are inconsistent. There must be at least one variable.
    pub fn solve(&self) -> Option<Vec<f64>> {
        let size = self.bounds.len();
        let constraint_count = self.limits.len() + 2 * size;
        let mut active = ActiveSet {
            members: Vec::with_capacity(size),
            basis: Vec::with_capacity(size * size.min(8)),
            triangle: Vec::with_capacity(4 * size),
        };
        let mut is_enforced = vec![false; constraint_count];
        let (mut u, mut direction) = (vec![0.0; size], vec![0.0; size]);
        let (mut coefficients, mut rates) = (Vec::with_capacity(size), Vec::with_capacity(size));
        for _ in 0..MAX_ITERATIONS_PER_CONSTRAINT * constraint_count {
            // Every equality, then the most violated inequality.
            let (mut selected, mut max_priority) = (None, TOLERANCE);
            self.compute_residuals(&u).enumerate().for_each(|(index, residual)| {
                let priority = if self.is_equality(index) { f64::INFINITY } else { residual };
                if priority > max_priority && !is_enforced[index] {
                    (selected, max_priority) = (Some((index, residual)), priority);
                }
            });
            let Some((index, mut residual)) = selected else { return Some(u) };
            is_enforced[index] = true;
            let mut multiplier = 0.0;
            loop {
                self.write_normal(index, &mut direction);
                active.orthogonalize(&mut direction, &mut coefficients);
                let squared_distance = dot(&direction, &direction);
                let is_dependent = squared_distance < MIN_SQUARED_DISTANCE;
                if is_dependent && residual.abs() < DEPENDENT_TOLERANCE {
                    break;
                }
                rates.clone_from(&coefficients);
                active.solve_triangle(&mut rates);
                // The step ends early where an inequality's multiplier reaches 0.
                let mut step =
                    if is_dependent { f64::INFINITY } else { residual / squared_distance };
                let mut blocking_position = None;
                for (position, (&(member, value), &rate)) in
                    active.members.iter().zip(&rates).enumerate()
                {
                    if !self.is_equality(member) && rate > 0.0 && value / rate < step {
                        (step, blocking_position) = (value / rate, Some(position));
                    }
                }
                if !step.is_finite() {
                    return None;
                }
                if !is_dependent {
                    add_scaled(&mut u, -step, &direction);
                    residual -= step * squared_distance;
                }
                multiplier += step;
                active.members.iter_mut().zip(&rates).for_each(|(m, rate)| m.1 -= step * rate);
                let Some(position) = blocking_position else {
                    active.extend_factors(&direction, &coefficients);
                    active.members.push((index, multiplier));
                    break;
                };
                is_enforced[active.members.remove(position).0] = false;
                active.basis.truncate(position * size);
                active.triangle.truncate(position * (position + 1) / 2);
                for later in position..active.members.len() {
                    self.write_normal(active.members[later].0, &mut direction);
                    active.orthogonalize(&mut direction, &mut coefficients);
                    active.extend_factors(&direction, &coefficients);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Rng;

    /// Hildreth's method: coordinate ascent on the dual, which is slow but simple.
    fn solve_by_coordinate_ascent(problem: &LeastDistanceProblem) -> Vec<f64> {
        let size = problem.bounds.len();
        let (mut u, mut normal) = (vec![0.0; size], vec![0.0; size]);
        let mut multipliers = vec![0.0; problem.limits.len() + 2 * size];
        for _ in 0..2000 {
            for (index, multiplier) in multipliers.iter_mut().enumerate() {
                let residual = problem.compute_residuals(&u).nth(index).unwrap();
                let step =
                    if problem.is_equality(index) { residual } else { residual.max(-*multiplier) };
                *multiplier += step;
                problem.write_normal(index, &mut normal);
                add_scaled(&mut u, -step, &normal);
            }
        }
        u
    }

    #[test]
    fn solution_matches_coordinate_ascent() {
        let mut rng = Rng::new(1);
        for _ in 0..50 {
            let size = 2 + rng.sample_index(4);
            let feasible: Vec<f64> = (0..size).map(|_| rng.sample_normal()).collect();
            let bounds = feasible.iter().map(|x| [x - 0.5, x + 0.5]).collect();
            let mut problem = LeastDistanceProblem::new(bounds, 5);
            for margin in [Some(-0.2), Some(-0.3), None, Some(-0.2), Some(-0.1)] {
                let normal: Vec<f64> = (0..size).map(|_| rng.sample_normal()).collect();
                assert!(problem.add_constraint(&normal, dot(&normal, &feasible), margin));
            }
            let (actual, expected) =
                (problem.solve().unwrap(), solve_by_coordinate_ascent(&problem));
            assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6));
        }
    }

    #[test]
    fn inconsistent_constraints_have_no_solution() {
        let mut problem = LeastDistanceProblem::new(vec![[0.0, 1.0]; 2], 1);
        problem.add_constraint(&[1.0, 1.0], 2.1, None);
        assert!(problem.solve().is_none());
    }
}
