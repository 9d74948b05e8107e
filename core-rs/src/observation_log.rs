//! Bulk loading of observations from a flat array of numbers.

use crate::error::{InvalidArgumentError, Result};
use crate::history::History;
use crate::observations::{Observation, Outcome};
use crate::space::SearchSpace;

/// The search space and the constraint names that records share.
pub struct RecordLayout<'a> {
    pub space: &'a SearchSpace,
    pub constraint_names: Vec<String>,
}

/// Adds the observations in `records` to `history`, in order.
///
/// A record has seven numbers: its index in `layouts`, the trial number, its index in `outcomes`,
/// the step, the parameter violation, and the lengths of the values and of the prediction. Then
/// follow the point, the constraint values, the values and the prediction.
pub fn replay_observations(
    history: &mut History,
    layouts: &[RecordLayout],
    outcomes: &[Outcome],
    mut records: &[f64],
) -> Result<()> {
    let build_error = || InvalidArgumentError("records: a record is malformed".into());
    let mut constraints_by_layout: Vec<Vec<(String, f64)>> = layouts
        .iter()
        .map(|layout| layout.constraint_names.iter().map(|name| (name.clone(), 0.0)).collect())
        .collect();
    while !records.is_empty() {
        let (header, body) = records.split_first_chunk().ok_or_else(build_error)?;
        let &[layout_index, number, outcome, step, violation, value_count, prediction_count] =
            header;
        records = body;
        let mut take = |count: usize| records.split_off(..count).ok_or_else(build_error);
        let space = layouts.get(layout_index as usize).ok_or_else(build_error)?.space;
        let point = take(space.len())?;
        let constraints = &mut constraints_by_layout[layout_index as usize];
        for (&value, constraint) in take(constraints.len())?.iter().zip(constraints.iter_mut()) {
            constraint.1 = value;
        }
        history.add_observation(&Observation {
            trial_number: number as u64,
            space,
            point,
            outcome: *outcomes.get(outcome as usize).ok_or_else(build_error)?,
            values: take(value_count as usize)?,
            constraints,
            parameter_violation: violation,
            step: step as i64,
            prediction: take(prediction_count as usize)?,
        })?;
    }
    Ok(())
}
