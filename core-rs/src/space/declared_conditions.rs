//! Declared conditions: a parameter is active only when its parents have given values.

use super::Param;
use crate::error::{Result, ensure};

/// `dimension` is active only when `parent_dimension` is active and has one of `values`.
#[derive(Clone)]
pub struct Condition {
    pub dimension: usize,
    pub parent_dimension: usize,
    pub values: Vec<f64>,
}

/// Conditions in topological order: those of a parent precede those of its children.
#[derive(Clone, Default)]
pub struct DeclaredConditions(Vec<Condition>);

impl DeclaredConditions {
    pub fn new(params: &[Param], mut conditions: Vec<Condition>) -> Result<Self> {
        for condition in &conditions {
            let max_dimension = condition.dimension.max(condition.parent_dimension);
            ensure!(max_dimension < params.len(), "no parameter has the index {max_dimension}");
        }
        // Without a cycle, each pass fixes the depth of at least one more child.
        let mut depths = vec![0; params.len()];
        for pass in 0.. {
            let mut changed_dimension = None;
            for &Condition { dimension, parent_dimension, .. } in &conditions {
                if depths[dimension] <= depths[parent_dimension] {
                    depths[dimension] = depths[parent_dimension] + 1;
                    changed_dimension = Some(dimension);
                }
            }
            let Some(dimension) = changed_dimension else { break };
            let name = &params[dimension].name;
            ensure!(
                pass < conditions.len(),
                "conditions: {name:?} depends on a cycle of conditions"
            );
        }
        conditions.sort_by_key(|condition| depths[condition.dimension]);
        Ok(Self(conditions))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Condition> {
        self.0.iter()
    }

    /// Whether each parameter is inactive. An active parent that has no value deactivates nothing.
    pub fn find_inactive(&self, point: &[f64]) -> Vec<bool> {
        let mut is_inactive = vec![false; point.len()];
        for Condition { dimension, parent_dimension, values } in &self.0 {
            let value = point[*parent_dimension];
            is_inactive[*dimension] |=
                is_inactive[*parent_dimension] || !(value.is_nan() || values.contains(&value));
        }
        is_inactive
    }

    /// Sets the values of inactive parameters to NaN.
    pub fn mask_inactive(&self, point: &mut [f64]) {
        if !self.is_empty() {
            for (is_inactive, value) in self.find_inactive(point).into_iter().zip(point) {
                *value = if is_inactive { f64::NAN } else { *value };
            }
        }
    }

    /// Changes the free parents in `point` so that, where possible, each fixed parameter is active.
    pub fn activate_fixed(&self, point: &mut [f64], fixed_values: &[f64]) {
        if self.is_empty() || fixed_values.is_empty() {
            return;
        }
        let mut is_required: Vec<bool> = fixed_values.iter().map(|x| !x.is_nan()).collect();
        // By parent: the values that activate all of its required children so far.
        let mut allowed_values: Vec<Option<Vec<f64>>> = vec![None; point.len()];
        for Condition { dimension, parent_dimension: parent, values } in self.0.iter().rev() {
            if !is_required[*dimension] || !fixed_values[*parent].is_nan() {
                continue;
            }
            is_required[*parent] = true;
            let allowed = allowed_values[*parent].get_or_insert_with(|| values.clone());
            allowed.retain(|value| values.contains(value));
            if !allowed.is_empty() && !allowed.contains(&point[*parent]) {
                point[*parent] = allowed[0];
            }
        }
    }
}
