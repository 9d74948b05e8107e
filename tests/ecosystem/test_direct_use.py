"""Code that is written for Optuna's classes and receives tunad's objects with no conversion."""

import copy
import pickle

import optuna
import optuna_dashboard
import pytest
from optuna.study._multi_objective import _dominates, _get_pareto_front_trials

import tunad
from tunad.distributions import FloatDistribution
from tunad.trial import TrialState

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::FutureWarning"
)


def test_results_do_not_depend_on_the_calling_module(multi_objective_study):
    expression = "s.directions, s.trials, s.get_trials(), type(s.trials[0]), type(s.directions[0])"
    user_result, optuna_result = (
        eval(expression, {"__name__": module_name, "s": multi_objective_study})
        for module_name in ("__main__", "optuna.visualization")
    )
    assert user_result == optuna_result


def test_pareto_helpers_respect_direction_feasibility_and_exclusion(multi_objective_study):
    study = multi_objective_study
    assert _dominates(study.trials[0], study.trials[1], study.directions)
    assert [t.number for t in _get_pareto_front_trials(study, consider_constraint=True)] == [0, 3]


def test_an_excluded_trial_is_complete_for_tunad_and_failed_for_optuna(multi_objective_study):
    study = multi_objective_study
    for trial in (study.trials[4], pickle.loads(pickle.dumps(copy.deepcopy(study.trials[4])))):
        assert (trial.state, trial.state.name) == (TrialState.COMPLETE, "COMPLETE")
        assert trial.state == optuna.trial.TrialState.FAIL
        assert trial.state != optuna.trial.TrialState.COMPLETE
    assert len(study.get_trials(states=[TrialState.COMPLETE])) == 5
    assert len(study.get_trials(states=[optuna.trial.TrialState.COMPLETE])) == 4
    assert len(study._get_trials(states=[TrialState.COMPLETE])) == 4
    study.exclude_trial(4, excluded=False)
    assert study.trials[4].state is TrialState.COMPLETE


@pytest.mark.parametrize("library", [tunad, optuna])
def test_terminator_ignores_an_excluded_best_trial(library):
    study = tunad.create_study(direction="maximize")
    study.add_trials(tunad.create_trial(value=value) for value in (99, 1, 2, 3, 4, 5))
    evaluator = library.terminator.BestValueStagnationEvaluator(2)
    terminator = library.terminator.Terminator(evaluator, min_n_trials=2)
    assert terminator.should_terminate(study)
    study.exclude_trial(0)
    assert not terminator.should_terminate(study)
    figure = library.visualization.plot_terminator_improvement(
        study, improvement_evaluator=evaluator, min_n_trials=0
    )
    assert set(figure.data[0].y) == {2}


def test_optuna_sampler_and_pruner_ignore_excluded_trials(single_objective_study):
    study, distribution = single_objective_study, optuna.distributions.FloatDistribution(0, 10)
    optuna_study = tunad.optuna.to_optuna(study)
    study.ask().report(0.5, 0)
    results = [
        (
            optuna.samplers.TPESampler(seed=0, n_startup_trials=1).sample_independent(
                view, view.trials[-1], "x", distribution
            ),
            optuna.pruners.MedianPruner(n_startup_trials=5).prune(view, view.trials[-1]),
            optuna.pruners.MedianPruner(n_startup_trials=6).prune(view, view.trials[-1]),
        )
        for view in (study, optuna_study)
    ]
    assert results[0] == results[1]
    assert results[0][1:] == (True, False)


def test_optunahub_style_problem_is_an_objective():
    def problem(trial):
        distribution = optuna.distributions.FloatDistribution(-1, 1)
        x = trial._suggest("x", distribution)
        trial._check_distribution("x", distribution)
        return x

    study = tunad.create_study(directions=[optuna.study.StudyDirection.MAXIMIZE])
    study.optimize(problem, n_trials=3)
    assert study.best_value == max(trial.params["x"] for trial in study.trials)
    trial = study.ask({"x": FloatDistribution(0, 1)})
    with pytest.warns(RuntimeWarning, match="'x'"):
        trial._check_distribution("x", optuna.distributions.FloatDistribution(0, 2))


@pytest.mark.parametrize("sampler_name", ["CmaEs", "QMC", "NSGAIII", "TPE", "Random"])
@pytest.mark.parametrize("library", [tunad, optuna])
def test_sample_independent_accepts_optuna_trials_and_studies(sampler_name, library):
    study = tunad.create_study()
    study.ask()
    optuna_study = tunad.optuna.to_optuna(study)
    sampler = getattr(tunad.samplers, f"{sampler_name}Sampler")(seed=0)
    distribution = library.distributions.IntDistribution(3, 5)
    for view in (study, optuna_study):
        for trial in (study.trials[0], optuna_study.trials[0]):
            assert sampler.sample_independent(view, trial, "n", distribution) in (3, 4, 5)


def test_dashboard_notes_are_saved_for_a_study_and_a_trial(storage, study_name):
    study = tunad.create_study(storage=storage, study_name=study_name)
    trial = study.ask()
    optuna_dashboard.save_note(study, "study note")
    optuna_dashboard.save_note(trial, "trial note")
    assert optuna_dashboard.get_note(trial) == "trial note"
    assert optuna_dashboard.get_note(study) == "study note"
    assert optuna_dashboard.get_note(tunad.optuna.to_optuna(study)) == "study note"
