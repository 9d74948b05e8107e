"""The service against a simple reference model."""

import uuid
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.harness.api import Api, decode_params, encode_params
from tests.harness.size import select_size
from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import ServiceError

WAITING, RUNNING = pb.TRIAL_STATE_WAITING, pb.TRIAL_STATE_RUNNING
COMPLETE, FAILED = pb.TRIAL_STATE_COMPLETE, pb.TRIAL_STATE_FAILED
MAX_TRIALS, LEASE_SECONDS = 12, 1000

writers = st.integers(0, 1)
numbers = st.integers(0, 30)
small_floats = st.sampled_from([-1.0, 0.0, 1.0, 2.0])


@dataclass
class ModelTrial:
    state: int
    x: float
    retry_of: int | None = None
    expires: int | None = None
    result: tuple | None = None
    excluded: bool = False
    late_result_row: "ModelTrial | None" = None


class ServiceMachine(RuleBasedStateMachine):
    """Two writers share a database, and either may evict its cache at any time."""

    def __init__(self, services):
        super().__init__()
        self.services, self.apis = services, [Api(service.call) for service in services]
        self.study = self.apis[0].create_study(objectives=[{}, {}], max_trials=MAX_TRIALS)
        self.rows, self.asks, self.now = [], [], 0

    def teardown(self):
        self.apis[0].DeleteStudy(study_id=self.study)

    def pick_trial(self, number):
        number %= len(self.rows) + 1
        return self.study * 10**9 + number, (self.rows[number:] or [None])[0]

    def expect_error(self, reason, call, **fields):
        with pytest.raises(ServiceError) as caught:
            call(**fields)
        assert caught.value.reason == reason

    @rule(writer=writers, count=st.integers(1, 4), leased=st.booleans())
    def ask(self, writer, count, leased):
        request = {
            "count": count,
            "lease_seconds": LEASE_SECONDS * leased,
            "request_id": uuid.uuid4().hex,
        }
        reply = self.apis[writer].Ask(study_id=self.study, **request)
        remaining_count = max(
            MAX_TRIALS - sum(row.state in (RUNNING, COMPLETE) for row in self.rows), 0
        )
        waiting = [number for number, row in enumerate(self.rows) if row.state == WAITING]
        expected = [*waiting, *range(len(self.rows), len(self.rows) + count)][
            : min(count, remaining_count)
        ]
        assert [trial.number for trial in reply.trials] == expected
        assert reply.exhausted == (remaining_count < count)
        for trial in reply.trials:
            if trial.number == len(self.rows):
                self.rows.append(ModelTrial(WAITING, decode_params(trial.params)["x"]))
            row = self.rows[trial.number]
            row.state, row.expires = RUNNING, self.now + LEASE_SECONDS if leased else None
        if expected:
            self.asks.append((request, expected))

    @rule(writer=writers, ask_index=numbers)
    def retry_ask(self, writer, ask_index):
        for request, expected in self.asks[ask_index % 5 :][:1]:
            reply = self.apis[writer].Ask(study_id=self.study, **request)
            assert [trial.number for trial in reply.trials] == expected
            for number in expected:
                self.renew_lease(self.rows[number])

    def renew_lease(self, row):
        if row.state == RUNNING and row.expires:
            row.expires = self.now + LEASE_SECONDS

    @rule(writer=writers, x=small_floats)
    def enqueue(self, writer, x):
        self.apis[writer].AddTrials(
            study_id=self.study, trials=[{"fixed_params": encode_params(x=x)}]
        )
        self.rows.append(ModelTrial(WAITING, x))

    @rule(
        writer=writers,
        number=numbers,
        result=st.tuples(small_floats, small_floats, small_floats),
        twice=st.booleans(),
    )
    def tell(self, writer, number, result, twice):
        trial_id, row = self.pick_trial(number)
        results = [{"trial_id": trial_id, "values": result[:2], "constraint_vector": result[2:]}]
        call = self.apis[writer].Tell
        if row is None or row.state == WAITING:
            reason = pb.REASON_TRIAL_STATE if row else pb.REASON_TRIAL_NOT_FOUND
            return self.expect_error(reason, call, results=results)
        if row.state == FAILED and row.late_result_row is None:
            lost = trial_id % 10**9
            retries = [r for r in self.rows if r.retry_of == lost and r.state == WAITING]
            row.late_result_row = retries[0] if retries else ModelTrial(WAITING, row.x, lost)
            self.rows += [] if retries else [row.late_result_row]
        result_row = row.late_result_row or row
        if result_row.result not in (None, result):
            return self.expect_error(pb.REASON_TRIAL_FINISHED, call, results=results)
        (receipt,) = call(results=results).receipts
        assert self.rows[receipt.trial_id % 10**9] is result_row
        assert receipt.repeat == (result_row.result is not None)
        result_row.state, result_row.result = COMPLETE, result
        assert not twice or self.apis[1 - writer].Tell(results=results).receipts[0].repeat
        return None

    @rule(writer=writers, number=numbers)
    def heartbeat(self, writer, number):
        trial_id, row = self.pick_trial(number)
        if row:
            lost = self.apis[writer].Heartbeat(updates=[{"trial_id": trial_id}]).lost_trial_ids
            assert bool(lost) == (row.state == FAILED)
            self.renew_lease(row)

    @rule(writer=writers, number=numbers, excluded=st.booleans())
    def exclude(self, writer, number, excluded):
        trial_id, row = self.pick_trial(number)
        if row and row.state in (COMPLETE, FAILED):
            self.apis[writer].UpdateTrial(update={"trial_id": trial_id}, excluded=excluded)
            row.excluded = excluded

    @rule(writer=writers)
    def advance_clock(self, writer):
        self.now += 600
        for store in {service.service.storage for service in self.services}:
            store.clock_offset += 600 * 10**6
        self.services[writer].sweep()
        for number, row in enumerate(self.rows[:]):
            if row.state == RUNNING and row.expires and row.expires < self.now:
                row.state = FAILED
                self.rows += [ModelTrial(WAITING, row.x, number)] if row.retry_of is None else []

    @rule(writer=writers)
    def evict_cache(self, writer):
        self.services[writer].service.executors.clear()

    @rule(writer=writers)
    def check_best_trials(self, writer):
        feasible_values = {
            number: row.result[:2]
            for number, row in enumerate(self.rows)
            if row.result and row.result[2] <= 0 and not row.excluded
        }
        front = [
            number
            for number, point in feasible_values.items()
            if not any(
                o != point and o[0] <= point[0] and o[1] <= point[1]
                for o in feasible_values.values()
            )
        ]
        assert self.apis[writer].get_best_numbers(self.study) == front

    @invariant()
    def storage_matches_model(self):
        stored = [
            (
                trial.state,
                decode_params(trial.params or trial.fixed_params)["x"],
                trial.retry_of if trial.HasField("retry_of") else None,
                (*trial.values, *trial.constraints.values()) or None,
                trial.excluded,
            )
            for trial in self.apis[0].list_trials(self.study)
        ]
        assert stored == [(r.state, r.x, r.retry_of, r.result, r.excluded) for r in self.rows]
        progress, states = (
            self.apis[1].GetStudy(study_id=self.study).progress,
            [s[0] for s in stored],
        )
        counts = progress.waiting, progress.running, progress.complete, progress.lost
        assert counts == tuple(map(states.count, (WAITING, RUNNING, COMPLETE, FAILED)))


def run_state_machine(services):
    for service in services:
        service.service.storage.sync_clock = lambda: 0
    options = settings(
        max_examples=select_size(20, 400),
        stateful_step_count=50,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: ServiceMachine(services), settings=options)


@pytest.mark.timeout(1200)
def test_sql_storage_matches_the_model(database_url, embed):
    run_state_machine([embed(database_url), embed(database_url)])


def test_memory_storage_matches_the_model(embed):
    run_state_machine([embed(None)] * 2)
