//! The structure of a conditional search space, in coordinates: what the space declares, and what
//! is inferred from the parameters that trials omit.

use super::{PointMatrix, SearchSpace};

/// The level of a parameter that is itself inactive.
const INACTIVE_LEVEL: u64 = u64::MAX;

/// Whether `dimension` is active depends on whether `parent_dimension` has one of the `levels`.
#[derive(Clone)]
struct Condition {
    dimension: usize,
    parent_dimension: usize,
    levels: Vec<u64>,
    /// A declared condition lists the activating levels, and an inferred one the deactivating.
    is_declared: bool,
}

/// Conditions in topological order: a parent precedes its children.
#[derive(Clone)]
pub struct InferredConditions(Vec<Condition>);

/// A comparable key for a discrete coordinate.
fn to_level(coordinate: f64) -> u64 {
    if coordinate.is_nan() { INACTIVE_LEVEL } else { coordinate.to_bits() }
}

/// Finds the discrete parameter with the fewest levels that determines which points use `dimension`.
fn infer_condition(
    space: &SearchSpace,
    points: &PointMatrix,
    dimension: usize,
) -> Option<Condition> {
    let try_parent = |parent_dimension: usize| {
        // Each level of the parent, and whether `dimension` is inactive at that level.
        let mut levels: Vec<(u64, bool)> = Vec::new();
        for point in points.iter() {
            let entry = (to_level(point[parent_dimension]), point[dimension].is_nan());
            match levels.iter().find(|(level, _)| *level == entry.0) {
                Some(existing) if *existing != entry => return None,
                Some(_) => {}
                None => levels.push(entry),
            }
        }
        let deactivates =
            levels.iter().any(|&(level, inactive)| inactive && level != INACTIVE_LEVEL);
        // A parameter with a different level in nearly every point explains any pattern.
        (deactivates && 2 * levels.len() <= points.len()).then_some((parent_dimension, levels))
    };
    points.get_column(dimension).find(|x| x.is_nan())?;
    let (parent_dimension, levels) = (0..space.len())
        .filter(|&other| other != dimension && space.params[other].cardinality().is_finite())
        .filter_map(try_parent)
        .min_by_key(|(_, levels)| levels.len())?;
    let levels = levels.iter().filter(|(_, inactive)| *inactive).map(|(level, _)| *level).collect();
    Some(Condition { dimension, parent_dimension, levels, is_declared: false })
}

impl InferredConditions {
    pub fn new(space: &SearchSpace, points: &PointMatrix) -> Self {
        let convert = |declared: &super::Condition| {
            let &super::Condition { dimension, parent_dimension, ref values } = declared;
            let parent = &space.params[parent_dimension];
            let coordinates = values.iter().map(|&x| parent.encode(parent.to_stored_value(x)));
            let levels = coordinates.map(to_level).collect();
            Condition { dimension, parent_dimension, levels, is_declared: true }
        };
        let mut declared: Vec<Condition> =
            space.region.iter().flat_map(|region| region.conditions.iter()).map(convert).collect();
        let mut conditions: Vec<Condition> = (0..space.len())
            .filter(|&dimension| declared.iter().all(|other| other.dimension != dimension))
            .filter_map(|dimension| infer_condition(space, points, dimension))
            .collect();
        // A parent is active at least as often as its children.
        conditions.sort_by_cached_key(|condition| {
            points.get_column(condition.dimension).filter(|x| x.is_nan()).count()
        });
        declared.append(&mut conditions);
        Self(declared)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets the coordinates of inactive parameters to NaN.
    pub fn mask_inactive(&self, coordinates: &mut [f64]) {
        for condition in &self.0 {
            let parent_level = to_level(coordinates[condition.parent_dimension]);
            if condition.levels.contains(&parent_level) != condition.is_declared {
                coordinates[condition.dimension] = f64::NAN;
            }
        }
    }
}
