//! Arithmetic expressions over the values of a point.

pub type UnaryFunction = fn(f64) -> f64;

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
}

impl Operator {
    /// NaN if either operand is NaN or the result is undefined.
    fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide if right != 0.0 => left / right,
            Self::Divide => f64::NAN,
            Self::Remainder => left - right * (left / right).floor(),
            _ if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Power if right == 2.0 => left * left,
            Self::Power => libm::pow(left, right),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        }
    }
}

#[derive(Clone)]
pub enum Expression {
    Constant(f64),
    /// The value of the parameter with this dimension.
    Variable(usize),
    Call(UnaryFunction, Box<Self>),
    /// Operators that apply from left to right. A long sum is one node, which bounds the recursion.
    Chain(Box<Self>, Vec<(Operator, Self)>),
}

/// `constant` + Σ coefficient · value. A dimension may have several terms.
#[derive(Clone, Default)]
pub struct LinearForm {
    pub constant: f64,
    pub terms: Vec<(usize, f64)>,
}

impl LinearForm {
    fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        self.constant = function(self.constant);
        self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient = function(*coefficient));
        self
    }

    /// None if the result is not linear.
    pub fn combine(mut self, operator: Operator, other: Self) -> Option<Self> {
        match (operator, self.terms.is_empty(), other.terms.is_empty()) {
            (_, true, true) | (Operator::Multiply | Operator::Divide, _, true) => {
                Some(self.map(|x| operator.apply(x, other.constant)))
            }
            (Operator::Multiply, true, _) => other.combine(operator, self),
            (Operator::Add | Operator::Subtract, ..) => {
                let other = other.map(|x| operator.apply(0.0, x));
                self.constant += other.constant;
                self.terms.extend(other.terms);
                Some(self)
            }
            _ => None,
        }
    }

    /// The value, and the sum of the terms' magnitudes, which bounds its rounding error.
    #[inline]
    pub fn evaluate(&self, point: &[f64]) -> (f64, f64) {
        let terms = self.terms.iter().map(|&(j, coefficient)| coefficient * point[j]);
        terms.fold((self.constant, self.constant.abs()), |(sum, magnitude), term| {
            (sum + term, magnitude + term.abs())
        })
    }
}

impl Expression {
    pub fn evaluate(&self, point: &[f64]) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Variable(dimension) => point[*dimension],
            Self::Call(function, argument) => function(argument.evaluate(point)),
            Self::Chain(first, rest) => {
                rest.iter().fold(first.evaluate(point), |left, (operator, right)| {
                    operator.apply(left, right.evaluate(point))
                })
            }
        }
    }

    pub fn to_linear_form(&self) -> Option<LinearForm> {
        match self {
            &Self::Constant(constant) => Some(LinearForm { constant, terms: Vec::new() }),
            &Self::Variable(j) => Some(LinearForm { constant: 0.0, terms: vec![(j, 1.0)] }),
            Self::Call(function, argument) => {
                Some(argument.to_linear_form().filter(|form| form.terms.is_empty())?.map(function))
            }
            Self::Chain(first, rest) => {
                rest.iter().try_fold(first.to_linear_form()?, |left, (operator, right)| {
                    left.combine(*operator, right.to_linear_form()?)
                })
            }
        }
    }

    pub fn collect_dimensions(&self, dimensions: &mut Vec<usize>) {
        match self {
            Self::Constant(_) => {}
            Self::Variable(dimension) => dimensions.push(*dimension),
            Self::Call(_, argument) => argument.collect_dimensions(dimensions),
            Self::Chain(first, rest) => {
                first.collect_dimensions(dimensions);
                rest.iter().for_each(|(_, operand)| operand.collect_dimensions(dimensions));
            }
        }
    }
}
