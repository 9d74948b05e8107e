//! The share of the trials that each method gets.
//!
//! Notation: a method's *credit* `c` is the moving average of its trials' rewards, and earns it the
//! weight `e = (c / c₁)²`. The study's *maturity* `m` rises from 0 to 1 with its size. Each method
//! has the weight `e + base + m · mature`, with constants of its own: what no recent success
//! justifies is tried only in a long study. The trust region's `e + base` is scaled by its
//! *reliability*, and both local weights by their *coverage* of the parameters.

use super::LocalSearch;
use super::run_history::Credit;
use crate::config::PORTFOLIO;
use crate::observations::{LocalMethod, Observations};
use crate::samplers::context::SamplingContext;
use crate::samplers::local::{Termination, is_continuous};

impl LocalSearch {
    /// The trust region's credit, which each run passes on to the next.
    pub(super) fn get_trust_region_credit(&self) -> Credit {
        let Some(run) = self.get_latest_run(LocalMethod::TrustRegion) else {
            let first_tag = self.get_first_tag(LocalMethod::TrustRegion);
            return Credit(
                first_tag.map_or(PORTFOLIO.initial_credit, |tag| tag.setting.clamp(0.0, 1.0)),
            );
        };
        match run.termination {
            Some(Termination::Converged) => Credit(PORTFOLIO.initial_credit),
            _ => run.credit,
        }
    }

    /// From 0 to 1. The trust region needs a result for every point, and gains that are not noise.
    fn compute_reliability(&self, observations: &Observations) -> f64 {
        let noise_floor = PORTFOLIO.min_gain_to_noise * self.run_history.noise_level.unwrap_or(0.0);
        let recent_gain = self.run_history.compute_recent_gain(observations, observations.len());
        if recent_gain.is_some_and(|gain| gain < noise_floor) {
            return 0.0;
        }
        libm::pow(1.0 - self.run_history.failure_rate, PORTFOLIO.failure_exponent)
    }

    /// The weights of the trust region, CMA-ES and the global search.
    pub(super) fn compute_weights(&self, context: &SamplingContext, best_row: usize) -> [f64; 3] {
        let (config, observations) = (&PORTFOLIO, context.observations);
        let best = observations.get_points(context.space, &[best_row]);
        let active = (context.space.params.iter().zip(best.get_row(0)))
            .filter(|(param, x)| param.cardinality() > 1.0 && !x.is_nan());
        let continuous_count = active.clone().filter(|(param, _)| is_continuous(param)).count();
        let continuous_share = continuous_count as f64 / active.count().max(1) as f64;
        let coverage = libm::pow(continuous_share, config.coverage_exponent);
        let dimension_count = continuous_count.clamp(1, config.max_variable_count) as f64;
        let row_count = observations.len() as f64;
        if row_count
            < config.trust_region_start + config.trust_region_start_per_dimension * dimension_count
        {
            return [0.0, 0.0, 1.0];
        }
        let maturity_row_count = config.maturity_rows_per_dimension * dimension_count;
        let maturity = ((row_count - config.maturity_start) / maturity_row_count).clamp(0.0, 1.0);

        let is_leading = self
            .get_active_run(LocalMethod::TrustRegion)
            .map_or_else(|| self.is_best_unrefined(context, best_row), |run| run.is_leading);
        let earned = self.get_trust_region_credit().compute_weight();
        let earned = if is_leading { earned } else { earned.min(config.max_restart_weight) };
        let trust_region = maturity * config.mature_trust_region_weight
            + self.compute_reliability(observations) * (config.min_trust_region_weight + earned);
        let cmaes = maturity * config.cmaes_weight + self.run_history.cmaes_credit.compute_weight();
        let global = 1.0 - maturity * (1.0 - config.mature_global_weight)
            + config.global_credit_factor * self.run_history.global_credit.compute_weight();
        [coverage * trust_region, coverage * cmaes, global]
    }
}
