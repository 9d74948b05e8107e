//! Maximises an acquisition function by a short evolutionary search, 16 candidates at a time.

use super::{AcquisitionFunction, CandidateGenerator, ParentPool};
use crate::config::OPTIMIZER;
use crate::numeric::random::Rng;
use crate::numeric::simd::LANES;
use crate::numeric::square;
use crate::space::{Param, PointMatrix, SearchSpace};
use crate::surrogate::Surrogate;

/// The set of points over which the acquisition function is maximised.
pub trait SearchDomain {
    fn space(&self) -> &SearchSpace;

    /// Moves `coordinates` to the nearest valid values, and sets the fixed parameters.
    fn project(&self, coordinates: &mut [f64]);

    /// Whether `coordinates` may be proposed. Those of inactive parameters are NaN.
    fn contains(&self, coordinates: &[f64]) -> bool;
}

/// A uniform coordinate. That of a number may be out of range, and is then projected to the bound.
fn resample(param: &Param, rng: &mut Rng) -> f64 {
    if param.is_categorical() {
        return param.sample_uniform(rng);
    }
    (1.0 + 2.0 * OPTIMIZER.resample_overshoot) * rng.sample_uniform() - OPTIMIZER.resample_overshoot
}

struct ScoredCandidate {
    score: f32,
    coordinates: Vec<f64>,
}

pub struct AcquisitionOptimizer<'a> {
    domain: &'a dyn SearchDomain,
    surrogate: &'a mut Surrogate,
    acquisition: &'a dyn AcquisitionFunction,
    parents: &'a ParentPool,
    /// The best candidates, best first. The first is always in the domain.
    pool: Vec<ScoredCandidate>,
    /// Each target's warped posterior mean at the best candidate.
    best_means: Vec<f32>,
}

impl<'a> AcquisitionOptimizer<'a> {
    pub fn new(
        domain: &'a dyn SearchDomain,
        surrogate: &'a mut Surrogate,
        acquisition: &'a dyn AcquisitionFunction,
        parents: &'a ParentPool,
    ) -> Self {
        Self { domain, surrogate, acquisition, parents, pool: Vec::new(), best_means: Vec::new() }
    }

    /// Scores `count` candidates from `generator`.
    pub fn sample_initial_candidates(
        &mut self,
        generator: &impl CandidateGenerator,
        count: usize,
        rng: &mut Rng,
    ) {
        self.score_candidates(count, |optimizer, candidate| {
            let space = optimizer.domain.space();
            generator.generate_candidate(space, optimizer.parents, rng, candidate);
        });
    }

    /// Scores a block of mutations of the best candidates so far.
    pub fn refine_candidates(&mut self, rng: &mut Rng) {
        if !self.pool.is_empty() {
            self.score_candidates(LANES, |optimizer, candidate| optimizer.mutate(rng, candidate));
        }
    }

    /// Scores a few large mutations of one parent, mostly along one dimension, to reach other basins.
    pub fn sample_exploratory_candidates(&mut self, rng: &mut Rng) {
        let parent = self.parents.select_parent(rng, OPTIMIZER.exploratory_selection_pressure);
        let forced_dimension = rng.sample_index(parent.len());
        let is_multivariate = rng.sample_bernoulli(OPTIMIZER.exploratory_multivariate_probability);
        let mutation_rate = if is_multivariate { square(rng.sample_uniform()) } else { 0.0 };
        let is_mutated: Vec<bool> = (0..parent.len())
            .map(|dimension| dimension == forced_dimension || rng.sample_bernoulli(mutation_rate))
            .collect();
        let params = &self.domain.space().params;
        self.score_candidates(OPTIMIZER.exploratory_candidate_count, |_, candidate| {
            candidate.copy_from_slice(parent);
            for ((x, param), &is_mutated) in candidate.iter_mut().zip(params).zip(&is_mutated) {
                if is_mutated || x.is_nan() {
                    let perturbed = *x + OPTIMIZER.exploratory_stddev * rng.sample_irwin_hall();
                    let is_perturbed = !param.is_categorical()
                        && (0.0..=1.0).contains(&perturbed)
                        && rng.sample_bernoulli(OPTIMIZER.exploratory_perturbation_probability);
                    *x = if is_perturbed { perturbed } else { param.sample_uniform(rng) };
                }
            }
        });
    }

    /// The coordinates of the best candidate, and each target's unwarped posterior median there.
    /// None if no candidate was in the domain.
    pub fn into_best_candidate(self) -> Option<(Vec<f64>, Vec<f64>)> {
        let best = self.pool.into_iter().next()?;
        let medians = self.best_means.iter().zip(&self.surrogate.warps);
        Some((best.coordinates, medians.map(|(&mean, warp)| warp.invert(mean)).collect()))
    }

    /// Scores `count` candidates, each written by `generate`.
    fn score_candidates(&mut self, count: usize, mut generate: impl FnMut(&Self, &mut [f64])) {
        let mut candidate = vec![0.0; self.domain.space().len()];
        for first_index in (0..count).step_by(LANES) {
            let mut block = PointMatrix::new(candidate.len(), LANES);
            for _ in first_index..count.min(first_index + LANES) {
                generate(self, &mut candidate);
                self.parents.clamp_to_interior(&mut candidate);
                self.domain.project(&mut candidate);
                block.push(candidate.iter().copied());
            }
            self.score_block(&block);
        }
    }

    fn score_block(&mut self, block: &PointMatrix) {
        let posterior = self.surrogate.predict_posterior(block);
        let log_acquisition = self.acquisition.evaluate(&posterior);
        let compute_score = |(lane, candidate)| {
            (log_acquisition[lane] - self.parents.compute_distance_penalty(candidate), lane)
        };
        let mut scores: Vec<(f32, usize)> = block.iter().enumerate().map(compute_score).collect();
        scores.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (score, lane) in scores {
            let candidate = block.get_row(lane);
            let rank = self.pool.partition_point(|other| other.score > score);
            // An equal score marks a point that the surrogate cannot distinguish from a member.
            let is_distinct = self.pool.get(rank).is_none_or(|other| other.score != score);
            // Only the best must be in the domain: the others serve only as parents of mutations.
            if rank < OPTIMIZER.pool_size
                && is_distinct
                && (rank > 0 || self.is_in_domain(candidate))
            {
                self.pool.truncate(OPTIMIZER.pool_size - 1);
                self.pool.insert(rank, ScoredCandidate { score, coordinates: candidate.to_vec() });
                if rank == 0 {
                    self.best_means = posterior.means.iter().map(|mean| mean[lane]).collect();
                }
            }
        }
    }

    fn is_in_domain(&self, candidate: &[f64]) -> bool {
        let mut masked = candidate.to_vec();
        self.surrogate.encoder.conditions.mask_inactive(&mut masked);
        self.domain.contains(&masked)
    }

    /// Writes a uniform, differential (Storn and Price 1997) or Gaussian mutation of a pool member.
    fn mutate(&self, rng: &mut Rng, candidate: &mut [f64]) {
        let (space, pool) = (self.domain.space(), &self.pool);
        let uniform = rng.sample_uniform();
        let rank = (uniform * uniform * uniform * pool.len() as f64) as usize;
        candidate.copy_from_slice(&pool[rank].coordinates);
        if rng.sample_bernoulli(OPTIMIZER.resample_probability) {
            let dimension = rng.sample_index(space.len());
            candidate[dimension] = resample(&space.params[dimension], rng);
        } else if pool.len() > 2 && rng.sample_bernoulli(OPTIMIZER.differential_probability) {
            let better = &pool[rng.sample_index(pool.len() / 2)].coordinates;
            let other = &pool[rng.sample_index(pool.len())].coordinates;
            let weight = OPTIMIZER.min_differential_weight
                + OPTIMIZER.differential_weight_range * rng.sample_uniform();
            for (j, param) in
                space.params.iter().enumerate().filter(|&(j, _)| better[j] != other[j])
            {
                let shifted = candidate[j] + weight * (better[j] - other[j]);
                candidate[j] = if param.is_categorical() { better[j] } else { shifted };
            }
        } else {
            let step_size = libm::exp(-OPTIMIZER.log_step_size_range * rng.sample_uniform());
            let mutation_rate = square(rng.sample_uniform());
            self.parents.perturb_point(space, candidate, step_size, mutation_rate, rng);
        }
    }
}
