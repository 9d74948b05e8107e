//! One study's observations and caches: the entry point for proposals and queries.

use crate::error::{Result, ensure};
use crate::observations::{
    Observation, Observations, Outcome, PendingTrials, PriorStudy, RankTier,
};
use crate::pareto::ParetoArchive;
use crate::queries::{Dataset, Output, PooledResults};
use crate::samplers::{PointRepair, Sampler, SamplerStateCache, SamplingContext, WarmStart};
use crate::space::SearchSpace;
use crate::surrogate::SurrogateCache;

pub struct Proposal {
    pub point: Vec<f64>,
    /// Finite numbers to pass back in the trial's [`Observation`]. May be empty.
    pub prediction: Vec<f64>,
}

/// A proposal depends only on the sequence of observations, the set of pending trials, the warm
/// start's sources and the arguments of `propose`. The other fields are caches, updated when they are read.
#[derive(Default)]
pub struct History {
    observations: Observations,
    pending: PendingTrials,
    warm_start: WarmStart,
    surrogates: SurrogateCache,
    sampler_states: SamplerStateCache,
    repair: PointRepair,
    pareto_archive: ParetoArchive,
    archived_row_count: usize,
    /// The smallest total violation of an infeasible trial, and that trial's number.
    least_violating: Option<(f64, u64)>,
}

impl History {
    pub fn new(maximize: &[bool]) -> Result<Self> {
        ensure!(!maximize.is_empty(), "a study needs at least one objective");
        Ok(Self { observations: Observations::new(maximize), ..Self::default() })
    }

    /// Adds the observations of `source`, which are in `space`, to the warm start. For each of this
    /// study's objectives, `objective_indices` has the index of the source's corresponding one.
    pub fn add_warm_start_source(
        &mut self,
        source: Self,
        space: &SearchSpace,
        objective_indices: Vec<usize>,
    ) -> Result<()> {
        let (actual, expected) = (objective_indices.len(), self.observations.objective_count());
        ensure!(actual == expected, "got {actual} objective_indices for {expected} objectives");
        let source = PriorStudy::new(space.clone(), source.observations, objective_indices)?;
        self.warm_start.add_source(source);
        Ok(())
    }

    pub fn set_pending(
        &mut self,
        trial_number: u64,
        space: &SearchSpace,
        point: &[f64],
    ) -> Result<()> {
        space.validate_point(point)?;
        self.pending.insert(trial_number, space, point);
        Ok(())
    }

    pub fn remove_pending(&mut self, trial_number: u64) {
        self.pending.remove(trial_number);
    }

    pub fn add_observation(&mut self, observation: &Observation) -> Result<()> {
        let row = self.observations.len();
        let reclassification_count = self.observations.reclassification_count;
        self.observations.push(observation)?;
        if self.observations.reclassification_count != reclassification_count {
            (self.surrogates, self.sampler_states) = Default::default();
        }
        self.pending.remove(observation.trial_number);
        if self.observations.tiers[row] == RankTier::Infeasible
            && observation.outcome != Outcome::Pruned
        {
            let entry = (self.observations.tier_sort_keys[row], observation.trial_number);
            if self.least_violating.is_none_or(|least| entry < least) {
                self.least_violating = Some(entry);
            }
        }
        Ok(())
    }

    /// A point for trial `trial_number` that keeps the `fixed_values` that are not NaN. An
    /// inactive parameter is NaN. The point is a duplicate only if no other is found, and it never
    /// violates a parameter constraint: that is an error.
    pub fn propose(
        &mut self,
        sampler: &Sampler,
        space: &SearchSpace,
        trial_number: u64,
        fixed_values: Option<&[f64]>,
    ) -> Result<Proposal> {
        fixed_values.map_or(Ok(()), |values| space.validate_point(values))?;
        let fixed_values = fixed_values.filter(|values| values.iter().any(|value| !value.is_nan()));
        let retained_values = if self.observations.duplicates.has_dependent_ranges() {
            self.pending.get_retained_values(trial_number, space)
        } else {
            Vec::new()
        };
        let context = SamplingContext {
            observations: &self.observations,
            pending: &self.pending,
            space,
            seed: sampler.seed,
            trial_number,
            fixed_values: fixed_values.unwrap_or_default(),
            retained_values: &retained_values,
            duplicate_policy: sampler.select_duplicate_policy(
                &self.observations,
                space,
                &mut self.surrogates,
            ),
        };
        let candidate = (sampler.get_diversity_criterion())
            .and_then(|criterion| {
                self.warm_start.propose(&context, &mut self.surrogates, criterion)
            })
            .unwrap_or_else(|| {
                self.sampler_states.propose(sampler, &context, &mut self.surrogates)
            });
        let mut point = context.decode_point(&candidate.coordinates);
        if !(context.project_point(&mut point) && context.is_admissible(&point)) {
            point = self.repair.find_admissible_point(&context, &point).unwrap_or(point);
            ensure!(
                space.satisfies_constraints(&point),
                "found no point that satisfies the parameter constraints"
            );
        }
        Ok(Proposal { point, prediction: candidate.prediction })
    }

    fn update_pareto_archive(&mut self) {
        let observations = &self.observations;
        for row in self.archived_row_count..observations.len() {
            if observations.is_feasible(row) {
                let trial_number = observations.trial_numbers[row];
                self.pareto_archive.insert(observations.get_objectives(row), trial_number);
            }
        }
        self.archived_row_count = observations.len();
    }

    /// The number of trials that improved the feasible front when they were added.
    pub fn count_front_entries(&mut self) -> usize {
        self.update_pareto_archive();
        self.pareto_archive.entry_count
    }

    /// The numbers of the feasible, complete, non-dominated trials, ascending.
    pub fn get_best_trial_numbers(&mut self) -> Vec<u64> {
        self.update_pareto_archive();
        let mut trial_numbers: Vec<u64> = self.pareto_archive.iter_trial_numbers().collect();
        trial_numbers.sort_unstable();
        trial_numbers
    }

    pub fn count_observations(&self) -> usize {
        self.observations.len()
    }

    /// The training data of a [`crate::GlobalSurrogate`], from the first `row_count` observations.
    pub fn copy_dataset(&self, space: &SearchSpace, output: &Output, row_count: usize) -> Dataset {
        Dataset::new(&self.observations, row_count.min(self.observations.len()), space, output)
    }

    /// The input of a recommendation, from the first `row_count` observations.
    pub fn pool_results(&mut self, space: &SearchSpace, row_count: usize) -> PooledResults {
        let best_numbers = self.get_best_trial_numbers();
        let row_count = row_count.min(self.observations.len());
        PooledResults::new(&self.observations, row_count, space, &best_numbers)
    }

    /// The infeasible trial with the smallest total violation. Pruned trials do not count.
    pub fn get_least_violating_trial_number(&self) -> Option<u64> {
        self.least_violating.map(|(_, trial_number)| trial_number)
    }
}
