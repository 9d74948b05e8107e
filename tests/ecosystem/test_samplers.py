"""Optuna's samplers and pruners in tunad studies, with Optuna studies as the oracle."""

import pickle
import time

import optuna
import pytest
from optuna import pruners, samplers

import tunad

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::FutureWarning"
)


def numeric_objective(trial):
    x, y = trial.suggest_float("x", -5, 5), trial.suggest_float("y", 0.01, 5, log=True)
    return -((x - 1) ** 2) - y - trial.suggest_int("n", 0, 20, step=2)


def conditional_objective(trial):
    value = numeric_objective(trial)
    if trial.suggest_categorical("kind", ["a", "b", None]) == "a":
        value += trial.suggest_float("bonus", 0, 1, step=0.1)
    trial.set_constraint("cap", trial.params["x"])
    return value


def bi_objective(trial):
    x, y = trial.suggest_float("x", 0, 5), trial.suggest_float("y", 0, 3)
    return x * x + y * y, -((x - 5) ** 2) - (y - 5) ** 2


def qmc_objective(trial):
    return trial.suggest_float("x", 0, 1) + trial.suggest_float("y", 0, 100)


def constrained_bi_objective(trial):
    values = bi_objective(trial)
    trial.set_constraint("min_x", 2 - trial.params["x"])
    return values


def discrete_objective(trial):
    if trial.suggest_categorical("kind", ["a", "b"]) == "a":
        return trial.suggest_int("n", 0, 3)
    return trial.suggest_float("x", 0, 1, step=0.5) + trial.suggest_int("m", 1, 2)


def compute_constraints(trial):
    return [2 - trial.params["x"], -1.0]


GRID = {"x": [0.0, 1.0, 2.0], "y": [0.5, 1.5]}
SAMPLERS = {
    "cmaes": (lambda: samplers.CmaEsSampler(seed=1), numeric_objective),
    "qmc": (lambda: samplers.QMCSampler(seed=1, scramble=True), numeric_objective),
    "tpe": (lambda: samplers.TPESampler(seed=1), conditional_objective),
    "tpe-func": (
        lambda: samplers.TPESampler(seed=1, constraints_func=compute_constraints),
        bi_objective,
    ),
    "nsga3": (lambda: samplers.NSGAIIISampler(population_size=6, seed=1), constrained_bi_objective),
    "nsga3-func": (
        lambda: samplers.NSGAIIISampler(
            population_size=6, seed=1, constraints_func=compute_constraints
        ),
        bi_objective,
    ),
    "brute-force": (lambda: samplers.BruteForceSampler(seed=1), discrete_objective),
    "grid": (lambda: samplers.GridSampler(GRID, seed=1), bi_objective),
}


def summarize_trials(study):
    return [(t.state, t.params, t.values, t.constraints, t.last_step) for t in study.trials]


@pytest.mark.parametrize("kind", SAMPLERS)
def test_seeded_sampler_matches_optuna(kind, storage, study_name):
    create_algorithm, objective = SAMPLERS[kind]
    directions = (
        ["minimize", "maximize"]
        if objective in (bi_objective, constrained_bi_objective)
        else ["maximize"]
    )
    optuna_study = optuna.create_study(directions=directions, sampler=create_algorithm())
    tunad_study = tunad.create_study(
        directions=directions, sampler=create_algorithm(), storage=storage, study_name=study_name
    )
    for study in (optuna_study, tunad_study):
        study.optimize(objective, n_trials=24)
    assert summarize_trials(tunad_study) == summarize_trials(optuna_study)
    assert len(tunad_study.trials) == {"brute-force": 10, "grid": 6}.get(kind, 24)
    assert [t.number for t in tunad_study.best_trials] == [
        t.number for t in optuna_study.best_trials
    ]


@pytest.mark.parametrize("kind", ["tpe-func", "nsga3-func"])
def test_seeded_sampler_matches_optuna_with_ask_and_tell(kind):
    studies = [
        library.create_study(directions=["minimize"] * 2, sampler=SAMPLERS[kind][0]())
        for library in (optuna, tunad)
    ]
    for study in studies:
        for _ in range(8):
            trials = [study.ask(), study.ask()]
            for trial, values in [(trial, bi_objective(trial)) for trial in trials]:
                study.tell(trial.number, values)
    assert summarize_trials(studies[1]) == summarize_trials(studies[0])


def reporting_objective(trial):
    x = trial.suggest_float("x", 0, 1)
    for step in range(12):
        trial.report(x + (step * 7 % 5) * 0.01 * (1 + x) - x / (step + 2), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return x


@pytest.mark.parametrize(
    "create_algorithm",
    [
        lambda: pruners.WilcoxonPruner(p_threshold=0.1),
        lambda: pruners.HyperbandPruner(max_resource=12),
        lambda: pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2),
        lambda: pruners.PercentilePruner(30),
    ],
    ids=["wilcoxon", "hyperband", "halving", "percentile"],
)
def test_pruner_matches_optuna(create_algorithm, server, study_name):
    options = {"study_name": study_name, "direction": "maximize"}
    optuna_study = optuna.create_study(
        sampler=samplers.RandomSampler(5), pruner=create_algorithm(), **options
    )
    tunad_study = tunad.create_study(
        sampler=samplers.RandomSampler(5), pruner=create_algorithm(), storage=server.url, **options
    )
    for study in (optuna_study, tunad_study):
        study.optimize(reporting_objective, n_trials=15)
    assert summarize_trials(tunad_study) == summarize_trials(optuna_study)
    assert tunad_study.get_trials(states=[tunad.trial.TrialState.PRUNED])


@pytest.mark.filterwarnings("ignore:Constraints have been set")
def test_wrapped_sampler_accepts_a_builtin_independent_sampler():
    sampler = tunad.samplers.CmaEsSampler(
        independent_sampler=tunad.samplers.TPESampler(seed=1), warn_independent_sampling=False
    )
    study = tunad.create_study(sampler=sampler, pruner=tunad.pruners.WilcoxonPruner())
    study.optimize(conditional_objective, n_trials=16, n_jobs=2)
    assert study.sampler is sampler
    assert len({trial.params["x"] for trial in study.trials}) == 16
    unpickled = pickle.loads(pickle.dumps(study))
    unpickled.optimize(conditional_objective, n_trials=2)
    assert len(unpickled.get_trials(states=[tunad.trial.TrialState.COMPLETE])) == 18


def stepped_objective(trial):
    return trial.suggest_int("n", 0, 30) + trial.suggest_float("x", 0, 9, step=0.5)


def run_on_both_libraries(create_sampler, objective, **storage_options):
    """Run one script on tunad and on Optuna, and return both summaries."""
    summaries = []
    for library, options in ((tunad, storage_options), (optuna, {})):
        study = library.create_study(
            direction="maximize", sampler=create_sampler(library), **options
        )
        study.optimize(objective, n_trials=12)
        study.tell(trial := study.ask(), objective(trial))
        summaries.append((summarize_trials(study), [set(t.system_attrs) for t in study.trials]))
    return summaries


@pytest.mark.parametrize(
    ("kind", "options"),
    [("QMC", {}), ("CmaEs", {}), ("NSGAIII", {"population_size": 4}), ("BruteForce", {})],
)
def test_custom_sampler_delegates_without_forwarding_hooks(kind, options):
    def create_algorithm(library):
        delegate = getattr(library.samplers, f"{kind}Sampler")(seed=1, **options)

        class DelegatingSampler(library.samplers.BaseSampler):
            infer_relative_search_space = staticmethod(delegate.infer_relative_search_space)
            sample_relative = staticmethod(delegate.sample_relative)
            sample_independent = staticmethod(delegate.sample_independent)

        assert isinstance(delegate, library.samplers.BaseSampler)
        return DelegatingSampler()

    actual, expected = run_on_both_libraries(create_algorithm, stepped_objective)
    assert actual == expected


def test_subclass_receives_tunad_distributions():
    def create_algorithm(library):
        class LowerBoundSampler(library.samplers.QMCSampler):
            def sample_relative(self, study, trial, search_space):
                return super().sample_relative(study, trial, search_space) | {
                    name: distribution.low
                    for name, distribution in search_space.items()
                    if isinstance(distribution, library.distributions.IntDistribution)
                }

        return LowerBoundSampler(seed=1)

    actual, expected = run_on_both_libraries(create_algorithm, stepped_objective)
    assert actual == expected
    assert actual[0][-1][1]["n"] == 0


def test_custom_genetic_sampler_matches_optuna():
    def create_algorithm(library):
        class HillClimbingSampler(library.samplers.BaseGASampler):
            def select_parent(self, study, generation):
                return sorted(self.get_population(study, generation - 1), key=lambda t: -t.value)

            def infer_relative_search_space(self, study, trial):
                return {}

            def sample_relative(self, study, trial, search_space):
                return {}

            def sample_independent(self, study, trial, name, distribution):
                parents = self.get_parent_population(study, self.get_trial_generation(study, trial))
                return (parents[0].params[name] if parents else 0) + trial.number % 2

        return HillClimbingSampler(3)

    actual, expected = run_on_both_libraries(create_algorithm, stepped_objective)
    assert actual == expected
    assert actual[0][-1][1]["n"] > 2


def test_custom_sampler_can_use_optuna_private_members(storage, study_name):
    def create_algorithm(library):
        class SystemAttrSampler(library.samplers.BaseSampler):
            def infer_relative_search_space(self, study, trial):
                self._raise_error_if_multi_objective(study)
                return {}

            def sample_relative(self, study, trial, search_space):
                states = (library.trial.TrialState.COMPLETE,)
                completed = study._get_trials(deepcopy=False, states=states, use_cache=True)
                assert all(type(t) is library.trial.FrozenTrial for t in completed)
                study._storage.set_trial_system_attr(trial._trial_id, "seen", len(completed))
                return {}

            def sample_independent(self, study, trial, name, distribution):
                return trial.system_attrs["seen"] % 9

        with pytest.raises(ValueError, match="objective"):
            library.create_study(directions=["minimize"] * 2, sampler=SystemAttrSampler()).optimize(
                bi_objective, 1
            )
        return SystemAttrSampler()

    actual, expected = run_on_both_libraries(
        create_algorithm, stepped_objective, storage=storage, study_name=study_name
    )
    assert actual == expected


def test_crossovers_are_exported():
    from tunad.samplers.nsgaii import SBXCrossover

    assert SBXCrossover is samplers.nsgaii.SBXCrossover is tunad.samplers.nsgaii.SBXCrossover


def test_optuna_sampler_accepts_objects_as_choices():
    study = tunad.create_study(sampler=samplers.BruteForceSampler())
    choices = [dict, list, (1, 2)]
    study.optimize(lambda trial: choices.index(trial.suggest_categorical("c", choices)), 10)
    assert sorted(trial.value for trial in study.trials) == [0, 1, 2]


def test_excluded_trial_is_hidden_from_the_sampler():
    class RecordingSampler(samplers.RandomSampler):
        def before_trial(self, study, trial):
            complete = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
            self.seen = [t.number for t in complete]

    study = tunad.create_study(sampler=RecordingSampler())
    study.optimize(numeric_objective, n_trials=4)
    study.exclude_trial(1)
    study.optimize(numeric_objective, n_trials=1)
    assert study.sampler.seen == [0, 2, 3]


def test_constraint_vector_takes_the_declared_names():
    sampler = samplers.TPESampler(constraints_func=lambda trial: [1.0, -2.0])
    study = tunad.create_study(sampler=sampler, constraints=["mass", "cost"])
    study.optimize(numeric_objective, n_trials=1)
    assert study.trials[0].constraints == {"mass": 1.0, "cost": -2.0}


def test_a_trial_whose_constraints_func_raises_is_never_best():
    study = tunad.create_study(sampler=samplers.TPESampler(constraints_func=lambda trial: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        study.optimize(numeric_objective, n_trials=1)
    assert study.trials[0].state == tunad.trial.TrialState.FAIL
    assert study.best_trials == []


def test_a_late_result_keeps_its_constraints_and_system_attrs(server, study_name, monkeypatch):
    monkeypatch.setenv("TUNAD_LEASE_SECONDS", "1")
    sampler = samplers.NSGAIIISampler(constraints_func=compute_constraints)
    monkeypatch.setattr(tunad._rpc.heartbeat.Heartbeat, "add_trial", lambda *_: None)
    study = tunad.create_study(
        directions=["minimize"] * 2, sampler=sampler, storage=server.url, study_name=study_name
    )

    def wait_until_lost(trial):
        while study.trials[0].failure != "lost":
            time.sleep(0.1)
        return bi_objective(trial)

    study.optimize(wait_until_lost, n_trials=1)
    late_trial = study.trials[1]
    assert late_trial.constraints == {"0": 2 - late_trial.params["x"], "1": -1.0}
    assert late_trial.system_attrs["NSGAIIISampler:generation"] == 0


@pytest.mark.parametrize("sampler_class", [samplers.NSGAIISampler, samplers.NSGAIIISampler])
@pytest.mark.parametrize("entry_point", ["tunad", "storage"])
@pytest.mark.parametrize(
    ("trial_count", "excluded_numbers"),
    [(3, [1]), (4, [0]), (6, [0, 4]), (5, [0, 1, 2]), (4, [0, 1, 2, 3]), (9, range(9))],
    ids=str,
)
def test_genetic_sampler_skips_excluded_trials(
    sampler_class, entry_point, trial_count, excluded_numbers
):
    sampler = sampler_class(population_size=4, seed=0)
    study = runner = tunad.create_study(directions=["minimize", "maximize"], sampler=sampler)
    if entry_point == "storage":
        runner = optuna.load_study(
            study_name=study.study_name, storage=tunad.optuna.Storage(study), sampler=sampler
        )
    runner.optimize(bi_objective, n_trials=trial_count)
    for number in excluded_numbers:
        study.exclude_trial(number)
    runner.optimize(bi_objective, n_trials=12)
    assert len(study.get_trials(states=[tunad.trial.TrialState.COMPLETE])) == trial_count + 12
    optuna_study = tunad.optuna.to_optuna(study)
    for generation in (1, 2):
        parents = sampler.get_parent_population(optuna_study, generation)
        assert not {trial.number for trial in parents} & set(excluded_numbers)


@pytest.mark.parametrize("library", [tunad, optuna])
def test_concurrent_qmc_workers_evaluate_each_point_of_the_sequence_once(
    library, storage, study_name
):
    expected = optuna.create_study(sampler=samplers.QMCSampler(seed=0))
    expected.optimize(qmc_objective, n_trials=31)
    study = tunad.create_study(
        sampler=library.samplers.QMCSampler(seed=0), storage=storage, study_name=study_name
    )
    study.optimize(qmc_objective, n_trials=1)
    study.optimize(qmc_objective, n_trials=30, n_jobs=3)
    assert sorted(t.value for t in study.trials) == sorted(t.value for t in expected.trials)
