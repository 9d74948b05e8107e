//! Model queries: predictions, importances and noise-aware recommendations.
//!
//! A sampler's surrogate is fitted to the neighbourhood of the best trials. These queries use the
//! same Gaussian process, fitted to a space-filling sample of all trials. Each first copies a
//! bounded [`Dataset`] from the observations, so the fit can run while the study continues.

mod dataset;
mod global_surrogate;
mod importance;
mod recommendation;
mod warped_gp;

pub use dataset::{Dataset, Output};
pub use global_surrogate::{GlobalSurrogate, Prediction};
pub use recommendation::{PooledResults, Recommendation};

use crate::config::QUERIES;

/// The number of training points that the work budget allows each of `output_count` models.
fn get_training_size(output_count: usize, dimension_count: usize) -> usize {
    let size = (QUERIES.work_budget / (output_count * (dimension_count + 16)) as f64).sqrt();
    (size as usize).clamp(QUERIES.min_training_size, QUERIES.max_training_size)
}

/// The value at `fraction` of the sorted `values`, or 0 if there are none.
fn compute_quantile(values: impl Iterator<Item = f64>, fraction: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    let index = ((values.len() as f64 * fraction) as usize).min(values.len().saturating_sub(1));
    values.get(index).copied().unwrap_or(0.0)
}
