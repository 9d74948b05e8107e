//! Keeps a study's surrogates up to date at a bounded amortised cost.
//!
//! The expensive steps run at fixed observation counts, called checkpoints, whose spacing grows. No
//! step depends on an earlier one, so a surrogate is a function of the observations alone, and a
//! restart repeats only the latest step.

use super::diagnostics::PredictionDiagnostics;
use super::model::{HyperparameterCache, Surrogate};
use super::targets::select_target_groups;
use super::training_set::{Checkpoint, Ranking, round_down_to_checkpoint};
use crate::config::SURROGATE;
use crate::observations::{DiversityCriterion, EliteSet, Observations};
use crate::space::SearchSpace;

/// The latest checkpoint of each step, for one diversity criterion.
struct RefitCheckpoints {
    elite: EliteSet,
    /// Where hyperparameters are fitted.
    hyperparameters: Checkpoint,
    /// Where the training set is selected.
    refit: Checkpoint,
    /// Rows from `refit` up to this count are appended to the training set.
    row_count: usize,
}

impl RefitCheckpoints {
    fn new(objective_count: usize, criterion: DiversityCriterion) -> Self {
        let (capacity, batch_size) = match objective_count {
            1 => SURROGATE.single_objective_elite,
            _ => SURROGATE.multi_objective_elite,
        };
        let (hyperparameters, refit, row_count) = Default::default();
        Self {
            elite: EliteSet::new(capacity, batch_size, criterion),
            hyperparameters,
            refit,
            row_count,
        }
    }

    fn advance(&mut self, observations: &Observations) {
        let hyperparameter_schedule = if observations.len() < SURROGATE.early_observation_count {
            SURROGATE.early_hyperparameter_schedule
        } else {
            SURROGATE.hyperparameter_schedule
        };
        for (checkpoint, schedule) in [
            (&mut self.hyperparameters, hyperparameter_schedule),
            (&mut self.refit, SURROGATE.refit_schedule),
        ] {
            let row_count = round_down_to_checkpoint(observations.len(), schedule);
            if checkpoint.row_count != row_count {
                let best_rows = self.elite.get_best_rows(observations, row_count);
                *checkpoint = Checkpoint::new(observations, row_count, best_rows);
            }
        }
        self.row_count = round_down_to_checkpoint(observations.len(), SURROGATE.update_schedule);
    }
}

/// The surrogate of the first `row_count` observations in one search space.
pub struct SurrogateCacheEntry {
    pub surrogate: Surrogate,
    pub ranking: Ranking,
    pub diagnostics: PredictionDiagnostics,
    pub row_count: usize,
    refit_row_count: usize,
    hyperparameter_row_count: usize,
    hyperparameters: HyperparameterCache,
}

impl SurrogateCacheEntry {
    /// `previous` only saves work: the result is the same without it.
    fn new(
        observations: &Observations,
        space: &SearchSpace,
        checkpoints: &RefitCheckpoints,
        previous: Option<Self>,
    ) -> Self {
        let hyperparameter_row_count = checkpoints.hyperparameters.row_count;
        let (refit_row_count, row_count) = (checkpoints.refit.row_count, checkpoints.row_count);
        let select_rows =
            |checkpoint: &Checkpoint| checkpoint.select_training_rows(observations, space.len());
        let training_rows = select_rows(&checkpoints.refit);
        let all_rows =
            Vec::from_iter(training_rows.iter().copied().chain(refit_row_count..row_count));
        let groups = select_target_groups(observations, &all_rows);

        let previous =
            previous.filter(|entry| entry.hyperparameter_row_count == hyperparameter_row_count);
        let (hyperparameters, mut surrogate, first_new_row) = match previous {
            Some(entry)
                if entry.refit_row_count == refit_row_count
                    && entry.surrogate.has_target_groups(&groups) =>
            {
                (entry.hyperparameters, entry.surrogate, entry.row_count)
            }
            _ => {
                let mut hyperparameters = previous.map_or_else(
                    || HyperparameterCache::new(select_rows(&checkpoints.hyperparameters)),
                    |entry| entry.hyperparameters,
                );
                let surrogate = Surrogate::fit(
                    observations,
                    space,
                    groups,
                    &training_rows,
                    &mut hyperparameters,
                );
                (hyperparameters, surrogate, refit_row_count)
            }
        };
        surrogate.append_observations(
            observations,
            space,
            &Vec::from_iter(first_new_row..row_count),
        );
        let diagnostics =
            PredictionDiagnostics::new(observations, row_count, surrogate.has_random_failures);
        Self {
            surrogate,
            ranking: checkpoints.refit.extend_ranking(observations, row_count),
            diagnostics,
            row_count,
            refit_row_count,
            hyperparameter_row_count,
            hyperparameters,
        }
    }
}

/// A diversity criterion and the fingerprint of a search space.
type CacheKey = (DiversityCriterion, u64);

/// The surrogates of one study. The diversity criterion determines the ranking, and thereby the
/// training rows.
#[derive(Default)]
pub struct SurrogateCache {
    /// Indexed by diversity criterion.
    checkpoints: [Option<RefitCheckpoints>; 2],
    /// The least recently used first.
    entries: Vec<(CacheKey, SurrogateCacheEntry)>,
}

impl SurrogateCache {
    fn advance_checkpoints(
        &mut self,
        observations: &Observations,
        criterion: DiversityCriterion,
    ) -> &RefitCheckpoints {
        let checkpoints = self.checkpoints[criterion as usize].get_or_insert_with(|| {
            RefitCheckpoints::new(observations.objective_count(), criterion)
        });
        checkpoints.advance(observations);
        checkpoints
    }

    /// The ranking from which the current training set was selected.
    pub fn get_refit_checkpoint(
        &mut self,
        observations: &Observations,
        criterion: DiversityCriterion,
    ) -> &Checkpoint {
        &self.advance_checkpoints(observations, criterion).refit
    }

    /// The current surrogate in `space`, with no pending points. `observations` must not be empty.
    pub fn get_or_fit(
        &mut self,
        observations: &Observations,
        space: &SearchSpace,
        criterion: DiversityCriterion,
    ) -> &mut SurrogateCacheEntry {
        let key = (criterion, space.fingerprint);
        let index = self.entries.iter().position(|(other, _)| *other == key);
        let previous = index.map(|index| self.entries.remove(index).1);
        let checkpoints = self.advance_checkpoints(observations, criterion);
        let mut entry = match previous {
            Some(entry) if entry.row_count == checkpoints.row_count => entry,
            _ => SurrogateCacheEntry::new(observations, space, checkpoints, previous),
        };
        entry.surrogate.clear_pending();
        if self.entries.len() == SURROGATE.max_cached_space_count {
            self.entries.remove(0);
        }
        &mut self.entries.push_mut((key, entry)).1
    }
}
