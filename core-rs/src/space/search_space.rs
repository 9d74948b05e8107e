//! An ordered set of parameters, and the history's columns that they fill.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Condition, Param, Region};
use crate::error::{Result, ensure};
use crate::numeric::random::{Rng, combine_hash, hash_string};

/// Column keys in order. Spaces that differ only in ranges or choices have equal layouts.
pub struct ColumnLayout {
    pub keys: Vec<u64>,
    pub fingerprint: u64,
    indices_by_key: FxHashMap<u64, usize>,
}

impl ColumnLayout {
    pub fn new(keys: Vec<u64>) -> Self {
        let indices_by_key = keys.iter().enumerate().map(|(index, &key)| (key, index)).collect();
        Self { fingerprint: Self::compute_fingerprint(keys.iter().copied()), keys, indices_by_key }
    }

    pub fn compute_fingerprint(keys: impl Iterator<Item = u64>) -> u64 {
        keys.fold(0, combine_hash)
    }

    pub fn contains(&self, key: u64) -> bool {
        self.indices_by_key.contains_key(&key)
    }

    /// The value of column `key` in `row`, or NaN. A correct `index_hint` avoids the hash lookup.
    #[inline]
    pub fn get_value(&self, row: &[f64], key: u64, index_hint: usize) -> f64 {
        if self.keys.get(index_hint) == Some(&key) {
            row[index_hint]
        } else {
            self.indices_by_key.get(&key).map_or(f64::NAN, |&index| row[index])
        }
    }
}

#[derive(Clone)]
pub struct SearchSpace {
    pub(crate) params: Vec<Param>,
    pub(crate) layout: Arc<ColumnLayout>,
    pub(crate) fingerprint: u64,
    /// None if the space has neither parameter constraints nor conditions.
    pub(crate) region: Option<Arc<Region>>,
}

impl SearchSpace {
    pub fn new(params: Vec<Param>) -> Result<Self> {
        let layout = ColumnLayout::new(params.iter().map(|param| param.key).collect());
        for (index, param) in params.iter().enumerate() {
            let is_unique = layout.indices_by_key[&param.key] == index;
            ensure!(is_unique, "{:?} is in the search space twice", param.name);
        }
        let fingerprint = params.iter().map(|param| param.fingerprint).fold(0, combine_hash);
        Ok(Self { params, layout: Arc::new(layout), fingerprint, region: None })
    }

    /// The same parameters, restricted by parameter `constraints` and `conditions`.
    pub fn restrict(&self, constraints: &[String], conditions: Vec<Condition>) -> Result<Self> {
        let condition_words = conditions.iter().flat_map(|condition| {
            let dimensions = [condition.dimension, condition.parent_dimension].map(|j| j as u64);
            dimensions.into_iter().chain(condition.values.iter().map(|value| value.to_bits()))
        });
        let words = constraints.iter().map(|source| hash_string(source)).chain(condition_words);
        let fingerprint = words.fold(self.fingerprint, combine_hash);
        let region = Region::parse(&self.params, constraints, conditions)?;
        Ok(Self { fingerprint, region: Some(Arc::new(region)), ..self.clone() })
    }

    /// Fails if the parameter constraints exceed a limit, or no point is found that satisfies them.
    pub fn validate_region(&self) -> Result<()> {
        self.region.as_deref().map_or(Ok(()), Region::validate)
    }

    /// The dimensions that a parameter constraint uses, ascending.
    pub fn get_constrained_dimensions(&self) -> &[usize] {
        self.region.as_deref().map_or(&[], |region| &region.constrained_dimensions)
    }

    /// For each parameter constraint, 0 or the amount by which `point` violates it.
    pub fn compute_violations(&self, point: &[f64]) -> Result<Vec<f64>> {
        self.validate_point(point)?;
        Ok(self.region.as_ref().map_or(Vec::new(), |region| region.compute_violations(point)))
    }

    /// The dimensions that the conditions deactivate at `point`, whether it has their values or not.
    pub fn find_inactive_dimensions(&self, point: &[f64]) -> Result<Vec<usize>> {
        self.validate_point(point)?;
        let flags = self.region.iter().flat_map(|region| region.conditions.find_inactive(point));
        Ok(flags.enumerate().filter_map(|(j, is_inactive)| is_inactive.then_some(j)).collect())
    }

    /// Whether a point is found that has the `fixed_values` and satisfies the constraints.
    pub fn can_complete(&self, fixed_values: &[f64]) -> Result<bool> {
        self.validate_point(fixed_values)?;
        let region = self.region.as_ref();
        Ok(region.is_none_or(|region| region.sample(fixed_values, &mut Rng::new(0)).is_some()))
    }

    /// Whether `point`, in which inactive parameters are NaN, satisfies the parameter constraints.
    pub(crate) fn satisfies_constraints(&self, point: &[f64]) -> bool {
        self.region.as_ref().is_none_or(|region| region.contains(point))
    }

    /// The values at `coordinates`. NaN stays NaN.
    pub(crate) fn decode(&self, coordinates: &[f64]) -> Vec<f64> {
        let pairs = self.params.iter().zip(coordinates);
        pairs.map(|(param, &x)| if x.is_nan() { x } else { param.decode(x) }).collect()
    }

    /// Sets each coordinate whose value is not that of `point` to the coordinate of that value.
    /// Those of inactive parameters stay.
    pub(crate) fn update_coordinates(&self, coordinates: &mut [f64], point: &[f64]) {
        for ((x, &value), param) in coordinates.iter_mut().zip(point).zip(&self.params) {
            if !value.is_nan() && param.decode(*x) != value {
                *x = param.encode(param.to_stored_value(value));
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.params.len()
    }

    /// The number of points, which is infinite if a parameter is continuous.
    pub(crate) fn cardinality(&self) -> f64 {
        self.params.iter().map(Param::cardinality).product()
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.params.iter().all(|param| param.cardinality().is_finite())
    }

    pub(crate) fn validate_point(&self, point: &[f64]) -> Result<()> {
        let (actual, expected) = (point.len(), self.len());
        ensure!(actual == expected, "the point has {actual} values for {expected} parameters");
        Ok(())
    }

    pub(crate) fn to_stored_values(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        self.params.iter().zip(point).map(|(param, &value)| param.to_stored_value(value))
    }

    /// The coordinates in this space of values stored with any `layout`; NaN where one is missing.
    pub(crate) fn encode(
        &self,
        layout: &ColumnLayout,
        stored_values: &[f64],
    ) -> impl Iterator<Item = f64> {
        let params = self.params.iter().enumerate();
        params.map(|(index, param)| param.encode(layout.get_value(stored_values, param.key, index)))
    }

    /// A hash of the point's names and values. It ignores their order, and missing values.
    pub(crate) fn hash_point(&self, point: &[f64]) -> u64 {
        self.hash_values(point).fold(0, u64::wrapping_add)
    }

    pub(crate) fn hash_values(&self, point: &[f64]) -> impl Iterator<Item = u64> {
        self.params.iter().zip(point).map(|(param, &value)| param.hash_value(value))
    }
}
