//! When a sampler may propose a point again.

use crate::config::DUPLICATES;
use crate::observations::{DiversityCriterion, Observations};
use crate::space::SearchSpace;
use crate::surrogate::SurrogateCache;

#[derive(Clone, Copy, PartialEq)]
pub enum DuplicatePolicy {
    AllowAll,
    /// The objective is noisy, so a finished trial's point may be evaluated again.
    AllowReplicates,
    /// No finished or pending trial has the same value for every parameter.
    RejectExact,
    /// Nor is one expected to have the same values for the parameters that the trial will use.
    RejectPredicted,
}

/// Whether points of a discrete space should be evaluated again.
///
/// Only a replicate distinguishes noise from a rugged deterministic function. One is allowed once
/// much of the space has been evaluated and the surrogate estimates noise; its result then decides.
pub fn should_replicate(
    observations: &Observations,
    space: &SearchSpace,
    surrogates: &mut SurrogateCache,
    criterion: DiversityCriterion,
) -> bool {
    if space.len() == 0
        || !space.is_discrete()
        || observations.len() < DUPLICATES.min_replicate_observation_count
    {
        return false;
    }
    let duplicates = &observations.duplicates;
    if duplicates.identical_replicate_count + duplicates.differing_replicate_count > 0 {
        return duplicates.differing_replicate_count > 0;
    }
    // In a define-by-run space, the surrogate mistakes what it cannot represent for noise.
    !duplicates.has_dependent_ranges()
        && duplicates.is_only_branch(
            space,
            observations.len(),
            DUPLICATES.min_replicate_observation_count,
        )
        && observations.len() as f64 >= DUPLICATES.min_replicate_coverage * space.cardinality()
        && surrogates.get_or_fit(observations, space, criterion).surrogate.estimate_noise_fraction()
            >= DUPLICATES.min_noise_fraction
}
