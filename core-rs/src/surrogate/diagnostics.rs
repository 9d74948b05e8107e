//! The out-of-sample accuracy of the surrogate, from the predictions stored with the latest trials.

use super::targets::Target;
use crate::config::DIAGNOSTICS;
use crate::numeric::compute_concordance;
use crate::observations::Observations;

#[derive(Clone, Copy)]
pub struct PredictionDiagnostics {
    /// Kendall's τ between predicted and observed values: the minimum over the objectives.
    rank_correlation: f64,
    /// The share of the predicted trials that were infeasible or failed.
    pub infeasible_rate: f64,
}

/// τ = (concordant − discordant) / pairs, with a pseudo-count of concordant pairs.
fn compute_kendall_tau(samples: &[(f64, f64)]) -> f64 {
    let pair_count = samples.len() * samples.len().saturating_sub(1) / 2;
    let prior_count = DIAGNOSTICS.prior_concordant_count;
    (f64::from(compute_concordance(samples)) + prior_count) / (pair_count as f64 + prior_count)
}

impl PredictionDiagnostics {
    /// The diagnostics of the first `row_count` rows. With `has_random_failures`, a failed trial
    /// is no error of the surrogate.
    pub fn new(observations: &Observations, row_count: usize, has_random_failures: bool) -> Self {
        let latest = observations.predictions.iter().rev().skip_while(|(row, _)| *row >= row_count);
        let window = latest.take(DIAGNOSTICS.window_size);
        let compute_correlation = |objective: usize| {
            let target = Target::Objective(objective);
            let observed = window.clone().filter(|(row, _)| target.is_observed(observations, *row));
            compute_kendall_tau(&Vec::from_iter(observed.map(|(row, prediction)| {
                (prediction[objective], target.get_value(observations, *row))
            })))
        };
        let correlations = (0..observations.objective_count()).map(compute_correlation);
        let is_random =
            |row| has_random_failures && Target::Failure.get_value(observations, row) > 0.0;
        let is_infeasible = |row| observations.is_unsuccessful(row) && !is_random(row);
        let infeasible_count = window.clone().filter(|(row, _)| is_infeasible(*row)).count();
        let trial_count = window.clone().count() + DIAGNOSTICS.prior_feasible_count;
        Self {
            rank_correlation: correlations.fold(1.0, f64::min),
            infeasible_rate: infeasible_count as f64 / trial_count as f64,
        }
    }

    /// From 0 for an accurate surrogate to 1 for one that ranks no better than chance, or whose
    /// proposals are mostly infeasible although a feasible point is known.
    pub fn estimate_model_error(self, has_feasible_point: bool) -> f64 {
        let ranking_error = 1.0 - self.rank_correlation / DIAGNOSTICS.accurate_rank_correlation;
        let excess_rate = self.infeasible_rate - DIAGNOSTICS.tolerated_infeasible_rate;
        let infeasibility_score =
            if has_feasible_point { DIAGNOSTICS.infeasible_rate_slope * excess_rate } else { 0.0 };
        ranking_error.max(infeasibility_score).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kendall_tau_moves_from_its_prior_to_the_sample_value() {
        let compute_tau = |count: u8, slope: f64| {
            compute_kendall_tau(&Vec::from_iter((0..count).map(f64::from).map(|x| (x, slope * x))))
        };
        assert_eq!(compute_tau(0, -1.0), 1.0);
        assert_eq!(compute_tau(100, 1.0), 1.0);
        assert!(compute_tau(100, -1.0) < -0.99);
        assert!(compute_tau(100, 0.0).abs() < 0.01);
    }
}
