//! Constrained NSGA-II (Deb et al. 2002).
//!
//! By default its real-coded offspring are the initial candidates of [`ModelBasedSampler`], and the
//! published operators are the fallback.

use super::model_based::{ModelBasedSampler, ModelBasedSettings};
use super::options::{OptionList, OptionValue, validate_count, validate_float};
use super::{Candidate, SamplerState, SamplingContext};
use crate::acquisition::{CandidateGenerator, ParentPool};
use crate::config::{NSGA2, SAMPLING};
use crate::error::Result;
use crate::numeric::random::Rng;
use crate::observations::{DiversityCriterion, EliteSet};
use crate::space::{Param, SearchSpace};
use crate::surrogate::SurrogateCache;

const MATING_STREAM: u64 = 0;
pub const CRITERION: DiversityCriterion = DiversityCriterion::CrowdingDistance;

/// The user's options, before validation.
#[derive(Default)]
pub struct Nsga2Options {
    pub published: bool,
    pub population_size: Option<f64>,
    pub mutation_prob: Option<f64>,
    pub crossover_prob: Option<f64>,
    pub swapping_prob: Option<f64>,
}

#[derive(Clone, PartialEq)]
pub struct Nsga2Settings {
    pub is_published: bool,
    population_size: usize,
    /// None is the reciprocal of the number of parameters.
    mutation_probability: Option<f64>,
    crossover_probability: f64,
    swapping_probability: f64,
}

impl Nsga2Options {
    pub(super) fn resolve(self) -> Result<Nsga2Settings> {
        Ok(Nsga2Settings {
            is_published: self.published,
            population_size: validate_count(
                "population_size",
                self.population_size,
                2.0,
                10_000.0,
            )?
            .unwrap_or(NSGA2.population_size),
            mutation_probability: validate_float("mutation_prob", self.mutation_prob, 0.0, 1.0)?,
            crossover_probability: validate_float("crossover_prob", self.crossover_prob, 0.0, 1.0)?
                .unwrap_or(NSGA2.crossover_probability),
            swapping_probability: validate_float("swapping_prob", self.swapping_prob, 0.0, 1.0)?
                .unwrap_or(NSGA2.swapping_probability),
        })
    }
}

impl Nsga2Settings {
    pub(super) fn list_options(&self) -> OptionList {
        vec![
            ("published", Some(OptionValue::Bool(self.is_published))),
            ("population_size", Some(OptionValue::Integer(self.population_size))),
            ("mutation_prob", self.mutation_probability.map(OptionValue::Float)),
            ("crossover_prob", Some(OptionValue::Float(self.crossover_probability))),
            ("swapping_prob", Some(OptionValue::Float(self.swapping_probability))),
        ]
    }

    pub(super) fn create_state(&self) -> Box<dyn SamplerState> {
        let model_based_settings = ModelBasedSettings {
            max_parent_count: self.population_size,
            diversity_criterion: CRITERION,
            min_candidate_block_count: NSGA2.min_candidate_block_count,
            initial_candidate_count: None,
            considers_pending: true,
        };
        Box::new(Nsga2 {
            settings: self.clone(),
            population: EliteSet::new(self.population_size, self.population_size, CRITERION),
            model_based: (!self.is_published).then(|| ModelBasedSampler::new(model_based_settings)),
        })
    }

    fn get_mutation_probability(&self, space: &SearchSpace) -> f64 {
        self.mutation_probability.unwrap_or(1.0 / space.len() as f64)
    }

    /// The probability that a gene of one offspring comes from the second parent.
    fn sample_swapping_probability(&self, rng: &mut Rng) -> f64 {
        if rng.sample_bernoulli(self.crossover_probability) {
            self.swapping_probability
        } else {
            0.0
        }
    }

    /// The published operators: uniform crossover, and mutation by uniform resampling.
    fn generate_offspring(&self, context: &SamplingContext, population: &[usize]) -> Vec<f64> {
        let (space, mut rng) = (context.space, context.create_rng(MATING_STREAM));
        let rows = [(); 2].map(|()| population[select_by_tournament(&mut rng, population.len())]);
        let parents = context.observations.get_points(space, &rows);
        let swapping_probability = self.sample_swapping_probability(&mut rng);
        let mutation_probability = self.get_mutation_probability(space);
        let sample_gene = |(dimension, param): (usize, &Param)| {
            let mut rng = context.create_param_rng(dimension);
            let donor = usize::from(rng.sample_bernoulli(swapping_probability));
            let genes = [donor, 1 - donor].map(|parent| parents.get_row(parent)[dimension]);
            // A gene from outside the current range is missing.
            match genes
                .into_iter()
                .find(|gene| param.is_categorical() && !gene.is_nan() || (0.0..=1.0).contains(gene))
            {
                Some(gene) if !rng.sample_bernoulli(mutation_probability) => gene,
                _ => param.sample_uniform(&mut rng),
            }
        };
        let mut offspring: Vec<f64> = space.params.iter().enumerate().map(sample_gene).collect();
        // A copy of a parent would waste a trial, so one gene gets a small mutation.
        if parents.iter().any(|parent| parent == offspring) {
            let (j, log2_index) =
                (rng.sample_index(space.len()), NSGA2.duplicate_mutation_log2_index);
            offspring[j] =
                mutate_polynomially(&space.params[j], offspring[j], log2_index, &mut rng);
        }
        offspring
    }
}

struct Nsga2 {
    settings: Nsga2Settings,
    population: EliteSet,
    model_based: Option<ModelBasedSampler>,
}

impl SamplerState for Nsga2 {
    fn propose(&mut self, context: &SamplingContext, surrogates: &mut SurrogateCache) -> Candidate {
        if let Some(model_based) = &mut self.model_based {
            let design_size = SAMPLING.initial_design_size.min(self.settings.population_size);
            if context.observations.len() < design_size {
                return context.sample_latin_hypercube(design_size).into();
            }
            if let Some(candidate) = model_based.propose(context, surrogates, &self.settings) {
                return candidate;
            }
        }
        match self.population.get_survivors(context.observations) {
            [] => context.sample_uniform().into(),
            population => self.settings.generate_offspring(context, population).into(),
        }
    }
}

/// Binary tournament selection of an index into a population that is sorted best first.
fn select_by_tournament(rng: &mut Rng, population_size: usize) -> usize {
    rng.sample_index(population_size).min(rng.sample_index(population_size))
}

/// x^(1 / (η + 1)) for a distribution index η with η + 1 = 2^`log2_index`.
fn compute_distribution_root(x: f64, log2_index: usize) -> f64 {
    (0..log2_index).fold(x, |x, _| x.sqrt())
}

/// Polynomial mutation (Deb and Goyal 1996). A categorical gene is resampled.
fn mutate_polynomially(param: &Param, gene: f64, log2_index: usize, rng: &mut Rng) -> f64 {
    if param.is_categorical() {
        return param.sample_uniform(rng);
    }
    let step = (1.0 - compute_distribution_root(rng.sample_uniform(), log2_index))
        .max(NSGA2.min_discrete_step / param.cardinality());
    param.snap(if rng.sample_bernoulli(0.5) { gene + step } else { gene - step })
}

/// Simulated binary crossover (Deb and Agrawal 1995) or differential mutation (Storn and Price
/// 1997), followed by polynomial mutation.
impl CandidateGenerator for Nsga2Settings {
    fn generate_candidate(
        &self,
        space: &SearchSpace,
        parents: &ParentPool,
        rng: &mut Rng,
        candidate: &mut [f64],
    ) {
        let [first, second, third] = [(); 3]
            .map(|()| parents.points.get_row(select_by_tournament(rng, parents.points.len())));
        let swapping_probability = self.sample_swapping_probability(rng);
        let is_differential =
            rng.sample_bernoulli(NSGA2.differential_probability) && swapping_probability > 0.0;
        let mutation_probability = self.get_mutation_probability(space);
        for (j, param) in space.params.iter().enumerate() {
            let mut gene = first[j];
            if is_differential && !param.is_categorical() {
                gene += NSGA2.differential_weight * (second[j] - third[j]);
            } else if rng.sample_bernoulli(swapping_probability) {
                gene = second[j];
                if !param.is_categorical() {
                    let uniform = 1.0 - rng.sample_uniform();
                    let root = compute_distribution_root(uniform, NSGA2.crossover_log2_index);
                    let spread_factor = if rng.sample_bernoulli(0.5) { root } else { 1.0 / root };
                    gene += 0.5 * (spread_factor - 1.0) * (second[j] - first[j]);
                }
            }
            candidate[j] = if gene.is_nan() {
                param.sample_uniform(rng)
            } else if rng.sample_bernoulli(mutation_probability) {
                mutate_polynomially(param, gene, NSGA2.mutation_log2_index, rng)
            } else {
                gene
            };
        }
    }
}
