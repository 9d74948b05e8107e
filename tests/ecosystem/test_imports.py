"""Optuna's import paths, with `tunad` as the package name."""

import importlib
import pkgutil
import subprocess
import sys

import optuna
import pytest

import tunad

# The integration modules require third-party frameworks, so only their presence is checked.
INTEGRATIONS = [module.name for module in pkgutil.iter_modules(optuna.integration.__path__)]


def list_public_modules(package):
    for module in pkgutil.iter_modules(package.__path__):
        if not module.name.startswith("_"):
            name = f"{package.__name__}.{module.name}"
            yield name
            if module.ispkg and module.name != "integration":
                yield from list_public_modules(importlib.import_module(name))


def run_script(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize("name", list(list_public_modules(optuna)))
def test_public_module_imports(name):
    tunad_name = name.replace("optuna", "tunad", 1)
    if name == "optuna.testing.storages":
        # It requires fakeredis.
        assert importlib.util.find_spec(tunad_name).origin
        return
    module = importlib.import_module(tunad_name)
    if name.startswith(("optuna.terminator", "optuna.search_space", "optuna.progress_bar")):
        public_names = {
            key
            for key, value in vars(importlib.import_module(name)).items()
            if not key.startswith("_") and getattr(value, "__module__", "").startswith(name)
        }
        assert {key for key in public_names if not hasattr(module, key)} == set()


@pytest.mark.parametrize("name", INTEGRATIONS)
def test_integration_module_is_found(name):
    assert importlib.util.find_spec(f"tunad.integration.{name}").origin


def test_submodules_are_attributes_of_their_package():
    result = run_script(
        "import tunad\n"
        "tunad.terminator.callback.TerminatorCallback\n"
        "tunad.terminator.improvement.evaluator.BestValueStagnationEvaluator\n"
        "tunad.storages.journal.JournalFileBackend, tunad.artifacts.exceptions.ArtifactNotFound\n"
    )
    assert result.returncode == 0, result.stderr


def test_functions_of_submodules_accept_tunad_trials():
    from tunad.terminator.erroreval import report_cross_validation_scores

    study = tunad.create_study()
    report_cross_validation_scores(study.ask(), [1.0, 2.0])
    assert list(study.trials[0].system_attrs.values()) == [[1.0, 2.0]]


def test_optuna_integration_can_be_imported_first():
    result = run_script("import optuna_integration, tunad.integration")
    assert result.returncode == 0, result.stderr


def test_without_optuna_directions_work_and_the_import_error_says_what_to_install():
    result = run_script(
        "import sys; sys.modules['optuna'] = None\n"
        "import tunad\n"
        "study = tunad.create_study(direction='maximize')\n"
        "assert study.direction is tunad.study.StudyDirection.MAXIMIZE\n"
        "tunad.visualization"
    )
    assert "pip install 'optuna" in result.stderr.splitlines()[-1]


def test_group_decomposition_accepts_a_tunad_study(single_objective_study):
    group = tunad.search_space._GroupDecomposedSearchSpace().calculate(single_objective_study)
    assert [sorted(space) for space in group.search_spaces] == [["n", "x"]]
