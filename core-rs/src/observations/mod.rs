//! A study's finished and pending trials, and their ranking.

mod duplicates;
mod finished;
mod local_tag;
mod penalties;
mod pending;
mod prior;
mod ranking;
mod sparse_table;
mod suggestion_tree;

pub use finished::{Observation, Observations, Outcome, RankTier};
pub use local_tag::{LocalMethod, LocalTag, StepKind};
pub use pending::{PendingTrials, ProposedValue};
pub use prior::PriorStudy;
pub use ranking::{DiversityCriterion, EliteSet, rank_rows};
