//! Hypervolume improvement, approximated by scalarisations along random rays (Shang et al. 2018;
//! Golovin and Zhang 2020).
//!
//! Notation as in `epsilon_indicator`, with m objectives, the reference point r, and unit directions
//! λ from r towards the origin. A point y dominates a ray up to s(y) = minⱼ (rⱼ − yⱼ) / λⱼ, and
//!
//! HVI(ŷ) ∝ mean over λ of max(s(ŷ)ᵐ − max over p in P of s(p)ᵐ, 0).
//!
//! HVI is zero for most candidates, so these are ordered by the epsilon indicator.

use super::epsilon_indicator::EpsilonIndicatorLogEi;
use super::{AcquisitionFunction, Incumbents};
use crate::config::{ACQUISITION, HYPERVOLUME};
use crate::numeric::random::Rng;
use crate::numeric::simd::{
    F32x16, LANES, from_fn, max, min, prevent_loop_vectorization, reduce, simd_dispatch, splat,
};
use crate::numeric::special::ln;
use crate::surrogate::Posterior;

pub struct LogHypervolumeImprovement<'a> {
    fallback: EpsilonIndicatorLogEi<'a>,
    /// 1 / (√m λⱼ), with one row per ray. The factor √m keeps s near 1.
    inverse_directions: Vec<f32>,
    /// For each ray, the front's largest sᵐ.
    dominated_volumes: Vec<f32>,
}

impl<'a> LogHypervolumeImprovement<'a> {
    pub fn new(incumbents: &'a Incumbents, exploration_weight: f32, rng: &mut Rng) -> Self {
        let objective_count = incumbents.inverse_warps.len();
        let mut inverse_directions = Vec::with_capacity(ACQUISITION.ray_count * objective_count);
        for _ in 0..ACQUISITION.ray_count {
            let start = inverse_directions.len();
            let sample_component = |_| rng.sample_irwin_hall().abs() as f32 + 1e-3;
            inverse_directions.extend((0..objective_count).map(sample_component));
            let direction = &mut inverse_directions[start..];
            let scale =
                (direction.iter().map(|x| x * x).sum::<f32>() / objective_count as f32).sqrt();
            direction.iter_mut().for_each(|x| *x = scale / *x);
        }
        let dominated_volumes = compute_dominated_volumes(incumbents, &inverse_directions);
        let fallback = EpsilonIndicatorLogEi { incumbents, exploration_weight };
        Self { fallback, inverse_directions, dominated_volumes }
    }
}

impl AcquisitionFunction for LogHypervolumeImprovement<'_> {
    fn evaluate(&self, posterior: &Posterior) -> F32x16 {
        let log_improvement = compute_log_improvement(self, posterior);
        let fallback = self.fallback.evaluate(posterior);
        from_fn(|i| max(log_improvement[i], fallback[i] - ACQUISITION.hypervolume_fallback_penalty))
    }
}

/// sᵐ along one ray for 16 points, given r − y for each objective.
#[inline(always)]
fn compute_volumes(distances: &[F32x16], inverse_direction: &[f32]) -> F32x16 {
    // The upper limit keeps the power finite.
    let mut length = splat(100.0);
    for (distance, inverse) in distances.iter().zip(inverse_direction) {
        prevent_loop_vectorization();
        length = from_fn(|i| min(max(distance[i], 0.0) * inverse, length[i]));
    }
    let mut volume = length;
    for _ in 1..distances.len().min(HYPERVOLUME.max_exponent) {
        volume = from_fn(|i| volume[i] * length[i]);
    }
    volume
}

simd_dispatch! {
    fn compute_dominated_volumes(incumbents: &Incumbents, inverse_directions: &[f32]) -> Vec<f32> {
        let objective_count = incumbents.inverse_warps.len();
        let reference = ACQUISITION.hypervolume_reference;
        let mut maxima = vec![splat(0.0); inverse_directions.len() / objective_count];
        for points in incumbents.values.chunks(LANES * objective_count) {
            let get_distance = |index| points.get(index).map_or(0.0, |y| reference - y);
            let distances: Vec<F32x16> = (0..objective_count)
                .map(|objective| from_fn(|i| get_distance(i * objective_count + objective)))
                .collect();
            for (maximum, ray) in maxima.iter_mut().zip(inverse_directions.chunks(objective_count)) {
                let volumes = compute_volumes(&distances, ray);
                *maximum = from_fn(|i| max(volumes[i], maximum[i]));
            }
        }
        maxima.into_iter().map(|maximum| reduce(maximum, max)).collect()
    }

    fn compute_log_improvement(function: &LogHypervolumeImprovement, posterior: &Posterior) -> F32x16 {
        let EpsilonIndicatorLogEi { incumbents, exploration_weight } = function.fallback;
        let offset = ACQUISITION.hypervolume_optimism * exploration_weight;
        let mut distances = Vec::with_capacity(incumbents.inverse_warps.len());
        for (objective, inverse_warp) in incumbents.inverse_warps.iter().enumerate() {
            let (mean, stddev) = (&posterior.means[objective], &posterior.stddevs[objective]);
            let bound = from_fn(|i| inverse_warp.apply(mean[i] - offset * stddev[i]));
            distances.push(from_fn(|i| ACQUISITION.hypervolume_reference - bound[i]));
        }
        let rays = function.inverse_directions.chunks(distances.len());
        let mut sum = splat(0.0);
        for (ray, dominated) in rays.zip(&function.dominated_volumes) {
            let volumes = compute_volumes(&distances, ray);
            sum = from_fn(|i| sum[i] + max(volumes[i] - dominated, 0.0));
        }
        let ray_count = function.dominated_volumes.len() as f32;
        from_fn(|i| if sum[i] > 1e-20 { ln(sum[i] / ray_count) } else { f32::MIN })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gp::{OutputKind, OutputWarp};

    #[test]
    fn improvement_is_proportional_to_the_added_area() {
        let warp = OutputWarp::fit(OutputKind::Objective, &[0.0, 0.5, 1.0], 1);
        let inverse_warps = vec![warp.create_inverse(0.0, 1.0); 2];
        let incumbents = Incumbents { values: vec![0.0, 1.0, 1.0, 0.0], inverse_warps };
        let points = [[0.5, 0.5], [0.2, 0.7], [0.1, 0.1], [1.05, 0.5]];
        let means = (0..2).map(|j| from_fn(|i| warp.apply(points[i % 4][j]))).collect();
        let posterior = Posterior { means, stddevs: vec![splat(0.0); 2] };
        let (mut rng, mut sums) = (Rng::new(0), [0.0; 4]);
        for _ in 0..100 {
            let function = LogHypervolumeImprovement::new(&incumbents, 1.0, &mut rng);
            let log_improvements = compute_log_improvement(&function, &posterior);
            sums.iter_mut().zip(&*log_improvements).for_each(|(sum, &x)| *sum += libm::expf(x));
        }
        for (sum, [x, y]) in sums.into_iter().zip(points) {
            let area = (1.0 - x).max(0.0) * (1.0 - y);
            assert!((f64::from(sum / sums[0]) * 0.25 - area).abs() <= 0.1 * area, "({x}, {y})");
        }
    }
}
