//! The region of a search space that its parameter constraints and conditions allow.
//!
//! Everything here works on values, not coordinates, since constraints are stated on values.

mod elimination;
mod projection;
mod sampling;
mod validation;

use std::sync::OnceLock;

pub use elimination::Coupling;

use super::constraints::{Comparison, Constraint, Relation};
use super::declared_conditions::{Condition, DeclaredConditions};
use super::{NumericRange, Param};
use crate::config::REGION;
use crate::error::{InvalidArgumentError, Result};

#[derive(Clone)]
pub struct Region {
    params: Vec<Param>,
    constraints: Vec<Constraint>,
    pub conditions: DeclaredConditions,
    /// The dimensions that a constraint uses, ascending.
    pub constrained_dimensions: Vec<usize>,
    /// Those of them that a search may move. A parent is not moved, since it determines which
    /// constraints apply.
    variables: Vec<Variable>,
    /// A point of the region, found on first use by a more thorough search than a proposal's.
    witness: OnceLock<Option<Vec<f64>>>,
}

#[derive(Clone, Copy)]
struct Variable {
    dimension: usize,
    range: NumericRange,
}

/// The comparisons that apply to one point, and its variables that are active and free.
struct Problem<'a> {
    params: &'a [Param],
    comparisons: Vec<&'a Comparison>,
    variables: Vec<Variable>,
}

impl Problem<'_> {
    fn is_satisfied(&self, point: &[f64]) -> bool {
        self.comparisons.iter().all(|comparison| comparison.is_satisfied(point))
    }

    /// The valid value nearest to `value`.
    fn snap_value(&self, dimension: usize, value: f64) -> f64 {
        let param = &self.params[dimension];
        param.decode(param.encode(value))
    }
}

fn is_free(fixed_values: &[f64], dimension: usize) -> bool {
    fixed_values.get(dimension).is_none_or(|value| value.is_nan())
}

impl Region {
    pub fn parse(params: &[Param], sources: &[String], conditions: Vec<Condition>) -> Result<Self> {
        let constraints = (sources.iter().map(|source| Constraint::parse(source, params)))
            .collect::<Result<_>>()
            .map_err(|error| InvalidArgumentError(format!("parameter_constraints: {}", error.0)))?;
        Ok(Self::new(params, constraints, DeclaredConditions::new(params, conditions)?))
    }

    fn new(params: &[Param], constraints: Vec<Constraint>, conditions: DeclaredConditions) -> Self {
        let comparisons = constraints.iter().flat_map(|constraint| &constraint.comparisons);
        let mut constrained_dimensions: Vec<usize> =
            comparisons.flat_map(|comparison| comparison.dimensions.iter().copied()).collect();
        constrained_dimensions.sort_unstable();
        constrained_dimensions.dedup();
        let variables = (constrained_dimensions.iter())
            .filter(|&&j| params[j].cardinality() > 1.0)
            .filter(|&&j| conditions.iter().all(|condition| condition.parent_dimension != j))
            .filter_map(|&j| Some(Variable { dimension: j, range: params[j].get_numeric_range()? }))
            .collect();
        let (params, witness) = (params.to_vec(), OnceLock::new());
        Self { params, constraints, conditions, constrained_dimensions, variables, witness }
    }

    fn iter_comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.constraints.iter().flat_map(|constraint| &constraint.comparisons)
    }

    /// Whether `point`, in which inactive parameters are NaN, violates no constraint.
    pub fn contains(&self, point: &[f64]) -> bool {
        self.iter_comparisons().all(|each| each.is_satisfied(point) || !each.applies_to(point))
    }

    /// For each constraint, 0 or the amount by which the active parameters of `point` violate it.
    pub fn compute_violations(&self, point: &[f64]) -> Vec<f64> {
        let mut masked = point.to_vec();
        self.conditions.mask_inactive(&mut masked);
        self.constraints.iter().map(|constraint| constraint.compute_violation(&masked)).collect()
    }

    /// The residual at `point` of each inequality that applies to `origin`: 0 or less if it holds.
    pub fn compute_residuals(&self, origin: &[f64], point: &[f64]) -> impl Iterator<Item = f64> {
        let inequalities = self.iter_comparisons().filter(|each| each.relation != Relation::Equal);
        inequalities.filter(|each| each.applies_to(origin)).map(|each| {
            let (residual, _) = each.evaluate(point);
            if residual > 0.0 && each.is_satisfied(point) { 0.0 } else { residual }
        })
    }

    fn build_problem(&self, point: &[f64], fixed_values: &[f64]) -> Problem<'_> {
        let mut comparisons = Vec::with_capacity(self.constraints.len());
        comparisons.extend(self.iter_comparisons().filter(|each| each.applies_to(point)));
        let mut variables = self.variables.clone();
        variables.retain(|v| is_free(fixed_values, v.dimension) && !point[v.dimension].is_nan());
        Problem { params: &self.params, comparisons, variables }
    }

    /// Moves the free values of a masked `point` to a nearby point of the region. Returns false if
    /// none is found, and `point` is then unchanged.
    pub fn project(&self, point: &mut [f64], fixed_values: &[f64]) -> bool {
        let is_found = self.contains(point)
            || self.build_problem(point, fixed_values).project(point, REGION.projection_node_count);
        // On a boundary, a worker that rounds differently would find the point outside.
        if is_found && self.iter_comparisons().any(|each| each.is_on_boundary(point)) {
            self.build_problem(point, fixed_values).move_to_interior(point);
        }
        is_found
    }
}
