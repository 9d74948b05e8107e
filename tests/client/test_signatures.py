"""Every public Optuna name that tunad provides accepts the same arguments."""

import inspect

import optuna
import pytest

import tunad

MODULES = ["study", "trial", "samplers", "pruners", "search_space", "logging"]
# When None, these use the service's defaults.
SERVICE_DEFAULTS = {
    "TPESampler": {"n_startup_trials", "n_ei_candidates", "constant_liar"},
    "NSGAIISampler": {"population_size", "crossover_prob", "swapping_prob"},
}
MISSING = {
    "TPESampler": {"hyperopt_parameters"},
    "NSGAIISampler": {
        "get_parent_population",
        "get_population",
        "get_trial_generation",
        "select_parent",
    },
}

NAMES = [
    *((m, n) for m in MODULES for n in getattr(optuna, m).__all__ if not n.startswith("_")),
    *(("distributions", f"{kind}Distribution") for kind in ("Float", "Int", "Categorical")),
    *(("distributions", n) for n in ("json_to_distribution", "distribution_to_json")),
    *(("logging", n) for n in ("get_logger", "set_verbosity", "enable_propagation")),
    *(("storages", n) for n in ("RDBStorage",)),
]


def assert_compatible_signature(tunad_object, optuna_object, service_defaults=()):
    actual = inspect.signature(tunad_object).parameters
    expected = inspect.signature(optuna_object).parameters
    assert list(actual)[: len(expected)] == list(expected)
    for key, parameter in actual.items():
        if key not in expected:
            assert parameter.default is not parameter.empty
            continue
        assert parameter.kind == expected[key].kind
        if expected[key].default is not parameter.empty and key not in service_defaults:
            assert parameter.default == expected[key].default, key


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_signatures_match_optuna(module, name):
    tunad_object, optuna_object = (
        getattr(getattr(package, module), name) for package in (tunad, optuna)
    )
    if inspect.ismodule(optuna_object):
        assert all(
            getattr(tunad_object, item) is getattr(optuna_object, item)
            for item in optuna_object.__all__
        )
        return
    if tunad_object is optuna_object or not callable(optuna_object):
        assert tunad_object == optuna_object
        return
    assert_compatible_signature(tunad_object, optuna_object, SERVICE_DEFAULTS.get(name, ()))
    if inspect.isclass(optuna_object) and module != "storages":
        public = {
            member
            for member in vars(optuna_object) | dict.fromkeys(dir(optuna_object))
            if member[0] != "_"
        }
        absent = {member for member in public if not hasattr(tunad_object, member)}
        if name in ("FrozenTrial", "FixedTrial"):
            absent.remove("system_attrs")  # Set on each instance.
        assert absent == MISSING.get(name, set())
        for member in public - absent:
            if inspect.isfunction(getattr(optuna_object, member)):
                assert_compatible_signature(
                    getattr(tunad_object, member), getattr(optuna_object, member)
                )


def test_the_study_submodule_matches_optuna():
    from tunad.study import study

    assert all(hasattr(optuna.study.study, name) for name in study.__all__)
    assert study.Study is tunad.Study


def test_top_level_names_and_exceptions_match_optuna():
    lazy = {"artifacts", "importance", "integration", "visualization"}
    assert set(optuna.__all__) - lazy <= set(tunad.__all__)
    for name, optuna_object in inspect.getmembers(optuna.exceptions, inspect.isclass):
        tunad_object = getattr(tunad.exceptions, name)
        assert [base.__name__ for base in tunad_object.__mro__] == [
            b.__name__ for b in optuna_object.__mro__
        ]
