//! Replaces an inadmissible proposal with an admissible point, nearby if possible.

use rustc_hash::FxHashSet;

use super::{DuplicatePolicy, SamplingContext};
use crate::config::SAMPLING;
use crate::numeric::random::{Rng, combine_hash};

const REPAIR_STREAM: u64 = u64::MAX;

/// Primes above `max_enumerated_point_count`. As a stride, each visits every point of a grid once.
const ENUMERATION_STRIDES: [u64; 4] = [1_000_003, 15_485_863, 179_424_673, 2_654_435_761];

#[derive(Default)]
pub struct PointRepair {
    /// Hashes of the search spaces, fixed values and duplicate rules under which every point has
    /// finished. This only saves the enumeration, and does not change the result.
    exhausted_grids: FxHashSet<u64>,
}

impl PointRepair {
    /// An admissible replacement for the decoded `point` or, failing that, a duplicate that
    /// satisfies a constraint that `point` violates. None if neither is found.
    pub fn find_admissible_point(
        &mut self,
        context: &SamplingContext,
        point: &[f64],
    ) -> Option<Vec<f64>> {
        // A point that violates a constraint is worse than a duplicate.
        let sample = (context.space.region.as_ref())
            .filter(|region| !region.contains(point))
            .and_then(|region| {
                region.sample(context.fixed_values, &mut context.create_rng(REPAIR_STREAM))
            });
        if sample.as_ref().is_some_and(|sample| context.is_admissible(sample)) {
            return sample;
        }
        self.replace_duplicate(context, sample.as_deref().unwrap_or(point)).or(sample)
    }

    fn replace_duplicate(&mut self, context: &SamplingContext, point: &[f64]) -> Option<Vec<f64>> {
        self.search(context, point).or_else(|| {
            // The predicted duplicates may have been wrong, so the exact rule is the fallback.
            let context =
                SamplingContext { duplicate_policy: DuplicatePolicy::RejectExact, ..*context };
            if context.is_admissible(point) { None } else { self.search(&context, point) }
        })
    }

    fn search(&mut self, context: &SamplingContext, point: &[f64]) -> Option<Vec<f64>> {
        let params = &context.space.params;
        let free_dimensions: Vec<usize> = (0..params.len())
            .filter(|&dimension| {
                context.is_free(dimension) && params[dimension].cardinality() > 1.0
            })
            .collect();
        let fixed_bits = context.fixed_values.iter().map(|value| value.to_bits());
        let rules = [context.duplicate_policy as u64, context.observations.duplicates.generation];
        let retained = context
            .retained_values
            .iter()
            .flat_map(|value| [value.param_fingerprint, value.value_hash]);
        let grid_hash =
            fixed_bits.chain(rules).chain(retained).fold(context.space.fingerprint, combine_hash);
        if free_dimensions.is_empty() || self.exhausted_grids.contains(&grid_hash) {
            return None;
        }
        let mut rng = context.create_rng(REPAIR_STREAM);
        // An inactive parameter needs a value, in case another value of its parent activates it.
        let mut candidate = point.to_vec();
        for (j, value) in candidate.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            let sample = params[j].decode(params[j].sample_uniform(&mut rng));
            *value = if context.is_free(j) { sample } else { context.fixed_values[j] };
        }
        for _ in 0..SAMPLING.max_resample_count {
            let j = free_dimensions[rng.sample_index(free_dimensions.len())];
            candidate[j] = params[j].decode(params[j].sample_uniform(&mut rng));
            let mut point = candidate.clone();
            context.apply_conditions(&mut point);
            if context.project_point(&mut point) && context.is_admissible(&point) {
                return Some(point);
            }
        }
        self.enumerate_grid(context, &free_dimensions, grid_hash, candidate, &mut rng)
    }

    /// Tries every combination of the `free_dimensions` of `candidate`, in a scattered order.
    fn enumerate_grid(
        &mut self,
        context: &SamplingContext,
        free_dimensions: &[usize],
        grid_hash: u64,
        mut candidate: Vec<f64>,
        rng: &mut Rng,
    ) -> Option<Vec<f64>> {
        let params = &context.space.params;
        let point_count: f64 = free_dimensions.iter().map(|&j| params[j].cardinality()).product();
        if point_count > SAMPLING.max_enumerated_point_count {
            return None;
        }
        let first_index = rng.sample_index(point_count as usize) as u64;
        let stride = ENUMERATION_STRIDES[rng.sample_index(ENUMERATION_STRIDES.len())];
        let (mut point, mut are_all_finished) = (Vec::new(), true);
        for step in 0..point_count as u64 {
            let mut index = ((first_index + step * stride) % point_count as u64) as usize;
            for &j in free_dimensions {
                let cardinality = params[j].cardinality() as usize;
                candidate[j] = params[j].get_discrete_value(index % cardinality);
                index /= cardinality;
            }
            point.clone_from(&candidate);
            context.apply_conditions(&mut point);
            if context.is_admissible(&point) {
                return Some(point);
            }
            are_all_finished = are_all_finished
                && (context.duplicates_finished_trial(&point)
                    || !context.space.satisfies_constraints(&point));
        }
        if are_all_finished {
            self.exhausted_grids.insert(grid_hash);
        }
        None
    }
}
