"""Bounds, `Study.update` and the stopping rule, from Python."""

import logging
import threading
import uuid

import pytest

import tunad
from tests.harness.polling import wait_until
from tunad._report.summary import ConstraintCounts, TrialSummary
from tunad._rpc import connect
from tunad._rpc.paging import iterate_trials
from tunad.distributions import CategoricalDistribution, FloatDistribution
from tunad.exceptions import StudyExhaustedError, StudyPausedError
from tunad.optuna import to_optuna
from tunad.optuna.dashboard._app import DashboardStorage

SPACE = {"x": FloatDistribution(0, 10)}


def create_study(storage=None, **options):
    options = {"search_space": SPACE, "sampler": tunad.samplers.TPESampler(seed=0)} | options
    return tunad.create_study(storage=storage, study_name=uuid.uuid4().hex, **options)


def load_other_handle(study, storage):
    return tunad.load_study(study_name=study.study_name, storage=storage) if storage else study


def objective(trial):
    x = trial.suggest_float("x", 0, 10)
    trial.set_constraint("stress", 100 + 10 * x)
    return -x


@pytest.fixture
def log_messages():
    messages = []
    handler = logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    logger = logging.getLogger("tunad.study")
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    yield messages
    logger.removeHandler(handler)
    logger.setLevel(level)


def test_a_changed_bound_reaches_another_clients_cache_and_optuna(storage):
    study = create_study(storage, constraints={"stress": {"max": 150}})
    for value, stress in ((1, 140), (2, 110)):
        study.tell(study.ask(), value, constraints={"stress": stress})
    view = to_optuna(study)
    assert [trial.violation for trial in study.trials] == [0, 0]
    assert [trial.constraints["stress"] for trial in view.trials] == [-10, -40]
    load_other_handle(study, storage).update(constraints={"stress": {"max": 120}})
    assert [(t.constraints["stress"], t.violation) for t in study.trials] == [(140, 20), (110, 0)]
    assert [trial.constraints["stress"] for trial in view.trials] == [20, -10]
    assert study.best_trial.number == view.best_trial.number == 1
    shared_trials = study.get_trials(deepcopy=False)
    assert [trial.constraints["stress"] for trial in shared_trials] == [20, -10]
    copy = create_study(constraints={"stress": {"max": 150}})
    copy.add_trials(shared_trials)
    assert [trial.constraints["stress"] for trial in copy.trials] == [140, 110]


@pytest.mark.parametrize(
    "bounds", [{"max": 150}, {"min": 140, "max": 150}, {"equals": 149, "tolerance": 1}]
)
def test_the_sampler_and_predictions_use_the_bounds(bounds):
    study = create_study(constraints={"stress": bounds})
    study.optimize(objective, n_trials=40)
    assert 4.9 < study.best_params["x"] <= 5 + 1e-9
    inside, above, below = study.predict([{"x": 4.9}, {"x": 7}, {"x": 2}])
    assert above.constraints == {"stress": pytest.approx(170, abs=2)}
    assert inside.feasibility_probability > 0.6
    assert above.feasibility_probability < 0.05
    assert below.feasibility_probability == pytest.approx(float(len(bounds) == 1), abs=0.05)


def test_the_search_continues_after_a_constraint_is_added():
    study = create_study()
    study.optimize(lambda trial: -trial.suggest_float("x", 0, 10), n_trials=30)
    study.update(constraints={"stress": {"max": 150}})
    assert all(trial.violation == float("inf") for trial in study.trials)
    study.optimize(objective, n_trials=25)
    assert 4.8 < study.best_params["x"] <= 5 + 1e-9


def test_every_worker_follows_changed_ranges_and_choices(storage):
    study = create_study(storage, search_space=SPACE | {"c": CategoricalDistribution(["a", "b"])})
    study.enqueue_trial({"x": 9.0, "c": "b"})
    study.tell(study.ask(), -100)
    space = {"x": FloatDistribution(1, 2), "c": CategoricalDistribution(["b", (1, 2)])}
    load_other_handle(study, storage).update(search_space=space)
    for trial in study.ask_batch(8):
        assert 1 <= trial.params["x"] <= 2
        assert trial.params["c"] in ("b", (1, 2))
    study.optimize(objective, n_trials=8)
    assert all(1 <= trial.params["x"] <= 2 for trial in study.trials[1:])
    assert study.best_trial.out_of_range_params == ("x",)


def test_optimize_waits_while_the_study_is_paused(storage, log_messages, monkeypatch):
    monkeypatch.setattr("tunad._rpc.worker._PAUSE_POLL_SECONDS", 0.02)
    study = create_study(storage)

    def pause_once(trial):
        study.update(paused=trial.number == 0)
        return objective(trial)

    thread = threading.Thread(target=study.optimize, args=(pause_once, 3), daemon=True)
    thread.start()
    wait_until(lambda: any("is paused" in message for message in log_messages))
    with pytest.raises(StudyPausedError):
        study.ask()
    study.optimize(objective, timeout=0.05)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"]
    study.update(paused=False)
    thread.join(30)
    assert len(study.trials) == 3


def test_stagnation_ends_optimize_and_names_the_reason(storage, log_messages):
    study = create_study(storage, max_stagnation_trials=3)
    study.optimize(lambda trial: 1.0, n_trials=50)
    assert len(study.trials) == 4
    assert "max_stagnation_trials" in log_messages[-1]
    with pytest.raises(StudyExhaustedError, match="max_stagnation_trials"):
        study.ask()
    study.update(max_stagnation_trials=None)
    assert study.ask().number == 4


@pytest.mark.parametrize("bounds", [150, {"maximum": 1}, {"max": "1"}, {"equals": 1}])
def test_invalid_bounds_name_the_constraint(bounds):
    with pytest.raises((TypeError, ValueError), match="'stress'"):
        create_study(constraints={"stress": bounds})


def test_the_dashboard_and_the_report_judge_by_the_bounds(tmp_path):
    url = f"sqlite:///{tmp_path}/t.db"
    study = create_study(url, constraints={"stress": {"min": 100, "max": 150}})
    for stress in (90, 120, 150, 170):
        study.tell(study.ask(), 1.0, constraints={"stress": stress})
    shown = DashboardStorage(url).get_all_trials(study._study_id)
    assert [trial.user_attrs["constraint stress"] for trial in shown] == [90, 120, 150, 170]
    assert [trial.system_attrs["constraints"] for trial in shown] == [[10], [-20], [0], [20]]
    summary = TrialSummary()
    for trial in iterate_trials(connect(url), study._study_id):
        summary.add(trial)
    assert summary.count_constraint_outcomes() == {"stress": ConstraintCounts(2, 1, 1)}
