//! The Bayesian optimisation step of the default samplers.
//!
//! It conditions the study's surrogate on the pending trials and maximises constrained log expected
//! improvement, starting from the calling sampler's candidates. An ε-greedy share of the proposals
//! explores instead. That share grows with the surrogate's error and with the size of the study.

use std::borrow::Cow;

use super::{Candidate, SamplingContext};
use crate::acquisition::{
    AcquisitionOptimizer, AcquisitionParams, CandidateGenerator, ConstrainedLogEi, Incumbents,
    ParentPool,
};
use crate::config::MODEL_BASED;
use crate::numeric::random::Rng;
use crate::numeric::simd::LANES;
use crate::numeric::square;
use crate::observations::DiversityCriterion;
use crate::surrogate::{SurrogateCache, SurrogateCacheEntry};

const MODEL_BASED_STREAM: u64 = 1;

/// What differs between the samplers that use [`ModelBasedSampler`].
pub struct ModelBasedSettings {
    pub max_parent_count: usize,
    pub diversity_criterion: DiversityCriterion,
    pub min_candidate_block_count: usize,
    /// None makes it proportional to the candidate budget.
    pub initial_candidate_count: Option<usize>,
    pub considers_pending: bool,
}

/// What is derived from one surrogate, and reused until that changes.
struct AcquisitionState {
    /// The surrogate's search space fingerprint and row count.
    key: (u64, usize),
    incumbents: Incumbents,
    parents: ParentPool,
}

pub struct ModelBasedSampler {
    settings: ModelBasedSettings,
    state: Option<AcquisitionState>,
}

/// 1 early in a study, then inversely proportional to its size. Long studies have cheap trials, so
/// they get fewer candidates per proposal.
fn compute_budget_fraction(context: &SamplingContext, pending_count: usize) -> f64 {
    let trials_per_objective = MODEL_BASED.full_budget_trial_count
        + MODEL_BASED.full_budget_trials_per_dimension * context.space.len();
    let full_budget_trial_count =
        trials_per_objective * context.observations.objective_count().min(2);
    (full_budget_trial_count as f64 / (context.observations.len() + pending_count) as f64).min(1.0)
}

/// Falls from 1 to 0 as a study outgrows the length that is typical of expensive trials.
fn compute_early_fraction(trial_count: usize) -> f64 {
    1.0 / (1.0 + square(square(trial_count as f64 / MODEL_BASED.early_trial_count)))
}

fn compute_exploration_probability(model_error: f64, budget_fraction: f64) -> f64 {
    let for_model_error = MODEL_BASED.model_error_exploration_probability * model_error;
    let for_study_size = MODEL_BASED.late_exploration_probability
        - MODEL_BASED.late_exploration_slope * budget_fraction;
    MODEL_BASED.base_exploration_probability + for_model_error.max(for_study_size)
}

fn sample_exploration_weight(
    is_exploring: bool,
    model_error: f64,
    early_fraction: f64,
    rng: &mut Rng,
) -> f64 {
    let greedy_probability = MODEL_BASED.greedy_probability
        + MODEL_BASED.late_greedy_probability * (1.0 - early_fraction);
    if is_exploring {
        MODEL_BASED.exploration_step_weight
    } else if rng.sample_bernoulli(greedy_probability) {
        MODEL_BASED.greedy_exploration_weight
    } else {
        MODEL_BASED.exploration_weight
            + MODEL_BASED.early_exploration_weight * early_fraction
            + MODEL_BASED.model_error_exploration_weight * model_error
    }
}

impl ModelBasedSampler {
    pub fn new(settings: ModelBasedSettings) -> Self {
        Self { settings, state: None }
    }

    /// The next point, or None if the caller's published algorithm is to propose it. The study must
    /// have an observation.
    pub fn propose(
        &mut self,
        context: &SamplingContext,
        surrogates: &mut SurrogateCache,
        generator: &impl CandidateGenerator,
    ) -> Option<Candidate> {
        let (settings, observations, space) = (&self.settings, context.observations, context.space);
        let entry = surrogates.get_or_fit(observations, space, settings.diversity_criterion);
        let key = (space.fingerprint, entry.row_count);
        self.state.take_if(|state| state.key != key);
        let AcquisitionState { incumbents, parents, .. } =
            &*self.state.get_or_insert_with(|| AcquisitionState {
                key,
                incumbents: Incumbents::new(&entry.surrogate, observations, &entry.ranking),
                parents: ParentPool::new(observations, space, entry, settings.max_parent_count),
            });
        let SurrogateCacheEntry { surrogate, diagnostics, .. } = entry;
        // With no incumbent and no constraint, the acquisition function is constant.
        if incumbents.is_empty() && surrogate.get_constraint_thresholds().next().is_none() {
            return None;
        }

        let mut rng = context.create_rng(MODEL_BASED_STREAM);
        // A classifier that has seen only failures keeps choosing the bounds of the space.
        if incumbents.is_empty()
            && surrogate.has_only_classifiers()
            && rng.sample_bernoulli(MODEL_BASED.uniform_until_success_probability)
        {
            return Some(context.sample_uniform().into());
        }
        let pending_count =
            if settings.considers_pending { context.count_pending_trials() } else { 0 };
        let budget_fraction = compute_budget_fraction(context, pending_count);
        let early_fraction = compute_early_fraction(observations.len() + pending_count);
        let mut budget = MODEL_BASED.max_candidate_block_count as f64 * square(budget_fraction);
        if space.len() >= MODEL_BASED.min_early_budget_dimension_count {
            budget *= 1.0 + MODEL_BASED.early_budget_factor * early_fraction;
        }
        let block_count = (budget as usize).max(settings.min_candidate_block_count);
        let model_error = diagnostics.estimate_model_error(!incumbents.is_empty());
        let is_exploring =
            rng.sample_bernoulli(compute_exploration_probability(model_error, budget_fraction));
        if is_exploring && rng.sample_bernoulli(MODEL_BASED.fallback_probability) {
            return None;
        }
        // Late in a large batch most candidates skip the surrogate, which ignores pending trials.
        let scoring_probability = MODEL_BASED.max_pending_count as f64 / pending_count as f64;
        if block_count == 1 && !rng.sample_bernoulli(scoring_probability) {
            let mut coordinates = vec![0.0; space.len()];
            generator.generate_candidate(space, parents, &mut rng, &mut coordinates);
            parents.clamp_to_interior(&mut coordinates);
            return Some(coordinates.into());
        }

        let mut incumbents = Cow::Borrowed(incumbents);
        if block_count >= MODEL_BASED.min_block_count_for_pending {
            let pending =
                context.get_pending_points(pending_count.min(MODEL_BASED.max_pending_count));
            for (posterior, point_count) in surrogate.condition_on_pending(&pending) {
                incumbents.to_mut().add_pending_fantasies(surrogate, &posterior, point_count);
            }
        }
        let constraint_margin = MODEL_BASED.base_constraint_margin
            + MODEL_BASED.constraint_margin_slope * diagnostics.infeasible_rate;
        let early_fraction = if observations.objective_count() == 1 { early_fraction } else { 0.0 };
        let params = AcquisitionParams {
            exploration_weight: sample_exploration_weight(
                is_exploring,
                model_error,
                early_fraction,
                &mut rng,
            ) as f32,
            constraint_margin: constraint_margin as f32,
            uses_hypervolume: !is_exploring
                && rng.sample_bernoulli(MODEL_BASED.hypervolume_probability * budget_fraction),
        };
        let acquisition = ConstrainedLogEi::new(surrogate, &incumbents, params, &mut rng);
        let mut optimizer = AcquisitionOptimizer::new(context, surrogate, &acquisition, parents);
        if is_exploring {
            optimizer.sample_exploratory_candidates(&mut rng);
            // No prediction is stored: the diagnostics cover only points that the surrogate selects.
            return optimizer.into_best_candidate().map(|(coordinates, _)| coordinates.into());
        }
        let initial_block_count = block_count.div_ceil(MODEL_BASED.initial_block_divisor);
        let initial_count = settings.initial_candidate_count.unwrap_or(initial_block_count * LANES);
        optimizer.sample_initial_candidates(generator, initial_count, &mut rng);
        for _ in initial_block_count..block_count {
            optimizer.refine_candidates(&mut rng);
        }
        let (coordinates, mut prediction) = optimizer.into_best_candidate()?;
        prediction.truncate(observations.objective_count());
        Some(Candidate { coordinates, prediction })
    }
}
