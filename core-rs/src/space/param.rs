//! One parameter, and the three representations of its values.
//!
//! - A *value* is what the caller sees: the number, or the index of the choice.
//! - A *stored value* is what the history keeps: the number, or a hash of the choice. It remains
//!   valid when a range or a list of choices changes.
//! - A *coordinate* is what samplers use: the number normalised to [0, 1], or the index among the
//!   distinct choices.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ChoiceOrder;
use crate::config::SAMPLING;
use crate::error::{Result, ensure};
use crate::numeric::random::{Rng, combine_hash, hash_string};

/// An `f64` represents every integer up to this magnitude.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;
/// A value within this many steps of a grid point is that point.
const GRID_TOLERANCE: f64 = 1e-8;

#[derive(Clone)]
pub struct Param {
    pub(crate) name: String,
    /// Identifies the history's column. A numeric and a categorical parameter never share one.
    pub(crate) key: u64,
    /// A hash of the name and the domain.
    pub(crate) fingerprint: u64,
    domain: Domain,
}

#[derive(Clone)]
enum Domain {
    Numeric(Range),
    Categorical(Choices),
}

#[derive(Clone)]
struct Range {
    low: f64,
    high: f64,
    log: bool,
    grid: Option<Grid>,
    /// The results of `Range::transform` at coordinates 0 and 1.
    transformed_low: f64,
    transformed_high: f64,
}

/// The bounds and the scale of a numeric parameter's values.
#[derive(Clone, Copy)]
pub struct NumericRange {
    pub low: f64,
    /// The largest valid value.
    pub high: f64,
    pub step: Option<f64>,
    /// On a log scale, the width of the range's logarithm.
    pub log_width: Option<f64>,
}

/// The values `(first + k * step) / scale` for `k` in `0..=max_index`. Where possible, `scale` is
/// the power of ten that makes `first` and `step` integers, so that values are short decimals.
#[derive(Clone)]
struct Grid {
    first: f64,
    step: f64,
    scale: f64,
    max_index: f64,
}

#[derive(Clone)]
struct Choices {
    stored_values: Vec<f64>,
    /// For each distinct choice, the index of its first occurrence in the caller's list.
    first_indices: Vec<usize>,
    coordinates_by_stored_value: FxHashMap<u64, usize>,
    order: Option<Arc<ChoiceOrder>>,
}

impl Grid {
    /// None if an `f64` cannot resolve `step` over the range.
    fn new(low: f64, high: f64, step: f64) -> Option<Self> {
        let is_exact = |scale: &f64| {
            low.abs().max(high.abs()) * scale <= MAX_EXACT_INTEGER
                && [low, step].iter().all(|x| (x * scale).round() / scale == *x)
        };
        // 1e22 is the largest power of ten that an `f64` represents exactly.
        let mut scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(23);
        let (first, scaled_step, scale) = match scales.find(is_exact) {
            Some(scale) => ((low * scale).round(), (step * scale).round(), scale),
            // Halving keeps the width of the widest range finite.
            None => (low / 2.0, step / 2.0, 0.5),
        };
        let max_index = ((high / 2.0 - low / 2.0) / step * 2.0 + GRID_TOLERANCE).floor();
        let is_resolved = max_index < MAX_EXACT_INTEGER && scaled_step > 0.0;
        is_resolved.then_some(Self { first, step: scaled_step, scale, max_index })
    }

    fn get_value(&self, index: f64) -> f64 {
        (self.first + index * self.step) / self.scale
    }

    fn get_index(&self, value: f64) -> f64 {
        (value * self.scale - self.first) / self.step
    }
}

impl Range {
    /// Maps a value to the scale on which the prior is uniform.
    fn transform(&self, value: f64) -> f64 {
        match &self.grid {
            _ if self.log => libm::log(value.max(f64::from_bits(1))),
            Some(grid) => grid.get_index(value),
            None => value / 2.0,
        }
    }

    fn get_transformed_width(&self) -> f64 {
        self.transformed_high - self.transformed_low
    }

    fn encode(&self, value: f64) -> f64 {
        let width = self.get_transformed_width();
        if width > 0.0 {
            ((self.transform(value) - self.transformed_low) / width).clamp(-1.0, 2.0)
        } else {
            0.5
        }
    }

    fn decode(&self, coordinate: f64) -> f64 {
        let margin = if self.grid.is_none() { SAMPLING.min_bound_distance } else { 0.0 };
        let coordinate = coordinate.clamp(margin, 1.0 - margin);
        let transformed = self.transformed_low + coordinate * self.get_transformed_width();
        let value = match &self.grid {
            Some(_) if self.log => libm::exp(transformed).round(),
            Some(grid) => grid.get_value(transformed.round().clamp(0.0, grid.max_index)),

            None if self.log => libm::exp(transformed),
            None => transformed * 2.0,
        };
        let has_interior = self.grid.is_none() && self.low.next_up() < self.high;
        let (low, high) = if has_interior {
            (self.low.next_up(), self.high.next_down())
        } else {
            (self.low, self.high)
        };
        // Adding 0 turns −0 into 0.
        value.max(low).min(high) + 0.0
    }
}

impl Param {
    pub fn real(name: &str, low: f64, high: f64, log: bool, step: Option<f64>) -> Result<Self> {
        ensure!(!log || step.is_none(), "{name:?}: step cannot be combined with a log scale");
        Self::numeric(name, low, high, log, step)
    }

    pub fn integer(name: &str, low: f64, high: f64, log: bool, step: f64) -> Result<Self> {
        ensure!(
            [low, high, step].iter().all(|x| x.fract() == 0.0 && x.abs() <= MAX_EXACT_INTEGER),
            "{name:?}: low, high and step must be integers within 2**53 of zero"
        );
        ensure!(!log || step == 1.0, "{name:?}: a log scale needs step 1, not {step}");
        Self::numeric(name, low, high, log, Some(step))
    }

    fn numeric(name: &str, low: f64, high: f64, log: bool, step: Option<f64>) -> Result<Self> {
        ensure!(low.is_finite() && high.is_finite(), "{name:?}: low and high must be finite");
        ensure!(low <= high, "{name:?}: low ({low:?}) must not exceed high ({high:?})");
        ensure!(!log || low > 0.0, "{name:?}: a log scale needs low above 0, not {low:?}");
        ensure!(
            step.is_none_or(|step| step.is_finite() && step > 0.0),
            "{name:?}: step must be finite and above 0"
        );
        let grid = step.and_then(|step| match Grid::new(low, high, step) {
            // A coarser grid keeps the values integral in a range of more than 2⁵³ integers.
            None if step.fract() == 0.0 => Grid::new(low, high, step * 4.0),
            grid => grid,
        });
        // Each grid value covers half a step on either side.
        let (transformed_low, transformed_high) = match &grid {
            Some(_) if log => (libm::log(low - 0.5), libm::log(high + 0.5)),
            Some(grid) => (-0.5, grid.max_index + 0.5),
            None if log => (libm::log(low), libm::log(high)),
            None => (low / 2.0, high / 2.0),
        };
        let key = hash_string(name);
        let fields = [low, high, f64::from(log), step.unwrap_or(0.0)];
        let fingerprint = fields.into_iter().map(f64::to_bits).fold(key, combine_hash);
        let range = Range { low, high, log, grid, transformed_low, transformed_high };
        Ok(Self { name: name.into(), key, fingerprint, domain: Domain::Numeric(range) })
    }

    pub fn categorical(name: &str, choices: &[String]) -> Result<Self> {
        ensure!(!choices.is_empty(), "{name:?}: choices must have at least one element");
        let stored_values: Vec<f64> =
            choices.iter().map(|choice| (hash_string(choice) >> 11) as f64).collect();
        let mut first_indices = Vec::new();
        let mut coordinates_by_stored_value = FxHashMap::default();
        for (index, stored_value) in stored_values.iter().enumerate() {
            coordinates_by_stored_value.entry(stored_value.to_bits()).or_insert_with(|| {
                first_indices.push(index);
                first_indices.len() - 1
            });
        }
        let key = !hash_string(name);
        let fingerprint = stored_values.iter().map(|x| x.to_bits()).fold(key, combine_hash);
        let distinct_choices = first_indices.iter().map(|&index| choices[index].as_str());
        let order = ChoiceOrder::new(distinct_choices).map(Arc::new);
        let choices = Choices { stored_values, first_indices, coordinates_by_stored_value, order };
        Ok(Self { name: name.into(), key, fingerprint, domain: Domain::Categorical(choices) })
    }

    #[inline]
    pub(crate) fn is_categorical(&self) -> bool {
        matches!(self.domain, Domain::Categorical(_))
    }

    /// The number of distinct choices of a categorical parameter.
    #[inline]
    pub(crate) fn choice_count(&self) -> Option<usize> {
        match &self.domain {
            Domain::Categorical(choices) => Some(choices.first_indices.len()),
            Domain::Numeric(_) => None,
        }
    }

    /// The order of a categorical parameter whose choices are numbers.
    #[inline]
    pub(crate) fn choice_order(&self) -> Option<&Arc<ChoiceOrder>> {
        match &self.domain {
            Domain::Categorical(choices) => choices.order.as_ref(),
            Domain::Numeric(_) => None,
        }
    }

    /// The number of distinct values, which is infinite for a continuous range.
    #[inline]
    pub(crate) fn cardinality(&self) -> f64 {
        match &self.domain {
            Domain::Categorical(choices) => choices.first_indices.len() as f64,
            Domain::Numeric(Range { grid: Some(grid), .. }) => grid.max_index + 1.0,
            Domain::Numeric(range) if range.low == range.high => 1.0,
            Domain::Numeric(_) => f64::INFINITY,
        }
    }

    pub(crate) fn get_numeric_range(&self) -> Option<NumericRange> {
        let Domain::Numeric(range) = &self.domain else { return None };
        Some(NumericRange {
            low: range.low,
            high: if range.grid.is_some() { range.decode(1.0) } else { range.high },
            step: range.grid.as_ref().map(|grid| grid.step / grid.scale),
            log_width: range.log.then(|| range.get_transformed_width()),
        })
    }

    /// The distinct value at `index`, for a parameter of finite cardinality.
    pub(crate) fn get_discrete_value(&self, index: usize) -> f64 {
        match &self.domain {
            Domain::Categorical(choices) => choices.first_indices[index] as f64,
            Domain::Numeric(Range { grid: Some(grid), high, .. }) => {
                grid.get_value(index as f64).min(*high)
            }
            Domain::Numeric(range) => range.low,
        }
    }

    /// NaN if `value` is not finite, or is not the index of a choice.
    pub(crate) fn to_stored_value(&self, value: f64) -> f64 {
        match &self.domain {
            _ if !value.is_finite() => f64::NAN,
            Domain::Categorical(choices) if value >= 0.0 => {
                choices.stored_values.get(value as usize).copied().unwrap_or(f64::NAN)
            }
            Domain::Categorical(_) => f64::NAN,
            // A caller's 0.1 + 0.2 is the grid's 0.3.
            Domain::Numeric(Range { grid: Some(grid), .. }) => {
                let index = grid.get_index(value);
                let is_on_grid = (index - index.round()).abs() < GRID_TOLERANCE;
                0.0 + if is_on_grid { grid.get_value(index.round()) } else { value }
            }
            Domain::Numeric(_) => value + 0.0,
        }
    }

    /// A hash of the name and `value`, or 0 if `value` is missing.
    pub(crate) fn hash_value(&self, value: f64) -> u64 {
        let stored_value = self.to_stored_value(value);
        if stored_value.is_nan() { 0 } else { combine_hash(self.key, stored_value.to_bits()) }
    }

    /// The coordinate of a stored value. A number from a wider range is clamped to [−1, 2].
    #[inline]
    pub(crate) fn encode(&self, stored_value: f64) -> f64 {
        match &self.domain {
            _ if stored_value.is_nan() => f64::NAN,
            Domain::Numeric(range) => range.encode(stored_value),
            Domain::Categorical(choices) => {
                let coordinate = choices.coordinates_by_stored_value.get(&stored_value.to_bits());
                coordinate.map_or(f64::NAN, |&index| index as f64)
            }
        }
    }

    /// The valid value nearest to `coordinate`. A continuous one is strictly inside its bounds.
    pub(crate) fn decode(&self, coordinate: f64) -> f64 {
        match &self.domain {
            Domain::Numeric(range) => range.decode(coordinate),
            Domain::Categorical(Choices { first_indices, .. }) => {
                first_indices[(coordinate as usize).min(first_indices.len() - 1)] as f64
            }
        }
    }

    /// The coordinate of the valid value nearest to `coordinate`.
    #[inline]
    pub(crate) fn snap(&self, coordinate: f64) -> f64 {
        match &self.domain {
            Domain::Categorical(_) => coordinate,
            Domain::Numeric(range)
                if range.grid.is_none() && range.get_transformed_width() > 0.0 =>
            {
                coordinate.clamp(0.0, 1.0)
            }
            Domain::Numeric(range) => range.encode(range.decode(coordinate)),
        }
    }

    /// The coordinate at a cumulative `probability` of the uniform prior.
    pub(crate) fn get_quantile(&self, probability: f64) -> f64 {
        match self.choice_count() {
            Some(count) => ((probability * count as f64) as usize).min(count - 1) as f64,
            None => self.snap(probability),
        }
    }

    /// The coordinate of a value sampled from the uniform prior.
    #[inline]
    pub(crate) fn sample_uniform(&self, rng: &mut Rng) -> f64 {
        match self.choice_count() {
            Some(choice_count) => rng.sample_index(choice_count) as f64,
            None => self.snap(rng.sample_uniform()),
        }
    }
}
