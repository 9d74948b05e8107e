//! What the local methods share: the subspace that they search, its metric, and quadratic models.

mod known_constraints;
mod metric;
mod quadratic;
mod subspace;
#[cfg(test)]
pub mod testing;

pub use metric::Metric;
pub use quadratic::{Quadratic, Regression};
pub use subspace::{Subspace, is_continuous};

pub use crate::observations::StepKind;

/// A finished trial, as a local method sees it.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Coordinates in the subspace.
    pub point: Vec<f64>,
    /// The objective, then each constraint; all finite. Empty if the trial failed or was pruned.
    pub outputs: Vec<f64>,
}

impl Sample {
    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }
}

pub struct LocalProposal {
    /// Coordinates in the subspace.
    pub point: Vec<f64>,
    pub kind: StepKind,
    pub radius: f64,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    /// It reached a local optimum, or the resolution of double precision.
    Converged,
    /// It gains too little to go on.
    Stalled,
    /// Another method found a better point, or the run used up its trials.
    Interrupted,
}
