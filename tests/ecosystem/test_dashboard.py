"""`tunad dashboard` as a process, through HTTP and in a real browser."""

import csv
import http.client
import io
import json
import math
import re
import signal
import subprocess
import sys
import uuid

import pytest
from selenium.webdriver.support.wait import WebDriverWait

import tunad
from tunad.distributions import CategoricalDistribution, FloatDistribution
from tunad.v1 import tunad_pb2 as pb

COMMAND = [sys.executable, "-m", "tunad", "dashboard"]
MARKUP = "<img src=x onerror=\"document.title='run'\">"


class Dashboard:
    def __init__(self, url, *flags):
        command = [*COMMAND, "--server", url, *flags]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        line = self.process.stderr.readline()
        port = re.search(r" on http://.*:(\d+)$", line)
        assert port, line
        self.address = f"127.0.0.1:{port[1]}"

    def request(self, path, method="GET", body=None, headers=None):
        connection = http.client.HTTPConnection(self.address, timeout=60)
        default_headers = {"Content-Type": "application/json"}
        connection.request(
            method, path, body and json.dumps(body), default_headers | (headers or {})
        )
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def get_study_detail(self, study):
        response = self.request(f"/api/studies/{study._study_id}")
        assert response.status == 200
        return json.loads(response.text, parse_constant=pytest.fail)

    def get_best_numbers(self, study):
        return [trial["number"] for trial in self.get_study_detail(study)["best_trials"]]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        _, log = self.process.communicate(timeout=30)
        assert (self.process.returncode, log) == (0, "")


@pytest.fixture(scope="module")
def dashboard(server):
    with Dashboard(server.url, "--listen=127.0.0.1:0", "--allow-host=Lab.Test") as dashboard:
        yield dashboard


@pytest.fixture
def create_study(server):
    def create(rows, exclude=None):
        """Create a maximised study. Each row holds a trial's values and its constraint."""
        study = tunad.create_study(
            storage=server.url,
            study_name=f'{uuid.uuid4()} é"\n',
            directions=["maximize"] * len(rows[0][0]),
        )
        space = {"x": FloatDistribution(0, 9), "f": CategoricalDistribution(["=1+1", (1, 2)])}
        for i, (values, constraint) in enumerate(rows):
            study.add_trial(
                tunad.create_trial(
                    values=values,
                    params={"x": float(i), "f": space["f"].choices[i % 2]},
                    distributions=space,
                    constraints={"stress": constraint},
                    user_attrs={"note": MARKUP},
                )
            )
        if exclude is not None:
            study.exclude_trial(exclude)
        return study

    return create


MULTI_OBJECTIVE_ROWS = [([1, 4], 0), ([0, 0], -1), ([5, 5], math.inf), ([3, 2], -1), ([9, 9], -1)]
SINGLE_OBJECTIVE_ROWS = [([1], -1), ([9], 3), ([2], 0), ([99], -1), ([0], -1)]


def test_best_trials_are_feasible_and_not_excluded(dashboard, create_study):
    assert dashboard.get_best_numbers(create_study(MULTI_OBJECTIVE_ROWS, exclude=4)) == [0, 3]
    assert dashboard.get_best_numbers(
        create_study([([*v, 0], c) for v, c in MULTI_OBJECTIVE_ROWS], exclude=4)
    ) == [0, 3]
    assert dashboard.get_best_numbers(create_study(SINGLE_OBJECTIVE_ROWS, exclude=3)) == [2]
    assert dashboard.get_best_numbers(create_study([([1], 2), ([2], 1)])) == []
    assert dashboard.get_best_numbers(create_study([([1], -2), ([2], 1)], exclude=0)) == []


def wait_for_traces(browser, plot_id):
    """Wait for the plot `plot_id`, and return the points of each trace by label."""
    script = """return (document.getElementById(arguments[0])?.data ?? [])
        .map(t => [t.name ?? t.hovertemplate, [...t.x], [...t.y]])"""
    traces = WebDriverWait(browser, 120).until(lambda _: browser.execute_script(script, plot_id))
    return {
        re.sub(r"%\{text\}|</?extra>", "", k): list(zip(x, y, strict=True)) for k, x, y in traces
    }


def wait_for_text(browser, expected_text):
    script = "return document.body.innerText"
    WebDriverWait(browser, 120).until(lambda _: expected_text in browser.execute_script(script))
    return browser.execute_script(script)


def test_the_browser_shows_the_feasible_front(dashboard, browser, create_study):
    study = create_study(MULTI_OBJECTIVE_ROWS, exclude=4)
    browser.get(f"http://{dashboard.address}/dashboard/studies/{study._study_id}")
    traces = wait_for_traces(browser, "graph-pareto-front")
    assert traces["Best Trial"] == [(1, 4), (3, 2)]
    assert traces["Infeasible Trial"] == [(5, 5)]
    assert not any((9, 9) in points for points in traces.values())
    best_trials_text = wait_for_text(browser, "Best Trials").partition("Best Trials")[2]
    assert re.findall(r"Trial (\d+)", best_trials_text) == ["0", "3"]

    browser.get(f"http://{dashboard.address}/dashboard/studies/{study._study_id}/trials?numbers=2")
    text = wait_for_text(browser, "constraint stress")
    assert "infeasible" in text
    assert MARKUP in text
    assert browser.title != "run"


def test_the_browser_shows_the_feasible_best(dashboard, browser, create_study):
    study = create_study(SINGLE_OBJECTIVE_ROWS, exclude=3)
    browser.get(f"http://{dashboard.address}/dashboard/studies/{study._study_id}")
    traces = wait_for_traces(browser, "plot-history")
    (line,) = [points for label, points in traces.items() if label.startswith("Best Value")]
    assert max(value for _, value in line) == 2
    assert [points for label, points in traces.items() if "Infeasible" in label] == [[(1, 9)]]
    assert "Best Trial (number=2)" in wait_for_text(browser, "Best Trial (")


def test_notes_and_results_can_be_written(dashboard, create_study):
    study = create_study(SINGLE_OBJECTIVE_ROWS)
    trial = study.ask({"x": FloatDistribution(0, 9)})
    headers = {"Origin": f"http://{dashboard.address}", "Sec-Fetch-Site": "same-origin"}
    result = {"state": "Complete", "values": [100]}
    assert (
        dashboard.request(f"/api/trials/{trial._trial_id}/tell", "POST", result, headers).status
        == 204
    )
    assert (study.best_value, study.best_params) == (100, trial.params)
    note = {"version": 1, "body": "looks right"}
    assert (
        dashboard.request(f"/api/studies/{study._study_id}/note", "PUT", note, headers).status
        == 204
    )
    assert dashboard.get_study_detail(study)["note"] == note


def test_renaming_is_rejected_and_changes_nothing(dashboard, create_study, server):
    study, body = create_study(SINGLE_OBJECTIVE_ROWS), {"study_name": "renamed"}
    assert dashboard.request(f"/api/studies/{study._study_id}/rename", "POST", body).status == 400
    assert "renamed" not in tunad.get_all_study_names(server.url)
    assert len(study.trials) == 5


def test_csv_download_escapes_formulas(dashboard, create_study):
    path = f"/csv/{create_study(SINGLE_OBJECTIVE_ROWS)._study_id}"
    rows = list(csv.DictReader(io.StringIO(dashboard.request(f"{path}?trial_ids=0,1").text)))
    assert [row["constraints_stress"] for row in rows] == ["-1.0", "3.0"]
    assert rows[0]["params_f"] == "'=1+1"
    assert dashboard.request(f"{path}?trial_ids=x").status == 400


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.test:13101"},
        {"Host": "127.0.0.1.rebound.test"},
        {"Host": ""},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_cross_site_requests_are_rejected(headers, dashboard, create_study):
    study = create_study(SINGLE_OBJECTIVE_ROWS)
    for method in ("GET", "DELETE"):
        assert (
            dashboard.request(f"/api/studies/{study._study_id}", method, None, headers).status
            == 403
        )
    assert len(study.trials) == 5


def test_allowed_hosts_and_top_level_navigation_are_served(dashboard):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    hosts = [{"Host": host} for host in ("localhost:9", "[::1]:9", "lab.test")]
    for headers in (*hosts, link | {"Sec-Fetch-Dest": "document"}):
        response = dashboard.request("/dashboard", headers=headers)
        assert (response.status, response.getheader("X-Frame-Options")) == (200, "SAMEORIGIN")
    assert (
        dashboard.request("/dashboard", headers=link | {"Sec-Fetch-Dest": "iframe"}).status == 403
    )


def test_non_loopback_address_requires_trusted_network(server):
    command = [*COMMAND, "--server", server.url, "--listen=0.0.0.0:0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert re.fullmatch(r"tunad dashboard: .*--trusted-network.*\n", result.stderr)


def test_port_in_use_is_reported_in_one_line(server, dashboard):
    command = [*COMMAND, "--server", server.url, "--listen", dashboard.address]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert re.fullmatch(
        rf"tunad dashboard: cannot listen on {dashboard.address}: .*\n", result.stderr
    )


def test_zero_enqueued_for_a_log_range_is_shown(dashboard, server, study_name):
    space = {"x": FloatDistribution(1e-3, 1, log=True), "y": FloatDistribution(0, 1)}
    study = tunad.create_study(storage=server.url, study_name=study_name, search_space=space)
    study.enqueue_trial({"x": 0.0})
    study.storage.connection.ask(pb.AskRequest(study_name=study_name, count=4, confirm=True))
    study.tell_batch(range(4), [0, 1, 2, 3])
    (best,) = dashboard.get_study_detail(study)["best_trials"]
    assert {p["name"]: p["param_internal_value"] for p in best["params"]}["x"] == 0
    for path in ("plot/slice", "plot/contour", "param_importances", "plot/parallel_coordinate"):
        assert dashboard.request(f"/api/studies/{study._study_id}/{path}").status == 200, path


def test_non_finite_numbers_in_trials_are_valid_json(dashboard, server, study_name):
    study = tunad.create_study(storage=server.url, study_name=study_name)
    study.set_user_attr("limit", math.inf)
    trial = study.ask({"c": CategoricalDistribution([math.nan, math.inf])})
    trial.set_user_attr("residual", math.nan)
    trial.report(math.nan, 0)
    study.tell(trial, state=tunad.trial.TrialState.PRUNED)
    study.tell(study.ask(), -math.inf)
    assert dashboard.get_best_numbers(study) == [1]


def test_rejected_requests_are_client_errors_with_a_reason(dashboard, server, study_name):
    study = tunad.create_study(storage=server.url, study_name=study_name, constraints=["stress"])
    trial = study.ask()

    def tell(trial_id, values):
        body = {"state": "Complete", "values": values}
        response = dashboard.request(f"/api/trials/{trial_id}/tell", "POST", body)
        return response.status, response.text

    status, text = tell(trial._trial_id, [1])
    assert (status, "stress" in text) == (400, True)
    assert study.trials[0].state == tunad.trial.TrialState.RUNNING
    trial.set_constraint("stress", -1)
    assert tell(trial._trial_id, [1, 2])[0] == 400
    assert tell(trial._trial_id + 1, [1])[0] == 404
    assert tell(trial._trial_id, [1])[0] == 204
    assert tell(trial._trial_id, [2])[0] == 409
    assert study.best_value == 1


def test_the_importances_are_those_of_the_model(dashboard, server, study_name):
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_int("y", 0, 9)
        return (x - 0.3) ** 2, y

    study = tunad.create_study(
        storage=server.url, study_name=study_name, directions=["minimize"] * 2
    )
    study.optimize(objective, n_trials=30)
    response = dashboard.request(f"/api/studies/{study._study_id}/param_importances")
    first, second = json.loads(response.text)["param_importances"]
    expected = tunad.importance.get_param_importances(study, target=lambda trial: trial.values[0])
    assert {each["name"]: each["importance"] for each in first} == pytest.approx(expected)
    assert (first[0]["name"], second[0]["name"]) == ("x", "y")
    assert second[0]["distribution"] == "IntDistribution"
    assert dashboard.request("/api/studies/1/param_importances").status == 404
