//! What a sampler may read for one proposal, and the admissibility check that every proposal passes.

use super::DuplicatePolicy;
use crate::acquisition::SearchDomain;
use crate::numeric::random::{Rng, combine_hash};
use crate::observations::{Observations, PendingTrials, ProposedValue};
use crate::space::{Param, PointMatrix, SearchSpace};

const REGION_STREAM: u64 = u64::MAX - 1;

/// A sampler's output.
pub struct Candidate {
    pub coordinates: Vec<f64>,
    /// The predicted objective values, minimised. Empty if no model selected the point.
    pub prediction: Vec<f64>,
}

impl From<Vec<f64>> for Candidate {
    fn from(coordinates: Vec<f64>) -> Self {
        Self { coordinates, prediction: Vec::new() }
    }
}

#[derive(Clone, Copy)]
pub struct SamplingContext<'a> {
    pub observations: &'a Observations,
    pub pending: &'a PendingTrials,
    pub space: &'a SearchSpace,
    pub seed: u64,
    pub trial_number: u64,
    /// The values that the caller fixes, with NaN for a free parameter. Empty if all are free.
    pub fixed_values: &'a [f64],
    pub duplicate_policy: DuplicatePolicy,
    /// What an earlier proposal for this trial holds for other parameters, if ranges are dependent.
    pub retained_values: &'a [ProposedValue],
}

impl SamplingContext<'_> {
    /// A random stream determined by the seed, the trial number and `stream_id`.
    pub fn create_rng(&self, stream_id: u64) -> Rng {
        Rng::new(combine_hash(combine_hash(self.seed, self.trial_number), stream_id))
    }

    /// One parameter's random stream, which is independent of the rest of the search space.
    pub fn create_param_rng(&self, dimension: usize) -> Rng {
        self.create_rng(self.space.params[dimension].key)
    }

    pub fn is_free(&self, dimension: usize) -> bool {
        self.fixed_values.get(dimension).is_none_or(|value| value.is_nan())
    }

    /// The coordinate of a fixed parameter, if the search space can represent its value.
    pub fn get_fixed_coordinate(&self, dimension: usize) -> Option<f64> {
        let param = &self.space.params[dimension];
        let coordinate = param.encode(param.to_stored_value(*self.fixed_values.get(dimension)?));
        (!coordinate.is_nan()).then_some(coordinate)
    }

    /// The number of other pending trials.
    pub fn count_pending_trials(&self) -> usize {
        self.pending.count_trials(self.trial_number)
    }

    /// The coordinates of the latest `max_count` other pending trials.
    pub fn get_pending_points(&self, max_count: usize) -> PointMatrix {
        self.pending.get_latest_points(self.space, self.trial_number, max_count)
    }

    /// Coordinates sampled from the uniform prior.
    pub fn sample_uniform(&self) -> Vec<f64> {
        let params = self.space.params.iter().enumerate();
        let sample = params.map(|(j, param)| param.sample_uniform(&mut self.create_param_rng(j)));
        self.restrict_sample(sample.collect())
    }

    /// Restricts a sample of the prior to the region of the parameter constraints.
    fn restrict_sample(&self, mut coordinates: Vec<f64>) -> Vec<f64> {
        if let Some(region) = &self.space.region {
            let (mut point, mut rng) =
                (self.decode_point(&coordinates), self.create_rng(REGION_STREAM));
            if !region.contains(&point) {
                let is_found = region.resample(&mut point, self.fixed_values, &mut rng);
                let sample =
                    if is_found { Some(point) } else { region.sample(self.fixed_values, &mut rng) };
                sample.inspect(|point| self.space.update_coordinates(&mut coordinates, point));
            }
        }
        coordinates
    }

    /// This trial's point of a Latin hypercube (McKay et al. 1979) of `size` consecutive trials.
    /// Each coordinate is independent of the rest of the search space. The first trial has the
    /// middle stratum of every number, since users choose ranges around plausible values.
    pub fn sample_latin_hypercube(&self, size: usize) -> Vec<f64> {
        let (design_index, position) =
            (self.trial_number / size as u64, self.trial_number % size as u64);
        let sample_coordinate = |(dimension, param): (usize, &Param)| {
            // The stratum is this trial's rank among the random keys of the design's trials.
            let design_hash = combine_hash(combine_hash(self.seed, param.key), design_index);
            let get_key = |position: u64| combine_hash(design_hash, position);
            let get_rank = |position: u64| {
                (0..size as u64).filter(|&other| get_key(other) < get_key(position)).count()
            };
            let is_centered = design_index == 0 && !param.is_categorical();
            let shift = if is_centered { size + size / 2 - get_rank(0) } else { 0 };
            let stratum = (get_rank(position) + shift) % size;
            let offset = self.create_param_rng(dimension).sample_uniform();
            param.get_quantile((stratum as f64 + offset) / size as f64)
        };
        self.restrict_sample(self.space.params.iter().enumerate().map(sample_coordinate).collect())
    }

    /// The values at `coordinates`, with the fixed values substituted. NaN stays NaN, and a
    /// parameter that a declared condition deactivates is NaN.
    pub fn decode_point(&self, coordinates: &[f64]) -> Vec<f64> {
        let decode = |(dimension, &coordinate): (usize, &f64)| match coordinate {
            _ if coordinate.is_nan() => f64::NAN,
            _ if self.is_free(dimension) => self.space.params[dimension].decode(coordinate),
            _ => self.fixed_values[dimension],
        };
        let mut point: Vec<f64> = coordinates.iter().enumerate().map(decode).collect();
        self.apply_conditions(&mut point);
        point
    }

    /// Activates the fixed parameters where possible, and sets inactive ones to NaN.
    pub fn apply_conditions(&self, point: &mut [f64]) {
        if let Some(region) = &self.space.region {
            region.conditions.activate_fixed(point, self.fixed_values);
            region.conditions.mask_inactive(point);
        }
    }

    /// Moves a decoded point to a nearby one that satisfies the parameter constraints. Returns false
    /// if none is found.
    pub fn project_point(&self, point: &mut [f64]) -> bool {
        self.space.region.as_ref().is_none_or(|region| region.project(point, self.fixed_values))
    }

    /// Whether a decoded point may be proposed: it must satisfy the parameter constraints, and be
    /// no duplicate under `duplicate_policy`.
    ///
    /// Samplers call this to filter their candidates, and `History::propose` applies it to the
    /// result of every sampler.
    pub fn is_admissible(&self, point: &[f64]) -> bool {
        self.space.satisfies_constraints(point)
            && !self.duplicates_finished_trial(point)
            && !self.duplicates_pending_trial(point)
    }

    pub fn duplicates_finished_trial(&self, point: &[f64]) -> bool {
        let duplicates = &self.observations.duplicates;
        match self.duplicate_policy {
            DuplicatePolicy::AllowAll | DuplicatePolicy::AllowReplicates => false,
            DuplicatePolicy::RejectExact => duplicates.contains(self.space.hash_point(point)),
            DuplicatePolicy::RejectPredicted => {
                duplicates.predict_finished_duplicate(self.space, point, self.retained_values)
            }
        }
    }

    fn duplicates_pending_trial(&self, point: &[f64]) -> bool {
        let &Self { observations, pending, space, trial_number, duplicate_policy, .. } = self;
        let is_exact = || pending.contains_point(space.hash_point(point), trial_number);
        match duplicate_policy {
            DuplicatePolicy::AllowAll => false,
            DuplicatePolicy::AllowReplicates | DuplicatePolicy::RejectExact => is_exact(),
            DuplicatePolicy::RejectPredicted => {
                is_exact()
                    || observations.duplicates.predict_pending_duplicate(
                        space,
                        point,
                        pending,
                        trial_number,
                    )
            }
        }
    }
}

impl SearchDomain for SamplingContext<'_> {
    fn space(&self) -> &SearchSpace {
        self.space
    }

    fn project(&self, coordinates: &mut [f64]) {
        coordinates.iter_mut().zip(&self.space.params).for_each(|(x, param)| *x = param.snap(*x));
        for (dimension, x) in coordinates.iter_mut().enumerate().take(self.fixed_values.len()) {
            *x = self.get_fixed_coordinate(dimension).unwrap_or(*x);
        }
        if let Some(region) = &self.space.region {
            let mut point = self.decode_point(coordinates);
            // Only constraints and fixed children can change a decoded value.
            let is_unchanged = self.fixed_values.is_empty() && region.contains(&point);
            if !is_unchanged && self.project_point(&mut point) {
                self.space.update_coordinates(coordinates, &point);
            }
        }
    }

    fn contains(&self, coordinates: &[f64]) -> bool {
        self.is_admissible(&self.decode_point(coordinates))
    }
}
