"""A seeded property test across features. Its oracle is the objective itself."""

import itertools
import random

import pytest

import tunad
from tests.harness.polling import wait_until
from tunad import pruners, samplers
from tunad.trial import FixedTrial, TrialState

TRIAL_COUNT = 24
STEP_COUNT = 3
LEASE_SECONDS = 0.05
GRID = {"x": [0.1, 0.3, 0.5, 0.7, 0.9], "kind": ["a", "b"], "n": [1, 2, 3]}

FACTORS = {
    "storage": ["memory", "sqlite", "postgresql", "remote"],
    "sampler": ["tpe", "nsga2", "random", "grid", "in_worker"],
    "pruner": ["default", "nop", "halving", "hyperband", "patient"],
    "constraints": ["none", "before_reports", "after_reports", "function"],
    "objective_count": [1, 2],
    "is_conditional": [False, True],
    "has_failures": [False, True],
    "has_lost_workers": [False, True],
    "driver": ["optimize", "threads", "ask_tell"],
}


def is_supported(case):
    has_pruner = case["objective_count"] == 1 or case["pruner"] in ("default", "nop")
    has_function = case["sampler"] in ("tpe", "nsga2", "in_worker")
    return has_pruner and (has_function or case["constraints"] != "function")


def generate_pairwise_cases():
    """Return a greedy covering array: each supported pair of factor levels is in some case."""
    rng = random.Random(0)
    sampled = ({k: rng.choice(levels) for k, levels in FACTORS.items()} for _ in range(1500))
    candidates = [
        (case, set(itertools.combinations(case.items(), 2)))
        for case in filter(is_supported, sampled)
    ]
    uncovered, cases = set().union(*(pairs for _, pairs in candidates)), []
    while uncovered:
        case, pairs = max(candidates, key=lambda candidate: len(candidate[1] & uncovered))
        uncovered -= pairs
        cases.append(case)
    return cases


class Problem:
    def __init__(self, case):
        self.case = case

    def compute_values(self, trial):
        x = trial.suggest_float("x", 0, 1)
        kind = trial.suggest_categorical("kind", ["a", "b"])
        n = 0 if self.case["is_conditional"] and kind == "a" else trial.suggest_int("n", 1, 3)
        return [x + 0.1 * n, (1 - x) ** 2 + (kind == "a")][: self.case["objective_count"]]

    def compute_constraint(self, params):
        """The unconstrained optimum is infeasible."""
        return 0.0 if self.case["constraints"] == "none" else 0.4 - params["x"]

    def is_crashing(self, params):
        return self.case["has_failures"] and params["x"] > 0.85

    def __call__(self, trial):
        values = self.compute_values(trial)
        if self.is_crashing(trial.params):
            raise ArithmeticError
        if self.case["constraints"] == "before_reports":
            trial.set_constraint("c", self.compute_constraint(trial.params))
        for step in range(STEP_COUNT):
            trial.report(values if len(values) > 1 else values[0], step)
            if trial.should_prune():
                raise tunad.TrialPruned
        if self.case["constraints"] == "after_reports":
            trial.set_constraint("c", self.compute_constraint(trial.params))
        trial.set_user_attr("constraint", self.compute_constraint(trial.params))
        return values


def create_sampler(case, seed):
    options = {"seed": seed}
    if case["constraints"] == "function":
        options["constraints_func"] = lambda trial: [trial.user_attrs["constraint"]]
    return {
        "tpe": lambda: samplers.TPESampler(n_startup_trials=5, **options),
        "nsga2": lambda: samplers.NSGAIISampler(population_size=6, **options),
        "random": lambda: samplers.RandomSampler(seed),
        "grid": lambda: samplers.GridSampler(GRID, seed),
        "in_worker": lambda: samplers.PartialFixedSampler({"n": 2}, samplers.TPESampler(**options)),
    }[case["sampler"]]()


def create_pruner(case):
    return {
        "default": None,
        "nop": pruners.NopPruner(),
        "halving": pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2),
        "hyperband": pruners.HyperbandPruner(1, STEP_COUNT, 2),
        "patient": pruners.PatientPruner(pruners.MedianPruner(), patience=0, min_delta=0.1),
    }[case["pruner"]]


def evaluate_and_tell(study, problem, trial):
    try:
        study.tell(trial, problem(trial))
    except tunad.TrialPruned:
        study.tell(trial, state=TrialState.PRUNED)
    except ArithmeticError:
        study.tell(trial, state=TrialState.FAIL)


def run_trials(study, problem, count):
    if problem.case["driver"] == "ask_tell":
        for _ in range(count // 4):
            for trial in reversed(study.ask_batch(4)):
                evaluate_and_tell(study, problem, trial)
    else:
        n_jobs = 3 if problem.case["driver"] == "threads" else 1
        study.optimize(problem, count, n_jobs=n_jobs, catch=ArithmeticError)


def lose_workers(study, problem):
    """Start three trials, and return them once their leases have expired."""
    trials = study.ask_batch(3, lease_seconds=LEASE_SECONDS)
    for trial in trials:
        problem.compute_values(trial)
    wait_until(lambda: sum(trial.failure == "lost" for trial in study.trials) == 3)
    return trials


def dominates(a, b):
    return a != b and all(x <= y for x, y in zip(a, b, strict=True))


CASES = generate_pairwise_cases()


@pytest.mark.parametrize(
    ("seed", "case"), list(enumerate(CASES)), ids=["-".join(map(str, c.values())) for c in CASES]
)
def test_stored_values_and_best_trials_agree_with_the_objective(seed, case, request, tmp_path):
    storage = {
        "memory": lambda: None,
        "sqlite": lambda: f"sqlite:///{tmp_path}/tunad.db",
        "postgresql": lambda: request.getfixturevalue("postgres").create_database(),
        "remote": lambda: request.getfixturevalue("server").url,
    }[case["storage"]]()
    problem = Problem(case)
    study = tunad.create_study(
        storage=storage,
        directions=["minimize"] * case["objective_count"],
        sampler=create_sampler(case, seed),
        pruner=create_pruner(case),
    )
    run_trials(study, problem, TRIAL_COUNT // 2)
    # One lost worker reports before its retry starts, one afterwards, and one never.
    lost_trials = lose_workers(study, problem) if case["has_lost_workers"] else []
    for trial in lost_trials[:1]:
        evaluate_and_tell(study, problem, trial)
    run_trials(study, problem, TRIAL_COUNT // 2)
    for trial in lost_trials[1:2]:
        evaluate_and_tell(study, problem, trial)

    trials = study.trials
    study._storage.connection.close()
    if storage is not None:
        assert tunad.load_study(study_name=study.study_name, storage=storage).trials == trials
    evaluated = [trial for trial in trials if trial.failure != "lost"]
    assert len(evaluated) == TRIAL_COUNT + len(lost_trials[:2])
    feasible = []
    for trial in evaluated:
        replayed = FixedTrial(trial.params)
        expected_values = problem.compute_values(replayed)
        assert replayed.params == trial.params
        assert trial.state.is_finished()
        assert (trial.state == TrialState.FAIL) == problem.is_crashing(trial.params)
        assert trial.values == (None if trial.state == TrialState.FAIL else expected_values)
        if trial.state == TrialState.COMPLETE:
            assert trial.violation == max(problem.compute_constraint(trial.params), 0)
            feasible += [] if trial.violation else [trial]
    assert feasible
    front = [t for t in feasible if not any(dominates(o.values, t.values) for o in feasible)]
    assert study.best_trials == front
