//! Samples the prior restricted to a region.
//!
//! Rejection sampling is exact, and is tried first. A smaller region, or one with equalities, is
//! sampled by a Markov chain from the projection of a random point: a Gibbs sampler whose updates
//! are slice samples with shrinkage (Neal 2003). Each equality determines one *dependent* variable,
//! so the chain stays in the equalities' subspace and is uniform there.

use super::elimination::Direction;
use super::{Problem, Region, Variable, is_free};
use crate::config::REGION;
use crate::numeric::random::Rng;
use crate::space::constraints::Relation;

impl Problem<'_> {
    fn sample_by_rejection(&self, point: &mut [f64], rng: &mut Rng) -> bool {
        self.comparisons.iter().all(|comparison| comparison.relation != Relation::Equal)
            && (0..REGION.max_rejection_count).any(|_| {
                for &Variable { dimension, .. } in &self.variables {
                    point[dimension] = self.params[dimension].decode(rng.sample_uniform());
                }
                self.is_satisfied(point)
            })
    }

    /// Writes `point` moved along `direction` until its variable is `value`. Returns the ratio of
    /// the dependent variables' prior densities, new to old, which is 0 outside their ranges.
    fn write_move(
        &self,
        point: &[f64],
        direction: &Direction,
        value: f64,
        moved: &mut [f64],
    ) -> f64 {
        let change = value - point[direction.variable.dimension];
        moved[direction.variable.dimension] = value;
        let mut density_ratio = 1.0;
        for &(Variable { dimension: j, range }, slope) in &direction.dependents {
            moved[j] = point[j] + slope * change;
            if range.step.is_some() {
                // If this changes the value by more than rounding error, the equality fails.
                moved[j] = self.snap_value(j, moved[j]);
            } else if !(range.low..=range.high).contains(&moved[j]) {
                return 0.0;
            }
            if range.log_width.is_some() {
                density_ratio *= point[j] / moved[j];
            }
        }
        density_ratio
    }

    /// Advances the Markov chain from `point`, which is in the region and stays there.
    fn run_chain(&self, point: &mut [f64], rng: &mut Rng) {
        let (directions, mut moved) = (self.build_directions(), point.to_vec());
        for direction in (0..REGION.sweep_count).flat_map(|_| &directions) {
            let dimension = direction.variable.dimension;
            let param = &self.params[dimension];
            let (current, level) = (param.encode(point[dimension]), rng.sample_uniform());
            let mut interval = [0.0, 1.0];
            for _ in 0..REGION.max_shrinkage_count {
                let coordinate = interval[0] + (interval[1] - interval[0]) * rng.sample_uniform();
                if self.write_move(point, direction, param.decode(coordinate), &mut moved) > level
                    && self.is_satisfied(&moved)
                {
                    point.copy_from_slice(&moved);
                    break;
                }
                interval[usize::from(coordinate > current)] = coordinate;
            }
            moved.copy_from_slice(point);
        }
    }
}

impl Region {
    /// A masked point of the prior, with the `fixed_values`.
    fn sample_prior(&self, fixed_values: &[f64], rng: &mut Rng) -> Vec<f64> {
        let mut point = Vec::with_capacity(self.params.len());
        for (j, param) in self.params.iter().enumerate() {
            let is_free = is_free(fixed_values, j);
            point.push(if is_free {
                param.decode(param.sample_uniform(rng))
            } else {
                fixed_values[j]
            });
        }
        self.conditions.activate_fixed(&mut point, fixed_values);
        self.conditions.mask_inactive(&mut point);
        point
    }

    /// Replaces the constrained values of a masked `point` with a sample of the region. Returns
    /// false if no point of the region is found.
    pub fn resample(&self, point: &mut [f64], fixed_values: &[f64], rng: &mut Rng) -> bool {
        self.resample_with_budget(point, fixed_values, REGION.projection_node_count, rng)
    }

    fn resample_with_budget(
        &self,
        point: &mut [f64],
        fixed_values: &[f64],
        node_count: usize,
        rng: &mut Rng,
    ) -> bool {
        let problem = self.build_problem(point, fixed_values);
        problem.sample_by_rejection(point, rng) || {
            let is_found = problem.project(point, node_count);
            if is_found {
                problem.run_chain(point, rng);
            }
            is_found
        }
    }

    /// Restarts from random points, with a growing search for the discrete values.
    fn search(
        &self,
        fixed_values: &[f64],
        restart_count: usize,
        rng: &mut Rng,
    ) -> Option<Vec<f64>> {
        (1..=restart_count).find_map(|restart| {
            let mut point = self.sample_prior(fixed_values, rng);
            let node_count = REGION.projection_node_count << restart.trailing_zeros();
            self.resample_with_budget(&mut point, fixed_values, node_count, rng).then_some(point)
        })
    }

    pub(super) fn get_witness(&self) -> Option<&Vec<f64>> {
        let search = || self.search(&[], REGION.witness_restart_count, &mut Rng::new(0));
        self.witness.get_or_init(search).as_ref()
    }

    /// A masked point of the region that has the `fixed_values`, or None if none is found. Without
    /// fixed values, it finds one in every region that passes `validate`.
    pub fn sample(&self, fixed_values: &[f64], rng: &mut Rng) -> Option<Vec<f64>> {
        self.search(fixed_values, REGION.restart_count, rng).or_else(|| {
            let mut point = self.get_witness()?.clone();
            for (j, value) in point.iter_mut().enumerate() {
                if !is_free(fixed_values, j) {
                    *value = fixed_values[j];
                }
            }
            self.conditions.mask_inactive(&mut point);
            self.project(&mut point, fixed_values).then(|| {
                self.build_problem(&point, fixed_values).run_chain(&mut point, rng);
                point
            })
        })
    }
}
