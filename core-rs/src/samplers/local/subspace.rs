//! The variables and outputs of one local run, and the conversion of rows to samples.

use super::Sample;
use super::known_constraints::KnownConstraints;
use crate::config::PORTFOLIO;
use crate::numeric::random::Rng;
use crate::observations::Observations;
use crate::space::{Param, SearchSpace};

/// Whether a local method can vary `param`.
pub fn is_continuous(param: &Param) -> bool {
    !param.is_categorical() && param.cardinality() >= PORTFOLIO.min_cardinality
}

/// The continuous parameters that a run's origin uses. All others keep the origin's values.
pub struct Subspace {
    /// The origin's coordinates in the whole space, NaN where a parameter is inactive.
    origin: Vec<f64>,
    /// The dimensions that vary, ascending.
    variables: Vec<usize>,
    /// The constraints with a model of their own, by key.
    constraint_keys: Vec<u64>,
    /// The others, whose maximum is one more output.
    aggregated_keys: Vec<u64>,
    known_constraints: Option<KnownConstraints>,
}

impl Subspace {
    /// None if `origin_row` has no continuous parameter. `rng` chooses the variables if there are
    /// too many, which makes successive runs a block coordinate search.
    pub fn new(
        observations: &Observations,
        space: &SearchSpace,
        origin_row: usize,
        rng: &mut Rng,
    ) -> Option<Self> {
        let origin = observations.get_points(space, &[origin_row]).get_row(0).to_vec();
        let is_variable =
            |&index: &usize| is_continuous(&space.params[index]) && !origin[index].is_nan();
        let mut variables: Vec<usize> = (0..origin.len()).filter(is_variable).collect();
        while variables.len() > PORTFOLIO.max_variable_count {
            variables.swap_remove(rng.sample_index(variables.len()));
        }
        variables.sort_unstable();
        let known_constraints = KnownConstraints::new(space, &origin, &variables);
        if let Some(known) = &known_constraints {
            variables.retain(|dimension| !known.dependent_dimensions.contains(dimension));
        }

        let (layout, values) = observations.constraints.get_row(origin_row);
        let mut constraints: Vec<(&u64, &f64)> = layout.keys.iter().zip(values).collect();
        constraints.sort_by(|a, b| b.1.total_cmp(a.1));
        let mut constraint_keys: Vec<u64> = constraints.into_iter().map(|(&key, _)| key).collect();
        let aggregated_keys =
            constraint_keys.split_off(constraint_keys.len().min(PORTFOLIO.max_constraint_count));
        (!variables.is_empty()).then_some(Self {
            origin,
            variables,
            constraint_keys,
            aggregated_keys,
            known_constraints,
        })
    }

    pub fn dimension_count(&self) -> usize {
        self.variables.len()
    }

    pub fn output_count(&self) -> usize {
        let known = self.known_constraints.as_ref();
        let known_count = known.map_or(0, |known| known.compute_outputs(&self.origin).len());
        1 + self.constraint_keys.len() + self.aggregated_keys.len().min(1) + known_count
    }

    /// The variables of `coordinates`. One that is inactive there takes the origin's value.
    pub fn project(&self, coordinates: &[f64]) -> Vec<f64> {
        let get_coordinate = |&index: &usize| {
            if coordinates[index].is_nan() { self.origin[index] } else { coordinates[index] }
        };
        self.variables.iter().map(get_coordinate).collect()
    }

    /// Whether `coordinates` differ from the origin only in the variables and their dependents.
    pub fn contains(&self, coordinates: &[f64]) -> bool {
        self.origin.iter().zip(coordinates).enumerate().all(|(index, (origin, x))| {
            origin == x
                || origin.is_nan()
                || !x.is_nan() && self.variables.binary_search(&index).is_ok()
                || self
                    .known_constraints
                    .iter()
                    .any(|known| known.dependent_dimensions.contains(&index))
        })
    }

    /// The coordinates in the whole space of a `point` of the subspace. A parameter that the origin
    /// did not use gets a random value, in case the new point uses it.
    pub fn embed(&self, space: &SearchSpace, point: &[f64], rng: &mut Rng) -> Vec<f64> {
        let mut coordinates = self.origin.clone();
        for (&index, &x) in self.variables.iter().zip(point) {
            coordinates[index] = x;
        }
        for (x, param) in coordinates.iter_mut().zip(&space.params) {
            *x = if x.is_nan() { param.sample_uniform(rng) } else { param.snap(*x) };
        }
        if let Some(known) = &self.known_constraints {
            known.solve_equalities(&mut coordinates);
        }
        coordinates
    }

    /// The outputs of `row`, or none unless it measured a finite value for each.
    pub fn read_outputs(&self, observations: &Observations, row: usize) -> Vec<f64> {
        let (layout, values) = observations.constraints.get_row(row);
        let get_constraint = |&key: &u64| layout.get_value(values, key, 0);
        let aggregate = self.aggregated_keys.iter().map(get_constraint).reduce(f64::max);
        let outputs: Vec<f64> = std::iter::once(observations.get_objectives(row)[0])
            .chain(self.constraint_keys.iter().map(get_constraint))
            .chain(aggregate)
            .chain(
                self.known_constraints
                    .iter()
                    .flat_map(|known| known.read_outputs(observations, row)),
            )
            .collect();
        let is_usable = observations.has_objectives(row) && outputs.iter().all(|x| x.is_finite());
        if is_usable { outputs } else { Vec::new() }
    }

    pub fn read_sample(
        &self,
        observations: &Observations,
        space: &SearchSpace,
        row: usize,
    ) -> Sample {
        let point = self.project(observations.get_points(space, &[row]).get_row(0));
        Sample { point, outputs: self.read_outputs(observations, row) }
    }
}
