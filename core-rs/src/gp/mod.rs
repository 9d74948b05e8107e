//! Gaussian-process regression in single precision, 16 points at a time.
//!
//! This module knows points and numbers, not trials. Equation numbers refer to Rasmussen and
//! Williams 2006, *Gaussian Processes for Machine Learning* (GPML).

mod cholesky;
mod hyperparameters;
mod input_warp;
mod kernel;
mod likelihood;
mod outliers;
mod priors;
mod probit;
#[cfg(test)]
mod reference;
mod regressor;
mod warp;

pub use hyperparameters::{Hyperparameters, fit_hyperparameters};
pub use input_warp::Standardization;
pub use kernel::{InputBlock, InputShape};
pub use outliers::shrink_outliers;
pub use regressor::GaussianProcess;
pub use warp::{InverseWarp, LINEAR_WARP_INDEX, MAX_FINITE_VALUE, OutputKind, OutputWarp};
