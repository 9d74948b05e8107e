//! Gaussian-process models of a study's objectives and constraints.
//!
//! [`SurrogateCache`] belongs to the study's history and keeps up-to-date surrogates for any sampler
//! or query. [`Surrogate::fit`] builds one from any other training rows.

mod cache;
mod diagnostics;
mod encoder;
mod model;
mod targets;
mod training_set;
mod transfer;

pub use cache::{SurrogateCache, SurrogateCacheEntry};
pub use encoder::InputEncoder;
pub use model::{Posterior, Surrogate};
pub use training_set::Ranking;
pub use transfer::{SourceModel, compute_log_evidence};
