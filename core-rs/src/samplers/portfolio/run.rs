//! One run of a local method, rebuilt from its rows.

use super::run_history::{Credit, RunHistory, RunRecord, is_within};
use crate::config::PORTFOLIO;
use crate::numeric::random::{Rng, combine_hash};
use crate::observations::{LocalMethod, LocalTag};
use crate::samplers::cmaes::Cmaes;
use crate::samplers::context::SamplingContext;
use crate::samplers::local::{LocalProposal, Sample, Subspace, Termination};
use crate::samplers::trust_region::TrustRegion;

enum Optimizer {
    TrustRegion(Box<TrustRegion>),
    Cmaes(Box<Cmaes>),
}

pub struct Run {
    pub subspace: Subspace,
    optimizer: Optimizer,
    /// How many of the run's own rows it has processed.
    own_row_count: usize,
    /// How many of the history's best rows it has processed, or preceded it.
    best_row_count: usize,
    /// Whether it started from the best trial, or has found a better one since.
    pub is_leading: bool,
    /// For the trust region, whose rewards come from reducing its merit function.
    pub credit: Credit,
    pub termination: Option<Termination>,
}

/// The random stream of a run, which does not depend on the trial that starts it.
pub fn create_run_rng(seed: u64, method: LocalMethod, run_index: u32) -> Rng {
    Rng::new(combine_hash(combine_hash(!seed, method as u64), u64::from(run_index)))
}

impl Run {
    /// The run that `tag` starts at `origin_row`, as it stands before `first_row`. None if the origin
    /// is unusable, as when its trial failed.
    pub fn new(
        context: &SamplingContext,
        run_history: &RunHistory,
        tag: &LocalTag,
        origin_row: usize,
        first_row: usize,
    ) -> Option<Self> {
        let (observations, space) = (context.observations, context.space);
        if origin_row >= first_row || !is_within(observations, space, origin_row) {
            return None;
        }
        let method = tag.kind.get_method()?;
        let mut rng = create_run_rng(context.seed, method, tag.run_index);
        let subspace = Subspace::new(observations, space, origin_row, &mut rng)?;
        let origin = Some(subspace.read_sample(observations, space, origin_row))
            .filter(Sample::has_outputs)?;
        let optimizer = match method {
            LocalMethod::TrustRegion => {
                let rows =
                    Vec::from_iter(first_row.saturating_sub(PORTFOLIO.seed_row_count)..first_row);
                let points = observations.get_points(space, &rows);
                let samples = (rows.iter().zip(points.iter()))
                    .filter(|(_, coordinates)| subspace.contains(coordinates))
                    .map(|(&row, coordinates)| Sample {
                        point: subspace.project(coordinates),
                        outputs: subspace.read_outputs(observations, row),
                    });
                Optimizer::TrustRegion(Box::new(TrustRegion::new(
                    origin,
                    samples.collect(),
                    tag.radius,
                )))
            }
            LocalMethod::Cmaes => {
                let population_size =
                    (tag.setting as usize).clamp(4, PORTFOLIO.max_population_size);
                Optimizer::Cmaes(Box::new(Cmaes::new(origin, tag.radius, population_size, rng)))
            }
        };
        let best_row_count = run_history.best_rows.partition_point(|&row| row < first_row);
        Some(Self {
            subspace,
            optimizer,
            own_row_count: 0,
            best_row_count,
            is_leading: run_history.best_rows[..best_row_count].last() == Some(&origin_row),
            credit: Credit(tag.setting.clamp(0.0, 1.0)),
            termination: None,
        })
    }

    /// The run of `record` before any of its trials, except one that is its origin.
    pub fn from_record(
        context: &SamplingContext,
        run_history: &RunHistory,
        record: &RunRecord,
    ) -> Option<Self> {
        let (tag, first_row) = (&record.first_tag, record.rows[0]);
        match tag.origin_row {
            Some(origin_row) => {
                Self::new(context, run_history, tag, origin_row as usize, first_row)
            }
            None => Self::new(context, run_history, tag, first_row, first_row + 1)
                .map(|run| Self { own_row_count: 1, ..run }),
        }
    }

    /// The most trials in a run, which bounds the work of rebuilding it.
    fn get_trial_limit(&self) -> usize {
        let (dimension_count, output_count) =
            (self.subspace.dimension_count(), self.subspace.output_count());
        let trials_per_fit = match self.optimizer {
            Optimizer::TrustRegion(_) => 1,
            Optimizer::Cmaes(_) => 4,
        };
        trials_per_fit * PORTFOLIO.max_run_work
            / (dimension_count * dimension_count * (output_count + 4))
    }

    /// Processes, in the order of their rows, the run's new results and other methods' best trials.
    pub fn add_new_rows(
        &mut self,
        context: &SamplingContext,
        run_history: &RunHistory,
        record: &RunRecord,
    ) {
        while self.termination.is_none() {
            let own_row = record.rows.get(self.own_row_count).copied();
            let best_row = run_history.best_rows.get(self.best_row_count).copied();
            let Some(row) = own_row.into_iter().chain(best_row).min() else { return };
            if best_row == Some(row) {
                self.best_row_count += 1;
                self.is_leading |= own_row == Some(row);
            }
            if own_row == Some(row) {
                self.add_result(context, run_history, row);
            } else {
                self.add_foreign_best(context, row);
            }
        }
    }

    /// A trust region that is overtaken moves to the better trial if it can, and otherwise ends.
    fn add_foreign_best(&mut self, context: &SamplingContext, row: usize) {
        let Optimizer::TrustRegion(optimizer) = &mut self.optimizer else { return };
        let sample = self.subspace.read_sample(context.observations, context.space, row);
        if sample.has_outputs() && optimizer.compute_gain(&sample.outputs) <= 0.0 {
            return;
        }
        let is_contained = self
            .subspace
            .contains(context.observations.get_points(context.space, &[row]).get_row(0));
        if self.is_leading && is_contained && sample.has_outputs() {
            optimizer.adopt_centre(sample);
        } else {
            self.termination = Some(Termination::Interrupted);
        }
    }

    fn add_result(&mut self, context: &SamplingContext, run_history: &RunHistory, row: usize) {
        let observations = context.observations;
        let sample = self.subspace.read_sample(observations, context.space, row);
        let best_value = run_history.get_best_value(observations, row);
        let tag = observations.get_local_tag(row).expect("a run consists of tagged rows");
        self.termination = match &mut self.optimizer {
            Optimizer::TrustRegion(optimizer) => {
                let gain = optimizer.compute_gain(&sample.outputs);
                self.credit.update(match (gain > 0.0, self.is_leading) {
                    (false, _) => 0.0,
                    (true, false) => PORTFOLIO.default_reward,
                    (true, true) => run_history.compute_reward(observations, row, gain),
                });
                optimizer.add_result(sample, tag.kind, tag.radius);
                optimizer.check_termination(best_value)
            }
            Optimizer::Cmaes(optimizer) => {
                optimizer.add_result(sample, tag.radius);
                optimizer.check_termination(best_value)
            }
        };
        self.own_row_count += 1;
        if self.own_row_count >= self.get_trial_limit() {
            self.termination.get_or_insert(Termination::Interrupted);
        }
    }

    pub fn propose(&self, context: &SamplingContext, rng: &mut Rng) -> LocalProposal {
        let pending = context.get_pending_points(PORTFOLIO.max_pending_count);
        let pending: Vec<Vec<f64>> = (pending.iter())
            .filter(|coordinates| self.subspace.contains(coordinates))
            .map(|coordinates| self.subspace.project(coordinates))
            .collect();
        match &self.optimizer {
            Optimizer::TrustRegion(optimizer) => optimizer.propose(&pending, rng),
            Optimizer::Cmaes(optimizer) => optimizer.propose(&pending, rng),
        }
    }
}
