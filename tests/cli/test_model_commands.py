"""`predict`, `importances`, `best --estimate` and `report`."""

import random
import statistics

import pytest
from selenium.webdriver.support.wait import WebDriverWait

from tunad import create_study
from tunad.samplers import RandomSampler

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>"


@pytest.fixture
def run_study(tunad, server):
    def run(objective, objective_names, trial_count=40, name_suffix="", **options):
        study = create_study(
            storage=server.url,
            study_name=tunad.generate_name() + name_suffix,
            directions=["minimize"] * len(objective_names),
            sampler=RandomSampler(seed=0),
            **options,
        )
        study.set_metric_names(objective_names)
        study.optimize(objective, n_trials=trial_count, catch=ZeroDivisionError)
        return study.study_name

    return run


def evaluate_beam(trial):
    width = trial.suggest_float("width", 1, 2)
    alloy = trial.suggest_categorical("alloy", ["steel", "brass"])
    trial.set_constraint("cost", 1.0 if alloy == "brass" else -1.0)
    return width, 1 / width**4


def test_predict_and_importances(tunad, run_study):
    name = run_study(evaluate_beam, ["mass", "deflection"])
    (record,) = tunad("predict", name, "width=1.5", "alloy=steel", "--json").records
    assert record["values"] == pytest.approx([1.5, 1.5**-4], rel=0.02)
    assert record["feasibility_probability"] > 0.95
    output = tunad("predict", name, "width=1.5", "alloy=brass").out
    assert "deflection" in output and "R² 1.00" in output and "feasibility: 0.00" in output
    assert "'alloy' is missing" in tunad("predict", name, "width=1.5", status=None).err

    (record,) = tunad("importances", name, "--json").records
    assert record["objectives"]["mass"]["importances"]["width"] > 0.99
    assert record["constraints"]["cost"]["importances"]["alloy"] > 0.99
    header, first_row = tunad("importances", name).out.splitlines()[:2]
    assert header.split() == ["parameter", "mass", "deflection", "cost"]
    assert first_row.split() == ["width", "1.000", "1.000", "0.000"]
    tunad("importances", tunad.create_study(), status=6)


def test_best_filters_a_front_and_marks_its_knee(tunad, run_study):
    name = run_study(evaluate_beam, ["mass", "deflection"])
    outcome = tunad("best", name, "--json")
    (knee,) = [record for record in outcome.records if record.get("knee")]
    # The slope of the scaled front is -1 at a width of about 1.34.
    assert knee["values"][0] == pytest.approx(1.34, abs=0.1) and not outcome.err
    assert tunad("best", name).out.count("knee") == 1

    limits = "--max", "mass=1.6", "--min", "mass=1.2"
    expected = [r["number"] for r in outcome.records if 1.2 <= r["values"][0] <= 1.6]
    assert [r["number"] for r in tunad("best", name, *limits, "--json").records] == expected
    tunad("best", name, "--max", "mass=0", status=6)
    assert "'mass'" in tunad("best", name, "--max", "mas=1", status=None).err


def test_best_points_to_estimates_when_results_are_noisy(tunad, run_study):
    rng = random.Random(0)
    name = run_study(lambda trial: rng.gauss(trial.suggest_int("n", 0, 3), 0.5), ["loss"])
    assert "--estimate" in tunad("best", name).err
    (record,) = tunad("best", name, "--estimate", "--json").records
    estimate = record["estimate"]
    values = [t["values"][0] for t in tunad.list_trials(name) if t["params"] == {"n": 0}]
    assert record["params"] == {"n": 0} and estimate["repeat_count"] == len(values)
    standard_error = statistics.stdev(values) / len(values) ** 0.5
    assert estimate["values"][0] == pytest.approx(statistics.mean(values), abs=standard_error)
    assert estimate["stddevs"][0] == pytest.approx(standard_error, rel=0.5)
    assert "±" in tunad("best", name, "--estimate").out


def test_the_report_renders_offline_and_shows_markup_as_text(tunad, run_study, browser, tmp_path):
    def objective(trial):
        choice = trial.suggest_categorical(f"choice{MARKUP}", [MARKUP, "plain"])
        x = trial.suggest_float("x", 1e-3, 1, log=True)
        if trial.number % 10 == 0:
            raise ZeroDivisionError(MARKUP[9:])
        trial.set_constraint(f"limit{MARKUP}", 0.01 - x)
        y = trial.suggest_int("y", 0, 5) if choice == "plain" else 0
        return x + y, 1 / x

    name = run_study(objective, [f"mass{MARKUP}", "drag"], name_suffix=MARKUP)
    tunad("report", name, "-o", "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    # Progress 2, front 1, constraints 1, failures 1, importances 3, and effects 2 times 3.
    WebDriverWait(browser, 60).until(
        lambda _: len(browser.find_elements("css selector", ".cartesianlayer")) == 14
    )

    assert browser.title == name and not browser.find_elements("css selector", "img, b")
    text = browser.find_element("tag name", "body").get_attribute("textContent")
    assert f"Effects on mass{MARKUP}" in text
    labels = {
        e.get_attribute("textContent") for e in browser.find_elements("css selector", "svg text")
    }
    assert {f"mass{MARKUP}", f"limit{MARKUP}", f"choice{MARKUP}", MARKUP, "drag"} <= labels
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    (axis_range,) = browser.execute_script(
        "return [...document.querySelectorAll('.js-plotly-plot')]"
        ".filter(plot => plot.data.some(trace => trace.name == 'front'))"
        ".map(plot => plot.layout.yaxis.range)"
    )
    # Infeasible trials have a drag of up to 1,000.
    assert axis_range[1] < 110


def test_the_report_of_an_empty_study(tunad, tmp_path):
    tunad("report", tunad.create_study())
    assert "0 trials" in (tmp_path / "report.html").read_text(encoding="utf-8")
