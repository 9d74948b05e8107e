//! The Python module `tunad_server._core`. Its stub, `_core.pyi`, documents the interface.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use rustc_hash::FxHashMap;

use crate::{
    InvalidArgumentError, Nsga2Options, Observation, OptionValue, Outcome, Output, Recommendation,
    TpeOptions,
};

const OUTCOMES: [(&str, Outcome); 4] = [
    ("COMPLETE", Outcome::Complete),
    ("PRUNED", Outcome::Pruned),
    ("INFEASIBLE", Outcome::Infeasible),
    ("ERROR", Outcome::Error),
];

impl From<InvalidArgumentError> for PyErr {
    fn from(error: InvalidArgumentError) -> Self {
        PyValueError::new_err(error.0)
    }
}

#[pyclass(frozen, module = "tunad_server._core")]
struct Param(crate::Param);

#[pymethods]
impl Param {
    #[staticmethod]
    #[pyo3(signature = (name, low, high, log, step))]
    fn real(name: &str, low: f64, high: f64, log: bool, step: Option<f64>) -> PyResult<Self> {
        Ok(Self(crate::Param::real(name, low, high, log, step)?))
    }

    #[staticmethod]
    fn integer(name: &str, low: f64, high: f64, log: bool, step: f64) -> PyResult<Self> {
        Ok(Self(crate::Param::integer(name, low, high, log, step)?))
    }

    #[staticmethod]
    fn categorical(name: &str, choices: Vec<String>) -> PyResult<Self> {
        Ok(Self(crate::Param::categorical(name, &choices)?))
    }
}

#[pyclass(frozen, module = "tunad_server._core")]
struct Space(crate::SearchSpace);

#[pymethods]
impl Space {
    #[new]
    fn new(params: Vec<PyRef<Param>>) -> PyResult<Self> {
        Ok(Self(crate::SearchSpace::new(params.iter().map(|param| param.0.clone()).collect())?))
    }

    fn restrict(
        &self,
        constraints: Vec<String>,
        conditions: Vec<(usize, usize, Vec<f64>)>,
    ) -> PyResult<Self> {
        let conditions = conditions.into_iter().map(|(dimension, parent_dimension, values)| {
            crate::Condition { dimension, parent_dimension, values }
        });
        Ok(Self(self.0.restrict(&constraints, conditions.collect())?))
    }

    fn validate_region(&self, py: Python) -> PyResult<()> {
        Ok(py.detach(|| self.0.validate_region())?)
    }

    fn get_constrained_dimensions(&self) -> Vec<usize> {
        self.0.get_constrained_dimensions().to_vec()
    }

    fn compute_violations(&self, point: Vec<f64>) -> PyResult<Vec<f64>> {
        Ok(self.0.compute_violations(&point)?)
    }

    fn find_inactive_dimensions(&self, point: Vec<f64>) -> PyResult<Vec<usize>> {
        Ok(self.0.find_inactive_dimensions(&point)?)
    }

    fn can_complete(&self, py: Python, fixed: Vec<f64>) -> PyResult<bool> {
        Ok(py.detach(|| self.0.can_complete(&fixed))?)
    }
}

/// Seeds are taken modulo 2**64, so that signed and unsigned ones both work.
#[pyclass(frozen, module = "tunad_server._core")]
struct Sampler(crate::Sampler);

#[pymethods]
impl Sampler {
    #[staticmethod]
    fn random(seed: i128) -> Self {
        Self(crate::Sampler::random(seed as u64))
    }

    #[staticmethod]
    #[pyo3(signature = (
        seed, *, published=false, n_startup_trials=None, n_ei_candidates=None, prior_weight=None,
        multivariate=None, constant_liar=None,
    ))]
    fn tpe(
        seed: i128,
        published: bool,
        n_startup_trials: Option<f64>,
        n_ei_candidates: Option<f64>,
        prior_weight: Option<f64>,
        multivariate: Option<bool>,
        constant_liar: Option<bool>,
    ) -> PyResult<Self> {
        let options = TpeOptions {
            published,
            n_startup_trials,
            n_ei_candidates,
            prior_weight,
            multivariate,
            constant_liar,
        };
        Ok(Self(crate::Sampler::tpe(seed as u64, options)?))
    }

    #[staticmethod]
    #[pyo3(signature = (
        seed, *, published=false, population_size=None, mutation_prob=None, crossover_prob=None,
        swapping_prob=None,
    ))]
    fn nsga2(
        seed: i128,
        published: bool,
        population_size: Option<f64>,
        mutation_prob: Option<f64>,
        crossover_prob: Option<f64>,
        swapping_prob: Option<f64>,
    ) -> PyResult<Self> {
        let options = Nsga2Options {
            published,
            population_size,
            mutation_prob,
            crossover_prob,
            swapping_prob,
        };
        Ok(Self(crate::Sampler::nsga2(seed as u64, options)?))
    }

    fn get_options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let options = PyDict::new(py);
        for (name, option) in self.0.options() {
            match option {
                OptionValue::Bool(value) => options.set_item(name, value)?,
                OptionValue::Integer(value) => options.set_item(name, value)?,
                OptionValue::Float(value) => options.set_item(name, value)?,
            }
        }
        Ok(options)
    }
}

#[pyclass(frozen, module = "tunad_server._core")]
struct History(Mutex<crate::History>);

impl History {
    /// No holder of this lock ever waits for the GIL, so it is safe to take with the GIL held.
    fn lock(&self) -> MutexGuard<'_, crate::History> {
        lock(&self.0)
    }
}

#[pymethods]
impl History {
    #[new]
    fn new(maximize: Vec<bool>) -> PyResult<Self> {
        Ok(Self(Mutex::new(crate::History::new(&maximize)?)))
    }

    fn add_warm_start_source(
        &self,
        source: &Self,
        space: &Space,
        objective_indices: Vec<usize>,
    ) -> PyResult<()> {
        let source = std::mem::replace(&mut *source.lock(), crate::History::new(&[false])?);
        Ok(self.lock().add_warm_start_source(source, &space.0, objective_indices)?)
    }

    fn set_pending(&self, number: u64, space: &Space, point: Vec<f64>) -> PyResult<()> {
        Ok(self.lock().set_pending(number, &space.0, &point)?)
    }

    fn remove_pending(&self, number: u64) {
        self.lock().remove_pending(number);
    }

    #[pyo3(signature = (number, space, point, outcome, values, constraints, step, prediction, parameter_violation=0.0))]
    #[allow(clippy::too_many_arguments)]
    fn add_observation(
        &self,
        number: u64,
        space: &Space,
        point: Vec<f64>,
        outcome: i64,
        values: Vec<f64>,
        constraints: &Bound<PyMapping>,
        step: i64,
        prediction: Option<Vec<f64>>,
        parameter_violation: f64,
    ) -> PyResult<()> {
        let entry = usize::try_from(outcome).ok().and_then(|index| OUTCOMES.get(index));
        let &(_, outcome) = entry
            .ok_or_else(|| InvalidArgumentError(format!("{outcome} is not an outcome code")))?;
        let constraints: Vec<(String, f64)> = constraints.items()?.extract()?;
        let observation = Observation {
            trial_number: number,
            space: &space.0,
            point: &point,
            outcome,
            values: &values,
            constraints: &constraints,
            parameter_violation,
            step,
            prediction: &prediction.unwrap_or_default(),
        };
        Ok(self.lock().add_observation(&observation)?)
    }

    fn replay_observations(
        &self,
        py: Python,
        layouts: Vec<(PyRef<Space>, Vec<String>)>,
        records: &[u8],
    ) -> PyResult<()> {
        let layouts: Vec<_> = layouts
            .iter()
            .map(|(space, names)| crate::RecordLayout {
                space: &space.0,
                constraint_names: names.clone(),
            })
            .collect();
        Ok(py.detach(|| {
            let records: Vec<f64> =
                records.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect();
            let outcomes = OUTCOMES.map(|(_, outcome)| outcome);
            crate::replay_observations(&mut self.lock(), &layouts, &outcomes, &records)
        })?)
    }

    #[pyo3(signature = (sampler, space, number, fixed))]
    fn propose(
        &self,
        py: Python,
        sampler: &Sampler,
        space: &Space,
        number: u64,
        fixed: Option<Vec<f64>>,
    ) -> PyResult<(Vec<f64>, Option<Vec<f64>>)> {
        let proposal =
            py.detach(|| self.lock().propose(&sampler.0, &space.0, number, fixed.as_deref()))?;
        Ok((proposal.point, Some(proposal.prediction).filter(|values| !values.is_empty())))
    }

    fn get_best_trial_numbers(&self, py: Python) -> Vec<u64> {
        py.detach(|| self.lock().get_best_trial_numbers())
    }

    fn count_front_entries(&self) -> usize {
        self.lock().count_front_entries()
    }

    fn get_least_violating_trial_number(&self) -> Option<u64> {
        self.lock().get_least_violating_trial_number()
    }

    fn count_observations(&self) -> usize {
        self.lock().count_observations()
    }

    fn fit_surrogate(
        &self,
        py: Python,
        space: &Space,
        output: OutputArgument,
        row_count: usize,
        output_count: usize,
    ) -> GlobalSurrogate {
        let output = match output {
            OutputArgument::Index(index) => Output::Objective(index),
            OutputArgument::Name(name) => Output::Constraint(name),
            OutputArgument::Values(values) => Output::Custom(values),
        };
        py.detach(|| {
            let dataset = self.lock().copy_dataset(&space.0, &output, row_count);
            let surrogate = crate::GlobalSurrogate::fit(&space.0, &dataset, output_count);
            GlobalSurrogate {
                r_squared: surrogate.r_squared,
                observation_count: surrogate.observation_count,
                surrogate: Mutex::new(surrogate),
            }
        })
    }

    fn recommend(&self, py: Python, space: &Space, row_count: usize) -> Option<Vec<Estimate>> {
        py.detach(|| {
            let results = self.lock().pool_results(&space.0, row_count);
            let recommendations = results.recommend(&space.0)?.into_iter();
            let to_tuple =
                |r: Recommendation| (r.trial_number, r.values, r.stddevs, r.repeat_count);
            Some(recommendations.map(to_tuple).collect())
        })
    }
}

type Estimate = (u64, Vec<f64>, Vec<f64>, usize);

#[derive(FromPyObject)]
enum OutputArgument {
    Index(usize),
    Name(String),
    Values(FxHashMap<u64, f64>),
}

#[pyclass(frozen, module = "tunad_server._core")]
struct GlobalSurrogate {
    surrogate: Mutex<crate::GlobalSurrogate>,
    #[pyo3(get)]
    r_squared: f64,
    #[pyo3(get)]
    observation_count: usize,
}

#[pymethods]
impl GlobalSurrogate {
    #[pyo3(signature = (points, min_value=None))]
    fn predict(
        &self,
        py: Python,
        points: Vec<Vec<f64>>,
        min_value: Option<f64>,
    ) -> PyResult<Vec<(f64, f64, f64)>> {
        let predictions = py.detach(|| lock(&self.surrogate).predict(&points, min_value))?;
        Ok(predictions.iter().map(|p| (p.value, p.stddev, p.feasibility_probability)).collect())
    }

    fn estimate_importances(&self, py: Python) -> Vec<f64> {
        py.detach(|| lock(&self.surrogate).estimate_importances())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Param>()?;
    module.add_class::<Space>()?;
    module.add_class::<Sampler>()?;
    module.add_class::<History>()?;
    module.add_class::<GlobalSurrogate>()?;
    OUTCOMES.iter().enumerate().try_for_each(|(code, (name, _))| module.add(name, code))
}
