//! The constrained tree-structured Parzen estimator (Bergstra et al. 2011; Ozaki et al. 2022).
//!
//! Notation: ℓ(x) is the density of the best observations, the *good group*, and g(x) that of the
//! others, the *bad group*. The published algorithm samples candidates from ℓ and maximises ℓ / g.
//!
//! By default, samples around the good group are the initial candidates of [`ModelBasedSampler`],
//! and the published algorithm is the fallback. [`Portfolio`] gives some trials to local methods.

use super::model_based::{ModelBasedSampler, ModelBasedSettings};
use super::options::{OptionList, OptionValue, validate_count, validate_float};
use super::parzen::ParzenEstimator;
use super::portfolio::Portfolio;
use super::{Candidate, SamplerState, SamplingContext};
use crate::acquisition::{CandidateGenerator, ParentPool};
use crate::config::{SAMPLING, TPE};
use crate::error::Result;
use crate::numeric::argsort_descending;
use crate::numeric::random::Rng;
use crate::observations::{DiversityCriterion, EliteSet, RankTier};
use crate::space::{PointMatrix, SearchSpace};
use crate::surrogate::SurrogateCache;

pub const CRITERION: DiversityCriterion = DiversityCriterion::HypervolumeContribution;
/// A positive prior weight keeps the density of an empty group defined.
const MIN_PRIOR_WEIGHT: f64 = 1e-9;

fn get_max_good_count(objective_count: usize) -> usize {
    match objective_count {
        1 => TPE.max_single_objective_good_count,
        _ => TPE.max_multi_objective_good_count,
    }
}

/// The user's options, before validation.
#[derive(Default)]
pub struct TpeOptions {
    pub published: bool,
    pub n_startup_trials: Option<f64>,
    pub n_ei_candidates: Option<f64>,
    pub prior_weight: Option<f64>,
    pub multivariate: Option<bool>,
    pub constant_liar: Option<bool>,
}

#[derive(Clone, PartialEq)]
pub struct TpeSettings {
    pub is_published: bool,
    startup_trial_count: usize,
    candidate_count: Option<usize>,
    prior_weight: f64,
    is_multivariate: Option<bool>,
    uses_constant_liar: bool,
}

impl TpeOptions {
    pub(super) fn resolve(self) -> Result<TpeSettings> {
        Ok(TpeSettings {
            is_published: self.published,
            startup_trial_count: validate_count(
                "n_startup_trials",
                self.n_startup_trials,
                0.0,
                1e9,
            )?
            .unwrap_or(if self.published {
                TPE.startup_trial_count
            } else {
                SAMPLING.initial_design_size
            }),
            candidate_count: validate_count(
                "n_ei_candidates",
                self.n_ei_candidates,
                1.0,
                10_000.0,
            )?
            .or(self.published.then_some(TPE.candidate_count)),
            prior_weight: validate_float("prior_weight", self.prior_weight, 0.0, 1e6)?
                .unwrap_or(TPE.prior_weight),
            is_multivariate: self.multivariate,
            uses_constant_liar: self.constant_liar.unwrap_or(true),
        })
    }
}

impl TpeSettings {
    pub(super) fn list_options(&self) -> OptionList {
        vec![
            ("published", Some(OptionValue::Bool(self.is_published))),
            ("n_startup_trials", Some(OptionValue::Integer(self.startup_trial_count))),
            ("n_ei_candidates", self.candidate_count.map(OptionValue::Integer)),
            ("prior_weight", Some(OptionValue::Float(self.prior_weight))),
            ("multivariate", self.is_multivariate.map(OptionValue::Bool)),
            ("constant_liar", Some(OptionValue::Bool(self.uses_constant_liar))),
        ]
    }

    pub(super) fn create_state(&self, objective_count: usize) -> Box<dyn SamplerState> {
        let max_good_count = get_max_good_count(objective_count);
        let model_based_settings = ModelBasedSettings {
            max_parent_count: max_good_count,
            diversity_criterion: CRITERION,
            min_candidate_block_count: TPE.min_candidate_block_count,
            initial_candidate_count: self.candidate_count,
            considers_pending: self.uses_constant_liar,
        };
        Box::new(Tpe {
            settings: self.clone(),
            elite: EliteSet::new(max_good_count, TPE.elite_batch_size, CRITERION),
            model_based: (!self.is_published).then(|| ModelBasedSampler::new(model_based_settings)),
            portfolio: (!self.is_published).then(Portfolio::default),
            densities_key: None,
            densities: Vec::new(),
        })
    }
}

/// ℓ and g over parameters that are sampled jointly.
struct DensityPair {
    dimensions: Vec<usize>,
    good: ParzenEstimator,
    bad: ParzenEstimator,
}

struct Tpe {
    settings: TpeSettings,
    elite: EliteSet,
    model_based: Option<ModelBasedSampler>,
    portfolio: Option<Portfolio>,
    /// The row count and search space fingerprint that `densities` were fitted to.
    densities_key: Option<(usize, u64)>,
    densities: Vec<DensityPair>,
}

/// The rows outside the sorted `good_rows`: the latest, and an evenly spaced sample of the older.
fn select_bad_rows(row_count: usize, good_rows: &[usize]) -> Vec<usize> {
    let older_count = row_count.saturating_sub(TPE.recent_bad_count);
    let sample_size = older_count.min(TPE.max_bad_count - TPE.recent_bad_count);
    let rows =
        (0..sample_size).map(|i| i * older_count / sample_size).chain(older_count..row_count);
    let mut good_rows = good_rows.iter().peekable();
    rows.filter(|row| {
        while good_rows.next_if(|&good_row| good_row < row).is_some() {}
        good_rows.peek() != Some(&row)
    })
    .collect()
}

impl Tpe {
    /// Updates ℓ and g. As a fallback, TPE reuses the ranking of the surrogate's last refit.
    fn fit_densities(&mut self, context: &SamplingContext, surrogates: &mut SurrogateCache) {
        let (observations, space) = (context.observations, context.space);
        let checkpoint = (self.model_based.is_some())
            .then(|| surrogates.get_refit_checkpoint(observations, CRITERION));
        let row_count = checkpoint.map_or(observations.len(), |checkpoint| checkpoint.row_count);
        let key = (row_count, space.fingerprint);
        if self.densities_key.replace(key) == Some(key) {
            return;
        }
        let mut good_rows = match checkpoint {
            Some(checkpoint) => checkpoint.ranking.rows.clone(),
            None => self.elite.get_best_rows(observations, row_count),
        };
        let max_good_count = get_max_good_count(observations.objective_count());
        good_rows.truncate(row_count.div_ceil(TPE.good_group_divisor).min(max_good_count));
        good_rows.retain(|&row| observations.tiers[row] != RankTier::Error);
        good_rows.sort_unstable();
        let good = observations.get_points(space, &good_rows);
        let bad = observations.get_points(space, &select_bad_rows(row_count, &good_rows));

        let is_multivariate =
            self.settings.is_multivariate.unwrap_or(observations.objective_count() == 1);
        // A conditional parameter is sampled independently, from the trials in which it is active.
        let mut is_joint = vec![is_multivariate; space.len()];
        for point in good.iter().chain(bad.iter()) {
            if point.iter().sum::<f64>().is_nan() {
                is_joint.iter_mut().zip(point).for_each(|(flag, x)| *flag &= !x.is_nan());
            }
        }
        let (joint, independent): (Vec<usize>, Vec<usize>) =
            (0..space.len()).partition(|&j| is_joint[j]);
        let prior_weight = self.settings.prior_weight.max(MIN_PRIOR_WEIGHT);
        let fit_pair = |dimensions: &[usize]| {
            let [good, bad] = [&good, &bad].map(|group| {
                ParzenEstimator::fit(space, dimensions, group, group.len(), prior_weight)
            });
            DensityPair { dimensions: dimensions.to_vec(), good, bad }
        };
        self.densities =
            joint.chunks(space.len()).chain(independent.chunks(1)).map(fit_pair).collect();
    }

    /// Of the candidates sampled from ℓ, the one with the highest ℓ / g, over `pair.dimensions`.
    fn maximize_density_ratio(
        &self,
        context: &SamplingContext,
        pair: &DensityPair,
        pending: &PointMatrix,
    ) -> Vec<f64> {
        let (space, dimensions) = (context.space, &pair.dimensions);
        let candidate_count = self.settings.candidate_count.unwrap_or(TPE.candidate_count);
        let mut component_rng = context.create_rng(!space.params[dimensions[0]].fingerprint);
        let mut axes: Vec<_> = dimensions
            .iter()
            .map(|&j| {
                (&space.params[j], context.get_fixed_coordinate(j), context.create_param_rng(j))
            })
            .collect();
        let mut candidates = PointMatrix::new(dimensions.len(), candidate_count);
        for _ in 0..candidate_count {
            let component = pair.good.sample_component(&mut component_rng);
            candidates.push(axes.iter_mut().enumerate().map(|(axis, (param, fixed, rng))| {
                fixed.unwrap_or_else(|| pair.good.sample_coordinate(component, axis, param, rng))
            }));
        }

        let mut log_bad = pair.bad.compute_unnormalized_log_densities(&candidates);
        if pending.len() > 0 {
            // Constant liar: the pending trials join the bad group.
            let group_size = context.observations.len().min(TPE.max_bad_count);
            let log_pending =
                ParzenEstimator::fit(space, dimensions, pending, group_size, MIN_PRIOR_WEIGHT)
                    .compute_unnormalized_log_densities(&candidates);
            for (a, b) in log_bad.iter_mut().zip(log_pending) {
                *a = a.max(b) + libm::log1pf(libm::expf(-(*a - b).abs()));
            }
        }
        let log_good = pair.good.compute_unnormalized_log_densities(&candidates);
        let log_ratios: Vec<f32> =
            log_good.iter().zip(log_bad).map(|(good, bad)| good - bad).collect();
        let order = argsort_descending(&log_ratios);
        // Only a complete point can be checked here.
        let admissible = order.iter().find(|&&index| {
            dimensions.len() < space.len()
                || context.is_admissible(&context.decode_point(candidates.get_row(index)))
        });
        candidates.get_row(*admissible.unwrap_or(&order[0])).to_vec()
    }
}

impl SamplerState for Tpe {
    fn propose(&mut self, context: &SamplingContext, surrogates: &mut SurrogateCache) -> Candidate {
        if context.observations.len() < self.settings.startup_trial_count.max(1) {
            if self.settings.is_published {
                return context.sample_uniform().into();
            }
            let design_size = self.settings.startup_trial_count.clamp(1, SAMPLING.max_design_size);
            return context.sample_latin_hypercube(design_size).into();
        }
        if let Some(portfolio) = &mut self.portfolio
            && let Some(candidate) = portfolio.propose(context)
        {
            return candidate;
        }
        if let Some(model_based) = &mut self.model_based
            && let Some(candidate) = model_based.propose(context, surrogates, &self.settings)
        {
            return candidate;
        }
        self.fit_densities(context, surrogates);
        let pending_count =
            if self.settings.uses_constant_liar { TPE.max_pending_count } else { 0 };
        let pending = context.get_pending_points(pending_count);
        let mut coordinates = vec![0.0; context.space.len()];
        for pair in &self.densities {
            let best = self.maximize_density_ratio(context, pair, &pending);
            pair.dimensions.iter().zip(best).for_each(|(&dimension, x)| coordinates[dimension] = x);
        }
        coordinates.into()
    }
}

/// Samples from a rank-weighted ℓ whose bandwidths follow the surrogate's input scales.
impl CandidateGenerator for TpeSettings {
    fn generate_candidate(
        &self,
        space: &SearchSpace,
        parents: &ParentPool,
        rng: &mut Rng,
        candidate: &mut [f64],
    ) {
        candidate.copy_from_slice(parents.select_parent(rng, TPE.selection_pressure));
        if !self
            .is_multivariate
            .unwrap_or_else(|| rng.sample_bernoulli(TPE.multivariate_probability))
        {
            for (dimension, x) in candidate.iter_mut().enumerate() {
                *x = parents.select_parent(rng, TPE.selection_pressure)[dimension];
            }
        }
        let step_size =
            TPE.max_step_size * libm::exp(-TPE.log_step_size_range * rng.sample_uniform());
        let mutation_rate = rng.sample_uniform();
        parents.perturb_point(space, candidate, step_size, mutation_rate, rng);
        let prior_probability = TPE.prior_sample_rate * self.prior_weight / space.len() as f64;
        let bound_probability = TPE.bound_sample_rate / space.len() as f64;
        for (x, param) in candidate.iter_mut().zip(&space.params) {
            if x.is_nan() || rng.sample_bernoulli(prior_probability) {
                *x = param.sample_uniform(rng);
            } else if !param.is_categorical() && rng.sample_bernoulli(bound_probability) {
                *x = f64::from(rng.sample_bernoulli(0.5));
            }
        }
    }
}
