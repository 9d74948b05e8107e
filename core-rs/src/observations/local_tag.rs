//! The tag that marks a trial as proposed by a local method.
//!
//! It is stored in place of the trial's prediction. Local methods run only with one objective, where
//! a prediction has one element, so the length tells the two apart. A tag may have been imported
//! from another study: anything that does not parse is no tag, and rows are checked before use.

/// The local methods, as indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalMethod {
    TrustRegion,
    Cmaes,
}

/// Why a local method proposed a point. The discriminants are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// The solution of a trust-region subproblem.
    Model = 0,
    /// A point that improves the trust region's models.
    Geometry = 1,
    /// A member of a CMA-ES population.
    Evolution = 2,
    /// A repetition of the trial at `origin_row`, which measures noise. It belongs to no run.
    Replicate = 3,
}

impl StepKind {
    pub fn get_method(self) -> Option<LocalMethod> {
        match self {
            Self::Model | Self::Geometry => Some(LocalMethod::TrustRegion),
            Self::Evolution => Some(LocalMethod::Cmaes),
            Self::Replicate => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalTag {
    pub kind: StepKind,
    /// The low bits of the search space's fingerprint. Each space has runs of its own.
    pub space_id: u32,
    /// Counts the runs of the method in that space.
    pub run_index: u32,
    /// The row that the run starts from, if this trial may be its first and is not that start.
    pub origin_row: Option<u32>,
    /// The trust-region radius or the step size, in coordinates.
    pub radius: f64,
    /// For CMA-ES, the population size. For the trust region, the credit that the run starts with.
    pub setting: f64,
}

impl LocalTag {
    pub fn encode(&self) -> Vec<f64> {
        vec![
            f64::from(self.kind as u8),
            f64::from(self.space_id),
            f64::from(self.run_index),
            self.origin_row.map_or(-1.0, f64::from),
            self.radius,
            self.setting,
        ]
    }

    pub fn decode(prediction: &[f64]) -> Option<Self> {
        let &[kind, space_id, run_index, origin_row, radius, setting] = prediction else {
            return None;
        };
        let to_integer = |number: f64| Some(number as u32).filter(|&n| f64::from(n) == number);
        let kinds = [StepKind::Model, StepKind::Geometry, StepKind::Evolution, StepKind::Replicate];
        Some(Self {
            kind: *kinds.get(to_integer(kind)? as usize)?,
            space_id: to_integer(space_id)?,
            run_index: to_integer(run_index)?,
            origin_row: to_integer(origin_row),
            radius: (radius.is_normal() && radius > 0.0).then_some(radius)?,
            setting: setting.is_finite().then_some(setting)?,
        })
    }
}
