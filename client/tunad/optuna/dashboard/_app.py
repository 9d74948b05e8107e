"""optuna-dashboard's application, with overrides for constraints, exports and errors."""

from __future__ import annotations

import functools
import io
import sys
import urllib.parse
from collections.abc import Callable
from typing import Any

import bottle
import optuna_dashboard._app
from optuna.study._multi_objective import _get_pareto_front_trials_by_trials
from optuna.trial import TrialState
from optuna_dashboard._bottle_util import json_api_view

from tunad import _codec
from tunad._codec.estimates import decode_importances
from tunad._formats.csv import write_csv
from tunad._rpc.paging import iterate_trials
from tunad.exceptions import StorageUnavailableError, UpdateFinishedTrialError
from tunad.optuna import conversion
from tunad.optuna._storage import Storage
from tunad.optuna.conversion import OptunaTrial
from tunad.optuna.dashboard._origin_check import Application
from tunad.trial import FrozenTrial
from tunad.v1 import tunad_pb2 as pb

_MAX_FLOAT = sys.float_info.max

_HTTP_STATUSES: dict[type[Exception], int] = {
    ValueError: 400,
    KeyError: 404,
    UpdateFinishedTrialError: 409,
    StorageUnavailableError: 503,
}

View = Callable[..., Any]


class DashboardStorage(Storage):
    """Converts trials for display. The conversion is lossy, so do not copy studies with it."""

    def _convert_trial(self, trial: FrozenTrial) -> OptunaTrial:
        result, constraints = super()._convert_trial(trial), trial.constraints
        # User attributes are the only columns that can be added to the dashboard's tables.
        columns: dict[str, Any] = {f"constraint {name}": x for name, x in constraints.items()}
        if excess := trial.constraint_excess:
            _, result.system_attrs = conversion.split_constraints(result.system_attrs)
            # The dashboard reads only the vector, and sends it as JSON, which has no infinity.
            vector = [min(max(x, -_MAX_FLOAT), _MAX_FLOAT) for x in excess.values()]
            result.system_attrs[conversion.CONSTRAINT_VECTOR_KEY] = vector
            if trial.violation or trial.state.is_finished():
                columns["feasibility"] = "infeasible" if trial.violation else "feasible"
        if trial.excluded:
            columns["failure"] = f"excluded; its values were {trial.values}"
        elif trial.failure:
            columns["failure"] = ": ".join(filter(None, (trial.failure, trial.failure_message)))
        result.user_attrs = columns | result.user_attrs
        return result

    def get_best_trial(self, study_id: int) -> OptunaTrial:
        """Fall back to any trial, which `_filter_best_trials` removes from the response.

        The dashboard requires a best trial whenever its cache has a complete trial.
        """
        try:
            return super().get_best_trial(study_id)
        except ValueError:
            return self.get_all_trials(study_id, deepcopy=False)[0]


def _filter_best_trials(view: View, **arguments: Any) -> Any:
    study = view(**arguments)
    if isinstance(study, dict) and "best_trials" in study:
        study["best_trials"] = [
            trial
            for trial in study["best_trials"]
            if trial["state"] == TrialState.COMPLETE.name.capitalize()
            and all(x <= 0 for x in trial["constraints"])
        ]
    return study


def _reject_rename(view: View, **arguments: Any) -> Any:
    """The dashboard would copy the trials and delete the study, and so lose its configuration."""
    bottle.response.status = 400
    return {"reason": "A study cannot be renamed. Copy it with tunad.copy_study instead."}


def _export_csv(storage: Storage, view: View, study_id: int) -> Any:
    """Replace the dashboard's export, which omits constraints and does not escape formulas."""
    requested_ids = bottle.request.query.get("trial_ids", "")
    try:
        numbers = set(map(int, requested_ids.split(","))) if requested_ids else None
        study = storage.connection.get_study(pb.GetStudyRequest(study_id=study_id))
    except (ValueError, KeyError):
        # The original view returns status 400 or 404 for these.
        return view(study_id=study_id)
    trials = iterate_trials(storage.connection, study_id)
    table = io.StringIO(newline="")
    write_csv(study, (t for t in trials if numbers is None or t.number in numbers), table)
    bottle.response.content_type = "text/csv; charset=utf-8"
    name = urllib.parse.quote(f"{study.name[:100]}.csv", safe="")
    bottle.response.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{name}")
    return table.getvalue()


def _map_errors_to_statuses(view: View) -> View:
    """Report the service's errors with their message, instead of as internal server errors."""

    @functools.wraps(view)
    def wrapper(**arguments: Any) -> Any:
        try:
            return view(**arguments)
        except tuple(_HTTP_STATUSES) as error:
            status = next(code for cls, code in _HTTP_STATUSES.items() if isinstance(error, cls))
            raise bottle.HTTPError(status, " ".join(map(str, error.args))) from error

    return wrapper


def _get_importances(storage: Storage, view: View, study_id: int) -> Any:
    """Replace Optuna's default evaluator, which misreads tunad's sampling distribution."""

    def build_response() -> dict[str, Any]:
        response = storage.connection.get_importances(
            pb.GetImportancesRequest(study_id=study_id, skip_constraints=True)
        )
        space = _codec.decode_space(response.space)
        importances = [
            [
                {"name": name, "importance": x, "distribution": type(space[name]).__name__}
                for name, x in decode_importances(objective).items()
            ]
            for objective in response.objectives
        ]
        return {"param_importances": importances}

    return json_api_view(_map_errors_to_statuses(build_response))()


def create_app(storage: DashboardStorage) -> Application:
    # The dashboard's Pareto front ignores constraints, so infeasible trials could dominate it.
    vars(optuna_dashboard._app)["get_pareto_front_trials"] = functools.partial(
        _get_pareto_front_trials_by_trials, consider_constraint=True
    )
    app: Any = optuna_dashboard._app.create_app(storage)
    routes = {route.callback.__name__: route for route in app.routes}
    overrides: dict[str, View] = {
        "get_study_detail": _filter_best_trials,
        "get_param_importances": functools.partial(_get_importances, storage),
        "rename_study": _reject_rename,
        "download_csv": functools.partial(_export_csv, storage),
    }
    for route in app.routes:
        if route.rule.startswith("/api/") and hasattr(route.callback, "__wrapped__"):
            route.callback = json_api_view(_map_errors_to_statuses(route.callback.__wrapped__))
    for name, override in overrides.items():
        route = routes[name]
        route.callback = functools.update_wrapper(
            functools.partial(override, route.callback), route.callback
        )
    application: Application = app
    return application
