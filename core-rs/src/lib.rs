//! The sampling core of tunad. It has no I/O and no clock.
//!
//! A [`History`] holds one study's trials and proposes points in a [`SearchSpace`] with a
//! [`Sampler`]. Inside the crate every objective is minimised, and NaN marks a missing value.
//!
//! Each module imports only from those below it:
//!
//! | Module | Contents |
//! |---|---|
//! | `python` | The PyO3 bindings |
//! | `observation_log` | Bulk loading of observations |
//! | `history` | A study's observations and caches |
//! | `queries` | Predictions, importances and noise-aware recommendations |
//! | `samplers` | TPE, NSGA-II, their Bayesian optimisation loop, and the local methods |
//! | `acquisition` | Acquisition functions and their optimiser |
//! | `surrogate` | Gaussian-process models of a study's objectives and constraints |
//! | `gp` | Gaussian-process regression |
//! | `observations` | Finished and pending trials, and their ranking |
//! | `pareto` | Dominance, diversity criteria and the Pareto archive |
//! | `space` | Parameters, search spaces, parameter constraints and conditions |
//! | `numeric` | SIMD blocks, special functions and random numbers |
//! | `config`, `error` | Tuned constants, and the error type |
//!
//! A default proposal passes through [`History::propose`], `Tpe::propose`,
//! `ModelBasedSampler::propose`, `AcquisitionOptimizer` and `ConstrainedLogEi::evaluate`.

mod acquisition;
mod config;
mod error;
mod gp;
mod history;
mod numeric;
mod observation_log;
mod observations;
mod pareto;
#[cfg(feature = "python")]
mod python;
mod queries;
mod samplers;
mod space;
mod surrogate;

pub use error::{InvalidArgumentError, Result};
pub use history::{History, Proposal};
pub use observation_log::{RecordLayout, replay_observations};
pub use observations::{Observation, Outcome};
pub use queries::{Dataset, GlobalSurrogate, Output, PooledResults, Prediction, Recommendation};
pub use samplers::{Nsga2Options, OptionValue, Sampler, TpeOptions};
pub use space::{Condition, Param, SearchSpace};
