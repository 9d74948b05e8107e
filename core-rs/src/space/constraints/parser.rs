//! A recursive-descent parser for parameter constraints.
//!
//! ```text
//! constraint = sum (("<=" | "<" | ">=" | ">" | "==") sum)+
//! sum        = product (("+" | "-") product)*
//! product    = factor (("*" | "/" | "%") factor)*
//! factor     = ("+" | "-") factor | atom [("**" | "^") factor]
//! atom       = number | name | "`" any name "`" | name "(" sum ("," sum)* ")" | "(" sum ")"
//! ```

use super::expression::{Expression, Operator, UnaryFunction};
use super::{Comparison, Relation};
use crate::error::{InvalidArgumentError, Result, ensure};
use crate::space::Param;

const MAX_CHARACTER_COUNT: usize = 4000;
const MAX_NESTING_DEPTH: usize = 32;

const FUNCTIONS: [(&str, UnaryFunction); 11] = [
    ("abs", f64::abs),
    ("sqrt", f64::sqrt),
    ("exp", libm::exp),
    ("log", libm::log),
    ("log2", libm::log2),
    ("log10", libm::log10),
    ("sin", libm::sin),
    ("cos", libm::cos),
    ("tan", libm::tan),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
];
const REDUCTIONS: [(&str, Operator); 2] = [("min", Operator::Min), ("max", Operator::Max)];
const SUM_OPERATORS: [(&str, Operator); 2] = [("+", Operator::Add), ("-", Operator::Subtract)];
const PRODUCT_OPERATORS: [(&str, Operator); 3] =
    [("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)];
/// Each relation, and whether its operands are swapped.
const RELATIONS: [(&str, (Relation, bool)); 5] = [
    ("<=", (Relation::LessOrEqual, false)),
    ("<", (Relation::Less, false)),
    (">=", (Relation::LessOrEqual, true)),
    (">", (Relation::Less, true)),
    ("==", (Relation::Equal, false)),
];

struct Parser<'a> {
    source: &'a str,
    /// The input that is not yet consumed, without leading whitespace.
    remainder: &'a str,
    params: &'a [Param],
    depth: usize,
}

/// The comparisons of one constraint: two for `a <= b <= c`.
pub fn parse_constraint(source: &str, params: &[Param]) -> Result<Vec<Comparison>> {
    let count = source.chars().count();
    ensure!(
        count <= MAX_CHARACTER_COUNT,
        "{count} characters exceed the limit of {MAX_CHARACTER_COUNT}"
    );
    let mut parser = Parser { source, remainder: source.trim_start(), params, depth: 0 };
    let mut comparisons = Vec::new();
    let mut left = parser.parse_sum()?;
    while let Some((relation, is_swapped)) = parser.accept_any(&RELATIONS) {
        let right = parser.parse_sum()?;
        let operands = if is_swapped { [right.clone(), left] } else { [left, right.clone()] };
        comparisons.push(Comparison::new(relation, operands)?);
        left = right;
    }
    if comparisons.is_empty() || !parser.remainder.is_empty() {
        return Err(parser.build_syntax_error("an operator or one of <=, <, >=, > and =="));
    }
    Ok(comparisons)
}

impl<'a> Parser<'a> {
    fn build_syntax_error(&self, expected: &str) -> InvalidArgumentError {
        let column = self.source.chars().count() - self.remainder.chars().count() + 1;
        let found = self.remainder.chars().next().map_or("the end".into(), |c| format!("{c:?}"));
        InvalidArgumentError(format!(
            "syntax error at character {column}: expected {expected}, found {found}"
        ))
    }

    fn consume(&mut self, byte_count: usize) -> &'a str {
        let (token, remainder) = self.remainder.split_at(byte_count);
        self.remainder = remainder.trim_start();
        token
    }

    fn accept(&mut self, token: &str) -> bool {
        let is_next = self.remainder.starts_with(token);
        if is_next {
            self.consume(token.len());
        }
        is_next
    }

    fn accept_any<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(token, _)| self.accept(token)).map(|&(_, value)| value)
    }

    fn parse_chain(
        &mut self,
        operators: &[(&str, Operator)],
        parse_operand: fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let (first, mut rest) = (parse_operand(self)?, Vec::new());
        while let Some(operator) = self.accept_any(operators) {
            rest.push((operator, parse_operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { Expression::Chain(first.into(), rest) })
    }

    fn parse_sum(&mut self) -> Result<Expression> {
        self.parse_chain(&SUM_OPERATORS, |parser| {
            parser.parse_chain(&PRODUCT_OPERATORS, Self::parse_factor)
        })
    }

    fn parse_factor(&mut self) -> Result<Expression> {
        ensure!(
            self.depth <= MAX_NESTING_DEPTH,
            "nesting exceeds the limit of {MAX_NESTING_DEPTH} levels"
        );
        self.depth += 1;
        let (first, operator) = match self.accept_any(&SUM_OPERATORS) {
            Some(sign) => (Expression::Constant(0.0), Some(sign)),
            None => {
                let base = self.parse_atom()?;
                (base, (self.accept("**") || self.accept("^")).then_some(Operator::Power))
            }
        };
        let factor = match operator {
            Some(operator) => {
                Expression::Chain(first.into(), vec![(operator, self.parse_factor()?)])
            }
            None => first,
        };
        self.depth -= 1;
        Ok(factor)
    }

    fn parse_atom(&mut self) -> Result<Expression> {
        let input = self.remainder;
        if self.accept("(") {
            let inner = self.parse_sum()?;
            return self.close_parenthesis(inner);
        }
        if let Some((name, _)) = input.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
            self.consume(name.len() + 2);
            return self.resolve_name(name);
        }
        if input.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return self.parse_number();
        }
        let name_length = input.find(|c: char| !(c.is_alphanumeric() || "_.".contains(c)));
        match self.consume(name_length.unwrap_or(input.len())) {
            "" => Err(self.build_syntax_error("a number, a name or '('")),
            name if self.accept("(") => self.parse_call(name),
            name => self.resolve_name(name),
        }
    }

    fn close_parenthesis(&mut self, inner: Expression) -> Result<Expression> {
        if self.accept(")") { Ok(inner) } else { Err(self.build_syntax_error("')'")) }
    }

    fn parse_number(&mut self) -> Result<Expression> {
        let bytes = self.remainder.as_bytes();
        let is_in_number = |&index: &usize| match bytes[index] {
            b'+' | b'-' => matches!(bytes[index - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || b"._".contains(&byte),
        };
        let token = self.consume((0..bytes.len()).take_while(is_in_number).count());
        let number = token.replace('_', "").parse().ok().filter(|x: &f64| x.is_finite());
        number.map(Expression::Constant).ok_or_else(|| {
            InvalidArgumentError(format!("syntax error: {token:?} is not a finite number"))
        })
    }

    fn parse_call(&mut self, name: &str) -> Result<Expression> {
        let call = if let Some(&(_, function)) = FUNCTIONS.iter().find(|entry| entry.0 == name) {
            Expression::Call(function, self.parse_sum()?.into())
        } else if let Some(&(_, operator)) = REDUCTIONS.iter().find(|entry| entry.0 == name) {
            self.parse_chain(&[(",", operator)], Self::parse_sum)?
        } else {
            let names = FUNCTIONS.map(|entry| entry.0).join(", ");
            let message = format!("unknown function {name:?}; the functions are {names}, min, max");
            return Err(InvalidArgumentError(message));
        };
        self.close_parenthesis(call)
    }

    fn resolve_name(&self, name: &str) -> Result<Expression> {
        let Some(dimension) = self.params.iter().position(|param| param.name == name) else {
            ensure!(name == "pi", "unknown name {name:?}: the search space has no such parameter");
            return Ok(Expression::Constant(std::f64::consts::PI));
        };
        ensure!(
            !self.params[dimension].is_categorical(),
            "{name:?} is categorical; a constraint can use only float and integer parameters"
        );
        Ok(Expression::Variable(dimension))
    }
}
