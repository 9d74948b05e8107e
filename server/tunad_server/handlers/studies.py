"""CreateStudy, GetStudy, GetWarmStartSnapshot, ListStudies, UpdateStudy and DeleteStudy."""

from typing import Any, Protocol

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    OptunaStudyError,
    StudyExistsError,
    StudyMismatchError,
    StudyNotFoundError,
    format_value,
)
from tunad_server.domain.trial import IDS_PER_STUDY
from tunad_server.storage import Storage, StudyRow
from tunad_server.study.config import (
    apply_study_update,
    build_study_message,
    check_study_name,
    get_stop_reason,
)
from tunad_server.study.state import StudyState
from tunad_server.study.warm_start import load_snapshot, take_snapshot, validate_snapshot

_MAX_STUDY_ID = 2**63 // IDS_PER_STUDY - 2


class StudyRequest(Protocol):
    """A request with the oneof `study`."""

    study_id: int
    study_name: str

    def WhichOneof(self, oneof_group: Any, /) -> Any: ...


def get_study_reference(request: StudyRequest) -> int | str:
    """Return the id or the name of the request's study."""
    if study_id := request.study_id:
        if not 0 < study_id <= _MAX_STUDY_ID:
            raise StudyNotFoundError(study_id)
        return study_id
    field = request.WhichOneof("study")
    if field is None:
        raise InvalidArgumentError("study: give study_name or study_id")
    return request.study_name if field == "study_name" else 0


def find_study(storage: Storage, reference: int | str) -> StudyRow:
    if isinstance(reference, str):
        check_study_name(reference)
    row = storage.get_study(reference)
    if row is None:
        if isinstance(reference, str):
            _check_no_optuna_study(storage, reference)
        raise StudyNotFoundError(reference)
    return row


def _check_no_optuna_study(storage: Storage, name: str) -> None:
    if storage.has_optuna_study(name):
        raise OptunaStudyError(
            f"this database holds Optuna's study {format_value(name)}, which tunad cannot open "
            "directly; copy it in with `tunad import --from STORAGE_URL`"
        )


def _build_response(row: StudyRow) -> pb.Study:
    study, summary = pb.Study(), row.summary
    study.CopyFrom(row.message)
    study.id, study.revision = row.id, row.revision
    started_count = summary.running + summary.complete + summary.pruned + summary.failed
    progress = pb.Progress(
        trials=summary.waiting + started_count,
        waiting=summary.waiting,
        running=summary.running,
        complete=summary.complete,
        pruned=summary.pruned,
        failed=summary.failed,
        lost=summary.lost,
        feasible=summary.feasible,
        first_start_time=summary.first_start_time,
        best=summary.best and pb.Best(number=summary.best[0], value=summary.best[1]),
        counted=started_count - summary.lost if summary.counted is None else summary.counted,
        stagnation_trials=summary.stagnation_trials,
    )
    progress.stop_reason = get_stop_reason(study, progress.counted, progress.stagnation_trials)
    study.progress.CopyFrom(progress)
    return study


def create_study(storage: Storage, request: pb.CreateStudyRequest) -> pb.Study:
    limits.check_request_id(request.request_id)
    message = build_study_message(request.study, storage.now())
    while (row := storage.get_study(message.name)) is None:
        if not request.importing:
            _check_no_optuna_study(storage, message.name)
        snapshot = _prepare_warm_start_snapshot(storage, request)
        if row := storage.create_study(message, request.request_id, snapshot):
            return _build_response(row)
    if not (request.request_id and storage.get_idempotency_record(row.id, request.request_id)):
        if not request.load_if_exists:
            raise StudyExistsError(
                f"a study named {format_value(message.name)} exists; load it, or set load_if_exists"
            )
        _check_study_matches(request.study, row.message)
    return _build_response(row)


def _prepare_warm_start_snapshot(
    storage: Storage, request: pb.CreateStudyRequest
) -> pb.WarmStartSnapshot | None:
    names = request.study.warm_start
    if request.HasField("warm_start_snapshot"):
        snapshot = validate_snapshot(request.warm_start_snapshot, len(names))
        return snapshot if names else None
    try:
        sources = [find_study(storage, name) for name in names]
    except StudyNotFoundError as error:
        raise StudyNotFoundError(*error.args, "warm_start") from None
    return take_snapshot(storage, sources) if sources else None


def _check_study_matches(requested: pb.Study, stored: pb.Study) -> None:
    def get_directions(study: pb.Study) -> list[str]:
        return [
            "maximize" if objective.direction == pb.DIRECTION_MAXIMIZE else "minimize"
            for objective in study.objectives
        ]

    # A script that created the study still loads it after constraints were added.
    stored_names = [
        name
        for name in stored.constraint_names
        if name in requested.constraint_names or name not in stored.constraint_add_times
    ]
    for label, requested_items, stored_items in (
        ("directions", get_directions(requested), get_directions(stored)),
        ("constraints", list(requested.constraint_names), stored_names),
    ):
        if requested_items and requested_items != stored_items:
            raise StudyMismatchError(
                f"study {format_value(stored.name)} has the {label} {format_value(stored_items)}, "
                f"not {format_value(requested_items)}; omit them, or choose another name"
            )


def get_study(storage: Storage, request: pb.GetStudyRequest) -> pb.Study:
    return _build_response(find_study(storage, get_study_reference(request)))


def get_warm_start_snapshot(storage: Storage, request: pb.GetStudyRequest) -> pb.WarmStartSnapshot:
    return load_snapshot(storage, find_study(storage, get_study_reference(request)))


def list_studies(storage: Storage, request: pb.ListStudiesRequest) -> pb.ListStudiesResponse:
    response, remaining_bytes = pb.ListStudiesResponse(), limits.PAGE_BYTES
    for count, row in enumerate(storage.iter_studies(request.after_id)):
        study = _build_response(row)
        remaining_bytes -= study.ByteSize()
        if count == limits.PAGE_STUDIES or (remaining_bytes < 0 and count):
            response.more = True
            break
        response.studies.append(study)
    return response


def update_study(study: StudyState, request: pb.UpdateStudyRequest) -> pb.Study:
    limits.check_request_id(request.request_id)
    if study.get_idempotency_record(request.request_id) is None:
        study.set_config(_build_updated_message(study, request))
        if request.request_id:
            study.changes.idempotency_records[request.request_id] = "updated"
    row = StudyRow(study.id, study.config.message, study.revision, study.build_summary())
    return _build_response(row)


def _build_updated_message(study: StudyState, request: pb.UpdateStudyRequest) -> pb.Study:
    stored = pb.Study()
    stored.CopyFrom(study.config.message)
    if request.constraint_names and not stored.constraint_names:
        # The entries of earlier constraint vectors keep their positions.
        stored.constraint_names.extend(map(str, range(study.constraint_vector_length)))
    message = apply_study_update(stored, request)
    # Start times can be ahead of the clock, and every started trial must precede this time.
    add_time = max(study.storage.now(), study.index.last_start_time)
    for name in message.constraint_names[len(study.config.constraints.names) :]:
        message.constraint_add_times[name] = add_time
    return message


def delete_study(storage: Storage, request: pb.DeleteStudyRequest) -> pb.DeleteStudyResponse:
    request_id = request.request_id
    limits.check_request_id(request_id)
    if not (request_id and storage.get_idempotency_record(Storage.DELETED, request_id)):
        storage.delete_study(find_study(storage, get_study_reference(request)).id, request_id)
    return pb.DeleteStudyResponse()
