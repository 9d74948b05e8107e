//! Greedy hypervolume subset selection: each step selects the point that adds the most hypervolume.
//!
//! Notation: a front of n points a with m objectives, normalised to the unit cube; the reference
//! point r; unit directions λ from r towards the origin.
//!
//! For m = 2 the contributions are exact. For m > 2 the hypervolume is approximated by the R2
//! indicator of Shang et al. 2018, which takes time linear in m:
//!
//! HV(A) ∝ mean over λ of (max over a in A of minⱼ (rⱼ − aⱼ) / λⱼ)ᵐ.

use std::collections::BinaryHeap;
use std::sync::LazyLock;

use super::order_by_crowding_distance;
use crate::config::HYPERVOLUME;
use crate::numeric::argsort_descending;
use crate::numeric::random::Rng;
use crate::numeric::simd::{
    F32x16, from_fn, iter_lanes_mut, max, min, prevent_loop_vectorization, reduce_sum,
    simd_dispatch, splat,
};
use crate::space::PointMatrix;

const DIRECTION_BLOCK_COUNT: usize = HYPERVOLUME.direction_block_count;

/// One number per direction.
type DirectionValues = [F32x16; DIRECTION_BLOCK_COUNT];

/// For each objective j, 1 / λⱼ of fixed random directions, which are not yet normalised.
static INVERSE_DIRECTIONS: LazyLock<Vec<DirectionValues>> = LazyLock::new(|| {
    let mut rng = Rng::new(0);
    let mut inverses = vec![[splat(0.0); DIRECTION_BLOCK_COUNT]; 64];
    for inverse in iter_lanes_mut(inverses.as_flattened_mut()) {
        *inverse = (1.0 / (rng.sample_normal().abs() + 1e-3)) as f32;
    }
    inverses
});

/// The indices of a normalised, lexicographically sorted `front`, in order of selection.
pub fn order_by_hypervolume_contribution(front: &PointMatrix) -> Vec<usize> {
    if front.dimension_count() == 2 { order_exactly(front) } else { order_approximately(front) }
}

/// Each selected point splits a segment of the front in two, and contributions in one segment do
/// not depend on selections in another.
fn order_exactly(front: &PointMatrix) -> Vec<usize> {
    let mut contributions = vec![0.0; front.len()];
    let mut segments = vec![(0..front.len(), HYPERVOLUME.reference, HYPERVOLUME.reference)];
    while let Some((segment, right, top)) = segments.pop() {
        let compute_area = |i| ((right - front.get_row(i)[0]) * (top - front.get_row(i)[1]), i);
        let areas = segment.clone().map(compute_area);
        if let Some((area, selected)) = areas.reduce(|a, b| if b.0 > a.0 { b } else { a }) {
            contributions[selected] = area;
            if area > 0.0 {
                segments.push((segment.start..selected, front.get_row(selected)[0], top));
                segments.push((selected + 1..segment.end, right, front.get_row(selected)[1]));
            }
        }
    }
    argsort_descending(&contributions)
}

/// For each point and direction, (minⱼ (rⱼ − aⱼ) / λⱼ)ᵐ.
#[inline(always)]
fn compute_cone_volumes(front: &PointMatrix) -> Vec<DirectionValues> {
    let objective_count = front.dimension_count();
    let inverse_directions = INVERSE_DIRECTIONS.iter().cycle().take(objective_count);
    let mut norms = [splat(0.0); DIRECTION_BLOCK_COUNT];
    for inverses in inverse_directions.clone() {
        for (norm, inverse) in norms.iter_mut().zip(inverses) {
            *norm = from_fn(|i| norm[i] + 1.0 / (inverse[i] * inverse[i]));
        }
    }
    for norm in &mut norms {
        *norm = from_fn(|i| (norm[i] / objective_count as f32).sqrt());
    }
    let mut volumes = vec![[splat(0.0); DIRECTION_BLOCK_COUNT]; front.len()];
    for (point_volumes, point) in volumes.iter_mut().zip(front.iter()) {
        for (block, volume) in point_volumes.iter_mut().enumerate() {
            let mut ray_length = splat(f32::MAX);
            for (inverses, value) in inverse_directions.clone().zip(point) {
                prevent_loop_vectorization();
                let distance = (HYPERVOLUME.reference - value) as f32;
                ray_length = from_fn(|i| min(distance * inverses[block][i], ray_length[i]));
            }
            *volume = splat(1.0);
            for _ in 0..objective_count.min(HYPERVOLUME.max_exponent) {
                *volume = from_fn(|i| volume[i] * ray_length[i] * norms[block][i]);
            }
        }
    }
    volumes
}

simd_dispatch! {
    /// Lazy greedy selection (Minoux 1978): contributions only shrink, so one that is still the
    /// largest after its update is the maximum. Points that contribute in no direction follow by
    /// crowding distance.
    fn order_approximately(front: &PointMatrix) -> Vec<usize> {
        let volumes = compute_cone_volumes(front);
        let mut covered = [splat(0.0); DIRECTION_BLOCK_COUNT];
        // The bits of non-negative floats sort as the floats do.
        let mut upper_bounds: BinaryHeap<_> = (0..front.len()).map(|i| (u32::MAX, i)).collect();
        let mut order = Vec::with_capacity(front.len());
        let mut is_selected = vec![false; front.len()];
        while let Some((_, index)) = upper_bounds.pop() {
            let mut gains = splat(0.0);
            for (volume, covered) in volumes[index].iter().zip(&covered) {
                prevent_loop_vectorization();
                gains = from_fn(|i| gains[i] + max(volume[i] - covered[i], 0.0));
            }
            let contribution = reduce_sum(gains).to_bits();
            if contribution > 0 && upper_bounds.peek().is_some_and(|next| next.0 > contribution) {
                upper_bounds.push((contribution, index));
            } else if contribution > 0 {
                for (covered, volume) in covered.iter_mut().zip(&volumes[index]) {
                    prevent_loop_vectorization();
                    *covered = from_fn(|i| max(volume[i], covered[i]));
                }
                order.push(index);
                is_selected[index] = true;
            }
        }
        order.extend(order_by_crowding_distance(front).into_iter().filter(|&i| !is_selected[i]));
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mutually non-dominated points on the unit sphere, in lexicographic order.
    fn sample_front(seed: u64, point_count: usize, objective_count: usize) -> PointMatrix {
        let mut rng = Rng::new(seed);
        let mut sample_point = || {
            let point: Vec<f64> = (0..objective_count).map(|_| rng.sample_normal().abs()).collect();
            let norm = point.iter().map(|x| x * x).sum::<f64>().sqrt();
            point.iter().map(|x| x / norm).collect()
        };
        let mut points: Vec<Vec<f64>> = (0..point_count).map(|_| sample_point()).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut front = PointMatrix::new(objective_count, point_count);
        points.into_iter().for_each(|point| front.push(point));
        front
    }

    /// The exact hypervolume of `subset`, by slicing along each objective from `objective` on.
    fn compute_hypervolume(front: &PointMatrix, subset: &[usize], objective: usize) -> f64 {
        if objective == front.dimension_count() {
            return 1.0;
        }
        let get_value = |&index: &usize| front.get_row(index)[objective];
        let mut sorted = subset.to_vec();
        sorted.sort_by(|a, b| get_value(a).total_cmp(&get_value(b)));
        let compute_slice = |end: usize| {
            let upper = sorted.get(end).map_or(HYPERVOLUME.reference, get_value);
            let height = upper - get_value(&sorted[end - 1]);
            height * compute_hypervolume(front, &sorted[..end], objective + 1)
        };
        (1..=sorted.len()).map(compute_slice).sum()
    }

    fn select_naively(front: &PointMatrix, count: usize) -> Vec<usize> {
        let mut selected: Vec<usize> = Vec::new();
        for _ in 0..count {
            let remaining = (0..front.len()).filter(|index| !selected.contains(index));
            let volumes = remaining.map(|index| {
                (compute_hypervolume(front, &[&selected, &[index][..]].concat(), 0), index)
            });
            selected.push(volumes.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1);
        }
        selected
    }

    #[test]
    fn two_objective_order_equals_naive_greedy_selection() {
        for seed in 0..10 {
            let front = sample_front(seed, 25, 2);
            assert_eq!(order_by_hypervolume_contribution(&front), select_naively(&front, 25));
        }
    }

    #[test]
    fn approximate_subsets_have_nearly_the_hypervolume_of_naive_greedy_selection() {
        for (objective_count, seed) in [3, 4, 5].into_iter().cycle().zip(0..12) {
            let front = sample_front(seed, 30, objective_count);
            let mut order = order_by_hypervolume_contribution(&front);
            let expected = select_naively(&front, 8);
            for count in [4, 8] {
                let ratio = compute_hypervolume(&front, &order[..count], 0)
                    / compute_hypervolume(&front, &expected[..count], 0);
                assert!(ratio > 0.9, "seed {seed}, {count} points: ratio {ratio}");
            }
            order.sort_unstable();
            assert!(order.into_iter().eq(0..30));
        }
    }
}
