//! The objective values that improvement is measured against.

use crate::config::ACQUISITION;
use crate::gp::{InverseWarp, MAX_FINITE_VALUE};
use crate::numeric::simd::min;
use crate::observations::Observations;
use crate::surrogate::{Posterior, Ranking, Surrogate};

#[derive(Clone)]
pub struct Incumbents {
    /// With one objective, the best warped value. With several, the normalised Pareto front,
    /// row-major. Empty until a feasible point is known.
    pub(super) values: Vec<f32>,
    /// For each objective, the map from warped to normalised values.
    pub(super) inverse_warps: Vec<InverseWarp>,
}

/// The minimum and the width of an objective's finite values in `rows`, if the width is positive.
fn compute_range(
    observations: &Observations,
    rows: &[usize],
    objective: usize,
) -> Option<(f64, f64)> {
    let values = rows.iter().map(|&row| observations.get_objectives(row)[objective]);
    let finite = values.filter(|y| y.abs() < MAX_FINITE_VALUE);
    let (low, high) = finite.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)));
    (high > low).then_some((low, high - low))
}

impl Incumbents {
    pub fn new(surrogate: &Surrogate, observations: &Observations, ranking: &Ranking) -> Self {
        let objective_count = observations.objective_count();
        let get_best_rows = |min_count| ranking.get_best_feasible_rows(observations, min_count);
        let create_inverse_warp = |objective: usize| {
            let (low, width) = [ACQUISITION.min_normalization_count, usize::MAX]
                .into_iter()
                .find_map(|count| compute_range(observations, &get_best_rows(count), objective))
                .unwrap_or((0.0, 1.0));
            surrogate.warps[objective].create_inverse(low, width)
        };
        let inverse_warps = (0..objective_count).map(create_inverse_warp).collect();
        let mut incumbents = Self { values: Vec::new(), inverse_warps };
        let best_rows = get_best_rows(ACQUISITION.min_incumbent_count);
        for point in surrogate.denoise_objectives(observations, &best_rows).chunks(objective_count)
        {
            incumbents.insert(point.iter().copied());
        }
        incumbents
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    fn insert(&mut self, warped_objectives: impl Iterator<Item = f32>) {
        if self.inverse_warps.len() == 1 {
            self.values = Vec::from_iter(warped_objectives.chain(self.values.pop()).reduce(min));
        } else {
            let pairs = warped_objectives.zip(&self.inverse_warps);
            self.values.extend(pairs.map(|(value, inverse_warp)| inverse_warp.apply(value)));
        }
    }

    /// Inserts the posterior means of the first `point_count` points that are predicted feasible.
    pub fn add_pending_fantasies(
        &mut self,
        surrogate: &Surrogate,
        posterior: &Posterior,
        point_count: usize,
    ) {
        let (objectives, constraints) = posterior.means.split_at(self.inverse_warps.len());
        for lane in 0..point_count {
            let mut pairs = constraints.iter().zip(surrogate.get_constraint_thresholds());
            if !self.is_empty() && pairs.all(|(mean, threshold)| mean[lane] <= threshold) {
                self.insert(objectives.iter().map(|mean| mean[lane]));
            }
        }
    }
}
