"""In-memory storage for one process."""

from __future__ import annotations

import copy
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.trial import Trial
from tunad_server.storage.interface import ChangeSet, Lease, Storage, StudyRow, StudySummary


class _StudyRecord:
    def __init__(self, message: pb.Study, warm_start: pb.WarmStartSnapshot | None) -> None:
        self.message = message
        self.warm_start = warm_start
        self.revision = 0
        self.summary = StudySummary()
        self.by_number: dict[int, Trial] = {}
        self.by_revision: dict[int, Trial] = {}
        self.leases: dict[int, int] = {}


class MemoryStorage(Storage):
    """Holds the service's immutable records directly, so nothing is copied or encoded."""

    is_shared = False

    def __init__(self) -> None:
        self._studies: dict[int, _StudyRecord] = {}
        self._ids_by_name: dict[str, int] = {}
        self._last_id = 0
        self._idempotency_records: dict[tuple[int, str], tuple[str, int]] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def snapshot(self) -> Storage:
        with self._lock:
            clone = _copy_with_dicts(self)
            clone._studies = {key: _copy_with_dicts(study) for key, study in self._studies.items()}
        return clone  # type: ignore[no-any-return]

    def _put_idempotency_record(self, study_id: int, request_id: str, record: str) -> None:
        if request_id:
            self._idempotency_records[study_id, request_id] = record, self.now()

    def create_study(
        self, message: pb.Study, request_id: str, warm_start: pb.WarmStartSnapshot | None = None
    ) -> StudyRow | None:
        with self._lock:
            if message.name in self._ids_by_name:
                return None
            self._last_id += 1
            self._studies[self._last_id] = _StudyRecord(message, warm_start)
            self._ids_by_name[message.name] = self._last_id
            self._put_idempotency_record(self._last_id, request_id, "created")
            return self.get_study(self._last_id)

    def delete_study(self, study_id: int, request_id: str) -> None:
        with self._lock:
            if study := self._studies.pop(study_id, None):
                del self._ids_by_name[study.message.name]
            self._put_idempotency_record(self.DELETED, request_id, "deleted")

    def get_study(self, reference: int | str) -> StudyRow | None:
        with self._lock:
            study_id = (
                self._ids_by_name.get(reference, 0) if isinstance(reference, str) else reference
            )
            study = self._studies.get(study_id)
            if study is None:
                return None
            return StudyRow(study_id, study.message, study.revision, study.summary)

    def get_warm_start_snapshot(self, study_id: int) -> pb.WarmStartSnapshot | None:
        study = self._studies.get(study_id)
        return study.warm_start if study else None

    def iter_studies(self, after_id: int) -> Iterator[StudyRow]:
        return filter(
            None, map(self.get_study, [key for key in list(self._studies) if key > after_id])
        )

    def get_revision(self, study_id: int) -> int | None:
        study = self._studies.get(study_id)
        return study.revision if study else None

    @contextmanager
    def lock_study(self, study_id: int) -> Iterator[StudyRow | None]:
        with self._lock:
            yield self.get_study(study_id)

    def commit(self, changes: ChangeSet, revision: int, summary: StudySummary) -> bool:
        with self._lock:
            study = self._studies.get(changes.study_id)
            if study is None or study.revision != changes.base_revision:
                return False
            # First, so that an interrupt cannot leave a trial with a revision that is issued again.
            study.revision, study.summary = revision, summary
            if changes.message is not None:
                study.message = changes.message
            if changes.leases:
                study.leases.update(changes.leases)
            for number, trial in changes.trials.items():
                before = study.by_number.get(number)
                study.by_number[number] = study.by_revision[trial.revision] = trial
                if before is not None:
                    study.by_revision.pop(before.revision, None)
                if trial.lease_expires is None:
                    study.leases.pop(number, None)
                else:
                    study.leases[number] = trial.lease_expires
            for request_id, record in changes.idempotency_records.items():
                self._put_idempotency_record(changes.study_id, request_id, record)
            return True

    def iter_trials_after_revision(
        self, study_id: int, revision: int, max_count: int | None = None
    ) -> Iterator[Trial]:
        with self._lock:
            study = self._studies.get(study_id)
            if study is None:
                return iter(())
            trials = map(study.by_revision.get, range(revision + 1, study.revision + 1))
            return iter(list(islice(filter(None, trials), max_count)))

    def iter_trials_from_number(
        self, study_id: int, number: int, max_count: int
    ) -> Iterator[Trial]:
        return self.iter_trials_by_number(study_id, range(number, number + max_count))

    def iter_trials_by_number(self, study_id: int, numbers: Sequence[int]) -> Iterator[Trial]:
        with self._lock:
            study = self._studies.get(study_id)
            return iter(list(filter(None, map(study.by_number.get, numbers))) if study else ())

    def find_expired_leases(self, now: int, study_id: int | None) -> list[Lease]:
        with self._lock:
            keys = self._studies if study_id is None else [study_id]
            return [
                Lease(key, number, study.by_number[number].lease_seconds, expiry_time)
                for key in keys
                if (study := self._studies.get(key))
                for number, expiry_time in study.leases.items()
                if expiry_time < now
            ]

    def extend_leases(self, study_id: int, microseconds: int) -> None:
        with self._lock:
            if study := self._studies.get(study_id):
                for number, expiry_time in study.leases.items():
                    full_lease = self.now() + int(study.by_number[number].lease_seconds * 1e6)
                    study.leases[number] = min(expiry_time + microseconds, full_lease)

    def find_studies_with_leases_renewed_after(self, time: int) -> list[int]:
        leases = self.find_expired_leases(2**63, None)
        return list({lease.study_id for lease in leases if lease.renewal_time > time})

    def get_idempotency_record(self, study_id: int, request_id: str) -> str | None:
        return self._idempotency_records.get((study_id, request_id), (None,))[0]

    def delete_idempotency_records(self, before: int) -> None:
        with self._lock:
            self._idempotency_records = {
                key: record
                for key, record in self._idempotency_records.items()
                if record[1] >= before
            }


def _copy_with_dicts(owner: Any) -> Any:
    """Return a shallow copy of `owner` whose dict attributes are copies too."""
    clone = copy.copy(owner)
    vars(clone).update({k: v.copy() for k, v in vars(owner).items() if isinstance(v, dict)})
    return clone
