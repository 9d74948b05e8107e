//! A bounded copy of the measurements of one output.

use rustc_hash::FxHashMap;

use super::QUERIES;
use crate::gp::{MAX_FINITE_VALUE, OutputKind};
use crate::numeric::random::hash_string;
use crate::observations::Observations;
use crate::space::{PointMatrix, SearchSpace};

/// The quantity to model.
pub enum Output {
    Objective(usize),
    Constraint(String),
    /// Any other quantity, by trial number.
    Custom(FxHashMap<u64, f64>),
}

pub struct Dataset {
    pub(super) points: PointMatrix,
    /// One finite value per point. An objective is minimised.
    pub(super) values: Vec<f64>,
    /// −1 for a maximised objective, else 1: the factor from `values` to the told values.
    pub(super) sign: f64,
    /// `Constraint` only for one whose minimum is 0, such as a pass/fail indicator.
    pub(super) kind: OutputKind,
    /// The number of rows with a finite value, before subsampling.
    pub(super) observation_count: usize,
}

impl Dataset {
    /// Copies from the first `row_count` rows of `observations`.
    pub fn new(
        observations: &Observations,
        row_count: usize,
        space: &SearchSpace,
        output: &Output,
    ) -> Self {
        let (sign, key) = match output {
            Output::Objective(index) => (observations.objective_signs[*index], 0),
            Output::Constraint(name) => (1.0, hash_string(name)),
            Output::Custom(_) => (1.0, 0),
        };
        let get_value = |row: usize| match output {
            Output::Objective(index) if observations.is_complete[row] => {
                observations.get_objectives(row)[*index]
            }
            Output::Objective(_) => f64::NAN,
            Output::Constraint(_) => {
                let (layout, cells) = observations.constraints.get_row(row);
                layout.get_value(cells, key, 0)
            }
            Output::Custom(values) => {
                *values.get(&observations.trial_numbers[row]).unwrap_or(&f64::NAN)
            }
        };
        let rows: Vec<usize> =
            (0..row_count).filter(|&row| get_value(row).abs() < MAX_FINITE_VALUE).collect();
        let sampled_rows = subsample(&rows);
        let values: Vec<f64> = sampled_rows.iter().map(|&row| get_value(row)).collect();
        let is_clipped = matches!(output, Output::Constraint(_))
            && values.iter().copied().reduce(f64::min) == Some(0.0);
        let kind = if is_clipped { OutputKind::Constraint } else { OutputKind::Objective };
        Self {
            points: observations.get_points(space, &sampled_rows),
            values,
            sign,
            kind,
            observation_count: rows.len(),
        }
    }
}

/// At most `max_dataset_size` of `items`: the first ones, in which a search explores most, and an
/// evenly spaced sample of the rest.
pub(super) fn subsample(items: &[usize]) -> Vec<usize> {
    if items.len() <= QUERIES.max_dataset_size {
        return items.to_vec();
    }
    let (head, tail) = items.split_at(QUERIES.max_dataset_size / 4);
    let count = QUERIES.max_dataset_size - head.len();
    let sampled = (1..=count).map(|index| tail[index * tail.len() / count - 1]);
    head.iter().copied().chain(sampled).collect()
}

/// The mean squared coordinate difference. Different choices, or a parameter that only one point
/// uses, count as the distance of half a range.
pub(super) fn compute_squared_distance(space: &SearchSpace, a: &[f64], b: &[f64]) -> f64 {
    let squares = space.params.iter().zip(a).zip(b).map(|((param, a), b)| {
        if a == b || (a.is_nan() && b.is_nan()) {
            0.0
        } else if a.is_nan() || b.is_nan() || param.is_categorical() {
            0.25
        } else {
            (a - b) * (a - b)
        }
    });
    squares.sum::<f64>() / space.len().max(1) as f64
}

/// Farthest-point traversal (Gonzalez 1985): up to `count` indices, each with its squared distance
/// from the earlier ones, in descending order of that distance.
pub(super) fn order_by_distance(
    space: &SearchSpace,
    points: &PointMatrix,
    count: usize,
) -> Vec<(usize, f64)> {
    let mut remaining: Vec<(usize, f64)> = (0..points.len()).map(|i| (i, f64::INFINITY)).collect();
    let mut order = Vec::with_capacity(count);
    while order.len() < count
        && let Some(farthest) =
            (0..remaining.len()).min_by(|&a, &b| remaining[b].1.total_cmp(&remaining[a].1))
    {
        let selected = remaining.swap_remove(farthest);
        for (index, distance) in &mut remaining {
            *distance = distance.min(compute_squared_distance(
                space,
                points.get_row(selected.0),
                points.get_row(*index),
            ));
        }
        order.push(selected);
    }
    order
}
