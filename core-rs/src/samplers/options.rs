//! Validation and listing of the options that users pass to samplers.
//!
//! A count arrives as a float, so that one of any size gets the same range error.

use crate::error::{Result, ensure};

pub enum OptionValue {
    Bool(bool),
    Integer(usize),
    Float(f64),
}

/// Option names and values. None marks a default that adapts to the study.
pub type OptionList = Vec<(&'static str, Option<OptionValue>)>;

pub fn validate_float(name: &str, option: Option<f64>, low: f64, high: f64) -> Result<Option<f64>> {
    if let Some(value) = option {
        ensure!((low..=high).contains(&value), "{name} must be from {low} to {high}, not {value}");
    }
    Ok(option)
}

pub fn validate_count(
    name: &str,
    option: Option<f64>,
    low: f64,
    high: f64,
) -> Result<Option<usize>> {
    let Some(value) = validate_float(name, option, low, high)? else { return Ok(None) };
    ensure!(value.fract() == 0.0, "{name} must be an integer, not {value}");
    Ok(Some(value as usize))
}
