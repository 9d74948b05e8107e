//! CMA-ES assisted by quadratic models, after lq-CMA-ES (Hansen, *A Global Surrogate Assisted
//! CMA-ES*, 2019), for objectives that are too rugged for a trust region.
//!
//! Notation: each generation draws `λ` points and evaluates them in the order that the models
//! predict. `τ` is Kendall's rank correlation between the latest predictions and their results. A
//! generation ends after
//!
//! ```text
//! λ · clamp(a (1 − τ / τ_high), a_min, 1)   results,                                         (1)
//! ```
//!
//! and the refitted models rank the points that were not evaluated. On a rugged objective
//! they smooth the ranking; on a smooth one they save most trials.
//! A result that arrives after its
//! generation has ended joins the current one, so no trial waits for another.

mod distribution;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use distribution::Distribution;

use super::local::{LocalProposal, Quadratic, Regression, Sample, StepKind, Termination};
use crate::config::CMAES;
use crate::numeric::compute_concordance;
use crate::numeric::linalg::norm;
use crate::numeric::random::Rng;

/// Orders results, lowest first: the sum of the violations, then the objective.
type Fitness = (f64, f64);

fn compute_fitness(outputs: &[f64]) -> Fitness {
    outputs.split_first().map_or((f64::INFINITY, f64::INFINITY), |(&objective, constraints)| {
        (constraints.iter().map(|value| value.max(0.0)).sum(), objective)
    })
}

fn compare_fitness(left: Fitness, right: Fitness) -> std::cmp::Ordering {
    left.0.total_cmp(&right.0).then(left.1.total_cmp(&right.1))
}

/// The distance, in step sizes, within which a trial counts as a member of the population.
const MATCH_TOLERANCE: f64 = 0.01;

/// A point of the population, with its `z`.
struct Member {
    point: Vec<f64>,
    offset: Vec<f64>,
    fitness: Fitness,
}

/// How a generation drew its points.
struct Generation {
    /// The radius in its trials' tags, which identifies it.
    radius: f64,
    mean: Vec<f64>,
    step_size: f64,
}

pub struct Cmaes {
    distribution: Distribution,
    population_size: usize,
    /// Draws the populations. It is part of the state, so that a replay draws the same ones.
    rng: Rng,
    /// The members of this generation that have no result yet, with their predicted fitness.
    unevaluated: Vec<Member>,
    evaluated: Vec<Member>,
    /// The latest generations, the current one first.
    generations: VecDeque<Generation>,
    /// The latest samples with outputs, oldest first.
    archive: VecDeque<Sample>,
    /// Each output as a function of the offset from the mean.
    models: Vec<Quadratic>,
    /// The latest pairs of predicted and actual fitness.
    checks: Vec<(Fitness, Fitness)>,
    best_fitness: Fitness,
    results_since_best: usize,
    is_degenerate: bool,
}

impl Cmaes {
    /// Starts with its mean at `origin`, which must have outputs.
    pub fn new(origin: Sample, step_size: f64, population_size: usize, rng: Rng) -> Self {
        let constant = |&value: &f64| Quadratic::constant(origin.point.len(), value);
        let mut run = Self {
            models: origin.outputs.iter().map(constant).collect(),
            distribution: Distribution::new(origin.point, step_size, population_size),
            population_size,
            rng,
            unevaluated: Vec::new(),
            evaluated: Vec::new(),
            generations: VecDeque::new(),
            archive: VecDeque::new(),
            checks: Vec::new(),
            best_fitness: compute_fitness(&[]),
            results_since_best: 0,
            is_degenerate: false,
        };
        run.sample_population();
        run
    }

    fn dimension_count(&self) -> usize {
        self.distribution.mean.len()
    }

    fn sample_population(&mut self) {
        let Distribution { ref mean, step_size, .. } = self.distribution;
        let radius = self.distribution.compute_radius();
        self.generations.truncate(CMAES.max_generation_lag);
        self.generations.push_front(Generation { radius, mean: mean.clone(), step_size });
        for _ in 0..self.population_size {
            let point = self.distribution.sample(&mut self.rng);
            let fitness = self.predict(&point);
            self.unevaluated.push(self.create_member(point, fitness, radius));
        }
    }

    /// `z` is relative to the generation that drew the point. Relative to the current mean, late
    /// results would point back along the last step, and make the step size collapse.
    fn create_member(&self, point: Vec<f64>, fitness: Fitness, radius: f64) -> Member {
        let generation = self.generations.iter().find(|generation| generation.radius == radius);
        let Generation { mean, step_size, .. } = generation.unwrap_or(&self.generations[0]);
        Member { offset: self.distribution.standardize(&point, mean, *step_size), point, fitness }
    }

    fn predict(&self, point: &[f64]) -> Fitness {
        let offset = self.distribution.metric.encode(&self.distribution.mean, point);
        compute_fitness(&Vec::from_iter(self.models.iter().map(|model| model.evaluate(&offset))))
    }

    fn is_same_point(&self, left: &[f64], right: &[f64]) -> bool {
        let Distribution { step_size, metric, .. } = &self.distribution;
        norm(&metric.encode(left, right)) < MATCH_TOLERANCE * step_size
    }

    /// Learns from a trial that this run proposed at `proposed_radius`.
    pub fn add_result(&mut self, sample: Sample, proposed_radius: f64) {
        let fitness = compute_fitness(&sample.outputs);
        self.results_since_best += 1;
        if fitness < self.best_fitness {
            (self.best_fitness, self.results_since_best) = (fitness, 0);
        }
        if self.checks.len()
            == CMAES.min_check_count.max(self.population_size.min(CMAES.max_check_count))
        {
            self.checks.remove(0);
        }
        self.checks.push((self.predict(&sample.point), fitness));

        // A late result replaces an arbitrary member: they are in the order of their drawing.
        let is_member = |member: &Member| self.is_same_point(&member.point, &sample.point);
        self.unevaluated.remove(self.unevaluated.iter().position(is_member).unwrap_or(0));
        self.evaluated.push(self.create_member(sample.point.clone(), fitness, proposed_radius));
        if sample.has_outputs() {
            let dimension_count = self.dimension_count();
            let coefficient_count = (dimension_count + 1) * (dimension_count + 2) / 2;
            let capacity =
                (CMAES.samples_per_coefficient * coefficient_count).max(self.population_size);
            if self.archive.len() == capacity.min(CMAES.max_sample_count) {
                self.archive.pop_front();
            }
            self.archive.push_back(sample);
        }
        let fraction = CMAES.uncorrelated_fraction
            * (1.0 - self.compute_rank_correlation() / CMAES.high_correlation);
        if self.evaluated.len() as f64
            >= self.population_size as f64 * fraction.clamp(CMAES.min_fraction, 1.0)
        {
            self.end_generation();
        }
    }

    /// `τ`, with missing checks counted as uncorrelated.
    fn compute_rank_correlation(&self) -> f64 {
        let count = self.checks.len().max(CMAES.min_check_count);
        f64::from(compute_concordance(&self.checks)) / (count * (count - 1) / 2) as f64
    }

    fn fit_models(&mut self) {
        let Distribution { mean, step_size, metric, .. } = &self.distribution;
        let radius = step_size * (mean.len() as f64).sqrt();
        let points = Vec::from_iter(self.archive.iter().map(|sample| &sample.point[..]));
        let offsets = metric.encode_points(mean, &points, radius);
        let Some(regression) = Regression::new(CMAES.kernel, offsets) else { return };
        for (index, model) in self.models.iter_mut().enumerate() {
            let targets: Vec<f64> =
                self.archive.iter().map(|sample| sample.outputs[index]).collect();
            regression.update_model(model, &targets, radius);
        }
    }

    fn end_generation(&mut self) {
        self.fit_models();
        let mut population = std::mem::take(&mut self.evaluated);
        if !self.unevaluated.is_empty() {
            // Results and predictions are not comparable, so the models rank all but the failures.
            population.append(&mut self.unevaluated);
            for member in population.iter_mut().filter(|member| member.fitness.0.is_finite()) {
                member.fitness = self.predict(&member.point);
            }
        }
        population.sort_by(|a, b| compare_fitness(a.fitness, b.fitness));
        let ranked =
            Vec::from_iter(population.iter().map(|member| (&member.point[..], &member.offset[..])));
        let (previous_mean, previous_metric) =
            (self.distribution.mean.clone(), self.distribution.metric.clone());
        match self.distribution.update(&ranked) {
            Some(transform) => {
                let shift = previous_metric.encode(&previous_mean, &self.distribution.mean);
                for model in &mut self.models {
                    model.move_centre(&shift, model.evaluate(&shift));
                    model.transform(&transform);
                }
            }
            None => self.is_degenerate = true,
        }
        self.sample_population();
    }

    /// Why the run should end, if it should. `best_value` is the study's best feasible objective.
    pub fn check_termination(&self, best_value: Option<f64>) -> Option<Termination> {
        if self.is_degenerate
            || self.distribution.compute_radius() < CMAES.min_step_size
            || self.distribution.metric.estimate_axis_ratio() > CMAES.max_axis_ratio
        {
            return Some(Termination::Converged);
        }
        if self.checks.len() < CMAES.min_check_count {
            return None;
        }
        let values = self.checks.iter().map(|(_, actual)| actual.1);
        let spread = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        let gap = best_value.map_or(0.0, |best| self.best_fitness.1 - best);
        let is_feasible = self.best_fitness.0 == 0.0;
        let tolerance = CMAES.relative_tolerance * self.best_fitness.1.abs();
        let stall_limit =
            CMAES.stall_generation_count * (self.population_size + self.dimension_count());
        (is_feasible && spread <= tolerance.max(CMAES.min_gap_fraction * gap)
            || self.results_since_best > stall_limit)
            .then_some(Termination::Stalled)
    }

    /// The most promising member that is not `pending`, or else a new draw.
    pub fn propose(&self, pending: &[Vec<f64>], rng: &mut Rng) -> LocalProposal {
        let mut members: Vec<&Member> = self.unevaluated.iter().collect();
        members.sort_by(|a, b| compare_fitness(a.fitness, b.fitness));
        let point = (members.into_iter().map(|member| &member.point))
            .find(|point| !pending.iter().any(|other| self.is_same_point(point, other)))
            .map_or_else(|| self.distribution.sample(rng), Vec::clone);
        LocalProposal { point, kind: StepKind::Evolution, radius: self.generations[0].radius }
    }
}
