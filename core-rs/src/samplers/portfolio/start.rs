//! Where, and with which settings, each run starts.

use super::run::{Run, create_run_rng};
use super::{LocalSearch, propose_in_run};
use crate::config::PORTFOLIO;
use crate::numeric::linalg::{norm, subtract};
use crate::numeric::random::Rng;
use crate::observations::{LocalMethod, LocalTag};
use crate::samplers::context::{Candidate, SamplingContext};
use crate::samplers::local::{StepKind, Subspace, Termination};

impl LocalSearch {
    /// Whether the next trust-region run should start from the best trial: the trust region has not
    /// been there, or was cut short there.
    pub(super) fn is_best_unrefined(&self, context: &SamplingContext, best_row: usize) -> bool {
        let method = LocalMethod::TrustRegion;
        let latest = self.get_latest_run(method);
        let was_interrupted = |run: &Run| {
            let is_block = run.subspace.dimension_count() == PORTFOLIO.max_variable_count;
            run.is_leading && (is_block || run.termination == Some(Termination::Interrupted))
        };
        let latest_start =
            self.run_history.runs[method as usize].as_ref().map(|record| record.rows[0]);
        let best_tag = context.observations.get_local_tag(best_row);
        let is_foreign = best_tag.is_none_or(|tag| tag.kind.get_method() != Some(method));
        latest_start.is_none_or(|start| is_foreign && best_row > start)
            || latest.is_some_and(was_interrupted)
    }

    /// The largest distance from the best trial to those that it most recently replaced.
    fn compute_best_spread(&self, context: &SamplingContext, subspace: &Subspace) -> f64 {
        let rows = self.run_history.best_rows.iter().rev().take(PORTFOLIO.spread_row_count);
        let points = context.observations.get_points(context.space, &Vec::from_iter(rows.copied()));
        let best = subspace.project(points.get_row(0));
        points
            .iter()
            .map(|point| norm(&subtract(&subspace.project(point), &best)))
            .fold(0.0, f64::max)
    }

    /// `radius`, reduced to the scale at which the search has been finding `best_row`.
    fn limit_radius(
        &self,
        context: &SamplingContext,
        subspace: &Subspace,
        best_row: usize,
        radius: f64,
    ) -> f64 {
        let spread = PORTFOLIO.spread_radius_factor * self.compute_best_spread(context, subspace);
        let inherited = context
            .observations
            .get_local_tag(best_row)
            .map(|tag| PORTFOLIO.inherited_radius_factor * tag.radius);
        let limits = inherited.into_iter().chain((spread > 0.0).then_some(spread));
        limits.fold(radius, f64::min).max(PORTFOLIO.min_radius_fraction * radius)
    }

    /// Twice the previous run's population (IPOP-CMA-ES), and enough for the pending trials.
    fn choose_population_size(&self, context: &SamplingContext, dimension_count: f64) -> f64 {
        let default =
            (PORTFOLIO.population_factor * (4.0 + 3.0 * libm::log(dimension_count))).floor();
        let doubled = self.get_first_tag(LocalMethod::Cmaes).map(|tag| 2.0 * tag.setting);
        let max_size = PORTFOLIO.max_population_size as f64;
        let size = doubled.filter(|&size| size <= max_size).unwrap_or(default);
        size.max(context.count_pending_trials() as f64).min(max_size)
    }

    /// The first point of the next run of `method`.
    pub(super) fn start_run(
        &self,
        context: &SamplingContext,
        method: LocalMethod,
        best_row: usize,
        rng: &mut Rng,
    ) -> Option<Candidate> {
        let (observations, space) = (context.observations, context.space);
        let run_index = self.get_first_tag(method).map_or(0, |tag| tag.run_index.saturating_add(1));
        let mut run_rng = create_run_rng(context.seed, method, run_index);
        let subspace = Subspace::new(observations, space, best_row, &mut run_rng)?;
        let dimension_count = subspace.dimension_count() as f64;
        let mut tag = LocalTag {
            kind: StepKind::Geometry,
            space_id: space.fingerprint as u32,
            run_index,
            origin_row: u32::try_from(best_row).ok(),
            radius: PORTFOLIO.initial_radius * dimension_count.sqrt(),
            setting: self.get_trust_region_credit().0,
        };
        if method == LocalMethod::Cmaes {
            tag.kind = StepKind::Evolution;
            tag.radius = PORTFOLIO.initial_step_size;
            tag.setting = self.choose_population_size(context, dimension_count);
        } else if self.is_best_unrefined(context, best_row) {
            tag.radius = self.limit_radius(context, &subspace, best_row, tag.radius);
        } else {
            let mut point = subspace.read_sample(observations, space, best_row).point;
            let deviation = sample_restart_point(&mut point, &mut run_rng, rng);
            tag.origin_row = None;
            tag.radius = tag
                .radius
                .min(PORTFOLIO.restart_radius_factor * deviation * dimension_count.sqrt());
            return Some(Candidate {
                coordinates: subspace.embed(space, &point, rng),
                prediction: tag.encode(),
            });
        }
        let run = Run::new(context, &self.run_history, &tag, best_row, observations.len())?;
        Some(propose_in_run(context, &run, tag, rng))
    }
}

/// Replaces the best `point` with a uniform one, or with a neighbour, since good optima tend to be
/// close together. Returns the scale of the change in each coordinate, which `run_rng` chooses.
fn sample_restart_point(point: &mut [f64], run_rng: &mut Rng, rng: &mut Rng) -> f64 {
    if run_rng.sample_bernoulli(PORTFOLIO.uniform_restart_probability) {
        point.fill_with(|| rng.sample_uniform());
        return 1.0;
    }
    let deviation = PORTFOLIO.max_restart_deviation
        * libm::pow(PORTFOLIO.restart_deviation_range, -run_rng.sample_uniform());
    for x in point {
        // Reflected at the faces of the cube.
        *x = 1.0 - (1.0 - (*x + deviation * rng.sample_normal()).abs()).abs();
    }
    deviation
}

/// The point of `row`, moved by little more than rounding error so that it is not a duplicate.
pub(super) fn propose_replicate(
    context: &SamplingContext,
    row: usize,
    rng: &mut Rng,
) -> Option<Candidate> {
    let subspace = Subspace::new(context.observations, context.space, row, rng)?;
    let mut point = subspace.read_sample(context.observations, context.space, row).point;
    let radius = PORTFOLIO.replicate_distance;
    point.iter_mut().for_each(|x| *x += radius.copysign(0.5 - *x));
    let tag = LocalTag {
        kind: StepKind::Replicate,
        space_id: context.space.fingerprint as u32,
        run_index: 0,
        origin_row: u32::try_from(row).ok(),
        radius,
        setting: 0.0,
    };
    Some(Candidate {
        coordinates: subspace.embed(context.space, &point, rng),
        prediction: tag.encode(),
    })
}
