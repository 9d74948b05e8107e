//! The Parzen estimator of TPE (Bergstra et al. 2011, section 4.2).
//!
//! It is a mixture of one component of weight 1 per observation and one prior component of weight
//! w₀. Each component is a product of one kernel per parameter:
//!
//! - Numeric: a normal density truncated to [0, 1]. The prior's has mean 0.5 and bandwidth 1.
//! - Categorical, with C choices: the observed choice with probability 1 / (1 + C w₀ / (n + 1)),
//!   and otherwise a uniform choice (Aitchison and Aitken 1976). The prior's is uniform.

use crate::config::TPE;
use crate::numeric::random::Rng;
use crate::numeric::simd::{
    F32x16, LANES, from_fn, max, min, pack_blocks, prevent_loop_vectorization, simd_dispatch, splat,
};
use crate::numeric::special::{NORMAL_PDF_AT_ZERO, compute_normal_survival, ln, log_sum_exp};
use crate::space::{Param, PointMatrix, SearchSpace};

/// The kernels of one parameter, with one lane per component.
enum Kernels {
    Numeric {
        centers: Vec<F32x16>,
        inverse_bandwidths: Vec<F32x16>,
    },
    Categorical {
        /// NaN for a uniform kernel.
        centers: Vec<F32x16>,
        keep_probability: f64,
        /// The log probability of a kernel's centre, minus that of another choice.
        log_match_ratio: f32,
    },
}

pub struct ParzenEstimator {
    kernels: Vec<Kernels>,
    /// Each component's log weight plus its log normalising constants. The prior is last.
    log_coefficients: Vec<F32x16>,
    observation_count: usize,
    prior_weight: f64,
}

/// The first and last key of each cluster, a maximal run of non-empty buckets of [0, 1], in order.
/// A key packs a centre above its index, and non-negative floats compare as their bits do.
fn find_clusters(centers: &[F32x16], bucket_count: usize) -> Vec<(u64, u64)> {
    // Adding 2²³ rounds to an integer and leaves it in the low bits.
    const ROUNDING_OFFSET: f32 = 8_388_608.0;
    // One bucket on each side of the range stays empty, and the last collects NaN.
    let nan_bucket = bucket_count + 3;
    let mut buckets = Vec::with_capacity(centers.len() * LANES);
    for block in centers {
        prevent_loop_vectorization();
        let rounded = from_fn(|i| {
            min(block[i] * bucket_count as f32, (nan_bucket - 1) as f32) + (ROUNDING_OFFSET + 1.0)
        });
        buckets.extend(rounded.map(|x| x.to_bits() as u16));
    }
    let mut is_occupied = vec![false; nan_bucket + 1];
    buckets.iter().for_each(|&bucket| is_occupied[usize::from(bucket)] = true);
    let mut is_border = vec![false; nan_bucket + 1];
    for (flag, &[lower, bucket, upper]) in
        is_border[1..].iter_mut().zip(is_occupied.array_windows())
    {
        *flag = bucket & !(lower & upper);
    }

    // Compaction without a branch, which the processor could not predict.
    let (mut border_indices, mut border_count) = (vec![0; buckets.len()], 0);
    for (index, &bucket) in buckets.iter().enumerate() {
        border_indices[border_count] = index as u32;
        border_count += usize::from(is_border[usize::from(bucket)]);
    }
    let mut key_ranges = vec![(u64::MAX, 0); nan_bucket];
    for index in border_indices[..border_count].iter().map(|&index| index as usize) {
        let key = u64::from(centers[index / LANES][index % LANES].to_bits()) << 32 | index as u64;
        let (first, last) = &mut key_ranges[usize::from(buckets[index])];
        (*first, *last) = (key.min(*first), key.max(*last));
    }
    let mut clusters: Vec<(u64, u64)> = Vec::with_capacity(border_count);
    for bucket in (1..nan_bucket).filter(|&bucket| is_border[bucket]) {
        match clusters.last_mut() {
            Some((_, last)) if is_occupied[bucket - 1] => *last = key_ranges[bucket].1,
            _ => clusters.push(key_ranges[bucket]),
        }
    }
    clusters
}

/// For each centre in [0, 1], the inverse of the larger distance to its two neighbours, or of
/// `min_bandwidth` if that is larger. A NaN centre gets the prior's 1.
fn compute_inverse_bandwidths(centers: &[F32x16], min_bandwidth: f32) -> Vec<F32x16> {
    // Within a cluster, neighbours are closer than two buckets, and so than `min_bandwidth`.
    let bucket_count = ((2.0 / min_bandwidth) as usize + 1).next_power_of_two();
    let key_ranges = find_clusters(centers, bucket_count);
    let max_inverse = 1.0 / min_bandwidth;
    let mut inverses: Vec<F32x16> = centers
        .iter()
        .map(|block| from_fn(|i| if block[i].is_nan() { 1.0 } else { max_inverse }))
        .collect();
    let mut widen_kernel = |key: u64, bandwidth: f32| {
        let index = key as u32 as usize;
        let inverse = &mut inverses[index / LANES][index % LANES];
        *inverse = min(1.0 / bandwidth, *inverse);
    };
    let get_center = |key: u64| f32::from_bits((key >> 32) as u32);
    for &[(_, lower), (upper, _)] in key_ranges.array_windows() {
        let distance = get_center(upper) - get_center(lower);
        widen_kernel(lower, distance);
        widen_kernel(upper, distance);
    }
    if let [(first, last)] = key_ranges[..]
        && first == last
    {
        widen_kernel(first, 0.5);
    }
    inverses
}

impl ParzenEstimator {
    /// Fits to `dimensions` of `points`. Bandwidths shrink with `group_size`, the n of the group
    /// that the points belong to. A missing parameter gets the prior's kernel, and a point that
    /// lacks all `dimensions` is omitted.
    pub fn fit(
        space: &SearchSpace,
        dimensions: &[usize],
        points: &PointMatrix,
        group_size: usize,
        prior_weight: f64,
    ) -> Self {
        let points: Vec<&[f64]> =
            points.iter().filter(|point| dimensions.iter().any(|&j| !point[j].is_nan())).collect();
        let observation_count = points.len();
        let log_weights = (0..observation_count + 1)
            .map(|i| if i < observation_count { 0.0 } else { libm::log(prior_weight) as f32 });
        let mut log_coefficients = pack_blocks(log_weights, f32::NEG_INFINITY);
        let fit_kernels = |&dimension: &usize| {
            let param = &space.params[dimension];
            // The prior's lane and the padding are NaN.
            let mut centers = vec![splat(f32::NAN); log_coefficients.len()];
            for (block, points) in centers.iter_mut().zip(points.chunks(LANES)) {
                block.iter_mut().zip(points).for_each(|(x, point)| *x = point[dimension] as f32);
            }
            if let Some(choice_count) = param.choice_count() {
                let smoothing = choice_count as f64 * prior_weight / (group_size + 1) as f64;
                let keep_probability = 1.0 / (1.0 + smoothing);
                Kernels::categorical(centers, choice_count, keep_probability, &mut log_coefficients)
            } else {
                let min_bandwidth = (1.0 / (group_size + 2).min(TPE.max_bandwidth_divisor) as f64)
                    .max(TPE.min_discrete_bandwidth / param.cardinality());
                Kernels::numeric(centers, min_bandwidth as f32, &mut log_coefficients)
            }
        };
        let kernels = dimensions.iter().map(fit_kernels).collect();
        Self { kernels, log_coefficients, observation_count, prior_weight }
    }

    pub fn sample_component(&self, rng: &mut Rng) -> usize {
        let total_weight = self.observation_count as f64 + self.prior_weight;
        ((rng.sample_uniform() * total_weight) as usize).min(self.observation_count)
    }

    /// Samples from the kernel of `component` for `param`, the estimator's dimension at `axis`.
    pub fn sample_coordinate(
        &self,
        component: usize,
        axis: usize,
        param: &Param,
        rng: &mut Rng,
    ) -> f64 {
        let get = |blocks: &[F32x16]| f64::from(blocks[component / LANES][component % LANES]);
        match &self.kernels[axis] {
            Kernels::Categorical { centers, keep_probability, .. } => {
                let is_kept = !get(centers).is_nan() && rng.sample_bernoulli(*keep_probability);
                if is_kept { get(centers) } else { param.sample_uniform(rng) }
            }
            // Rejection sampling. A bandwidth is at most 1, so at least a third are accepted.
            Kernels::Numeric { centers, inverse_bandwidths } => loop {
                let x = get(centers) + rng.sample_normal() / get(inverse_bandwidths);
                if (0.0..=1.0).contains(&x) {
                    break param.snap(x);
                }
            },
        }
    }

    /// The log density times the total weight at `points`, which have the estimator's dimensions.
    pub fn compute_unnormalized_log_densities(&self, points: &PointMatrix) -> Vec<f32> {
        evaluate_mixture(&self.kernels, &self.log_coefficients, points)
    }
}

/// Each constructor adds the kernels' log normalising constants to `log_coefficients`.
impl Kernels {
    fn categorical(
        centers: Vec<F32x16>,
        choice_count: usize,
        keep_probability: f64,
        log_coefficients: &mut [F32x16],
    ) -> Self {
        let uniform = 1.0 / choice_count as f64;
        let mismatch = (1.0 - keep_probability).max(1e-12) * uniform;
        let (log_uniform, log_mismatch) = (libm::log(uniform) as f32, libm::log(mismatch) as f32);
        for (sum, center) in log_coefficients.iter_mut().zip(&centers) {
            *sum =
                from_fn(|i| sum[i] + if center[i].is_nan() { log_uniform } else { log_mismatch });
        }
        Self::Categorical {
            centers,
            keep_probability,
            log_match_ratio: libm::log1p(keep_probability / mismatch) as f32,
        }
    }

    fn numeric(
        mut centers: Vec<F32x16>,
        min_bandwidth: f32,
        log_coefficients: &mut [F32x16],
    ) -> Self {
        for block in &mut centers {
            prevent_loop_vectorization();
            *block = from_fn(|i| min(1.0, max(0.0, block[i])) + 0.0);
        }
        let inverse_bandwidths = compute_inverse_bandwidths(&centers, min_bandwidth);
        for block in &mut centers {
            prevent_loop_vectorization();
            *block = from_fn(|i| if block[i].is_nan() { 0.5 } else { block[i] });
        }
        add_truncated_normal_constants(&centers, &inverse_bandwidths, log_coefficients);
        Self::Numeric { centers, inverse_bandwidths }
    }
}

simd_dispatch! {
    fn add_truncated_normal_constants(
        centers: &[F32x16],
        inverse_bandwidths: &[F32x16],
        log_coefficients: &mut [F32x16],
    ) {
        for ((center, scale), sum) in centers.iter().zip(inverse_bandwidths).zip(log_coefficients) {
            prevent_loop_vectorization();
            let constants = from_fn(|i| {
                let lower_tail = compute_normal_survival(center[i] * scale[i]);
                let upper_tail = compute_normal_survival((1.0 - center[i]) * scale[i]);
                NORMAL_PDF_AT_ZERO * scale[i] / (1.0 - lower_tail - upper_tail)
            });
            *sum = from_fn(|i| sum[i] + ln(constants[i]));
        }
    }

    fn evaluate_mixture(
        kernels: &[Kernels],
        log_coefficients: &[F32x16],
        points: &PointMatrix,
    ) -> Vec<f32> {
        let mut terms = log_coefficients.to_vec();
        let mut log_densities = Vec::with_capacity(points.len());
        for point in points.iter() {
            terms.copy_from_slice(log_coefficients);
            for (kernels, &x) in kernels.iter().zip(point) {
                let x = x as f32;
                match kernels {
                    Kernels::Numeric { centers, inverse_bandwidths: scales } => {
                        for ((term, center), scale) in terms.iter_mut().zip(centers).zip(scales) {
                            prevent_loop_vectorization();
                            let z = from_fn(|i| (x - center[i]) * scale[i]);
                            *term = from_fn(|i| term[i] - 0.5 * z[i] * z[i]);
                        }
                    }
                    Kernels::Categorical { centers, log_match_ratio: ratio, .. } => {
                        for (term, center) in terms.iter_mut().zip(centers) {
                            prevent_loop_vectorization();
                            *term = from_fn(|i| term[i] + if x == center[i] { *ratio } else { 0.0 });
                        }
                    }
                }
            }
            log_densities.push(log_sum_exp(&terms));
        }
        log_densities
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::special::tests::compute_exact_normal_cdf;
    use crate::numeric::square;

    /// The density at `x` of the kernel at `center`, among all `centers` of its dimension.
    fn evaluate_numeric_kernel(centers: &[f64], center: f64, x: f64) -> f64 {
        let lower = centers.iter().filter(|&&c| c < center).map(|c| center - c).reduce(f64::min);
        let upper = centers.iter().filter(|&&c| c > center).map(|c| c - center).reduce(f64::min);
        let distance = lower.into_iter().chain(upper).reduce(f64::max).unwrap_or(0.5);
        let bandwidth = distance.max(1.0 / (centers.len() + 2).min(100) as f64);
        let (mean, stddev) = if center.is_nan() { (0.5, 1.0) } else { (center, bandwidth) };
        let mass = compute_exact_normal_cdf((1.0 - mean) / stddev)
            - compute_exact_normal_cdf(-mean / stddev);
        libm::exp(-0.5 * square((x - mean) / stddev))
            / (std::f64::consts::TAU.sqrt() * stddev * mass)
    }

    #[test]
    fn bandwidths_match_those_of_the_sorted_centers() {
        let mut rng = Rng::new(0);
        for case in 0..500 {
            let (count, min_bandwidth) = (1 + case % 70, [0.01, 1.0 / 64.0, 0.3][case % 3]);
            // Clusters, duplicates and both bounds.
            let centers: Vec<f32> = (0..count)
                .map(|_| (libm::pow(rng.sample_uniform() * 1.1, 4.0) * 300.0).floor() / 300.0)
                .map(|x| x.min(1.0) as f32)
                .collect();
            let blocks = pack_blocks(centers.iter().copied(), f32::NAN);
            let inverses = compute_inverse_bandwidths(&blocks, min_bandwidth);
            let mut order: Vec<usize> = (0..count).collect();
            order.sort_by(|&a, &b| centers[a].total_cmp(&centers[b]));
            for (rank, &index) in order.iter().enumerate() {
                let neighbors = [order.get(rank.wrapping_sub(1)), order.get(rank + 1)];
                let distances =
                    neighbors.into_iter().flatten().map(|&i| (centers[i] - centers[index]).abs());
                let expected = distances.reduce(f32::max).unwrap_or(0.5).max(min_bandwidth);
                assert_eq!(inverses[index / LANES][index % LANES], 1.0 / expected, "case {case}");
            }
        }
    }

    #[test]
    fn density_matches_the_naive_mixture() {
        let params = vec![
            Param::real("x", 0.0, 1.0, false, None).unwrap(),
            Param::real("y", 1e-4, 1.0, true, None).unwrap(),
            Param::categorical("c", &["a", "b", "c"].map(String::from)).unwrap(),
        ];
        let (space, mut rng) = (SearchSpace::new(params).unwrap(), Rng::new(0));
        let mut sample_points = |count: usize, has_missing_values: bool| {
            let mut points = PointMatrix::new(3, count);
            for row in 0..count {
                let mut point = [0, 1, 2].map(|j| space.params[j].sample_uniform(&mut rng));
                if has_missing_values && row % 5 == 3 {
                    point[0] = f64::NAN;
                }
                points.push(point);
            }
            points
        };
        for count in [1, 2, 15, 16, 17, 200] {
            let (points, queries) = (sample_points(count, true), sample_points(10, false));
            let estimator = ParzenEstimator::fit(&space, &[0, 1, 2], &points, count, 1.0);
            let log_densities = estimator.compute_unnormalized_log_densities(&queries);
            let columns = [0, 1].map(|j| Vec::from_iter(points.get_column(j)));
            let smoothing = 1.0 / (count + 1) as f64;
            for (query, actual) in queries.iter().zip(log_densities) {
                let evaluate_component = |center: &[f64]| {
                    let [x, y] =
                        [0, 1].map(|j| evaluate_numeric_kernel(&columns[j], center[j], query[j]));
                    let smoothed =
                        (f64::from(center[2] == query[2]) + smoothing) / (1.0 + 3.0 * smoothing);
                    x * y * if center[2].is_nan() { 1.0 / 3.0 } else { smoothed }
                };
                let expected = points.iter().map(evaluate_component).sum::<f64>()
                    + evaluate_component(&[f64::NAN; 3]);
                assert!((f64::from(actual) - libm::log(expected)).abs() < 2e-4, "{count} points");
            }
        }
    }
}
