"""Plots, importances, artifacts and integrations."""

import lightgbm
import matplotlib
import optuna
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier

import tunad
from tunad.distributions import IntDistribution

matplotlib.use("agg")

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::FutureWarning"
)


@pytest.mark.parametrize("library", [tunad, optuna])
def test_a_maximised_front_is_feasible_and_not_excluded(library, multi_objective_study):
    best = library.visualization.plot_pareto_front(multi_objective_study).data[-1]
    assert "Best" in best.hovertemplate
    assert list(zip(best.x, best.y, strict=True)) == [(1, 4), (3, 2)]
    axes = library.visualization.matplotlib.plot_pareto_front(multi_objective_study)
    (best,) = [item for item in axes.collections if item.get_label() == "Best Trial"]
    assert best.get_offsets().tolist() == [[1, 4], [3, 2]]
    volumes = (
        library.visualization.plot_hypervolume_history(multi_objective_study, [0, 0]).data[0].y
    )
    assert list(volumes) == [4, 4, 4, 8]


def test_the_best_line_is_feasible_and_not_excluded(single_objective_study):
    for studies in (single_objective_study, [single_objective_study]):
        figure = tunad.visualization.plot_optimization_history(studies)
        line = next(trace for trace in figure.data if trace.name.startswith("Best Value"))
        assert list(line.y) == [1, 1, 2, 2, 3, 3]
    assert tunad.optuna.to_optuna(single_objective_study).best_value == 3


PLOTS = ["contour", "edf", "intermediate_values", "optimization_history", "parallel_coordinate"]
PLOTS += ["rank", "slice", "timeline"]


@pytest.mark.parametrize("plot", PLOTS)
def test_plot_matches_optuna_and_direct_call_is_correct_or_raises(plot, single_objective_study):
    optuna_study = optuna.create_study(
        direction="maximize", study_name=single_objective_study.study_name
    )
    optuna_study.add_trials(tunad.optuna.to_optuna(single_objective_study).trials)
    optuna_plot = getattr(optuna.visualization, f"plot_{plot}")
    expected = optuna_plot(optuna_study).to_json()
    assert (
        getattr(tunad.visualization, f"plot_{plot}")(study=single_objective_study).to_json()
        == expected
    )
    assert (
        getattr(tunad.visualization.matplotlib, f"plot_{plot}")(single_objective_study) is not None
    )
    matplotlib.pyplot.close("all")
    if plot == "timeline":
        # The hover text of the excluded trial, which is drawn as failed, also has its values.
        bars = [(trace.name, trace.y) for trace in optuna_plot(single_objective_study).data]
        assert dict(bars) == {"COMPLETE": (0, 2, 3, 4), "INFEASIBLE": (1,), "FAIL": (5,)}
    elif plot == "intermediate_values":
        assert optuna_plot(single_objective_study).to_json() == expected
    else:
        with pytest.raises(TypeError, match="to_optuna"):
            optuna_plot(single_objective_study)


def test_study_returns_tunad_types(multi_objective_study):
    assert multi_objective_study.directions[0] is tunad.study.StudyDirection.MAXIMIZE
    assert type(multi_objective_study.trials[0]) is tunad.trial.FrozenTrial


def test_importances_match_optuna():
    study = tunad.create_study(sampler=tunad.samplers.RandomSampler(seed=1), direction="maximize")
    study.optimize(lambda t: 0.01 * t.suggest_int("n", 0, 9) + t.suggest_float("x", 0, 9), 60)
    importances = tunad.importance.get_param_importances(study)
    assert list(importances) == ["x", "n"]
    assert tunad.visualization.matplotlib.plot_param_importances(study).patches
    (bars,) = tunad.visualization.plot_param_importances(study).data
    assert dict(zip(bars.y, bars.x, strict=True)) == pytest.approx(importances)
    evaluator = tunad.importance.PedAnovaImportanceEvaluator()
    expected = optuna.importance.get_param_importances(study)
    assert tunad.importance.get_param_importances(study, evaluator=evaluator) == expected
    forest = tunad.importance.MeanDecreaseImpurityImportanceEvaluator(seed=1, n_trees=8)
    assert tunad.importance.get_param_importances(study, evaluator=forest)["x"] > 0.9


def test_artifacts_round_trip(storage, study_name, tmp_path):
    from tunad.artifacts import download_artifact, get_all_artifact_meta, upload_artifact
    from tunad.artifacts.exceptions import ArtifactNotFound

    store, source = tunad.artifacts.FileSystemArtifactStore(tmp_path), tmp_path / "model.txt"

    def objective(trial):
        source.write_text(str(x := trial.suggest_float("x", 0, 1)))
        upload_artifact(artifact_store=store, file_path=source, study_or_trial=trial)
        assert len(get_all_artifact_meta(trial)) == 1
        return x

    study = tunad.create_study(storage=storage, study_name=study_name)
    study.optimize(objective, n_trials=3)
    (meta,) = get_all_artifact_meta(study.best_trial, storage=storage or study._storage)
    download_artifact(artifact_store=store, file_path=tmp_path / "b", artifact_id=meta.artifact_id)
    assert float((tmp_path / "b").read_text()) == study.best_value
    upload_artifact(artifact_store=store, file_path=source, study_or_trial=study)
    assert [meta.filename for meta in get_all_artifact_meta(study)] == ["model.txt"]
    with pytest.raises(ArtifactNotFound):
        store.open_reader("absent")


@pytest.mark.parametrize(("metric", "direction"), [("auc", "maximize"), ("l2", "minimize")])
def test_lightgbm_prunes(metric, direction, server, study_name):
    from tunad.integration.lightgbm import LightGBMPruningCallback

    x, y = load_breast_cancer(return_X_y=True)

    def objective(trial):
        features = trial.suggest_categorical("features", ["all", "poor"])
        data = x if features == "all" else x[:, [9, 11]]
        train = lightgbm.Dataset(data[:400], y[:400])
        booster = lightgbm.train(
            {"objective": "binary", "metric": metric, "verbosity": -1, "num_threads": 1},
            train,
            num_boost_round=10,
            valid_sets=[train.create_valid(data[400:], y[400:])],
            callbacks=[tunad.integration.LightGBMPruningCallback(trial, metric)],
        )
        return booster.best_score["valid_0"][metric]

    pruner = tunad.pruners.MedianPruner(n_startup_trials=1)
    study = tunad.create_study(
        direction=direction, pruner=pruner, storage=server.url, study_name=study_name
    )
    for features in ("all", "poor"):
        study.enqueue_trial({"features": features})
    study.optimize(objective, n_trials=2)
    assert [(t.state.name, t.last_step) for t in study.trials] == [("COMPLETE", 9), ("PRUNED", 0)]
    assert LightGBMPruningCallback.__name__ == "LightGBMPruningCallback"


def test_lightgbm_tuner_matches_optuna(server, study_name):
    x, y = load_breast_cancer(return_X_y=True)

    def run_tuner(study):
        train = lightgbm.Dataset(x[:200], y[:200])
        tuner = tunad.integration.LightGBMTuner(
            {"objective": "binary", "metric": "binary_logloss", "verbosity": -1, "num_threads": 1},
            train,
            valid_sets=[train.create_valid(x[400:], y[400:])],
            num_boost_round=2,
            study=study,
            show_progress_bar=False,
            optuna_seed=1,
        )
        tuner.tune_min_data_in_leaf()
        return tuner.best_params, [(trial.params, trial.value) for trial in study.trials]

    tunad_study = tunad.create_study(storage=server.url, study_name=study_name)
    assert run_tuner(tunad_study) == run_tuner(optuna.create_study())


def test_the_terminator_stops_a_maximised_study():
    from tunad import terminator

    def objective(trial):
        terminator.report_cross_validation_scores(trial, [1.0, 2.0])
        return min(trial.number, 5)

    stagnation_terminator = terminator.Terminator(
        terminator.BestValueStagnationEvaluator(3), terminator.StaticErrorEvaluator(0), 2
    )
    tunad_study, optuna_study = (
        library.create_study(direction="maximize") for library in (tunad, optuna)
    )
    for study in (tunad_study, optuna_study):
        study.optimize(
            objective, n_trials=30, callbacks=[terminator.TerminatorCallback(stagnation_terminator)]
        )
    assert 6 < len(tunad_study.trials) < 30
    assert [t.system_attrs for t in tunad_study.trials] == [
        t.system_attrs for t in optuna_study.trials
    ]


def test_scikit_learn_search_uses_a_tunad_study():
    from tunad.integration.sklearn import OptunaSearchCV

    study = tunad.create_study(direction="maximize")
    search = tunad.integration.OptunaSearchCV(
        DecisionTreeClassifier(random_state=0),
        {"max_depth": IntDistribution(1, 6)},
        cv=2,
        n_trials=4,
        study=study,
    )
    search.fit(*load_breast_cancer(return_X_y=True))
    assert len(study.trials) == 4
    assert search.best_estimator_.max_depth == study.best_params["max_depth"]
    assert isinstance(cloned := clone(search), OptunaSearchCV)
    assert cloned.param_distributions == search.param_distributions
