"""Each scenario runs on Optuna and on tunad, and must give the same observations."""

import copy
import enum
import math
import pickle
import time
import uuid
import warnings

import numpy as np
import optuna as real_optuna
import pandas
import pytest

import tunad

real_optuna.logging.set_verbosity(real_optuna.logging.ERROR)

SCENARIOS = []
VIEWS = [
    "trials",
    "best_trial",
    "best_trials",
    "best_value",
    "best_params",
    "direction",
    "directions",
]


def register_scenario(function):
    SCENARIOS.append(function)
    return function


def normalize_value(value):
    """Return a form that is comparable across the two packages, and preserves types."""
    kind = type(value).__name__
    if kind == "FrozenTrial":
        fields = "number state values params distributions user_attrs constraints last_step"
        return {
            **{field: normalize_value(getattr(value, field)) for field in fields.split()},
            "reports": normalize_value(value.intermediate_values),
            "times": (type(value.datetime_start), type(value.datetime_complete)),
            "order": list(value.params),
        }
    if isinstance(value, dict):
        return {key: normalize_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return kind, [normalize_value(item) for item in value]
    if isinstance(value, enum.Enum):
        return kind, value.name, int(value), str(value)
    return kind, repr(value)


class Recorder(list):
    def __call__(self, action, *args, **options):
        """Record the result or the exception's type, and the warning categories."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                outcome = normalize_value(action(*args, **options))
            except Exception as error:
                outcome = type(error).__name__
        categories = {w.category.__name__ for w in caught} - {
            "ExperimentalWarning",
            "FutureWarning",
        }
        self.append((len(self), outcome, categories))


@register_scenario
def define_by_run(optuna, create, record):
    def objective(trial):
        total = trial.suggest_float("rate", 1e-5, 1, log=True) + trial.suggest_int(
            "n", 1, 9, step=2
        )
        if trial.suggest_categorical("kind", ["a", None]) == "a":
            total += trial.suggest_float("drop", 0, 1, step=0.25)
        trial.set_user_attr("seen", {"params": len(trial.params)})
        record(lambda: (trial.number, trial.params, trial.distributions, trial.user_attrs))
        return total

    study = create(direction="maximize")
    study.enqueue_trial({"rate": 0.5, "n": 3, "kind": "a", "drop": 0.25}, user_attrs={"by": "me"})
    study.enqueue_trial({"rate": 0.25, "n": 9, "kind": None})
    study.enqueue_trial({"rate": 0.25, "n": 9, "kind": None}, skip_if_exists=True)
    record(lambda: (study.trials, study.trials[0].system_attrs))
    record(study.optimize, objective, n_trials=2)
    for view in VIEWS:
        record(getattr, study, view)
    record(objective, study.best_trial)
    record(objective, optuna.trial.FixedTrial({"rate": 2.0, "n": 1, "kind": None, "unused": 0}, 5))
    record(objective, optuna.trial.FixedTrial({"rate": 0.5}))


@register_scenario
def finish_trials(optuna, create, record):
    study = create()
    return_values = [
        1,
        np.float32(2),
        [3.0],
        (4.0,),
        np.array(5.0),
        True,
        -math.inf,
        math.nan,
        None,
    ]
    for return_value in [*return_values, "text", [1.0, 2.0], []]:
        study.optimize(lambda trial, return_value=return_value: return_value, n_trials=1)

    def report_and_prune(trial, reports):
        for step, value in reports:
            trial.report(value, step)
        raise optuna.TrialPruned

    for reports in ([], [(3, 0.5), (1, 0.7)], [(0, math.nan)]):
        study.optimize(lambda trial, reports=reports: report_and_prune(trial, reports), n_trials=1)
    for catch in ((), KeyError, ZeroDivisionError, [ArithmeticError]):
        record(study.optimize, lambda trial: 1 / 0, n_trials=2, catch=catch)
    record(study.optimize, lambda trial: study.optimize(lambda inner: 0, 1), n_trials=1)
    record(lambda: study.trials)
    states = optuna.trial.TrialState
    record(study.get_trials, deepcopy=False, states=[states.PRUNED])


@register_scenario
def ask_and_tell(optuna, create, record):
    study, states = create(), optuna.trial.TrialState
    space = {"x": optuna.distributions.FloatDistribution(0, 1)}
    record(lambda: study.best_trial)
    record(lambda: study.best_trials)
    tells = [
        {"values": 1},
        {"values": [2.0], "state": states.COMPLETE},
        {"state": states.PRUNED},
        {"state": states.FAIL},
        {"state": states.COMPLETE},
        {"state": states.RUNNING},
        {"values": 1, "state": states.FAIL},
        {"values": math.nan},
        {"values": math.nan, "state": states.COMPLETE},
        {"values": "text"},
        {},
    ]
    for by_number in (False, True):
        for arguments in tells:
            study.enqueue_trial({"x": 0.5})
            trial = study.ask(space)
            record(study.tell, trial.number if by_number else trial, **arguments)
    record(study.tell, 0, 9.0)
    record(study.tell, 0, 9.0, skip_if_finished=True)
    record(study.tell, 999, 9.0)
    record(study.tell, "first", 9.0)
    study.enqueue_trial({"x": 0.5})
    record(study.tell, len(study.trials) - 1, 9.0)
    record(study.stop)
    record(lambda: study.trials)


@register_scenario
def call_trial_methods(optuna, create, record):
    def objective(trial):
        record(trial.suggest_float, "x", 0, 1)
        record(trial.suggest_float, "x", 0, 1)
        record(trial.suggest_float, "x", 0, 2)
        record(trial.suggest_float, "x", 1, 2, log=True)
        record(trial.suggest_int, "x", 0, 1)
        record(trial.suggest_float, "far", 0, 1)
        record(trial.suggest_float, "one", 2, 2)
        record(trial.suggest_int, "odd", 3, 4, step=5)
        record(trial.suggest_categorical, "c", ["only"])
        record(trial.suggest_categorical, "c", ["other"])
        record(trial.suggest_categorical, "absent", ["a", "b"])
        record(trial.suggest_uniform, "u", 1, 1)
        for value, step in ((1, 0), (2, 0), ("3", 1.5), ("a", 2), ([1], 2), (1, -1), (1, "a")):
            record(trial.report, value, step)
        record(trial.should_prune)
        for value in (math.nan, "a", np.float32(-1), 5):
            record(trial.set_constraint, "size", value)
        record(lambda: (trial.constraints, trial.study.trials[-1]))
        return 0.0

    study = create()
    for _ in range(2):
        study.enqueue_trial({"x": 0.5, "far": 7.0, "absent": "z"})
    study.optimize(objective, n_trials=1)
    trial = study.ask()
    record(study.tell, trial, objective(trial))
    record(trial.suggest_float, "late", 0, 1)
    record(trial.set_user_attr, "late", 0)
    record(trial.report, 0, 9)


@register_scenario
def compute_constrained_front(optuna, create, record):
    points = [(1, 1, 1), (2, 5, 0), (3, 6, -1), (3, 5, -1), (2, 5, -2), (0, 9, 0.5)]

    def objective(trial):
        *values, excess = points[trial.number]
        trial.set_user_attr("excess", excess)
        return values

    sampler = optuna.samplers.NSGAIISampler(
        constraints_func=lambda t: [t.user_attrs["excess"] * 1.0]
    )
    study = create(directions=["minimize", optuna.study.StudyDirection.MAXIMIZE], sampler=sampler)
    study.optimize(objective, n_trials=len(points))
    for view in VIEWS:
        record(getattr, study, view)
    record(lambda: list(study.trials[0].system_attrs["constraints"]))
    record(lambda: study.trials[0].value)
    record(study.ask().report, 1.0, 0)


@register_scenario
def stop_optimize(optuna, create, record):
    study, observed = create(), []

    def stop_at_two(study, trial):
        observed.append(trial)
        if trial.number == 2:
            study.stop()

    study.optimize(lambda trial: 1.0, callbacks=[stop_at_two])
    record(lambda: observed)
    study.optimize(lambda trial: study.stop() or 2.0, n_trials=9)
    study.optimize(lambda trial: 3.0, n_trials=1, gc_after_trial=True)
    study.optimize(lambda trial: 3.0, n_trials=0)
    study.optimize(lambda trial: 3.0, timeout=0)
    study.optimize(lambda trial: time.sleep(1) or 4.0, timeout=1)
    callback_type = optuna.study.MaxTrialsCallback
    study.optimize(lambda trial: 5.0 if trial.number % 2 else None, callbacks=[callback_type(8)])
    study.optimize(lambda trial: None, callbacks=[callback_type(13, states=None)])
    study.optimize(lambda trial: 6.0, n_trials=7, n_jobs=3)
    record(lambda: study.trials)


@register_scenario
def use_grids_and_fixed_parameters(optuna, create, record):
    def objective(trial):
        return trial.suggest_int("x", 0, 9) + len(trial.suggest_categorical("c", ["a", "bb"]))

    grid = optuna.samplers.GridSampler({"x": [1, 5, 9], "c": ["a", "bb"]}, seed=1)
    study = create(sampler=grid)
    study.optimize(objective, n_trials=5)
    record(grid.is_exhausted, study)
    study.optimize(objective, n_trials=99)
    record(grid.is_exhausted, study)
    record(sorted, [tuple(trial.params.values()) for trial in study.trials])
    record(create(sampler=optuna.samplers.GridSampler({"x": [1]})).optimize, objective, 1)

    study = create(sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=2))
    study.optimize(objective, n_trials=3)
    study.sampler = optuna.samplers.PartialFixedSampler({"x": 4}, study.sampler)
    study.optimize(objective, n_trials=30)
    record(sorted, {tuple(trial.params.values()) for trial in study.trials[3:]})


@register_scenario
def add_trials(optuna, create, record):
    study, states, module = create(), optuna.trial.TrialState, optuna.distributions
    space = {"y": module.IntDistribution(0, 9), "x": module.CategoricalDistribution([None, 1.5])}
    point = {"params": {"y": 3, "x": None}, "distributions": space}
    for arguments in (
        {"value": 1.0, "constraints": {"c": 1}, "user_attrs": {"a": [1]}, **point},
        {"values": [2.0], "intermediate_values": {4: 0.5}, "system_attrs": {"s": 1}, **point},
        {"values": [1.0, 2.0]},
        {"value": 1.0, "values": [1.0]},
        {"value": math.nan},
        {"value": 1.0, "params": {"y": 3}},
        {"value": 1.0, "params": {"y": 10, "x": None}, "distributions": space},
        {"state": states.FAIL, "value": 1.0},
        {},
        *({"state": state} for state in states),
    ):
        record(lambda arguments=arguments: study.add_trial(optuna.create_trial(**arguments)))
    other = create()
    other.add_trials(study.trials)
    record(lambda: (other.trials, other.best_trial, [t.system_attrs for t in other.trials]))
    record(
        lambda: [t.datetime_start for t in other.trials] == [t.datetime_start for t in study.trials]
    )
    first = study.trials[0]
    record(lambda: (first == study.trials[0], first < study.trials[1], first.duration))
    record(lambda: pickle.loads(pickle.dumps(first)) == copy.deepcopy(first))
    first.params["y"], first.user_attrs["a"][0], first.distributions["y"].high = 0, 0, 0
    record(lambda: study.trials[0])


@register_scenario
def build_dataframes(optuna, create, record):
    def objective(trial):
        trial.set_user_attr(f"a{trial.number % 2}", trial.number)
        trial.set_constraint("c", -1)
        trial.suggest_categorical("kind", ["k"])
        value = trial.suggest_int("n", trial.number, trial.number)
        return None if trial.number == 1 else [value] * len(trial.study.directions)

    def describe(study, **options):
        frame = study.trials_dataframe(**options)
        deterministic = frame.select_dtypes(exclude=["datetime", "timedelta"])
        cells = [
            [None if pandas.isna(c) else c for c in row]
            for row in deterministic.to_numpy().tolist()
        ]
        return list(frame.columns), [str(kind) for kind in frame.dtypes], cells

    for names in (["loss"], ["b", "a"]):
        study = create(directions=["minimize"] * len(names))
        record(describe, study)
        study.optimize(objective, n_trials=3)
        for _ in range(2):
            record(lambda study=study: study.metric_names)
            record(describe, study)
            record(describe, study, attrs=("state", "params", "values", "number"), multi_index=True)
            study.set_metric_names(names)
        record(study.set_metric_names, ["x", "y", "z"])


@register_scenario
def manage_studies(optuna, create, record):
    study = create(direction="maximize")
    storage, name = study._storage, study.study_name
    study.set_user_attr("data", ["a", 1])
    study.optimize(lambda trial: trial.number, n_trials=3)
    record(optuna.create_study, storage=storage, study_name=name)
    record(
        lambda: optuna.create_study(storage=storage, study_name=name, load_if_exists=True).trials
    )
    for invalid in ({"direction": "up"}, {"directions": []}, {"direction": ["minimize"]}):
        record(create, **invalid)
    record(create, direction="minimize", directions=["minimize"])
    duplicate = {"from_study_name": name, "from_storage": storage, "to_storage": storage}
    record(optuna.copy_study, **duplicate)
    record(optuna.copy_study, **duplicate, to_study_name=name + "-2")
    loaded = optuna.load_study(study_name=name + "-2", storage=storage)
    record(lambda: (loaded.trials, loaded.user_attrs, loaded.direction))
    record(lambda: type(loaded.sampler).__name__)
    for item in optuna.get_all_study_summaries(storage):
        if item.study_name.startswith(name):
            record(
                lambda s=item: (s.n_trials, s.best_trial, s.user_attrs, s.direction, s.directions)
            )
            record(lambda s=item: s.datetime_start == study.trials[0].datetime_start)
    record(lambda: pickle.loads(pickle.dumps(study)).trials)
    record(lambda: name in optuna.get_all_study_names(pickle.loads(pickle.dumps(storage))))
    record(storage.set_trial_state_values, study.ask()._trial_id, optuna.trial.TrialState.FAIL)
    record(lambda: study.trials)
    for _ in range(2):
        record(lambda: name in optuna.get_all_study_names(storage))
        record(optuna.delete_study, study_name=name, storage=storage)
    record(optuna.load_study, study_name=name, storage=storage)


@register_scenario
def call_sampler_protocol(optuna, create, record):
    class RecordingSampler(optuna.samplers.BaseSampler):
        def before_trial(self, study, trial):
            record(lambda: ("before", trial))

        def infer_relative_search_space(self, study, trial):
            space = optuna.search_space.intersection_search_space(study.get_trials(deepcopy=False))
            record(lambda: ("infer", trial, space, tracker.calculate(study)))
            return space

        def sample_relative(self, study, trial, search_space):
            record(lambda: ("relative", trial, search_space, study.trials))
            return {name: 3.0 if name == "x" else 99 for name in search_space}

        def sample_independent(self, study, trial, param_name, param_distribution):
            record(lambda: ("independent", trial, param_name, param_distribution, study.trials[-1]))
            return param_distribution.low

        def after_trial(self, study, trial, state, values):
            record(lambda: ("after", trial, state, values))

    def objective(trial):
        record(lambda: "objective")
        value = trial.suggest_float("x", 0, 5) + trial.suggest_int("n", 1, 4)
        trial.suggest_int("single", 1, 1)
        trial.suggest_float(f"own{trial.number}", 0, 1)
        trial.report(value, 0)
        if trial.number == 2:
            raise optuna.TrialPruned
        return value if trial.number != 3 else None

    tracker = optuna.search_space.IntersectionSearchSpace()
    study = create(sampler=RecordingSampler())
    study.optimize(objective, n_trials=4)
    study.enqueue_trial({"x": 1.5})
    trial = study.ask({"n": optuna.distributions.IntDistribution(1, 4)})
    record(study.tell, trial.number, objective(trial))


@register_scenario
def use_distributions(optuna, create, record):
    module = optuna.distributions
    for kind, arguments in (
        *(
            (module.FloatDistribution, a)
            for a in [(0, 1), (1, 0), (1, 1), (0, 1, True), (1, 2, True)]
        ),
        *((module.FloatDistribution, (0, 1, False, step)) for step in (0.35, 0.1, 2, 0, -1)),
        (module.FloatDistribution, (0.8, 1.0, False, 0.1)),
        (module.FloatDistribution, (1, 2, True, 0.5)),
        *((module.IntDistribution, a) for a in [(0, 9), (0.5, 9.5), (9, 0), (0, 9, True), (2, 2)]),
        *(
            (module.IntDistribution, a)
            for a in [(1, 9, False, 3), (1, 9, True, 2), (1, 9, False, 0)]
        ),
        *((module.CategoricalDistribution, [c]) for c in ([], ["a"], [None, 1, math.nan], "ab")),
    ):
        record(kind, *arguments)
        if isinstance(record[-1][1], str):
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            created, duplicate = kind(*arguments), kind(*arguments)
        record(
            lambda a=created, b=duplicate: (
                a == b,
                hash(a) == hash(b),
                a.single(),
                a.to_external_repr(0.0),
            )
        )
        record(module.json_to_distribution, module.distribution_to_json(created))
        for value in (1, 0.7, 0, "a", math.nan, None):
            record(created.to_internal_repr, value)
            record(lambda d=created, value=value: d._contains(d.to_internal_repr(value)))
    record(module.json_to_distribution, '{"type": "int", "low": 1, "high": 8, "log": true}')
    record(module.json_to_distribution, '{"name": "Normal", "attributes": {}}')


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_behaviour_matches_optuna(scenario, storage):
    def observe(package, storage):
        def create(**options):
            return package.create_study(storage=storage, study_name=str(uuid.uuid4()), **options)

        recorder = Recorder()
        scenario(package, create, recorder)
        return recorder

    optuna_records, tunad_records = observe(real_optuna, None), observe(tunad, storage)
    assert optuna_records
    for actual, expected in zip(tunad_records, optuna_records, strict=True):
        assert actual == expected
