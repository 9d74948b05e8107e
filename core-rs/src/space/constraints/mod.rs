//! Parameter constraints: comparisons of arithmetic expressions, such as `inner + 2 <= outer`.

mod expression;
mod parser;

use expression::{Expression, LinearForm, Operator};

use super::Param;
use crate::error::{InvalidArgumentError, Result, ensure};

/// How far an equality's sides may differ: absolute, or relative if their terms sum to less than 1.
const EQUALITY_TOLERANCE: f64 = 1e-9;
/// The rounding error that a comparison allows, relative to its terms: 0.1 + 0.2 <= 0.3 holds.
const ROUNDING_TOLERANCE: f64 = 4.0 * f64::EPSILON;
const MAX_QUOTED_CHARACTER_COUNT: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Less,
    LessOrEqual,
    Equal,
}

/// A relation between 0 and a *residual*, which is the left operand minus the right.
#[derive(Clone)]
pub struct Comparison {
    pub relation: Relation,
    operands: [Expression; 2],
    /// The residual, if it is linear. That of an equality always is.
    pub linear_form: Option<LinearForm>,
    /// Distinct and ascending.
    pub dimensions: Vec<usize>,
}

impl Comparison {
    fn new(relation: Relation, operands: [Expression; 2]) -> Result<Self> {
        let [left, right] = operands.each_ref().map(Expression::to_linear_form);
        let linear_form = left.zip(right).and_then(|(a, b)| a.combine(Operator::Subtract, b));
        ensure!(
            relation != Relation::Equal || linear_form.is_some(),
            "an equality must be linear; use two inequalities, or compute one parameter from the \
             others"
        );
        let mut dimensions = Vec::new();
        operands.iter().for_each(|operand| operand.collect_dimensions(&mut dimensions));
        dimensions.sort_unstable();
        dimensions.dedup();
        ensure!(!dimensions.is_empty(), "a comparison must use at least one parameter");
        Ok(Self { relation, operands, linear_form, dimensions })
    }

    /// The residual, and the magnitude of its terms.
    #[inline]
    pub fn evaluate(&self, point: &[f64]) -> (f64, f64) {
        if let Some(form) = &self.linear_form {
            return form.evaluate(point);
        }
        let [left, right] = self.operands.each_ref().map(|operand| operand.evaluate(point));
        (left - right, left.abs() + right.abs())
    }

    /// An undefined or infinite residual satisfies no comparison.
    #[inline]
    pub fn is_satisfied(&self, point: &[f64]) -> bool {
        let (residual, magnitude) = self.evaluate(point);
        let rounding_error = ROUNDING_TOLERANCE * magnitude;
        residual.is_finite()
            && match self.relation {
                Relation::Less => residual < -rounding_error,
                Relation::LessOrEqual => residual <= rounding_error,
                Relation::Equal => {
                    residual.abs() <= rounding_error.max(EQUALITY_TOLERANCE * magnitude.min(1.0))
                }
            }
    }

    /// Whether only rounding error decides if an inequality holds.
    pub fn is_on_boundary(&self, point: &[f64]) -> bool {
        let (residual, magnitude) = self.evaluate(point);
        self.relation != Relation::Equal && residual.abs() <= ROUNDING_TOLERANCE * magnitude
    }

    /// A comparison applies only to a point that has a value for each of its parameters.
    pub fn applies_to(&self, point: &[f64]) -> bool {
        self.dimensions.iter().all(|&dimension| !point[dimension].is_nan())
    }

    /// 0 if the comparison is satisfied or does not apply, and otherwise positive.
    fn compute_violation(&self, point: &[f64]) -> f64 {
        if !self.applies_to(point) || self.is_satisfied(point) {
            return 0.0;
        }
        let (residual, _) = self.evaluate(point);
        if residual.is_nan() { f64::INFINITY } else { residual.abs().max(f64::EPSILON) }
    }
}

#[derive(Clone)]
pub struct Constraint {
    /// The start of the source in quotes, for error messages.
    pub label: String,
    pub comparisons: Vec<Comparison>,
}

impl Constraint {
    pub fn parse(source: &str, params: &[Param]) -> Result<Self> {
        let label = match source.char_indices().nth(MAX_QUOTED_CHARACTER_COUNT) {
            Some((end, _)) => format!("{:?}...", &source[..end]),
            None => format!("{source:?}"),
        };
        let comparisons = parser::parse_constraint(source, params)
            .map_err(|error| InvalidArgumentError(format!("{label}: {}", error.0)))?;
        Ok(Self { label, comparisons })
    }

    pub fn compute_violation(&self, point: &[f64]) -> f64 {
        self.comparisons.iter().map(|comparison| comparison.compute_violation(point)).sum()
    }
}
