//! The prefix tree of a small discrete define-by-run search space.
//!
//! When a parameter's range depends on earlier values, a proposal made with another range is
//! resampled by the worker's `suggest` call. Avoiding duplicates then means avoiding prefixes whose
//! completions have all been evaluated. A node is identified by the hash of its prefix.

use rustc_hash::FxHashMap;

use super::ProposedValue;
use crate::config::DUPLICATES;
use crate::space::{Param, SearchSpace};

struct Node {
    /// The fingerprint of the parameter that follows the prefix. None for a leaf.
    next_fingerprint: Option<u64>,
    /// The children that have an unevaluated completion.
    open_child_count: f64,
}

#[derive(Default)]
pub struct SuggestionTree {
    nodes_by_prefix: FxHashMap<u64, Node>,
    params_by_fingerprint: FxHashMap<u64, Param>,
    latest_fingerprints_by_key: FxHashMap<u64, u64>,
    range_change_count: usize,
    /// Set once a prefix has two different continuations: the user changed the search space.
    is_inconsistent: bool,
}

/// The hash of each prefix of `point`, from the empty one to the whole point.
fn hash_prefixes(space: &SearchSpace, point: &[f64]) -> impl Iterator<Item = u64> {
    std::iter::once(0).chain(space.hash_values(point).scan(0, |sum: &mut u64, hash| {
        *sum = sum.wrapping_add(hash);
        Some(*sum)
    }))
}

impl SuggestionTree {
    /// `space` must list the parameters in the order in which the trial suggested them.
    pub fn insert(&mut self, space: &SearchSpace, point: &[f64]) {
        if self.is_inconsistent
            || space.len() > DUPLICATES.max_tree_depth
            || !space.is_discrete()
            || space.hash_values(point).any(|hash| hash == 0)
        {
            return;
        }
        for param in &space.params {
            self.params_by_fingerprint.entry(param.fingerprint).or_insert_with(|| param.clone());
            let previous = self.latest_fingerprints_by_key.insert(param.key, param.fingerprint);
            self.range_change_count +=
                usize::from(previous.is_some_and(|x| x != param.fingerprint));
        }
        let prefixes: Vec<u64> = hash_prefixes(space, point).collect();
        let mut has_closed_child = !self.nodes_by_prefix.contains_key(&prefixes[space.len()]);
        for (depth, prefix) in prefixes.into_iter().enumerate().rev() {
            let next = space.params.get(depth);
            let next_fingerprint = next.map(|param| param.fingerprint);
            let open_child_count = next.map_or(1.0, |param| param.cardinality());
            let node = self
                .nodes_by_prefix
                .entry(prefix)
                .or_insert(Node { next_fingerprint, open_child_count });
            self.is_inconsistent |= node.next_fingerprint != next_fingerprint;
            node.open_child_count -= f64::from(has_closed_child);
            has_closed_child &= node.open_child_count == 0.0;
        }
    }

    /// Whether ranges appear to depend on earlier values, and whether that is well established.
    pub fn get_evidence(&self) -> (bool, bool) {
        let change_count = if self.is_inconsistent { 0 } else { self.range_change_count };
        (change_count > 0, change_count >= DUPLICATES.min_range_change_count)
    }

    /// Whether a trial that starts from `point` and `retained_values` must end as a duplicate. None
    /// if the tree adds nothing to a comparison of the points.
    pub fn predict_duplicate(
        &self,
        space: &SearchSpace,
        point: &[f64],
        retained_values: &[ProposedValue],
    ) -> Option<bool> {
        let (true, is_established) = self.get_evidence() else { return None };
        let proposal: Vec<ProposedValue> = ProposedValue::from_point(space, point)
            .chain(retained_values.iter().copied())
            .collect();
        match self.find_new_completion(0, &proposal) {
            None => Some(true),
            Some(is_resampled) => (is_resampled && is_established).then_some(false),
        }
    }

    /// Searches for an unevaluated completion of `prefix` that keeps each proposed value whose range
    /// is the one requested. Returns whether the completion resamples a value.
    fn find_new_completion(&self, prefix: u64, proposal: &[ProposedValue]) -> Option<bool> {
        let Some(node) = self.nodes_by_prefix.get(&prefix) else { return Some(false) };
        let fingerprint = node.next_fingerprint.filter(|_| node.open_child_count > 0.0)?;
        let search_child =
            |value_hash: u64| self.find_new_completion(prefix.wrapping_add(value_hash), proposal);
        match proposal.iter().find(|value| value.param_fingerprint == fingerprint) {
            // The hash of a missing value is 0.
            Some(value) if value.value_hash != 0 => search_child(value.value_hash),
            _ => {
                let param = &self.params_by_fingerprint[&fingerprint];
                let mut values =
                    (0..param.cardinality() as usize).map(|i| param.get_discrete_value(i));
                values.find_map(|value| search_child(param.hash_value(value))).and(Some(true))
            }
        }
    }
}
