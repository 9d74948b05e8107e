//! The samplers, and the state that each caches for a study.

mod cmaes;
mod context;
mod duplicate_policy;
mod local;
mod model_based;
mod nsga2;
mod options;
mod parzen;
mod portfolio;
mod repair;
mod tpe;
mod trust_region;
mod warm_start;

pub use context::{Candidate, SamplingContext};
pub use duplicate_policy::DuplicatePolicy;
pub use nsga2::Nsga2Options;
pub use options::OptionValue;
pub use repair::PointRepair;
pub use tpe::TpeOptions;
pub use warm_start::WarmStart;

use crate::config::SAMPLING;
use crate::error::Result;
use crate::observations::{DiversityCriterion, Observations};
use crate::space::SearchSpace;
use crate::surrogate::SurrogateCache;

#[derive(Clone, PartialEq)]
enum Algorithm {
    Random,
    Tpe(tpe::TpeSettings),
    Nsga2(nsga2::Nsga2Settings),
}

/// An algorithm with its options and seed. The study's history holds its state.
pub struct Sampler {
    pub(crate) seed: u64,
    algorithm: Algorithm,
}

impl Sampler {
    pub fn random(seed: u64) -> Self {
        Self { seed, algorithm: Algorithm::Random }
    }

    pub fn tpe(seed: u64, options: TpeOptions) -> Result<Self> {
        Ok(Self { seed, algorithm: Algorithm::Tpe(options.resolve()?) })
    }

    pub fn nsga2(seed: u64, options: Nsga2Options) -> Result<Self> {
        Ok(Self { seed, algorithm: Algorithm::Nsga2(options.resolve()?) })
    }

    /// The options with their defaults filled in. A default that adapts to the study is omitted.
    pub fn options(&self) -> Vec<(&'static str, OptionValue)> {
        let options = match &self.algorithm {
            Algorithm::Random => Vec::new(),
            Algorithm::Tpe(settings) => settings.list_options(),
            Algorithm::Nsga2(settings) => settings.list_options(),
        };
        options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The criterion of the algorithm's ranking. None if it does not learn from results.
    pub(crate) fn get_diversity_criterion(&self) -> Option<DiversityCriterion> {
        match self.algorithm {
            Algorithm::Random => None,
            Algorithm::Tpe(_) => Some(tpe::CRITERION),
            Algorithm::Nsga2(_) => Some(nsga2::CRITERION),
        }
    }

    pub(crate) fn select_duplicate_policy(
        &self,
        observations: &Observations,
        space: &SearchSpace,
        surrogates: &mut SurrogateCache,
    ) -> DuplicatePolicy {
        let (is_published, criterion) = match &self.algorithm {
            Algorithm::Random => return DuplicatePolicy::AllowAll,
            Algorithm::Tpe(settings) => (settings.is_published, tpe::CRITERION),
            Algorithm::Nsga2(settings) => (settings.is_published, nsga2::CRITERION),
        };
        if !is_published
            && duplicate_policy::should_replicate(observations, space, surrogates, criterion)
        {
            DuplicatePolicy::AllowReplicates
        } else {
            DuplicatePolicy::RejectPredicted
        }
    }
}

/// An algorithm's state for one study. It is only a cache: a proposal depends on `context` alone.
trait SamplerState: Send {
    fn propose(&mut self, context: &SamplingContext, surrogates: &mut SurrogateCache) -> Candidate;
}

struct RandomSearch;

impl SamplerState for RandomSearch {
    fn propose(&mut self, context: &SamplingContext, _: &mut SurrogateCache) -> Candidate {
        context.sample_uniform().into()
    }
}

/// An LRU cache of sampler states, least recently used first. A state does not depend on the seed.
#[derive(Default)]
pub(crate) struct SamplerStateCache(Vec<(Algorithm, Box<dyn SamplerState>)>);

impl SamplerStateCache {
    pub fn propose(
        &mut self,
        sampler: &Sampler,
        context: &SamplingContext,
        surrogates: &mut SurrogateCache,
    ) -> Candidate {
        if context.space.len() == 0 {
            return Vec::new().into();
        }
        let algorithm = &sampler.algorithm;
        let objective_count = context.observations.objective_count();
        let state = match (self.0.iter().position(|(other, _)| other == algorithm), algorithm) {
            (Some(index), _) => self.0.remove(index).1,
            (None, Algorithm::Random) => Box::new(RandomSearch),
            (None, Algorithm::Tpe(settings)) => settings.create_state(objective_count),
            (None, Algorithm::Nsga2(settings)) => settings.create_state(),
        };
        if self.0.len() == SAMPLING.max_cached_state_count {
            self.0.remove(0);
        }
        self.0.push_mut((algorithm.clone(), state)).1.propose(context, surrogates)
    }
}
