//! The evaluated points, and the rules by which a new point duplicates one of them.
//!
//! A proposal has a value for every parameter of the search space, but a define-by-run trial uses
//! only some. Two proposals that differ only in unused parameters are the same trial.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::suggestion_tree::SuggestionTree;
use super::{Observation, Outcome, PendingTrials, ProposedValue};
use crate::config::DUPLICATES;
use crate::numeric::random::combine_hash;
use crate::space::{ColumnLayout, SearchSpace};

/// A set of parameters that complete trials have used: one branch of a conditional search space.
struct Branch {
    layout: Arc<ColumnLayout>,
    first_row: usize,
    last_row: usize,
    /// The hashes of the values that its low-cardinality parameters have had.
    level_hashes: FxHashSet<u64>,
}

#[derive(Default)]
pub struct DuplicateIndex {
    /// For each evaluated point, a hash of its first objective values, if it has completed.
    result_hashes_by_point: FxHashMap<u64, Option<u64>>,
    /// The least recently used first.
    branches: Vec<Branch>,
    tree: SuggestionTree,
    /// How often a repeated point has returned the same values, and different ones.
    pub identical_replicate_count: usize,
    pub differing_replicate_count: usize,
    /// While this is constant, a duplicate of a finished trial remains one.
    pub generation: u64,
}

impl DuplicateIndex {
    pub(super) fn insert(&mut self, row: usize, observation: &Observation) {
        let &Observation { space, point, outcome, values, .. } = observation;
        let result_hash = (outcome == Outcome::Complete)
            .then(|| values.iter().map(|value| value.to_bits()).fold(0, combine_hash));
        let first_hash = self.result_hashes_by_point.entry(space.hash_point(point)).or_default();
        match (*first_hash, result_hash) {
            (Some(first), Some(latest)) if first == latest => self.identical_replicate_count += 1,
            (Some(_), Some(_)) => self.differing_replicate_count += 1,
            _ => *first_hash = first_hash.or(result_hash),
        }

        let fingerprint = space.layout.fingerprint;
        let index =
            self.branches.iter().rposition(|branch| branch.layout.fingerprint == fingerprint);
        let mut branch = match index {
            Some(index) => self.branches.remove(index),
            // A trial that ended early may not have suggested all its parameters.
            None if outcome != Outcome::Complete || space.len() == 0 => return,
            None => {
                let (layout, level_hashes) = (space.layout.clone(), FxHashSet::default());
                Branch { layout, first_row: row, last_row: row, level_hashes }
            }
        };
        let previous_state = (branch.level_hashes.len(), self.tree.get_evidence());
        branch.last_row = row;
        branch.level_hashes.extend(hash_levels(space, point).map(|(_, hash)| hash));
        self.tree.insert(space, point);
        let state = (branch.level_hashes.len(), self.tree.get_evidence());
        self.generation += u64::from(index.is_none() || state != previous_state);
        if self.branches.len() == DUPLICATES.max_branch_count {
            self.branches.remove(0);
        }
        self.branches.push(branch);
    }

    /// Whether the latest `count` of the first `row_count` rows had exactly the parameters of `space`.
    pub fn is_only_branch(&self, space: &SearchSpace, row_count: usize, count: usize) -> bool {
        let is_other = |branch: &Branch| branch.layout.fingerprint != space.layout.fingerprint;
        !self.branches.iter().any(|branch| is_other(branch) && branch.last_row + count >= row_count)
    }

    /// Whether the ranges of parameters appear to depend on earlier values.
    pub fn has_dependent_ranges(&self) -> bool {
        self.tree.get_evidence().0
    }

    /// Whether a finished trial has exactly the point with this hash.
    pub fn contains(&self, point_hash: u64) -> bool {
        self.result_hashes_by_point.contains_key(&point_hash)
    }

    /// Whether a trial that starts from `point` is expected to duplicate a finished trial.
    pub fn predict_finished_duplicate(
        &self,
        space: &SearchSpace,
        point: &[f64],
        retained_values: &[ProposedValue],
    ) -> bool {
        self.tree.predict_duplicate(space, point, retained_values).unwrap_or_else(|| {
            self.contains(space.hash_point(point))
                || self.restrict_to_branches(space, point).any(|(branch, restricted)| {
                    self.contains(space.hash_point(&restricted))
                        && self.are_others_inactive(space, &restricted, Some(branch.last_row))
                })
        })
    }

    /// Whether `point` differs only in inactive parameters from a recent pending trial.
    pub fn predict_pending_duplicate(
        &self,
        space: &SearchSpace,
        point: &[f64],
        pending: &PendingTrials,
        trial_number: u64,
    ) -> bool {
        pending.count_trials(trial_number) > 0
            && self.restrict_to_branches(space, point).any(|(_, restricted)| {
                pending.contains_values(
                    space,
                    &restricted,
                    trial_number,
                    DUPLICATES.max_pending_count,
                ) && self.are_others_inactive(space, &restricted, None)
            })
    }

    /// Each branch that is a proper subset of `space`, and `point` with NaN outside it.
    fn restrict_to_branches(
        &self,
        space: &SearchSpace,
        point: &[f64],
    ) -> impl Iterator<Item = (&Branch, Vec<f64>)> {
        let is_subset = |branch: &&Branch| {
            let keys = &branch.layout.keys;
            keys.len() < space.len() && keys.iter().all(|&key| space.layout.contains(key))
        };
        self.branches.iter().filter(is_subset).map(|branch| {
            let entries = point.iter().zip(&space.layout.keys);
            let restrict = |(&x, &key)| if branch.layout.contains(key) { x } else { f64::NAN };
            (branch, entries.map(restrict).collect())
        })
    }

    /// Whether each parameter that `point` lacks is conditional, and not one that the user added
    /// later. Evidence is a level of `point` with which the parameter has never occurred, or that
    /// the `last_row` without it follows the first row with it.
    fn are_others_inactive(
        &self,
        space: &SearchSpace,
        point: &[f64],
        last_row: Option<usize>,
    ) -> bool {
        let missing = space.layout.keys.iter().zip(point).filter(|(_, value)| value.is_nan());
        missing.into_iter().all(|(&key, _)| {
            let users = self.branches.iter().filter(|branch| branch.layout.contains(key));
            let is_deactivating = |(parent_key, level_hash)| {
                users.clone().all(|user| {
                    user.layout.contains(parent_key) && !user.level_hashes.contains(&level_hash)
                })
            };
            users.clone().map(|user| user.first_row).min().is_some_and(|first_row| {
                last_row > Some(first_row) || hash_levels(space, point).any(is_deactivating)
            })
        })
    }
}

/// The parameter keys and value hashes of the values of `point` that may decide a condition.
fn hash_levels(space: &SearchSpace, point: &[f64]) -> impl Iterator<Item = (u64, u64)> {
    let entries = space.params.iter().zip(point);
    entries
        .filter(|(param, value)| {
            param.cardinality() <= DUPLICATES.max_level_count && !value.is_nan()
        })
        .map(|(param, &value)| (param.key, param.hash_value(value)))
}
