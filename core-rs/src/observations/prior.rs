//! The trials of an earlier study: one source of a warm start.

use super::{DiversityCriterion, Observations, rank_rows};
use crate::error::{Result, ensure};
use crate::space::SearchSpace;

pub struct PriorStudy {
    /// The source's own search space, which may only overlap with that of the new study.
    pub space: SearchSpace,
    pub observations: Observations,
    /// For each objective of the new study, the index of the source's objective that predicts it.
    pub objective_indices: Vec<usize>,
    /// All rows, best first.
    pub ranked_rows: Vec<usize>,
}

impl PriorStudy {
    pub fn new(
        space: SearchSpace,
        observations: Observations,
        objective_indices: Vec<usize>,
    ) -> Result<Self> {
        let objective_count = observations.objective_count();
        ensure!(
            objective_indices.iter().all(|&index| index < objective_count),
            "objective_indices must be below the source's {objective_count} objectives"
        );
        let rows = (0..observations.len()).collect();
        let ranked_rows =
            rank_rows(&observations, rows, usize::MAX, DiversityCriterion::CrowdingDistance);
        Ok(Self { space, observations, objective_indices, ranked_rows })
    }

    /// Whether a row has objective values, so that a model can be fitted.
    pub fn has_objectives(&self) -> bool {
        self.ranked_rows.iter().any(|&row| self.observations.has_objectives(row))
    }

    /// Whether `space` has one of the source's parameters.
    pub fn overlaps(&self, space: &SearchSpace) -> bool {
        space.layout.keys.iter().any(|&key| self.space.layout.contains(key))
    }
}
