//! The portfolio: for each trial, a random choice between the global search, the trust region and
//! CMA-ES, weighted by how much each has been improving ([`allocation`]).
//!
//! A local method works in *runs*. Each of its trials stores a [`LocalTag`] that names the run, so a
//! run is a function of the rows: a [`RunHistory`] finds them, and a [`Run`] replays them. Both are
//! caches. A run history covers a bounded window of rows and a run has a bounded length, so rebuilding
//! them costs the same in a study of any size.

mod allocation;
mod run;
mod run_history;
mod start;

use run::Run;
use run_history::{RunHistory, is_improvement};
use start::propose_replicate;

use super::context::{Candidate, SamplingContext};
use super::local::is_continuous;
use crate::config::PORTFOLIO;
use crate::numeric::random::Rng;
use crate::observations::{LocalMethod, LocalTag};

/// The random stream of a trial's choices in this module.
const RNG_STREAM: u64 = 0x706f_7274;
const METHODS: [LocalMethod; 2] = [LocalMethod::TrustRegion, LocalMethod::Cmaes];

#[derive(Default)]
pub struct Portfolio {
    /// The best of the rows before `window_start`.
    earlier_best_row: Option<usize>,
    window_start: usize,
    /// The most recently used last.
    searches: Vec<LocalSearch>,
}

impl Portfolio {
    /// A local method's point, or None if this trial goes to the global search.
    pub fn propose(&mut self, context: &SamplingContext) -> Option<Candidate> {
        let observations = context.observations;
        let recent_rows =
            observations.len().saturating_sub(PORTFOLIO.tag_lookback)..observations.len();
        // A trial loses its tag when the worker changes its parameters, and then no run advances.
        let is_applicable = observations.objective_count() == 1
            && context.fixed_values.is_empty()
            && context.space.params.iter().any(is_continuous)
            && observations.has_prediction_since(recent_rows.start);
        if !is_applicable {
            return None;
        }
        self.get_search(context).propose(context)
    }

    fn get_search(&mut self, context: &SamplingContext) -> &mut LocalSearch {
        let observations = context.observations;
        let window_start =
            (observations.len() / PORTFOLIO.window_step).saturating_sub(1) * PORTFOLIO.window_step;
        for row in self.window_start..window_start {
            if is_improvement(observations, row, self.earlier_best_row) {
                self.earlier_best_row = Some(row);
            }
        }
        self.window_start = window_start;
        self.searches.retain(|search| search.run_history.first_row == window_start);

        let key = (context.space.fingerprint, context.seed);
        let search = match self.searches.iter().position(|search| search.key == key) {
            Some(index) => self.searches.remove(index),
            None => LocalSearch {
                key,
                run_history: RunHistory::new(
                    observations,
                    context.space,
                    window_start,
                    self.earlier_best_row,
                ),
                runs: [None, None],
            },
        };
        if self.searches.len() == PORTFOLIO.cached_space_count {
            self.searches.remove(0);
        }
        self.searches.push_mut(search)
    }
}

/// The local methods' state in one search space.
struct LocalSearch {
    /// The space's fingerprint and the seed.
    key: (u64, u64),
    run_history: RunHistory,
    /// By method: the index of its latest run, and that run unless its origin is unusable.
    runs: [Option<(u32, Option<Run>)>; 2],
}

impl LocalSearch {
    fn add_new_rows(&mut self, context: &SamplingContext) {
        self.run_history.add_new_rows(context.observations, context.space);
        for (cached, record) in self.runs.iter_mut().zip(&self.run_history.runs) {
            let Some(record) = record else { continue };
            let run_index = record.first_tag.run_index;
            cached.take_if(|(cached_index, _)| *cached_index != run_index);
            let (_, run) = cached.get_or_insert_with(|| {
                (run_index, Run::from_record(context, &self.run_history, record))
            });
            if let Some(run) = run {
                run.add_new_rows(context, &self.run_history, record);
            }
        }
    }

    fn get_latest_run(&self, method: LocalMethod) -> Option<&Run> {
        self.runs[method as usize].as_ref()?.1.as_ref()
    }

    fn get_active_run(&self, method: LocalMethod) -> Option<&Run> {
        self.get_latest_run(method).filter(|run| run.termination.is_none())
    }

    fn get_first_tag(&self, method: LocalMethod) -> Option<LocalTag> {
        self.run_history.runs[method as usize].as_ref().map(|record| record.first_tag)
    }

    fn propose(&mut self, context: &SamplingContext) -> Option<Candidate> {
        self.add_new_rows(context);
        let best_row = self.run_history.get_best_row()?;
        let mut rng = context.create_rng(RNG_STREAM);
        let weights = self.compute_weights(context, best_row);
        let mut remaining = rng.sample_uniform() * weights.iter().sum::<f64>();
        let method = METHODS.into_iter().find(|&method| {
            remaining -= weights[method as usize];
            remaining < 0.0
        })?;
        // The first local trial is a replicate. With trials pending, one of them may be it already.
        let may_replicate = context.count_pending_trials() == 0
            || context.trial_number.is_multiple_of(PORTFOLIO.replicate_interval as u64);
        if self.run_history.noise_level.is_none() && may_replicate {
            return propose_replicate(context, best_row, &mut rng);
        }
        match self.get_active_run(method) {
            Some(run) => {
                let tag = LocalTag { origin_row: None, ..self.get_first_tag(method)? };
                Some(propose_in_run(context, run, tag, &mut rng))
            }
            None => self.start_run(context, method, best_row, &mut rng),
        }
    }
}

fn propose_in_run(context: &SamplingContext, run: &Run, tag: LocalTag, rng: &mut Rng) -> Candidate {
    let proposal = run.propose(context, rng);
    Candidate {
        coordinates: run.subspace.embed(context.space, &proposal.point, rng),
        prediction: LocalTag { kind: proposal.kind, radius: proposal.radius, ..tag }.encode(),
    }
}
