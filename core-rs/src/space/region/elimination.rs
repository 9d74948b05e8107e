//! Solves the linear equalities for some *dependent* variables, in terms of the others.

use super::{Problem, Region, Variable};
use crate::numeric::linalg::add_scaled;
use crate::space::constraints::Relation;

/// After elimination, a coefficient this small relative to its equality's largest is zero.
const PIVOT_TOLERANCE: f64 = 1e-12;

/// An independent variable, and each dependent variable's change per unit of its change.
pub(super) struct Direction {
    pub variable: Variable,
    pub dependents: Vec<(Variable, f64)>,
}

/// The change of the value of dimension `dependent` per unit of that of `independent`.
pub struct Coupling {
    pub independent: usize,
    pub dependent: usize,
    pub slope: f64,
}

impl Problem<'_> {
    /// A basis of the equalities' null space, by Gauss–Jordan elimination.
    pub(super) fn build_directions(&self) -> Vec<Direction> {
        let variables = &self.variables;
        let equalities = self.comparisons.iter().filter(|each| each.relation == Relation::Equal);
        // The equalities in reduced row echelon form, each with the index of its pivot.
        let mut rows: Vec<(usize, Vec<f64>)> = Vec::new();
        for form in equalities.filter_map(|each| each.linear_form.as_ref()) {
            let mut row = vec![0.0; variables.len()];
            for &(j, coefficient) in &form.terms {
                if let Ok(index) = variables.binary_search_by_key(&j, |each| each.dimension) {
                    row[index] += coefficient;
                }
            }
            let tolerance = PIVOT_TOLERANCE * row.iter().fold(0.0, |max, x| x.abs().max(max));
            for (pivot, earlier) in &rows {
                let factor = -row[*pivot];
                add_scaled(&mut row, factor, earlier);
            }
            // The widest continuous variable absorbs the most moves; failing that, the finest one.
            let get_priority = |&index: &usize| {
                let range = variables[index].range;
                row[index].abs() * range.step.map_or(range.high - range.low, |step| -step)
            };
            let candidates = (0..row.len()).filter(|&index| row[index].abs() > tolerance);
            let Some(pivot) = candidates.max_by(|a, b| get_priority(a).total_cmp(&get_priority(b)))
            else {
                continue;
            };
            let divisor = row[pivot];
            row.iter_mut().for_each(|x| *x /= divisor);
            for (_, earlier) in &mut rows {
                let factor = -earlier[pivot];
                add_scaled(earlier, factor, &row);
            }
            rows.push((pivot, row));
        }
        let build_direction = |index: usize| {
            let coupled_rows = rows.iter().filter(|(_, row)| row[index] != 0.0);
            let dependents = coupled_rows.map(|(pivot, row)| (variables[*pivot], -row[index]));
            Direction { variable: variables[index], dependents: dependents.collect() }
        };
        let is_independent = |index: &usize| rows.iter().all(|(pivot, _)| pivot != index);
        (0..variables.len()).filter(is_independent).map(build_direction).collect()
    }
}

impl Region {
    /// The free dimensions that the equalities determine at a masked `point`, and their couplings.
    pub fn eliminate_equalities(
        &self,
        point: &[f64],
        fixed_values: &[f64],
    ) -> (Vec<usize>, Vec<Coupling>) {
        let problem = self.build_problem(point, fixed_values);
        let mut dependent_dimensions: Vec<usize> =
            problem.variables.iter().map(|each| each.dimension).collect();
        let mut couplings = Vec::new();
        for Direction { variable, dependents } in problem.build_directions() {
            let independent = variable.dimension;
            dependent_dimensions.retain(|&dimension| dimension != independent);
            couplings.extend(dependents.iter().map(|&(each, slope)| Coupling {
                independent,
                dependent: each.dimension,
                slope,
            }));
        }
        (dependent_dimensions, couplings)
    }
}
