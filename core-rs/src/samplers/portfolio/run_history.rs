//! What each method has done in one search space: a summary that costs O(1) per row.

use crate::config::PORTFOLIO;
use crate::numeric::square;
use crate::observations::{LocalMethod, LocalTag, Observations, RankTier, StepKind};
use crate::space::SearchSpace;

/// Whether `row` ranks ahead of `best_row`. It must have a finite value, and not be a replicate.
pub fn is_improvement(observations: &Observations, row: usize, best_row: Option<usize>) -> bool {
    let get_key = |row: usize| {
        let objective = observations.get_objectives(row)[0];
        (observations.tiers[row], observations.tier_sort_keys[row], objective)
    };
    observations.has_objectives(row)
        && get_key(row).2.is_finite()
        && observations.get_local_tag(row).is_none_or(|tag| tag.kind != StepKind::Replicate)
        && best_row.is_none_or(|best_row| get_key(row) < get_key(best_row))
}

/// An exponential moving average of the rewards of a method's trials, from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Credit(pub f64);

impl Credit {
    pub fn update(&mut self, reward: f64) {
        self.0 += (reward - self.0) / PORTFOLIO.credit_horizon;
    }

    /// The part of a method's weight that it has earned.
    pub fn compute_weight(self) -> f64 {
        square(self.0 / PORTFOLIO.unit_credit)
    }
}

/// The rows of the latest run of a method.
pub struct RunRecord {
    /// The tag of `rows[0]`, which defines the run.
    pub first_tag: LocalTag,
    pub rows: Vec<usize>,
}

pub struct RunHistory {
    /// The rows from `first_row` up to `row_count` are summarised.
    pub first_row: usize,
    row_count: usize,
    /// Each row that was the best within the space when it finished, ascending.
    pub best_rows: Vec<usize>,
    /// By `LocalMethod`.
    pub runs: [Option<RunRecord>; 2],
    pub global_credit: Credit,
    pub cmaes_credit: Credit,
    /// The recent share of trials that gave nothing to model: failed, pruned, or merely infeasible.
    pub failure_rate: f64,
    last_violation: Option<f64>,
    /// How far a replicate differed from its original, once there is one.
    pub noise_level: Option<f64>,
}

impl RunHistory {
    /// Starts at `first_row`, before which `best_row` was the best.
    pub fn new(
        observations: &Observations,
        space: &SearchSpace,
        first_row: usize,
        best_row: Option<usize>,
    ) -> Self {
        Self {
            first_row,
            row_count: first_row,
            best_rows: Vec::from_iter(best_row.filter(|&row| is_within(observations, space, row))),
            runs: [None, None],
            global_credit: Credit::default(),
            cmaes_credit: Credit::default(),
            failure_rate: 0.0,
            last_violation: None,
            noise_level: None,
        }
    }

    pub fn get_best_row(&self) -> Option<usize> {
        self.best_rows.last().copied()
    }

    /// The best feasible objective once `row` had finished.
    pub fn get_best_value(&self, observations: &Observations, row: usize) -> Option<f64> {
        let count = self.best_rows.partition_point(|&best_row| best_row <= row);
        let &best_row = self.best_rows[..count].last()?;
        (observations.tiers[best_row] == RankTier::Feasible)
            .then(|| observations.get_objectives(best_row)[0])
    }

    /// How much the best value improved in the rows just before `row`, if it was feasible throughout.
    pub fn compute_recent_gain(&self, observations: &Observations, row: usize) -> Option<f64> {
        let get_value = |lag: usize| self.get_best_value(observations, row.saturating_sub(lag));
        Some(get_value(PORTFOLIO.reward_window)? - get_value(1)?)
    }

    /// The reward for an improvement by `gain` at `row`: the square root of its share in the recent
    /// improvement of the best value. It has no unit, so it stays comparable as a study converges.
    pub fn compute_reward(&self, observations: &Observations, row: usize, gain: f64) -> f64 {
        let recent_gain = self.compute_recent_gain(observations, row);
        let share = recent_gain.map(|recent_gain| gain / (gain + recent_gain));
        share.filter(|share| share.is_finite()).map_or(PORTFOLIO.default_reward, f64::sqrt)
    }

    pub fn add_new_rows(&mut self, observations: &Observations, space: &SearchSpace) {
        for row in self.row_count..observations.len() {
            let is_best = is_improvement(observations, row, self.get_best_row())
                && is_within(observations, space, row);
            let mut reward = 0.0;
            if is_best {
                let previous = self.get_best_value(observations, row);
                let gain =
                    previous.map_or(0.0, |value| value - observations.get_objectives(row)[0]);
                reward = self.compute_reward(observations, row, gain);
                self.best_rows.push(row);
            }
            self.record_failure(observations, row);
            let Some(tag) = observations.get_local_tag(row) else {
                self.global_credit.update(reward);
                continue;
            };
            match tag.kind.get_method() {
                None => self.noise_level = Some(self.measure_noise(observations, space, row, tag)),
                Some(method) if tag.space_id == space.fingerprint as u32 => {
                    self.record_run_row(method, row, tag);
                    if method == LocalMethod::Cmaes {
                        self.cmaes_credit.update(reward);
                    }
                }
                Some(_) => {}
            }
        }
        self.row_count = observations.len();
    }

    fn record_failure(&mut self, observations: &Observations, row: usize) {
        let violation = (observations.tiers[row] == RankTier::Infeasible)
            .then(|| observations.tier_sort_keys[row]);
        // A constraint that repeats its value exactly tells only pass or fail.
        let is_failure = !observations.has_objectives(row)
            || violation.is_some() && violation == self.last_violation;
        self.last_violation = violation.or(self.last_violation);
        self.failure_rate +=
            (f64::from(is_failure) - self.failure_rate) / PORTFOLIO.failure_horizon;
    }

    /// The difference between the replicate at `row` and its original, or 0 if rounding explains it.
    fn measure_noise(
        &self,
        observations: &Observations,
        space: &SearchSpace,
        row: usize,
        tag: LocalTag,
    ) -> f64 {
        let get_objective = |row: usize| observations.get_objectives(row)[0];
        let original_row = tag.origin_row.map_or(row, |origin_row| row.min(origin_row as usize));
        let difference = (get_objective(row) - get_objective(original_row)).abs();
        let first_best_row = self.best_rows.first().copied().unwrap_or(row);
        let magnitude = get_objective(row).abs().max(get_objective(first_best_row).abs());
        // The replicate may have been moved to make it admissible.
        let points = observations.get_points(space, &[row, original_row]);
        let is_moved = points
            .get_row(0)
            .iter()
            .zip(points.get_row(1))
            .any(|(a, b)| (a - b).abs() > 1e3 * PORTFOLIO.replicate_distance);
        let is_noise = !is_moved
            && observations.has_objectives(row)
            && difference > PORTFOLIO.min_relative_noise * magnitude;
        if is_noise { difference } else { 0.0 }
    }

    fn record_run_row(&mut self, method: LocalMethod, row: usize, tag: LocalTag) {
        match &mut self.runs[method as usize] {
            Some(run) if run.first_tag.run_index == tag.run_index => run.rows.push(row),
            // A late result of an earlier run.
            Some(run) if run.first_tag.run_index > tag.run_index => {}
            latest => *latest = Some(RunRecord { first_tag: tag, rows: vec![row] }),
        }
    }
}

/// Whether no parameter of `row` lies outside its range, as it may after a range was narrowed.
pub fn is_within(observations: &Observations, space: &SearchSpace, row: usize) -> bool {
    let points = observations.get_points(space, &[row]);
    space
        .params
        .iter()
        .zip(points.get_row(0))
        .all(|(param, x)| param.is_categorical() || x.is_nan() || (0.0..=1.0).contains(x))
}
