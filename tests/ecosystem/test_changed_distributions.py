"""Optuna's tools and samplers on studies in which a parameter's distribution changes."""

import optuna
import pytest
from optuna import samplers

import tunad
from tunad.distributions import CategoricalDistribution, FloatDistribution
from tunad.optuna import Storage, to_optuna
from tunad.trial import TrialState
from tunad.v1 import tunad_pb2 as pb

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::FutureWarning"
)

LOSSES = {"a": 10, "b": 0, "c": 20, "d": -10}
INITIAL_CHOICES = ("a", "b", "c")
CHANGES = {"added": "abcd", "reordered": "cab", "removed": "ab", "replaced": "db"}

parametrize_change = pytest.mark.parametrize("choices", CHANGES.values(), ids=CHANGES)


def create_objective(choices):
    def objective(trial):
        loss = LOSSES[trial.suggest_categorical("kind", list(choices))]
        return loss + trial.suggest_float("x", 0, 1)

    return objective


def run_study(choices, sampler, trial_count=15):
    study = tunad.create_study(sampler=sampler)
    study.optimize(create_objective(INITIAL_CHOICES), n_trials=trial_count)
    study.optimize(create_objective(choices), n_trials=trial_count)
    return study


@parametrize_change
def test_optuna_sees_the_union_of_the_choices_and_stored_trials_are_unchanged(choices):
    study = run_study(choices, tunad.samplers.RandomSampler(0), trial_count=3)
    for optuna_study in (
        to_optuna(study),
        optuna.load_study(study_name=study.study_name, storage=Storage(study)),
    ):
        trials = [optuna_study.best_trial, *optuna_study.trials]
        (distribution,) = {trial.distributions["kind"] for trial in trials}
        assert sorted(distribution.choices) == sorted({*INITIAL_CHOICES, *choices})
        assert [t.params for t in optuna_study.trials] == [t.params for t in study.trials]
    stored_choices = [trial.distributions["kind"].choices for trial in study.trials]
    assert stored_choices == [INITIAL_CHOICES] * 3 + [tuple(choices)] * 3


@parametrize_change
@pytest.mark.parametrize("library", [tunad, optuna])
def test_fanova_ranks_the_changed_parameter_first(library, choices):
    study = run_study(choices, tunad.samplers.RandomSampler(0))
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=4, seed=0)
    assert library.importance.get_param_importances(study, evaluator=evaluator)["kind"] > 0.9


SAMPLERS = {
    "tpe": lambda: samplers.TPESampler(seed=0, n_startup_trials=5),
    "tpe-independent": lambda: samplers.TPESampler(seed=0, n_startup_trials=5, multivariate=False),
    "tpe-group": lambda: samplers.TPESampler(
        seed=0, n_startup_trials=5, multivariate=True, group=True
    ),
    "qmc": lambda: tunad.samplers.QMCSampler(seed=0),
    "nsga2": lambda: samplers.NSGAIISampler(seed=0, population_size=4),
}


@parametrize_change
@pytest.mark.parametrize("sampler_name", SAMPLERS)
def test_optuna_sampler_continues_with_the_current_choices(sampler_name, choices):
    study = run_study(choices, SAMPLERS[sampler_name](), trial_count=20)
    study.sampler = SAMPLERS[sampler_name]()
    study.optimize(create_objective(choices), n_trials=6, n_jobs=2)
    sampled = {trial.params["kind"] for trial in study.trials[20:]}
    assert min(choices, key=LOSSES.get) in sampled
    assert sampled <= set(choices)
    assert len(study.get_trials(states=[TrialState.COMPLETE])) == 46


def test_brute_force_finishes_after_a_choice_is_replaced():
    study = tunad.create_study(sampler=samplers.BruteForceSampler(seed=0))
    study.optimize(lambda trial: LOSSES[trial.suggest_categorical("kind", ["a", "b", "c"])], 10)
    study.optimize(lambda trial: LOSSES[trial.suggest_categorical("kind", ["d", "b"])], 10)
    assert sorted(trial.params["kind"] for trial in study.trials) == ["a", "b", "c", "d"]


def test_optuna_tpe_continues_after_a_change_of_kind_or_scale():
    study = tunad.create_study(sampler=samplers.TPESampler(seed=0, n_startup_trials=2))
    study.optimize(lambda trial: LOSSES[trial.suggest_categorical("x", ["a", "b"])], n_trials=4)
    study.optimize(lambda trial: trial.suggest_float("x", -2, -1), n_trials=4)
    study.optimize(lambda trial: trial.suggest_float("x", 1, 9, log=True), n_trials=4)
    assert all(1 <= trial.value <= 9 for trial in study.trials[8:])


def test_optuna_tpe_continues_after_zero_was_enqueued_for_a_log_range():
    space = {"x": FloatDistribution(1e-3, 1, log=True)}
    study = tunad.create_study(search_space=space)
    study.enqueue_trial({"x": 0.0})
    # Unlike the Python client, a worker in another language receives the value unchecked.
    study.storage.connection.ask(pb.AskRequest(study_name=study.study_name, confirm=True))
    study.tell(0, 0.0)
    study.sampler = samplers.TPESampler(seed=0, n_startup_trials=1)
    study.optimize(lambda trial: trial.suggest_float("x", 1e-3, 1, log=True), n_trials=4)
    assert to_optuna(study).best_params == {"x": 0.0}
    assert all(trial.value >= 1e-3 for trial in study.trials[1:])


def test_union_distinguishes_equal_choices_of_different_types():
    study = tunad.create_study()
    for choices in ([1, (1, 2)], [True, 1.0]):
        study.ask({"c": CategoricalDistribution(choices)})
    assert repr(to_optuna(study).trials[0].distributions["c"].choices) == "(1, (1, 2), True, 1.0)"


@parametrize_change
def test_study_can_be_copied_into_an_optuna_storage(choices):
    study = run_study(choices, tunad.samplers.RandomSampler(0), trial_count=3)
    target = optuna.storages.RDBStorage("sqlite://")
    optuna.copy_study(
        from_study_name=study.study_name, from_storage=Storage(study), to_storage=target
    )
    copied = optuna.load_study(study_name=study.study_name, storage=target)
    assert [t.params for t in copied.trials] == [t.params for t in study.trials]
