"""Read-only access to Optuna's databases and journal files."""

from __future__ import annotations

import functools
import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy as sa
from optuna.storages._rdb import models
from optuna.storages.journal import BaseJournalBackend
from optuna.trial import FrozenTrial

from tunad import _codec
from tunad._formats.source import FormatError, SourceStudy, SourceTrial
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._terminal import print_stderr
from tunad.cli._trial_reduction import replace_surrogates
from tunad.distributions import BaseDistribution, as_distribution
from tunad.optuna.conversion import METRIC_NAMES_KEY, encode_optuna_trial
from tunad.v1 import tunad_pb2 as pb

# Below the limit of 999 variables per statement in old versions of SQLite.
_PAGE_SIZE = 900

# For each parameter: its name, its internal float value, and its distribution as JSON.
_ParamRows = Sequence[tuple[str, float, str]]
# Parameters are passed separately, so that each distinct space is converted only once.
_Trials = Iterable[tuple[FrozenTrial, _ParamRows]]
# Returns a study's trial count and trials.
_TrialReader = Callable[[int], tuple[int, _Trials]]


class _JournalReader(BaseJournalBackend):
    """A read-only backend that skips empty lines and tracks the line number for errors."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._lines = iter(lines)
        self.line_number = 0

    def read_logs(self, log_number_from: int) -> Iterator[dict[str, Any]]:
        for line in self._lines:
            self.line_number += 1
            try:
                yield json.loads(line)
            except json.JSONDecodeError as error:
                # A last line with no terminator is an append in progress.
                if error.doc.strip() and line.endswith(b"\n"):
                    raise ValueError(f"not JSON: {error.msg} at column {error.colno}") from None

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        raise PermissionError("the journal is opened read-only")


def read_journal(lines: Iterable[bytes], file_name: str) -> Iterator[SourceStudy]:
    """Optuna replays the entire journal into memory."""
    backend = _JournalReader(lines)
    try:
        storage = optuna.storages.JournalStorage(backend)
    except (ValueError, KeyError, TypeError, AssertionError) as error:
        location = f"{file_name}, line {backend.line_number}"
        raise FormatError(f"{location}: invalid journal entry: {error}") from None

    def read_trials(study_id: int) -> tuple[int, _Trials]:
        trials = storage.get_all_trials(study_id, deepcopy=False)
        return len(trials), map(_split_params, trials)

    return _read_studies(storage, read_trials)


def _split_params(trial: FrozenTrial) -> tuple[FrozenTrial, _ParamRows]:
    param_rows = [
        (
            name,
            distribution.to_internal_repr(trial.params[name]),
            optuna.distributions.distribution_to_json(distribution),
        )
        for name, distribution in trial.distributions.items()
    ]
    trial.params, trial.distributions = {}, {}
    return trial, param_rows


def read_database(source: str | Path) -> Iterator[SourceStudy]:
    is_file = isinstance(source, Path)
    url = sa.URL.create("sqlite", database=str(source)) if is_file else _parse_url(str(source))
    # This omits the credentials and the query, either of which may contain a password.
    display_name = f"{url.host}/{url.database or ''}" if url.host else str(url.database)
    storage = _open_storage(url, display_name)
    try:
        yield from _read_studies(storage, functools.partial(_read_trial_pages, storage.engine))
    finally:
        storage.engine.dispose()


def _parse_url(string: str) -> sa.URL:
    try:
        url = sa.make_url(string)
    except (sa.exc.ArgumentError, ValueError):
        raise CommandError("--from: expected a URL such as sqlite:///FILE, or a file") from None
    if "@" in f"{url.host}{url.database}" and url.get_backend_name() != "sqlite":
        raise CommandError("--from: write an @ in the password as %40, and a / as %2F")
    # tunad's `postgres` extra installs this driver.
    has_default_driver = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg") if has_default_driver else url


def _open_storage(url: sa.URL, display_name: str) -> optuna.storages.RDBStorage:
    options: dict[str, Any] = {}
    if url.get_backend_name() == "sqlite":
        path = Path((url.database or "").removeprefix("file:")).expanduser()
        if not path.is_file():
            raise CommandError(f"there is no database at {path}", ExitStatus.NOT_FOUND)
        uri = f"{path.resolve().as_uri()}?mode=ro"

        def connect() -> Any:
            import sqlite3

            return sqlite3.connect(uri, uri=True, timeout=30)

        url, options = sa.make_url("sqlite://"), {"creator": connect}
    elif url.get_backend_name() == "postgresql":
        options = {"execution_options": {"postgresql_readonly": True}}
    outdated_schema_error = CommandError(
        f"{display_name} has the schema of another Optuna version, and was not modified; "
        "if it is older, run `optuna storage upgrade --storage URL` on a copy and import that"
    )
    try:
        # RDBStorage would try to create missing tables and version rows.
        with sa.create_engine(url, poolclass=sa.NullPool, **options).connect() as connection:
            table_names = set(sa.inspect(connection).get_table_names())
            if not {"studies", "version_info"} <= table_names:
                raise CommandError(f"{display_name} has no tables of Optuna's")
            version_query = sa.text("SELECT version_num FROM alembic_version")
            if "alembic_version" not in table_names or not connection.scalar(version_query):
                raise outdated_schema_error
        template = url.render_as_string(hide_password=False).replace("{", "{{").replace("}", "}}")
        return optuna.storages.RDBStorage(template, options, skip_table_creation=True)
    except sa.exc.SQLAlchemyError as error:
        raise _build_read_error(error, display_name) from None
    except ModuleNotFoundError as error:
        raise CommandError(f"reading {display_name} needs the package {error.name}") from None
    except RuntimeError:
        raise outdated_schema_error from None


def _build_read_error(error: sa.exc.SQLAlchemyError, display_name: str) -> CommandError:
    cause = " ".join(str(getattr(error, "orig", error)).split())
    return CommandError(f"cannot read {display_name}: {cause}", ExitStatus.UNAVAILABLE)


def _read_studies(
    storage: optuna.storages.BaseStorage, read_trials: _TrialReader
) -> Iterator[SourceStudy]:
    for frozen_study in storage.get_all_studies():
        system_attrs, directions = dict(frozen_study.system_attrs), frozen_study.directions
        names = system_attrs.pop(METRIC_NAMES_KEY, None) or [""] * len(directions)
        study = pb.Study(
            name=frozen_study.study_name,
            objectives=[
                pb.Objective(name=name, direction=f"DIRECTION_{direction.name}")
                for name, direction in zip(names, directions, strict=True)
            ],
            user_attrs_json=replace_surrogates(_codec.encode_json(frozen_study.user_attrs)),
            system_attrs_json=replace_surrogates(_codec.encode_json(system_attrs)),
        )
        trial_count, trials = read_trials(storage.get_study_id_from_name(study.name))
        yield SourceStudy(study, trial_count, _convert_trials(trials, study))


def _convert_trials(trials: _Trials, study: pb.Study) -> Iterator[SourceTrial]:
    for number, (trial, param_rows) in enumerate(trials):
        location = f"study {study.name!r}, trial {trial.number}"
        try:
            message = _convert_trial(trial, param_rows, len(study.objectives))
        except (ValueError, TypeError) as error:
            # A trial's number is its position, so an unreadable trial still needs a row.
            print_stderr(f"warning: {location}: imported as failed and excluded ({error})")
            message = pb.Trial(state=pb.TRIAL_STATE_FAILED, excluded=True)
            message.failure_message = f"not importable: {error!a}; values: {trial.values}"
        message.number = number
        yield SourceTrial(location, message)


def _convert_trial(trial: FrozenTrial, param_rows: _ParamRows, objective_count: int) -> pb.Trial:
    if "fixed_params" in trial.system_attrs:
        fixed_params = _codec.encode_json(trial.system_attrs["fixed_params"])
        trial.system_attrs["fixed_params"] = json.loads(replace_surrogates(fixed_params))
    message = encode_optuna_trial(trial, objective_count=objective_count)
    if param_rows:
        names, internal_values, distribution_jsons = zip(*param_rows, strict=True)
        space, distributions = _parse_space(names, distribution_jsons)
        message.space.CopyFrom(space)
        params = message.params
        for (name, distribution), value in zip(distributions, internal_values, strict=True):
            _codec.encode_value(distribution.to_external_repr(value), params[name])
    return message


@functools.lru_cache(maxsize=256)
def _parse_space(
    names: Sequence[str], distribution_jsons: Sequence[str]
) -> tuple[pb.Space, list[tuple[str, BaseDistribution]]]:
    encodable_names = [name.encode(errors="replace").decode() for name in names]
    pairs = list(zip(encodable_names, map(_parse_distribution, distribution_jsons), strict=True))
    return _codec.encode_space(dict(pairs)), pairs


@functools.lru_cache(maxsize=4096)
def _parse_distribution(distribution_json: str) -> BaseDistribution:
    # Optuna's warnings about steps and choices concern the original study, not the import.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        parse = optuna.distributions.json_to_distribution
        return as_distribution(parse(replace_surrogates(distribution_json)))


def _read_trial_pages(engine: sa.Engine, study_id: int) -> tuple[int, _Trials]:
    """Query Optuna's tables page by page; its storage API returns all trials at once."""
    table = models.TrialModel.__table__
    is_in_study = table.c.study_id == study_id

    def iterate_trials() -> _Trials:
        query = table.select().where(is_in_study).order_by(table.c.trial_id).limit(_PAGE_SIZE)
        last_id = -1
        while True:
            # A connection per page releases the read lock, which would block other writers.
            try:
                with engine.connect() as connection:
                    rows = connection.execute(query.where(table.c.trial_id > last_id)).all()
                    page = _load_trials(connection, rows)
            except sa.exc.SQLAlchemyError as error:
                raise _build_read_error(error, "Optuna's database") from None
            if not page:
                return
            yield from page
            last_id = rows[-1].trial_id

    with engine.connect() as connection:
        trial_count = connection.execute(sa.select(sa.func.count()).where(is_in_study)).scalar_one()
    return trial_count, iterate_trials()


def _load_trials(connection: sa.Connection, rows: Any) -> _Trials:
    trial_ids = [row.trial_id for row in rows]

    def select_by_trial(model: Any, *column_names: str) -> dict[int, list[Any]]:
        table, rows_by_trial = model.__table__, defaultdict(list)
        query = sa.select(table.c.trial_id, *(table.c[name] for name in column_names))
        query = query.where(table.c.trial_id.in_(trial_ids)).order_by(*table.primary_key)
        for row in connection.execute(query).all():
            rows_by_trial[row[0]].append(row[1:])
        return rows_by_trial

    report_model = models.TrialIntermediateValueModel
    params = select_by_trial(
        models.TrialParamModel, "param_name", "param_value", "distribution_json"
    )
    values = select_by_trial(models.TrialValueModel, "objective", "value", "value_type")
    reports = select_by_trial(report_model, "step", "intermediate_value", "intermediate_value_type")
    user_attrs = select_by_trial(models.TrialUserAttributeModel, "key", "value_json")
    system_attrs = select_by_trial(models.TrialSystemAttributeModel, "key", "value_json")
    decode_value = models.TrialValueModel.stored_repr_to_value
    decode_report = report_model.stored_repr_to_intermediate_value

    def build_trial(row: Any) -> FrozenTrial:
        trial_id = row.trial_id
        # A trial may have finished since its row was read.
        value_rows = sorted(values[trial_id]) if row.state.is_finished() else []
        return FrozenTrial(
            number=row.number,
            state=row.state,
            value=None,
            values=[decode_value(value, kind) for _, value, kind in value_rows] or None,
            datetime_start=_assume_utc(row.datetime_start),
            datetime_complete=_assume_utc(row.datetime_complete),
            params={},
            distributions={},
            user_attrs={key: json.loads(value) for key, value in user_attrs[trial_id]},
            system_attrs={key: json.loads(value) for key, value in system_attrs[trial_id]},
            intermediate_values={
                step: decode_report(value, kind) for step, value, kind in reports[trial_id]
            },
            trial_id=trial_id,
        )

    return [(build_trial(row), params[row.trial_id]) for row in rows]


def _assume_utc(timestamp: datetime | None) -> datetime | None:
    return timestamp and timestamp.replace(tzinfo=timezone.utc)
