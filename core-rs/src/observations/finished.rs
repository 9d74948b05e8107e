//! Finished trials, in append-only columns.

use std::collections::VecDeque;
use std::sync::Arc;

use super::duplicates::DuplicateIndex;
use super::penalties::PenaltyDetector;

use super::LocalTag;
use super::sparse_table::SparseTable;
use crate::config::DIAGNOSTICS;
use crate::error::{Result, ensure};
use crate::numeric::random::hash_string;
use crate::space::{ColumnLayout, PointMatrix, SearchSpace};

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Complete,
    Pruned,
    Infeasible,
    Error,
}

/// A finished trial, as the caller reports it.
pub struct Observation<'a> {
    pub trial_number: u64,
    pub space: &'a SearchSpace,
    pub point: &'a [f64],
    pub outcome: Outcome,
    /// The objective values or, for a pruned trial, its last intermediate value. With one objective,
    /// an estimate of the value that a pruned trial would have reached may follow.
    pub values: &'a [f64],
    /// Names and values. A constraint is satisfied at 0 or less. NaN means that it is unmeasured,
    /// which makes the trial infeasible and is not data for that constraint's model.
    pub constraints: &'a [(String, f64)],
    /// The total amount by which `point` violates the study's parameter constraints.
    pub parameter_violation: f64,
    /// The step of a pruned trial's last intermediate value.
    pub step: i64,
    /// The `prediction` of the trial's proposal.
    pub prediction: &'a [f64],
}

/// The primary sort key of a ranking, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RankTier {
    Feasible,
    Pruned,
    Infeasible,
    Error,
}

/// Finished trials. A *row* is a trial's index in order of completion.
#[derive(Default)]
pub struct Observations {
    /// For each objective, −1 if it is maximised and otherwise 1.
    pub objective_signs: Vec<f64>,
    objectives: Vec<f64>,
    pub trial_numbers: Vec<u64>,
    pub tiers: Vec<RankTier>,
    /// The ascending order within a tier: the total violation if infeasible, −step if pruned.
    pub tier_sort_keys: Vec<f64>,
    /// Whether the row has final objective values, feasible or not.
    pub is_complete: Vec<bool>,
    pub params: SparseTable,
    pub constraints: SparseTable,
    pub duplicates: DuplicateIndex,
    /// Whether the row is complete but its objective values are a penalty for a failed evaluation.
    pub is_penalty: Vec<bool>,
    penalty_detector: PenaltyDetector,
    /// How often `is_penalty` has changed for earlier rows. Each change invalidates every model.
    pub reclassification_count: usize,
    /// The rows for which `is_unsuccessful` is true, ascending.
    pub unsuccessful_rows: Vec<usize>,
    /// The latest rows that have a prediction, each with that prediction.
    pub predictions: VecDeque<(usize, Vec<f64>)>,
    /// The rows that a local method proposed, ascending, each with its tag.
    local_tags: Vec<(usize, LocalTag)>,
    /// The pruned rows whose final objective has an estimate, ascending, each with it, minimised.
    estimates: Vec<(usize, f64)>,
}

impl Observations {
    pub fn new(maximize: &[bool]) -> Self {
        let objective_signs =
            maximize.iter().map(|&is_maximized| if is_maximized { -1.0 } else { 1.0 }).collect();
        Self { objective_signs, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.trial_numbers.len()
    }

    pub fn objective_count(&self) -> usize {
        self.objective_signs.len()
    }

    pub fn is_feasible(&self, row: usize) -> bool {
        self.tiers[row] == RankTier::Feasible
    }

    /// Whether the row is infeasible, failed or has a penalty value.
    pub fn is_unsuccessful(&self, row: usize) -> bool {
        self.tiers[row] >= RankTier::Infeasible || self.is_penalty[row]
    }

    /// Whether the row has final objective values that a model can use.
    pub fn has_objectives(&self, row: usize) -> bool {
        self.is_complete[row] && !self.is_penalty[row]
    }

    /// A row's objectives, minimised. A missing value is +∞; none is NaN or −0.
    #[inline]
    pub fn get_objectives(&self, row: usize) -> &[f64] {
        &self.objectives[row * self.objective_count()..][..self.objective_count()]
    }

    /// The coordinates of `rows` in `space`.
    pub fn get_points(&self, space: &SearchSpace, rows: &[usize]) -> PointMatrix {
        let mut points = PointMatrix::new(space.len(), rows.len());
        for &row in rows {
            let (layout, stored_values) = self.params.get_row(row);
            points.push(space.encode(layout, stored_values));
        }
        points
    }

    pub fn get_local_tag(&self, row: usize) -> Option<LocalTag> {
        let index = self.local_tags.binary_search_by_key(&row, |&(row, _)| row).ok()?;
        Some(self.local_tags[index].1)
    }

    /// The estimate of the objective that a pruned `row` would have reached.
    pub fn get_estimate(&self, row: usize) -> Option<f64> {
        let index = self.estimates.binary_search_by_key(&row, |&(row, _)| row).ok()?;
        Some(self.estimates[index].1)
    }

    /// Whether a row from `first_row` on has a prediction or a tag.
    pub fn has_prediction_since(&self, first_row: usize) -> bool {
        let last_tagged_row = self.local_tags.last().map(|&(row, _)| row);
        self.predictions.back().map(|&(row, _)| row).max(last_tagged_row) >= Some(first_row)
    }

    fn validate(&self, observation: &Observation) -> Result<()> {
        observation.space.validate_point(observation.point)?;
        if observation.outcome == Outcome::Complete {
            let (actual, expected) = (observation.values.len(), self.objective_count());
            ensure!(actual == expected, "got {actual} values for {expected} objectives");
            let has_nan = observation.values.iter().any(|value| value.is_nan());
            ensure!(!has_nan, "a complete trial cannot have a NaN value");
        }
        Ok(())
    }

    /// Appends a row. An invalid `observation` changes nothing.
    pub fn push(&mut self, observation: &Observation) -> Result<()> {
        self.validate(observation)?;
        let &Observation { space, point, outcome, prediction, .. } = observation;
        let mut constraints: Vec<(u64, f64)> = observation
            .constraints
            .iter()
            .map(|(name, value)| (hash_string(name), *value))
            .collect();
        // A canonical order makes the rounding of the sum independent of the caller's order.
        constraints.sort_unstable_by_key(|&(key, _)| key);
        let violation: f64 = constraints.iter().map(|(_, value)| value.max(0.0)).sum();
        let violation = violation + observation.parameter_violation;
        let (tier, tier_sort_key) = match outcome {
            Outcome::Error => (RankTier::Error, 0.0),
            _ if constraints.iter().any(|(_, value)| value.is_nan()) => {
                (RankTier::Infeasible, f64::INFINITY)
            }
            _ if violation > 0.0 => (RankTier::Infeasible, violation),
            Outcome::Infeasible => (RankTier::Infeasible, f64::INFINITY),
            Outcome::Pruned => (RankTier::Pruned, 0.0 - observation.step as f64),
            Outcome::Complete => (RankTier::Feasible, 0.0),
        };

        let row = self.len();
        if prediction.len() == self.objective_count() {
            if self.predictions.len() == DIAGNOSTICS.retained_prediction_count {
                self.predictions.pop_front();
            }
            self.predictions.push_back((row, prediction.to_vec()));
        } else if let Some(tag) = LocalTag::decode(prediction) {
            self.local_tags.push((row, tag));
        }

        if outcome == Outcome::Pruned
            && let (&[_, estimate], &[sign]) = (observation.values, &self.objective_signs[..])
            && estimate.is_finite()
        {
            self.estimates.push((row, sign * estimate));
        }

        self.trial_numbers.push(observation.trial_number);
        self.tiers.push(tier);
        self.tier_sort_keys.push(tier_sort_key);
        self.is_complete.push(outcome == Outcome::Complete);
        self.objectives.extend(self.objective_signs.iter().enumerate().map(|(index, sign)| {
            let value = observation.values.get(index).filter(|value| !value.is_nan());
            value.map_or(f64::INFINITY, |value| value * sign + 0.0)
        }));
        let layout = &space.layout;
        self.params.push(layout.fingerprint, || layout.clone(), space.to_stored_values(point));
        let keys = constraints.iter().map(|&(key, _)| key);
        self.constraints.push(
            ColumnLayout::compute_fingerprint(keys.clone()),
            || Arc::new(ColumnLayout::new(keys.collect())),
            constraints.iter().map(|&(_, value)| value),
        );
        self.duplicates.insert(row, observation);
        self.classify_penalties(row);
        Ok(())
    }

    /// Extends `is_penalty` to the new `row`, which may also change it for earlier rows.
    fn classify_penalties(&mut self, row: usize) {
        let objectives = &self.objectives[row * self.objective_count()..];
        let has_new_thresholds = self.is_complete[row] && self.penalty_detector.update(objectives);
        let classify = |row: usize| {
            self.is_complete[row] && self.penalty_detector.is_penalty(self.get_objectives(row))
        };
        if has_new_thresholds && (0..row).any(|other| classify(other) != self.is_penalty[other]) {
            self.is_penalty = (0..=row).map(classify).collect();
            self.unsuccessful_rows = (0..=row).filter(|&row| self.is_unsuccessful(row)).collect();
            self.reclassification_count += 1;
        } else {
            self.is_penalty.push(classify(row));
            if self.is_unsuccessful(row) {
                self.unsuccessful_rows.push(row);
            }
        }
    }
}
