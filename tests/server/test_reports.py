"""A trial's reports: their storage, and a cost that does not depend on the earlier ones."""

import math
import random

import pytest
import sqlalchemy as sa

from tests.harness.api import Api
from tests.harness.cost import count_executed_lines, measure_peak_bytes
from tunad_server.algorithms.step_table import StepTable
from tunad_server.domain.reports import Reports

PRUNERS = [
    {"dominance": {"extrapolate": True, "n_startup_trials": 1}},
    {"dominance": {"n_startup_trials": 1, "interval_steps": 2}},
    {"percentile": {"n_startup_trials": 1}},
    {"patient": {"patience": 50}},
    {"hyperband": {}},
]


def build_reports(steps):
    return [{"step": step, "values": [1 / (step + 1)]} for step in steps]


def get_reports(api, trial):
    return [(each.step, *each.values) for each in api.GetTrial(trial_id=trial.id).reports]


def test_every_version_of_reports_matches_a_dict():
    rng = random.Random(0)
    versions = [(Reports(1), {})]
    for _ in range(300):
        reports, expected = versions[-1] if rng.random() < 0.9 else rng.choice(versions[-5:])
        first_step = max(max(expected, default=0) + rng.choice([1, 1, 1, 0, -100]), 0)
        changes = {
            first_step + rng.randrange(30): [rng.choice([math.nan, rng.random(), rng.random()])]
            for _ in range(rng.randint(1, 12))
        }
        reports, expected = reports.merge(reports.find_changes(changes)), expected | changes
        versions.append((reports, expected))
        sign, start = rng.choice([-1, 1]), rng.randrange(len(expected))
        stop = rng.randint(start, len(expected))
        losses = [sign * expected[step][0] for step in sorted(expected)[start:stop]]
        min_loss = min((loss for loss in losses if loss == loss), default=math.nan)
        assert repr(reports.get_min_loss(sign, start, stop)) == repr(min_loss)
    for reports, expected in versions[::10]:
        assert repr(list(reports.items())) == repr(list(expected.items()))


@pytest.mark.parametrize("max_count", [None, 3])
def test_the_step_table_matches_a_dict_of_lists(max_count):
    rng, table, expected = random.Random(0), StepTable(2, max_count), {}
    for _ in range(50):
        steps = rng.sample([0, 1, 4093, 4094, 8186, 2**62], 3)
        reports = {step: [rng.random(), rng.random()] for step in steps}
        table.add(Reports.from_mapping(reports))
        for step, values in reports.items():
            expected.setdefault(step, []).extend(values)
            assert list(table.get_latest_values(step, 3)) == expected[step][-6:]
            assert table.count_reports(step) == min(len(expected[step]) // 2, max_count or 50)


def test_replicas_merge_reports_in_any_order_and_the_result_keeps_them(embed, database_url):
    services = [embed(database_url), embed(database_url)]
    apis = [Api(service.call) for service in services]
    trial, rng, expected = apis[0].ask(apis[0].create_study()), random.Random(0), {}
    for _ in range(30):
        step, value = rng.randrange(12), rng.random()
        update = {"trial_id": trial.id, "reports": [{"step": step, "values": [value]}]}
        rng.choice(apis).Report(update=update)
        expected[step] = value
        assert get_reports(apis[0], trial) == list(expected.items())
    apis[1].tell(trial, 1)
    assert get_reports(apis[0], trial) == list(expected.items())
    with services[0].service.storage.connect() as connection:
        assert connection.scalar(sa.text("SELECT count(*) FROM tunad_reports")) == 0


@pytest.mark.parametrize("storage", ["memory", "sqlite", "postgresql"])
def test_the_cost_of_a_report_does_not_depend_on_earlier_ones(storage, embed, request, tmp_path):
    if storage == "memory":
        apis = [Api(embed(None).call)] * 2
    else:
        url = f"sqlite:///{tmp_path}/t.db"
        if storage == "postgresql":
            url = request.getfixturevalue("postgres").create_database()
        apis = [Api(embed(url).call), Api(embed(url).call)]

    def measure_costs(earlier_count):
        study = apis[0].create_study(sampler={"random": {}})
        apis[0].tell(apis[0].ask(study), 0, reports=build_reports(range(earlier_count + 100)))
        trial, steps = apis[0].ask(study), iter(range(earlier_count, 10**6))
        apis[0].Report(
            update={"trial_id": trial.id, "reports": build_reports(range(earlier_count))}
        )

        def report_with_each_pruner():
            for pruner in PRUNERS:
                for api in apis:
                    update = {"trial_id": trial.id, "reports": build_reports([next(steps)])}
                    api.Report(update=update, pruner=pruner)

        report_with_each_pruner()
        # The minimum of two excludes a lease sweep, or the amortised growth of an array.
        return [
            min(measure(report_with_each_pruner) for _ in range(2))
            for measure in (count_executed_lines, measure_peak_bytes)
        ]

    (short_lines, short_bytes), (long_lines, long_bytes) = measure_costs(1), measure_costs(20_000)
    assert long_lines < 1.5 * short_lines
    assert long_bytes < short_bytes + 50_000


def test_distinct_steps_take_about_as_much_memory_as_equal_ones(embed):
    def run_study(step_offset):
        api = Api(embed(None).call)
        study = api.create_study(sampler={"random": {}}, pruner={"percentile": {}})
        for number in range(25):
            reports = build_reports(range(number * step_offset, 100_000, 100))
            api.tell(api.ask(study), 1, reports=reports)

    assert measure_peak_bytes(lambda: run_study(1)) < 3 * measure_peak_bytes(lambda: run_study(0))
