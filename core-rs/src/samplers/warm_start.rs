//! Proposals from the sources of a warm start. They take turns with the study's own sampler.
//!
//! Notation: Lᵢ(x) is the expected loss under source i and Bᵢ its evidence, both defined in
//! `surrogate/transfer.rs`; wᵢ = Bᵢ / Σ B; n is the number of the new study's results.
//!
//! A trial uses the sources with a probability of min(1, mean B), which decays once n is large. It
//! then maximises the first of these that applies:
//!
//! 1. The transfer acquisition function (Wistuba et al. 2018), Σ wᵢ max(0, Lᵢ∗ − Lᵢ(x)), with Lᵢ∗ the
//!    least loss at the study's points so far. It applies while it exceeds a threshold, so it is a
//!    greedy initial design that covers the optimum of every source.
//! 2. Expected improvement under the study's own surrogate, times a prior on the location of the
//!    optimum that decays with n (πBO, Hvarfner et al. 2022): ln EI(x) − β / n · Σ wᵢ Lᵢ(x).

use super::{Candidate, SamplingContext};
use crate::acquisition::{
    AcquisitionFunction, AcquisitionParams, ConstrainedLogEi, Incumbents, SearchDomain,
};
use crate::config::{MODEL_BASED, WARM_START};
use crate::numeric::random::Rng;
use crate::numeric::simd::LANES;
use crate::numeric::square;
use crate::observations::{DiversityCriterion, PriorStudy};
use crate::space::{PointMatrix, SearchSpace};
use crate::surrogate::{SourceModel, SurrogateCache, SurrogateCacheEntry, compute_log_evidence};

const WARM_START_STREAM: u64 = 90;

/// A score, and the coordinates that have it.
type ScoredPoint = (f64, Vec<f64>);

/// The sources, each with its model, which is fitted on first use.
#[derive(Default)]
pub struct WarmStart(Vec<(PriorStudy, Option<SourceModel>)>);

/// One source's part in one proposal.
struct Member<'a> {
    source: &'a PriorStudy,
    model: &'a mut SourceModel,
    /// wᵢ.
    weight: f64,
    /// Lᵢ∗.
    least_loss: f64,
}

/// The weighted sources, under one scalarisation of the objectives.
struct Ensemble<'a> {
    members: Vec<Member<'a>>,
    objective_weights: Vec<f64>,
    /// The mean of Bᵢ.
    mean_evidence: f64,
}

fn to_stored_values(space: &SearchSpace, points: &PointMatrix) -> PointMatrix {
    let mut stored_values = PointMatrix::new(space.len(), points.len());
    for point in points.iter() {
        stored_values.push(space.to_stored_values(&space.decode(point)));
    }
    stored_values
}

/// Uniform on the simplex.
fn sample_objective_weights(objective_count: usize, rng: &mut Rng) -> Vec<f64> {
    let sample_exponential = |_| f64::MIN_POSITIVE - libm::log1p(-rng.sample_uniform());
    let draws = Vec::from_iter((0..objective_count).map(sample_exponential));
    let sum: f64 = draws.iter().sum();
    draws.iter().map(|draw| draw / sum).collect()
}

impl<'a> Ensemble<'a> {
    /// None if no source shares a parameter with the search space.
    fn new(
        warm_start: &'a mut WarmStart,
        context: &SamplingContext,
        rng: &mut Rng,
    ) -> Option<Self> {
        let (observations, space) = (context.observations, context.space);
        let objective_weights = sample_objective_weights(observations.objective_count(), rng);
        let rows = Vec::from_iter(0..observations.len());
        let mut points = observations.get_points(space, &rows);
        for point in context.get_pending_points(WARM_START.max_pending_count).iter() {
            points.push(point.iter().copied());
        }
        let stored_values = to_stored_values(space, &points);

        let (mut members, mut log_evidences) = (Vec::new(), Vec::new());
        for (source, model) in warm_start.0.iter_mut().filter(|(source, _)| source.overlaps(space))
        {
            let model = model.get_or_insert_with(|| SourceModel::fit(source));
            let predictions = model.predict(source, space, &stored_values);
            log_evidences.push(compute_log_evidence(observations, &predictions[..rows.len()]));
            let losses =
                predictions.iter().map(|each| each.compute_expected_loss(&objective_weights));
            members.push(Member {
                source,
                model,
                weight: 0.0,
                least_loss: losses.fold(1.0, f64::min),
            });
        }
        let max_log_evidence = log_evidences.iter().copied().reduce(f64::max)?;
        for (member, log_evidence) in members.iter_mut().zip(log_evidences) {
            member.weight = libm::exp(log_evidence - max_log_evidence);
        }
        let weight_sum: f64 = members.iter().map(|member| member.weight).sum();
        let mean_evidence = libm::exp(max_log_evidence) * weight_sum / members.len() as f64;
        members.retain(|member| member.weight >= WARM_START.min_relative_weight);
        members.iter_mut().for_each(|member| member.weight /= weight_sum);
        Some(Self { members, objective_weights, mean_evidence })
    }

    /// Σ wᵢ `compute_term`(Lᵢ(x), Lᵢ∗) at each of `points`.
    fn sum_terms(
        &mut self,
        space: &SearchSpace,
        points: &PointMatrix,
        compute_term: impl Fn(f64, f64) -> f64,
    ) -> Vec<f64> {
        let stored_values = to_stored_values(space, points);
        let mut sums = vec![0.0; points.len()];
        for Member { source, model, weight, least_loss } in &mut self.members {
            for (sum, prediction) in
                sums.iter_mut().zip(model.predict(source, space, &stored_values))
            {
                let loss = prediction.compute_expected_loss(&self.objective_weights);
                *sum += *weight * compute_term(loss, *least_loss);
            }
        }
        sums
    }

    /// The best trials of the sources, in the study's space. Parameters that they lack are NaN.
    fn get_best_points(&self, space: &SearchSpace) -> Vec<Vec<f64>> {
        let count = WARM_START.start_point_count.div_ceil(self.members.len());
        let mut points = Vec::new();
        for Member { source, .. } in &self.members {
            let rows = &source.ranked_rows[..count.min(source.ranked_rows.len())];
            points.extend(source.observations.get_points(space, rows).iter().map(<[f64]>::to_vec));
        }
        points
    }

    fn maximize_transfer_acquisition(
        &mut self,
        context: &SamplingContext,
        rng: &mut Rng,
    ) -> Option<ScoredPoint> {
        let start_points = self.get_best_points(context.space);
        maximize(context, &start_points, WARM_START.generation_count, rng, |block| {
            self.sum_terms(context.space, block, |loss, least_loss| (least_loss - loss).max(0.0))
        })
    }

    fn maximize_prior_weighted_ei(
        &mut self,
        context: &SamplingContext,
        entry: &mut SurrogateCacheEntry,
        rng: &mut Rng,
    ) -> Option<ScoredPoint> {
        let (observations, space) = (context.observations, context.space);
        let SurrogateCacheEntry { surrogate, ranking, .. } = entry;
        let mut start_points = self.get_best_points(space);
        let best_rows = &ranking.rows[..ranking.rows.len().min(LANES)];
        start_points.extend(observations.get_points(space, best_rows).iter().map(<[f64]>::to_vec));
        let mut incumbents = Incumbents::new(surrogate, observations, ranking);
        let pending = context.get_pending_points(MODEL_BASED.max_pending_count);
        for (posterior, point_count) in surrogate.condition_on_pending(&pending) {
            incumbents.add_pending_fantasies(surrogate, &posterior, point_count);
        }
        let params = AcquisitionParams {
            exploration_weight: 1.0,
            constraint_margin: 0.0,
            uses_hypervolume: true,
        };
        let acquisition = ConstrainedLogEi::new(surrogate, &incumbents, params, rng);
        let prior_weight = WARM_START.prior_strength / observations.len() as f64;
        maximize(context, &start_points, WARM_START.generation_count, rng, |block| {
            let log_ei = acquisition.evaluate(&surrogate.predict_posterior(block));
            let log_prior = self.sum_terms(space, block, |loss, _| -prior_weight * loss);
            log_prior.iter().zip(*log_ei).map(|(prior, ei)| prior + f64::from(ei)).collect()
        })
    }

    /// The least loss among one random perturbation of each of the sources' best trials.
    fn vary_best_points(
        &mut self,
        context: &SamplingContext,
        rng: &mut Rng,
    ) -> Option<ScoredPoint> {
        let mut points = self.get_best_points(context.space);
        for point in &mut points {
            let pairs = point.iter_mut().zip(&context.space.params);
            for (x, _) in pairs.filter(|(_, param)| !param.is_categorical()) {
                *x += WARM_START.batch_step_size * rng.sample_irwin_hall();
            }
        }
        maximize(context, &points, 0, rng, |block| {
            self.sum_terms(context.space, block, |loss, _| -loss)
        })
    }
}

/// Changes one random coordinate, and each other with a random probability.
fn mutate(space: &SearchSpace, point: &mut [f64], rng: &mut Rng) {
    let stddev = WARM_START.max_step_size
        * libm::exp(-WARM_START.log_step_size_range * rng.sample_uniform());
    let (forced_dimension, mutation_rate) = (rng.sample_index(point.len()), rng.sample_uniform());
    for (dimension, (x, param)) in point.iter_mut().zip(&space.params).enumerate() {
        if param.is_categorical() {
            if dimension == forced_dimension {
                *x = param.sample_uniform(rng);
            }
        } else if dimension == forced_dimension {
            *x += stddev.max(1.0 / param.cardinality()) * rng.sample_irwin_hall();
        } else if rng.sample_bernoulli(mutation_rate) {
            *x += stddev * rng.sample_irwin_hall();
        }
    }
}

/// A (μ + 16) evolution strategy from `start_points`, whose NaN coordinates are sampled. Returns the
/// best admissible point.
fn maximize(
    context: &SamplingContext,
    start_points: &[Vec<f64>],
    generation_count: usize,
    rng: &mut Rng,
    mut compute_scores: impl FnMut(&PointMatrix) -> Vec<f64>,
) -> Option<ScoredPoint> {
    let (space, uniform_point) = (context.space, context.sample_uniform());
    let complete_point = |point: &Vec<f64>| {
        let pairs = point.iter().zip(&uniform_point);
        Vec::from_iter(pairs.map(|(&x, &uniform)| if x.is_nan() { uniform } else { x }))
    };
    let mut candidates = Vec::from_iter(start_points.iter().map(complete_point));
    let mut scored: Vec<ScoredPoint> = Vec::new();
    for _ in 0..=generation_count {
        for chunk in candidates.chunks_mut(LANES) {
            let mut block = PointMatrix::new(space.len(), LANES);
            for candidate in chunk {
                context.project(candidate);
                block.push(candidate.iter().copied());
            }
            scored
                .extend(compute_scores(&block).into_iter().zip(block.iter().map(<[f64]>::to_vec)));
        }
        // The sort is stable, so a mutation without an effect on the score is discarded.
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.dedup_by_key(|(score, _)| *score);
        let parent_count = scored.len().min(WARM_START.parent_count);
        let generate_offspring = |_| {
            let rank = (square(rng.sample_uniform()) * parent_count as f64) as usize;
            let mut offspring = scored[rank].1.clone();
            mutate(space, &mut offspring, rng);
            offspring
        };
        candidates = (0..LANES).map(generate_offspring).collect();
    }
    scored.into_iter().find(|(_, coordinates)| context.contains(coordinates))
}

impl WarmStart {
    /// A source without objective values is ignored.
    pub fn add_source(&mut self, source: PriorStudy) {
        if source.has_objectives() {
            self.0.push((source, None));
        }
    }

    /// The next point, or None if the study's own sampler is to propose it.
    pub fn propose(
        &mut self,
        context: &SamplingContext,
        surrogates: &mut SurrogateCache,
        criterion: DiversityCriterion,
    ) -> Option<Candidate> {
        if self.0.is_empty() {
            return None;
        }
        let pending_count = context.count_pending_trials();
        let trial_count = context.observations.len() + pending_count;
        if trial_count >= WARM_START.max_trial_count {
            return None;
        }
        let mut rng = context.create_rng(WARM_START_STREAM);
        let full_count =
            WARM_START.base_trial_count + WARM_START.trials_per_dimension * context.space.len();
        if !rng.sample_bernoulli(square(full_count as f64 / trial_count as f64)) {
            return None;
        }
        let mut ensemble = Ensemble::new(self, context, &mut rng)?;
        if !rng.sample_bernoulli(ensemble.mean_evidence) {
            return None;
        }
        let min_improvement = if trial_count == 0 { 0.0 } else { WARM_START.min_improvement };
        let design_point = ensemble.maximize_transfer_acquisition(context, &mut rng);
        let (_, coordinates) = match design_point {
            Some((improvement, _)) if improvement >= min_improvement => design_point,
            _ if context.observations.len() >= WARM_START.min_observation_count => {
                let entry = surrogates.get_or_fit(context.observations, context.space, criterion);
                ensemble.maximize_prior_weighted_ei(context, entry, &mut rng)
            }
            // A first batch has no results to model. Its other half stays space-filling.
            _ if pending_count > 0 && !context.trial_number.is_multiple_of(2) => {
                ensemble.vary_best_points(context, &mut rng)
            }
            _ => None,
        }?;
        Some(coordinates.into())
    }
}
