import math
import random

import optuna as real_optuna
import pytest

import tunad
from tunad.trial import TrialState

PRUNERS = {
    "median-defaults": lambda p: p.MedianPruner(),
    "median": lambda p: p.MedianPruner(2, 3, 2, n_min_trials=3),
    "percentile": lambda p: p.PercentilePruner(25.0, n_startup_trials=3),
    "halving": lambda p: p.SuccessiveHalvingPruner(),
    "halving-options": lambda p: p.SuccessiveHalvingPruner(1, 2, 1, bootstrap_count=2),
    "hyperband": lambda p: p.HyperbandPruner(1, 12, 2),
    "hyperband-auto": lambda p: p.HyperbandPruner(),
    "threshold": lambda p: p.ThresholdPruner(-1.0, 1.2, n_warmup_steps=2, interval_steps=3),
    "patient": lambda p: p.PatientPruner(None, patience=1, min_delta=0.05),
    "patient-median": lambda p: p.PatientPruner(p.MedianPruner(), patience=1),
    "nop": lambda p: p.NopPruner(),
    "custom": lambda p: create_custom_pruner(p),
    "patient-custom": lambda p: p.PatientPruner(create_custom_pruner(p), patience=1),
    "subclass": lambda p: create_median_subclass(p),
}


def create_custom_pruner(pruners):
    class FirstTrialPruner(pruners.BasePruner):
        def prune(self, study, trial):
            first = study.get_trials(deepcopy=False)[0].intermediate_values
            return trial.intermediate_values[trial.last_step] > first.get(trial.last_step, math.inf)

    return FirstTrialPruner()


def create_median_subclass(pruners):
    class EvenTrialMedianPruner(pruners.MedianPruner):
        def prune(self, study, trial):
            return trial.number % 2 == 0 and super().prune(study, trial)

    return EvenTrialMedianPruner()


def collect_decisions(package, storage, name, factory, direction):
    def objective(trial):
        noise = random.Random(trial.number)
        value = noise.gauss(0, 1)
        for step in range(noise.randrange(2), 13, noise.choice([1, 1, 2])):
            value += noise.gauss(0, 0.3)
            trial.report(math.nan if noise.random() < 0.03 else round(value, 1), step)
            if trial.should_prune():
                raise package.TrialPruned
        return value

    study = package.create_study(
        storage=storage, study_name=name, pruner=factory(package.pruners), direction=direction
    )
    study.optimize(objective, n_trials=40)
    return [(trial.state.name, trial.last_step, trial.value) for trial in study.trials]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize("kind", PRUNERS)
def test_pruning_decisions_match_optuna(kind, direction, server):
    name = f"pruning-{kind}-{direction}"
    expected = collect_decisions(real_optuna, None, name, PRUNERS[kind], direction)
    storage = server.url if direction == "minimize" and kind in ("hyperband", "custom") else None
    assert collect_decisions(tunad, storage, name, PRUNERS[kind], direction) == expected
    assert (kind == "nop") != any(state == "PRUNED" for state, _, _ in expected)


def test_a_loaded_study_keeps_its_pruner(storage, study_name):
    created = tunad.create_study(
        storage=storage, study_name=study_name, pruner=tunad.pruners.ThresholdPruner(upper=1)
    )
    study = tunad.load_study(study_name=study_name, storage=created._storage)
    assert isinstance(study.pruner, tunad.pruners.ThresholdPruner)
    trial = study.ask()
    assert not trial.should_prune()
    trial.report(2, 0)
    assert trial.should_prune()
    study.pruner = tunad.pruners.NopPruner()
    trial.report(2, 1)
    assert not trial.should_prune()


def test_should_prune_sends_no_rpc(calls):
    trial = tunad.create_study().ask()
    calls.clear()
    trial.report(1, 0)
    trial.should_prune()
    assert calls == ["Report"]


def test_vectors_are_pruned_by_dominance(storage):
    def objective(trial):
        point = [(1, 9), (2, 8), (3, 7), (4, 6), (5, 5), (9, 9), (0, 20)][trial.number]
        trial.report(point, 0)
        if trial.should_prune():
            raise tunad.TrialPruned
        return point

    study = tunad.create_study(storage=storage, directions=["minimize"] * 2)
    assert isinstance(study.pruner, tunad.pruners.DominancePruner)
    study.optimize(objective, n_trials=7)
    (pruned,) = study.get_trials(states=[TrialState.PRUNED])
    assert (pruned.number, pruned.intermediate_values) == (5, {0: [9.0, 9.0]})
    with pytest.raises(ValueError, match="2 objective"):
        study.ask().report([1, 2, 3], 0)


def test_optunas_trial_pruned_exception_prunes_the_trial():
    def objective(trial):
        raise real_optuna.TrialPruned

    study = tunad.create_study()
    study.optimize(objective, n_trials=1)
    assert study.trials[0].state == real_optuna.trial.TrialState.PRUNED


def test_extrapolating_pruner_reproduces_the_default_for_one_objective():
    def get_last_steps(pruner):
        study = tunad.create_study(pruner=pruner)
        for final_loss in (3, 2, 1, 1.5, 1.02, 0.5):
            trial = study.ask()
            for step in range(1, 41):
                trial.report(final_loss + 1 / step, step)
                if trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                    break
            else:
                study.tell(trial, final_loss + 1 / 40)
        return [trial.last_step for trial in study.trials]

    pruner = tunad.pruners.DominancePruner(n_startup_trials=3, extrapolate=True)
    assert get_last_steps(pruner) == get_last_steps(None) == [40, 40, 40, 4, 10, 40]
