//! Acquisition functions and their optimiser.
//!
//! Notation: μ and σ are a target's posterior mean and standard deviation on its warped scale; φ
//! and Φ are the standard normal density and distribution function. The *exploration weight* β
//! multiplies each objective's σ: 0 is greedy, and 1 is the calibrated posterior.

mod candidates;
mod epsilon_indicator;
mod feasibility;
mod hypervolume;
mod incumbents;
mod log_ei;
mod optimizer;

pub use candidates::{CandidateGenerator, ParentPool};
pub use incumbents::Incumbents;
pub use optimizer::{AcquisitionOptimizer, SearchDomain};

use epsilon_indicator::EpsilonIndicatorLogEi;
use feasibility::LogFeasibilityProbability;
use hypervolume::LogHypervolumeImprovement;
use log_ei::LogEi;

use crate::numeric::random::Rng;
use crate::numeric::simd::{F32x16, from_fn, max};
use crate::surrogate::{Posterior, Surrogate};

pub trait AcquisitionFunction {
    /// The logarithm of the acquisition value at each point of `posterior`. Higher is better.
    fn evaluate(&self, posterior: &Posterior) -> F32x16;
}

#[derive(Clone, Copy)]
pub struct AcquisitionParams {
    /// β.
    pub exploration_weight: f32,
    /// The standard deviations by which each constraint's mean should be inside its boundary.
    pub constraint_margin: f32,
    /// Whether several objectives improve by hypervolume instead of the epsilon indicator.
    pub uses_hypervolume: bool,
}

/// Expected improvement times the probability of feasibility (Schonlau et al. 1998; Gardner et al.
/// 2014). Until a feasible point is known, it is that probability alone (Gelbart et al. 2014).
pub struct ConstrainedLogEi<'a> {
    improvement: Option<Box<dyn AcquisitionFunction + 'a>>,
    feasibility: LogFeasibilityProbability,
}

impl<'a> ConstrainedLogEi<'a> {
    pub fn new(
        surrogate: &Surrogate,
        incumbents: &'a Incumbents,
        params: AcquisitionParams,
        rng: &mut Rng,
    ) -> Self {
        let AcquisitionParams { exploration_weight, constraint_margin, uses_hypervolume } = params;
        let improvement: Option<Box<dyn AcquisitionFunction>> = match incumbents.values[..] {
            [] => None,
            [best_value] => Some(Box::new(LogEi { best_value, exploration_weight })),
            _ if uses_hypervolume => {
                Some(Box::new(LogHypervolumeImprovement::new(incumbents, exploration_weight, rng)))
            }
            _ => Some(Box::new(EpsilonIndicatorLogEi { incumbents, exploration_weight })),
        };
        let thresholds: Vec<f32> = surrogate.get_constraint_thresholds().collect();
        // No point is safe from random failures, so a margin from them would override the objective.
        let predictable_count = thresholds.len() - usize::from(surrogate.has_random_failures);
        let feasibility = LogFeasibilityProbability {
            thresholds,
            margin: constraint_margin,
            margin_count: if improvement.is_some() { predictable_count } else { 0 },
        };
        Self { improvement, feasibility }
    }
}

impl AcquisitionFunction for ConstrainedLogEi<'_> {
    fn evaluate(&self, posterior: &Posterior) -> F32x16 {
        let log_feasibility = self.feasibility.evaluate(posterior);
        let Some(improvement) = &self.improvement else { return log_feasibility };
        let log_ei = improvement.evaluate(posterior);
        // `max` also replaces NaN.
        from_fn(|i| max(log_feasibility[i] + log_ei[i], f32::MIN))
    }
}
