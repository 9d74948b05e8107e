//! Parameter constraints as a local method sees them. Each equality removes one variable, and each
//! inequality is one more output to model.

use crate::observations::Observations;
use crate::space::{Coupling, SearchSpace};

pub struct KnownConstraints {
    space: SearchSpace,
    /// The values of the run's origin.
    origin: Vec<f64>,
    /// The dimensions that the equalities determine, and how they follow the others.
    pub dependent_dimensions: Vec<usize>,
    couplings: Vec<Coupling>,
}

impl KnownConstraints {
    /// None if `space` has no parameter constraints. Only `variables` differ from `origin`.
    pub fn new(space: &SearchSpace, origin: &[f64], variables: &[usize]) -> Option<Self> {
        let region = space.region.as_ref().filter(|r| !r.constrained_dimensions.is_empty())?;
        let origin = space.decode(origin);
        let mut fixed_values = origin.clone();
        variables.iter().for_each(|&dimension| fixed_values[dimension] = f64::NAN);
        let (dependent_dimensions, couplings) = region.eliminate_equalities(&origin, &fixed_values);
        Some(Self { space: space.clone(), origin, dependent_dimensions, couplings })
    }

    /// Sets the dependent coordinates so that the equalities hold as they do at the origin.
    pub fn solve_equalities(&self, coordinates: &mut [f64]) {
        let mut point = self.space.decode(coordinates);
        self.dependent_dimensions.iter().for_each(|&j| point[j] = self.origin[j]);
        for &Coupling { independent, dependent, slope } in &self.couplings {
            point[dependent] += slope * (point[independent] - self.origin[independent]);
        }
        self.space.update_coordinates(coordinates, &point);
    }

    pub fn read_outputs(&self, observations: &Observations, row: usize) -> Vec<f64> {
        self.compute_outputs(observations.get_points(&self.space, &[row]).get_row(0))
    }

    /// The inequalities that apply to the origin, then the bounds of the dependent variables. Each
    /// holds at 0 or less.
    pub fn compute_outputs(&self, coordinates: &[f64]) -> Vec<f64> {
        let point = self.space.decode(coordinates);
        let region = self.space.region.iter();
        let bounds =
            self.dependent_dimensions.iter().flat_map(|&j| [-coordinates[j], coordinates[j] - 1.0]);
        region
            .flat_map(|region| region.compute_residuals(&self.origin, &point))
            .chain(bounds)
            .collect()
    }
}
