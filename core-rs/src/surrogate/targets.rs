//! The regression targets of a study, and which of them share a kernel.

use rustc_hash::FxHashMap;

use crate::config::SURROGATE;
use crate::gp::OutputKind;
use crate::numeric::random::combine_hash;
use crate::numeric::simd::LANES;
use crate::observations::{Observations, RankTier};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// By index. A pruned trial contributes its estimate, if it has one.
    Objective(usize),
    /// By column key.
    Constraint(u64),
    /// A constraint that takes only two values, by column key.
    PassFail(u64),
    /// A hidden constraint: 1 if the trial failed, was pruned with no estimate, or was infeasible
    /// or penalised without a violated constraint, and otherwise 0.
    Failure,
}

/// Up to 16 targets of one kind that share a kernel and training rows.
pub type TargetGroup = Vec<Target>;

/// Whether the row has constraint values that a model can use. A complete trial satisfies those that
/// it omits.
fn has_constraints(observations: &Observations, row: usize) -> bool {
    let (_, values) = observations.constraints.get_row(row);
    if observations.is_penalty[row] {
        // A failed evaluation may return its penalty for the constraints too.
        let penalty = observations.get_objectives(row).iter().fold(0.0, |max, y| y.abs().max(max));
        return !values.is_empty() && values.iter().all(|&value| value < penalty);
    }
    observations.is_complete[row] || !values.is_empty()
}

impl Target {
    pub fn kind(self) -> OutputKind {
        match self {
            Self::Objective(_) => OutputKind::Objective,
            Self::Constraint(_) => OutputKind::Constraint,
            Self::PassFail(_) | Self::Failure => OutputKind::PassFail,
        }
    }

    pub fn is_observed(self, observations: &Observations, row: usize) -> bool {
        match self {
            Self::Objective(_) => {
                observations.has_objectives(row) || observations.get_estimate(row).is_some()
            }
            Self::Constraint(key) | Self::PassFail(key) => {
                let (layout, values) = observations.constraints.get_row(row);
                let is_unmeasured =
                    layout.keys.iter().zip(values).any(|(&k, value)| k == key && value.is_nan());
                !is_unmeasured && has_constraints(observations, row)
            }
            Self::Failure => true,
        }
    }

    /// The `rows` in which this target is observed. A classifier gets them in order of completion,
    /// since each label refines the boundary that the earlier ones located.
    pub fn filter_observed_rows(self, observations: &Observations, rows: &[usize]) -> Vec<usize> {
        let mut observed: Vec<usize> =
            rows.iter().copied().filter(|&row| self.is_observed(observations, row)).collect();
        if self.kind() == OutputKind::PassFail {
            observed.sort_unstable();
        }
        observed
    }

    /// The value in a row where this target is observed. It is never NaN.
    pub fn get_value(self, observations: &Observations, row: usize) -> f64 {
        match self {
            Self::Objective(index) => {
                observations.get_estimate(row).unwrap_or(observations.get_objectives(row)[index])
            }
            Self::Constraint(key) | Self::PassFail(key) => {
                let (layout, values) = observations.constraints.get_row(row);
                Some(layout.get_value(values, key, 0)).filter(|x| !x.is_nan()).unwrap_or(0.0)
            }
            Self::Failure => f64::from(match observations.tiers[row] {
                RankTier::Feasible => observations.is_penalty[row],
                RankTier::Infeasible => {
                    !has_constraints(observations, row)
                        || observations.constraints.get_row(row).1.iter().all(|&x| x <= 0.0)
                }
                RankTier::Pruned => observations.get_estimate(row).is_none(),
                RankTier::Error => true,
            }),
        }
    }

    pub fn get_values(self, observations: &Observations, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&row| self.get_value(observations, row)).collect()
    }
}

/// The constraints that `rows` violate most often. Of those with equal violations, one is kept.
fn select_violated_constraints(observations: &Observations, rows: &[usize]) -> Vec<Target> {
    // By key: the number of violations, and a hash of their rows and values.
    let mut violations: FxHashMap<u64, (usize, u64)> = FxHashMap::default();
    for &row in rows.iter().filter(|&&row| observations.tiers[row] == RankTier::Infeasible) {
        let (layout, values) = observations.constraints.get_row(row);
        for (&key, value) in layout.keys.iter().zip(values).filter(|(_, value)| **value > 0.0) {
            let (count, hash) = violations.entry(key).or_default();
            *count += 1;
            *hash = combine_hash(*hash ^ row as u64, value.to_bits());
        }
    }
    let mut violated: Vec<_> =
        violations.into_iter().map(|(key, summary)| (summary, key)).collect();
    violated.sort_unstable_by(|a, b| b.cmp(a));
    violated.dedup_by_key(|(summary, _)| *summary);
    violated.truncate(SURROGATE.max_constraint_count);
    violated.sort_unstable_by_key(|&(_, key)| key);
    violated.iter().map(|&(_, key)| Target::Constraint(key)).collect()
}

/// `constraint` as a pass/fail target, if it repeats just two values in `rows`.
fn detect_pass_fail(
    constraint: Target,
    observations: &Observations,
    rows: &[usize],
) -> Option<Target> {
    let Target::Constraint(key) = constraint else { return None };
    let rows = constraint.filter_observed_rows(observations, rows);
    let mut value_by_label = [None; 2];
    let is_two_valued = rows.iter().all(|&row| {
        let value = constraint.get_value(observations, row);
        *value_by_label[usize::from(value > 0.0)].get_or_insert(value) == value
    });
    (is_two_valued && rows.len() > value_by_label.len()).then_some(Target::PassFail(key))
}

/// The targets that are informative in `rows`: the objectives, then constraints, then failure.
pub fn select_target_groups(observations: &Observations, rows: &[usize]) -> Vec<TargetGroup> {
    let is_failure = |&row: &usize| Target::Failure.get_value(observations, row) > 0.0;
    // If every trial is pruned, only their ranking is informative.
    let are_all_pruned = rows.iter().all(is_failure)
        && rows.iter().any(|&row| observations.tiers[row] == RankTier::Pruned);
    let has_failure = rows.iter().any(is_failure) && !are_all_pruned;
    let mut constraints = select_violated_constraints(observations, rows);
    // A classifier cannot share its kernel.
    if constraints.len() <= SURROGATE.max_independent_target_count {
        for target in &mut constraints {
            *target = detect_pass_fail(*target, observations, rows).unwrap_or(*target);
        }
    }
    let targets_by_kind: [Vec<Target>; _] = [
        (0..observations.objective_count()).map(Target::Objective).collect(),
        constraints,
        Vec::from_iter(has_failure.then_some(Target::Failure)),
    ];
    let groups = targets_by_kind.iter().flat_map(|targets| {
        let are_independent = targets.len() <= SURROGATE.max_independent_target_count;
        targets.chunks(if are_independent { 1 } else { LANES })
    });
    groups.map(<[Target]>::to_vec).collect()
}
