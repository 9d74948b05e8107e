//! Rejects a region in which no point is found, and names the constraints that conflict.

use super::{Constraint, DeclaredConditions, Region};
use crate::error::{InvalidArgumentError, Result, ensure};

const MAX_CONSTRAINED_PARAM_COUNT: usize = 200;
/// With more constraints than this, a conflict is reported without being reduced.
const MAX_REDUCED_CONSTRAINT_COUNT: usize = 12;

impl Region {
    fn has_point(&self, constraints: &[Constraint], conditions: &DeclaredConditions) -> bool {
        Self::new(&self.params, constraints.to_vec(), conditions.clone()).get_witness().is_some()
    }

    pub fn validate(&self) -> Result<()> {
        let count = self.constrained_dimensions.len();
        ensure!(
            count <= MAX_CONSTRAINED_PARAM_COUNT,
            "parameter_constraints: they use {count} parameters, which exceeds the limit of \
             {MAX_CONSTRAINED_PARAM_COUNT}"
        );
        // A constraint that can never hold is an error even if conditions can deactivate it.
        let no_conditions = DeclaredConditions::default();
        for constraint in self.constraints.chunks(1) {
            ensure!(
                self.has_point(constraint, &no_conditions),
                "parameter_constraints: found no point within the parameters' ranges that \
                 satisfies {}",
                constraint[0].label
            );
        }
        if self.get_witness().is_some() {
            return Ok(());
        }
        // The deletion filter (Chinneck and Dravnieks 1991) leaves an irreducible conflict.
        let mut conflict = self.constraints.clone();
        if conflict.len() <= MAX_REDUCED_CONSTRAINT_COUNT {
            for index in (0..conflict.len()).rev() {
                let removed = conflict.remove(index);
                if self.has_point(&conflict, &self.conditions) {
                    conflict.insert(index, removed);
                }
            }
        }
        let labels: Vec<String> = conflict.into_iter().map(|constraint| constraint.label).collect();
        Err(InvalidArgumentError(format!(
            "parameter_constraints: found no point within the parameters' ranges that satisfies \
             all of {}",
            labels.join(", ")
        )))
    }
}
