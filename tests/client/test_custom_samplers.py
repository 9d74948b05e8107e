import os
import re
import runpy
import statistics
import subprocess
import sys
from pathlib import Path

import optuna as real_optuna
import pytest

import tunad
from tunad import _codec
from tunad.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from tunad.samplers import BaseSampler, GridSampler, NSGAIISampler, RandomSampler, TPESampler
from tunad.trial import TrialState

EXAMPLES = Path(__file__).parents[2] / "examples"


class HillClimbingSampler(BaseSampler):
    """Keeps its state in the object, and assumes that trials run sequentially."""

    def __init__(self):
        self.best = None

    def infer_relative_search_space(self, study, trial):
        return tunad.search_space.intersection_search_space(study.get_trials(deepcopy=False))

    def sample_relative(self, study, trial, search_space):
        if not search_space:
            return {}
        previous = study.trials[-2]
        assert (previous.number, study.trials[-1].number) == (trial.number - 1, trial.number)
        if self.best is None or previous.value < self.best.value:
            self.best = previous
        step = (-1) ** trial.number * 0.1
        return {name: self.best.params[name] + step for name in search_space}

    def sample_independent(self, study, trial, param_name, param_distribution):
        return RandomSampler().sample_independent(study, trial, param_name, param_distribution)


def test_a_sequential_sampler_reads_only_what_changed(storage, monkeypatch):
    decoded, decode = [], _codec.decode_trial
    monkeypatch.setattr(_codec, "decode_trial", lambda m: decoded.append(m.number) or decode(m))
    study = tunad.create_study(storage=storage, sampler=HillClimbingSampler())
    study.optimize(lambda trial: trial.suggest_float("x", -1, 1) ** 2, n_trials=40)
    assert study.best_value <= 0.05**2
    assert len(decoded) <= 3 * 40


@pytest.mark.parametrize("built_in", [RandomSampler, TPESampler, NSGAIISampler])
@pytest.mark.parametrize("seed", [None, 3])
def test_delegated_sampling_gives_new_values_and_stores_nothing(built_in, seed):
    def run():
        study, sampler = tunad.create_study(), built_in(seed=seed)
        study.ask()
        trial = study.trials[0]
        samples = [
            sampler.sample_independent(study, trial, "x", FloatDistribution(0, 1)) for _ in range(9)
        ]
        kind = real_optuna.distributions.CategoricalDistribution([len])
        assert sampler.sample_independent(study, trial, "c", kind) is len
        assert study.trials == [trial]
        return samples

    first, second = run(), run()
    assert len(set(first)) == 9
    assert (first == second) == (seed is not None)


def test_a_subclass_of_a_built_in_sampler_still_converges(storage):
    class EvenOnlySampler(TPESampler):
        def sample_relative(self, study, trial, search_space):
            sampled = super().sample_relative(study, trial, search_space)
            return sampled and sampled | {"n": sampled["n"] // 2 * 2}

    def objective(trial):
        return (trial.suggest_int("n", 0, 99) - 40) ** 2 + trial.suggest_float("x", -9, 9) ** 2

    study = tunad.create_study(storage=storage, sampler=EvenOnlySampler(seed=0))
    study.optimize(objective, n_trials=60)
    assert all(trial.params["n"] % 2 == 0 for trial in study.trials[1:])
    assert sum(trial.value < 100 for trial in study.trials[40:]) >= 12


def test_a_subclass_with_only_hooks_still_samples_in_the_service(calls):
    class CountingSampler(GridSampler):
        finished_count = 0

        def after_trial(self, study, trial, state, values):
            self.finished_count += 1

    study = tunad.create_study(sampler=CountingSampler({"n": [1, 2, 3]}))
    study.optimize(lambda trial: trial.suggest_int("n", 0, 9))
    assert study.sampler.finished_count == 3
    assert "ListTrials" not in calls


def test_the_result_is_stored_when_after_trial_raises():
    class FaultySampler(HillClimbingSampler):
        def after_trial(self, study, trial, state, values):
            raise OSError("disk")

    study = tunad.create_study(sampler=FaultySampler())
    with pytest.raises(OSError, match="disk"):
        study.optimize(lambda trial: 1.0, n_trials=3)
    with pytest.raises(OSError, match="disk"):
        study.tell(study.ask(), 2.0)
    assert [trial.value for trial in study.trials] == [1.0, 2.0]


def test_an_ask_that_fails_leaves_no_trial_running():
    class FaultySampler(HillClimbingSampler):
        def sample_independent(self, study, trial, param_name, param_distribution):
            return "no number"

    study = tunad.create_study(sampler=FaultySampler())
    with pytest.raises(ValueError, match="not a number"):
        study.ask_batch(2, {"x": FloatDistribution(0, 1)})
    assert [trial.failure for trial in study.trials] == ["interrupted"] * 2


def test_a_worker_sampler_replaces_a_stored_grid():
    study = tunad.create_study(sampler=GridSampler({"x": [0.5]}))
    study.sampler = HillClimbingSampler()
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    assert len(study.trials) == 3


def test_a_partly_fixed_grid_evaluates_each_remaining_point_once():
    grid = GridSampler({"a": [1, 2, 3], "b": [1, 2]})
    study = tunad.create_study(sampler=tunad.samplers.PartialFixedSampler({"b": 7}, grid))
    study.optimize(lambda t: 10 * t.suggest_int("a", 0, 9) + t.suggest_int("b", 0, 9))
    assert sorted(trial.value for trial in study.trials) == [17, 27, 37]


@pytest.mark.parametrize(
    "factory",
    [
        lambda: TPESampler(gamma=lambda n: 3),
        lambda: TPESampler(consider_prior=False),
        lambda: NSGAIISampler(crossover=real_optuna.samplers.nsgaii.SBXCrossover()),
        lambda: tunad.storages.RDBStorage("sqlite://", heartbeat_interval=60),
    ],
)
def test_an_unsupported_option_raises(factory):
    with pytest.raises(ValueError, match=r"gamma|consider_prior|crossover|heartbeat_interval"):
        factory()


@pytest.mark.parametrize("kind", [TPESampler, NSGAIISampler])
def test_the_published_option_is_stored(kind):
    stored = tunad.create_study(sampler=kind(published=True, seed=5))._context.fetch_study().sampler
    assert (getattr(stored, stored.WhichOneof("kind")).published, stored.seed) == (True, 5)


def test_optuna_samplers_are_exported():
    assert issubclass(tunad.samplers.QMCSampler, real_optuna.samplers.QMCSampler)
    study = tunad.create_study(sampler=tunad.samplers.BruteForceSampler())
    study.optimize(lambda trial: trial.suggest_int("n", 0, 3), n_trials=9)
    assert sorted(trial.value for trial in study.trials) == [0, 1, 2, 3]
    assert isinstance(study.sampler, tunad.samplers.BruteForceSampler)


@pytest.mark.parametrize("sign", [1, -1])
def test_annealing_with_parallel_and_failed_trials(sign):
    example = runpy.run_path(str(EXAMPLES / "annealing.py"))

    def objective(trial):
        trial.suggest_categorical("paint", ["red", "blue"])
        trial.suggest_int("coats", 1, 9, step=2)
        return sign * example["objective"](trial)

    direction = "maximize" if sign > 0 else "minimize"
    study = tunad.create_study(direction=direction, sampler=example["AnnealingSampler"]())
    for _ in range(50):
        trials = study.ask_batch(4)
        for trial, value in reversed([(trial, objective(trial)) for trial in trials]):
            if trial.number % 7:
                study.tell(trial, value)
            else:
                study.tell(trial, state=TrialState.FAIL)
    complete = study.get_trials(states=[TrialState.COMPLETE])
    assert len({trial.params["side"] for trial in complete}) == len(complete) == 171
    assert 3.8 < sign * study.best_value <= 4
    assert statistics.median(abs(sign * trial.value - 4) for trial in complete[-40:]) < 1


def test_the_annealing_example_converges(server):
    run = subprocess.run(
        [sys.executable, EXAMPLES / "annealing.py"],
        env=os.environ | {"TUNAD_URL": server.url},
        capture_output=True,
        text=True,
        check=True,
    )
    assert 3.5 < float(re.match(r"Volume (\S+) with", run.stdout)[1]) <= 4


def test_the_digits_example_prunes_and_satisfies_its_constraint(server):
    run = subprocess.run(
        [sys.executable, EXAMPLES / "digits.py", "30"],
        env=os.environ | {"TUNAD_URL": server.url, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    pruned, accuracy, weights = re.search(
        r"(?s)(\d+) pruned.*Accuracy (\S+) with (\d+) weights", run.stdout
    ).groups()
    assert int(pruned) > 0 and float(accuracy) > 0.93 and int(weights) <= 3000
    assert len(tunad.load_study(study_name="digits", storage=server.url).trials) == 30


def test_the_intersection_includes_trials_that_finish_out_of_order():
    study, tracker = tunad.create_study(), tunad.search_space.IntersectionSearchSpace()
    x, n, c = FloatDistribution(0, 1), IntDistribution(0, 1), CategoricalDistribution("ab")
    slow_trial = study.ask({"x": x, "c": c})
    study.tell(study.ask({"x": x, "n": n, "c": c}), 0)
    assert list(tracker.calculate(study)) == ["c", "n", "x"]
    study.tell(slow_trial, 0)
    assert tracker.calculate(study) == {"c": c, "x": x}
