//! Candidate generation: the best observed points, and random variations of them.

use crate::config::OPTIMIZER;
use crate::numeric::random::Rng;
use crate::numeric::square;
use crate::observations::Observations;
use crate::space::{PointMatrix, SearchSpace};
use crate::surrogate::SurrogateCacheEntry;

/// A sampler's source of initial candidates for the acquisition optimiser.
pub trait CandidateGenerator {
    /// Writes the coordinates of one candidate. They need not be within bounds.
    fn generate_candidate(
        &self,
        space: &SearchSpace,
        parents: &ParentPool,
        rng: &mut Rng,
        candidate: &mut [f64],
    );
}

/// One numeric dimension's term of the distance penalty: `weight` · (x − `mean`)².
struct PenaltyTerm {
    dimension: usize,
    mean: f64,
    weight: f64,
}

/// The best observed points, from which candidates are derived.
pub struct ParentPool {
    /// Best first. An inactive parameter is imputed from the best parent in which it is active.
    pub points: PointMatrix,
    /// The surrogate's input scales, which are the unit of a perturbation.
    scales: Vec<f64>,
    is_multi_objective: bool,
    penalty_terms: Vec<PenaltyTerm>,
    /// The range to which candidates are clamped in each dimension.
    bounds: Vec<(f64, f64)>,
}

impl ParentPool {
    pub fn new(
        observations: &Observations,
        space: &SearchSpace,
        entry: &SurrogateCacheEntry,
        max_parent_count: usize,
    ) -> Self {
        let (ranking, scales) = (&entry.ranking, entry.surrogate.encoder.scales.clone());
        let parent_count = (entry.row_count.div_ceil(OPTIMIZER.parent_divisor))
            .max(ranking.front_size)
            .max(OPTIMIZER.min_parent_count)
            .min(max_parent_count)
            .min(ranking.rows.len());
        let observed = observations.get_points(space, &ranking.rows[..parent_count]);
        let imputed: Vec<f64> = (0..space.len())
            .map(|dimension| {
                observed.get_column(dimension).find(|x| !x.is_nan()).unwrap_or(f64::NAN)
            })
            .collect();
        let mut points = PointMatrix::new(space.len(), parent_count);
        for point in observed.iter() {
            let pairs = point.iter().zip(&imputed);
            points.push(pairs.map(|(&x, &imputed)| if x.is_nan() { imputed } else { x }));
        }

        let weights = OPTIMIZER.distance_penalty_weights;
        let full_weight = weights[observations.objective_count().min(weights.len()) - 1];
        let ramp = (entry.row_count as f64 / OPTIMIZER.full_penalty_observation_count)
            .max(space.len() as f64 / OPTIMIZER.full_penalty_dimension_count);
        let total_weight = full_weight * square(ramp.min(1.0));
        let create_term = |dimension: usize| {
            let count = parent_count as f64;
            let mean = points.get_column(dimension).sum::<f64>() / count;
            let scatter: f64 = points.get_column(dimension).map(|x| square(x - mean)).sum();
            // The input scale acts as one pseudo-observation of the variance.
            let weight = total_weight / space.len() as f64 * (count + 1.0)
                / (scatter + square(scales[dimension]));
            PenaltyTerm { dimension, mean, weight }
        };
        let penalty_terms = (0..space.len())
            .filter(|&j| !space.params[j].is_categorical() && !imputed[j].is_nan())
            .map(create_term)
            .collect();
        let compute_bounds = |dimension: usize| {
            if space.params[dimension].cardinality().is_finite() {
                return (f64::NEG_INFINITY, f64::INFINITY);
            }
            let in_range = points.get_column(dimension).filter(|x| (0.0..=1.0).contains(x));
            let best = in_range.take(ranking.front_size.max(1));
            let distances = best.map(|x| [x, 1.0 - x].map(|d| OPTIMIZER.bound_approach_factor * d));
            let [lower, upper] = distances
                .fold([OPTIMIZER.bound_distance; 2], |a, b| [a[0].min(b[0]), a[1].min(b[1])]);
            (lower, 1.0 - upper)
        };
        let bounds = (0..space.len()).map(compute_bounds).collect();
        let is_multi_objective = observations.objective_count() > 1;
        Self { points, scales, is_multi_objective, penalty_terms, bounds }
    }

    /// Moves continuous coordinates away from the bounds that no best point has approached.
    pub fn clamp_to_interior(&self, point: &mut [f64]) {
        point.iter_mut().zip(&self.bounds).for_each(|(x, &(low, high))| *x = x.clamp(low, high));
    }

    /// A random parent. With one objective its rank quantile is U^`selection_pressure` for a uniform
    /// U. With several, all parents are equally likely.
    pub fn select_parent(&self, rng: &mut Rng, selection_pressure: usize) -> &[f64] {
        let uniform = rng.sample_uniform();
        let exponent = if self.is_multi_objective { 1 } else { selection_pressure };
        let quantile = (1..exponent).fold(uniform, |power, _| power * uniform);
        self.points.get_row((quantile * self.points.len() as f64) as usize)
    }

    /// Perturbs one random coordinate, and each other with probability `mutation_rate`, with a
    /// standard deviation of `step_size` input scales.
    pub fn perturb_point(
        &self,
        space: &SearchSpace,
        point: &mut [f64],
        step_size: f64,
        mutation_rate: f64,
        rng: &mut Rng,
    ) {
        let forced_dimension = rng.sample_index(point.len());
        let resample_probability = OPTIMIZER.categorical_mutation_rate * step_size * mutation_rate;
        for (dimension, (x, param)) in point.iter_mut().zip(&space.params).enumerate() {
            let stddev = step_size * self.scales[dimension];
            let is_forced = dimension == forced_dimension;
            if param.is_categorical() {
                if is_forced || rng.sample_bernoulli(resample_probability) {
                    *x = (param.choice_order())
                        .filter(|_| rng.sample_bernoulli(OPTIMIZER.ordinal_neighbor_probability))
                        .and_then(|order| order.sample_neighbor(*x, rng))
                        .unwrap_or_else(|| param.sample_uniform(rng));
                }
            } else if is_forced {
                *x += stddev.max(1.0 / param.cardinality()) * rng.sample_irwin_hall();
            } else {
                // A multiplication, because a random branch would be mispredicted.
                let indicator = f64::from(rng.sample_bernoulli(mutation_rate));
                *x += indicator * stddev * rng.sample_irwin_hall();
            }
        }
    }

    /// A weighted squared Mahalanobis distance from the parents. Subtracted from the log acquisition
    /// value, it acts as a Gaussian prior on the location of the optimum.
    pub fn compute_distance_penalty(&self, point: &[f64]) -> f32 {
        let terms = self.penalty_terms.iter();
        terms.map(|term| term.weight * square(point[term.dimension] - term.mean)).sum::<f64>()
            as f32
    }
}
