//! Trials that have a point but no result yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::space::{ColumnLayout, PointMatrix, SearchSpace};

/// A value that a trial will use if it requests the parameter with the same range.
#[derive(Clone, Copy)]
pub struct ProposedValue {
    pub param_fingerprint: u64,
    pub value_hash: u64,
}

struct PendingTrial {
    /// Empty unless the trial's search space is discrete.
    proposed_values: Vec<ProposedValue>,
    layout: Arc<ColumnLayout>,
    stored_values: Vec<f64>,
    point_hash: u64,
}

impl ProposedValue {
    pub fn from_point(space: &SearchSpace, point: &[f64]) -> impl Iterator<Item = Self> {
        let entries = space.params.iter().zip(space.hash_values(point));
        entries.map(|(param, value_hash)| Self { param_fingerprint: param.fingerprint, value_hash })
    }
}

/// Each query omits `excluded_number`, the trial that is being sampled.
#[derive(Default)]
pub struct PendingTrials {
    trials_by_number: BTreeMap<u64, PendingTrial>,
    counts_by_point_hash: FxHashMap<u64, usize>,
}

impl PendingTrials {
    pub fn insert(&mut self, trial_number: u64, space: &SearchSpace, point: &[f64]) {
        self.remove(trial_number);
        let point_hash = space.hash_point(point);
        *self.counts_by_point_hash.entry(point_hash).or_default() += 1;
        let stored_values = space.to_stored_values(point).collect();
        let proposed_values = if space.is_discrete() {
            ProposedValue::from_point(space, point).collect()
        } else {
            Vec::new()
        };
        let trial = PendingTrial {
            proposed_values,
            layout: space.layout.clone(),
            stored_values,
            point_hash,
        };
        self.trials_by_number.insert(trial_number, trial);
    }

    pub fn remove(&mut self, trial_number: u64) {
        let Some(trial) = self.trials_by_number.remove(&trial_number) else { return };
        match self.counts_by_point_hash.get_mut(&trial.point_hash) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.counts_by_point_hash.remove(&trial.point_hash)),
        }
    }

    /// The values proposed to a trial for parameters outside `space`, which it may still use.
    pub fn get_retained_values(
        &self,
        trial_number: u64,
        space: &SearchSpace,
    ) -> Vec<ProposedValue> {
        let Some(trial) = self.trials_by_number.get(&trial_number) else { return Vec::new() };
        let entries = trial.proposed_values.iter().zip(&trial.layout.keys);
        entries.filter(|(_, key)| !space.layout.contains(**key)).map(|(value, _)| *value).collect()
    }

    pub fn count_trials(&self, excluded_number: u64) -> usize {
        let trials = &self.trials_by_number;
        trials.len() - usize::from(trials.contains_key(&excluded_number))
    }

    pub fn contains_point(&self, point_hash: u64, excluded_number: u64) -> bool {
        self.counts_by_point_hash.get(&point_hash).is_some_and(|&count| {
            let excluded = self.trials_by_number.get(&excluded_number);
            count > 1 || excluded.is_none_or(|trial| trial.point_hash != point_hash)
        })
    }

    /// Whether one of the `max_count` highest-numbered trials has all values of `point` but NaN.
    pub fn contains_values(
        &self,
        space: &SearchSpace,
        point: &[f64],
        excluded_number: u64,
        max_count: usize,
    ) -> bool {
        let entries = space.to_stored_values(point).zip(&space.layout.keys).enumerate();
        let present: Vec<_> = entries.filter(|(_, (value, _))| !value.is_nan()).collect();
        self.iter_latest(excluded_number).take(max_count).any(|trial| {
            present.iter().all(|&(index, (value, &key))| {
                trial.layout.get_value(&trial.stored_values, key, index) == value
            })
        })
    }

    fn iter_latest(&self, excluded_number: u64) -> impl Iterator<Item = &PendingTrial> {
        let latest = self.trials_by_number.iter().rev();
        latest.filter(move |(number, _)| **number != excluded_number).map(|(_, trial)| trial)
    }

    /// The coordinates of the `max_count` highest-numbered trials.
    pub fn get_latest_points(
        &self,
        space: &SearchSpace,
        excluded_number: u64,
        max_count: usize,
    ) -> PointMatrix {
        let mut points = PointMatrix::new(space.len(), max_count.min(self.trials_by_number.len()));
        for trial in self.iter_latest(excluded_number).take(max_count) {
            points.push(space.encode(&trial.layout, &trial.stored_values));
        }
        points
    }
}
