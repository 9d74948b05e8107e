"""`tunad ask -o` and `tunad tell --from`."""

import csv
import json
from pathlib import Path

import optuna
import pytest

STUDY = """
max_trials = 6
constraints = ["sag"]
objectives = { rise = "maximize" }

[params]
yeast = { low = 0.0, high = 5000.0 }
folds = { type = "int", low = 1, high = 5 }
chilled = { choices = [true, false] }
flour = { choices = ["rye", "00", "=wheat"] }
"""
HEADER = "yeast,folds,chilled,flour,rise,sag"
HISTORY = f"""{HEADER},batch,oven
2.5,3,true,rye,41.5,-0.25,2.10,220
1250,1,false,00,55,0.5,009,230.5
0.75,5,true,=wheat,,3,Zoë,
"""
VARIANTS = {
    "decimal commas": "\ufeffYeast;FOLDS;Chilled;Flour;Rise;Sag;Batch;Oven;\r\n"
    "2,5;3;WAHR;Rye;41,5;-0,25;2.10;220;\r\n1.250,0;1;FALSCH;0;55;0,5;009;230,5;\r\n"
    "0,75;5;WAHR;'=wheat;;3;Zoë;;\r\n;;;;;;;;\r\n",
    "title and tabs": 'Bread, "spring"\n\n'
    "\t yeast \tfolds\tchilled\tflour\trise\tsag\tbatch\toven\n"
    "\t2.5\t3.0\tyes\trye\t4.15E+01\t−0.25\t2.10\t220\n\n\t1 250\t1\tno\t00\t55\t.5\t009\t230.5\n"
    "# second week\n\t0.75\t5\tTrue\t=wheat\tN/A\t3\tZoë",
    "quoted cells": "\r".join(
        ", ".join(f'"{cell}"' for cell in line.split(",")) for line in HISTORY.splitlines()
    ),
    "repeated header": HISTORY.replace("1250", f"{HEADER},batch,oven\n1250"),
}


@pytest.fixture
def name(tunad):
    return tunad.create_study(STUDY)


def tell_sheet(tunad, name, content, *options, status=0):
    Path("sheet.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    outcome = tunad("tell", name, "--from", "sheet.csv", "--json", *options, status=status)
    return outcome.err if status else {k: n for k, n in outcome.records[0].items() if n}


def tell_rows(tunad, name, rows, *options, status=0):
    titles = list(dict.fromkeys(title for row in rows for title in row))
    lines = [titles, *([row.get(title, "") for title in titles] for row in rows)]
    content = "\n".join(",".join(map(str, line)) for line in lines)
    return tell_sheet(tunad, name, content, *options, status=status)


def ask_plate(tunad, name, count):
    tunad("ask", name, "-n", count, "-o", "plate.csv", "--force")
    with open("plate.csv", newline="") as file:
        return list(csv.DictReader(file))


def list_contents(tunad, name):
    keys = ("state", "params", "values", "constraints", "user_attrs")
    return [json.dumps([trial[key] for key in keys]) for trial in tunad.list_trials(name)]


def test_history_is_stored_once_and_outside_max_trials(tunad, name):
    tunad("ask", name, "-n", 2)
    assert tell_sheet(tunad, name, HISTORY) == {"historic": 3}
    assert tell_sheet(tunad, name, HISTORY) == {"unchanged": 3}
    feasible, infeasible, unmeasured = trials = tunad.list_trials(name)[2:]
    assert feasible["params"] == {"yeast": 2.5, "folds": 3, "chilled": True, "flour": "rye"}
    assert (feasible["values"], feasible["feasible"], feasible["historic"]) == ([41.5], True, True)
    assert (infeasible["state"], infeasible["feasible"]) == ("complete", False)
    assert (unmeasured["failure"], unmeasured["values"]) == ("infeasible", [])
    assert [trial["user_attrs"] for trial in trials] == [
        {"batch": "2.10", "oven": 220},
        {"batch": "009", "oven": 230.5},
        {"batch": "Zoë"},
    ]
    assert len(tunad("ask", name, "-n", 9, "--json").records) == 4


def test_extended_history_adds_only_new_rows_and_keeps_replicates(tunad, name):
    row = "1,1,true,rye,7,0\n"
    assert tell_sheet(tunad, name, f"{HEADER}\n{row * 2}") == {"historic": 2}
    assert tell_sheet(tunad, name, f"{HEADER}\n{row * 3}") == {"historic": 1, "unchanged": 2}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_same_trials(tunad, name, variant):
    reference = tunad.create_study(STUDY)
    tell_sheet(tunad, reference, HISTORY)
    tell_sheet(tunad, name, VARIANTS[variant])
    assert list_contents(tunad, name) == list_contents(tunad, reference)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HISTORY.replace("55", "about 55"), "line 3, column 'rise': expected a number"),
        (HISTORY.replace("55", "5_5"), "line 3, column 'rise'"),
        (HISTORY.replace("55", "55%"), "line 3, column 'rise'"),
        (HISTORY.replace("55", '"55,000"'), "'55,000' is ambiguous"),
        (HISTORY.replace("1250,1", "1250,1.5"), "line 3, column 'folds': expected an integer"),
        (HISTORY.replace("1250", ""), "line 3, column 'yeast'"),
        (HISTORY.replace("rye", "rice"), "line 2, column 'flour': 'rice' is not a choice"),
        (HISTORY.replace("-0.25", ""), "line 2, column 'sag': the cell is empty"),
        (HISTORY.replace("41.5", "41,5"), "line 2: 9 cells, but the header has 8"),
        (HISTORY.replace("Zoë", '"Zoë'), "line 4: invalid quoting"),
        (HISTORY.replace("sag", "sag (mm)"), "'sag' is missing; rename the column 'sag (mm)'"),
        (HISTORY.replace("batch", "Rise"), "'rise' and 'Rise' have the same meaning"),
        (HISTORY + "Mean,,,,48,,,\n", "line 5, column 'yeast'"),
        (HISTORY.encode("cp1252"), "line 4: not UTF-8"),
        (HISTORY.partition("\n")[2], "no header row"),
        (HEADER.replace(",", ";") + "\n1.250;1;true;rye;3;0", "'1.250' is ambiguous"),
    ],
)
def test_invalid_sheet_names_the_cause_and_stores_nothing(tunad, name, content, message):
    assert message in tell_sheet(tunad, name, content, status=1)
    assert tunad.list_trials(name) == []


@pytest.mark.parametrize(("decimal", "expected"), [("point", 1.25), ("comma", 1250)])
def test_decimal_option_resolves_an_ambiguous_number(tunad, name, decimal, expected):
    content = HEADER.replace(",", ";") + "\n1.250;1;true;rye;3;0"
    tell_sheet(tunad, name, content, "--decimal", decimal)
    assert tunad.list_trials(name)[0]["params"]["yeast"] == expected


def test_plate_is_read_back_in_stages_with_dispensed_amounts(tunad, name):
    rows = ask_plate(tunad, name, 4)
    proposals = [trial["params"] for trial in tunad.list_trials(name)]
    assert {(row["rise"], row["sag"]) for row in rows} == {("", "")}
    rows[0] |= {"rise": 1, "sag": 0, "yeast": f"{float(rows[0]['yeast']):.15g}"}
    rows[1] |= {"rise": 2, "sag": 0, "yeast": 12.5}
    assert tell_rows(tunad, name, rows) == {"finished": 2, "skipped": 2}
    rows[2] |= {"rise": "failed"}
    rows.append(rows[1] | {"trial": "", "rise": 3})
    counts = tell_rows(tunad, name, rows[::-1])
    assert counts == {"finished": 1, "historic": 1, "unchanged": 2, "skipped": 1}
    trials = tunad.list_trials(name)
    assert [t["state"] for t in trials] == ["complete", "complete", "failed", "running", "complete"]
    proposals[1]["yeast"] = 12.5
    assert [trial["params"] for trial in trials[:4]] == proposals


def test_ask_does_not_overwrite_a_sheet_or_start_trials_that_it_cannot_write(tunad, name):
    Path("plate.csv").write_text("results")
    assert "--force" in tunad("ask", name, "-o", "plate.csv", status=4).err
    tunad("ask", name, "-o", "absent/plate.csv", status=1)
    assert (Path("plate.csv").read_text(), tunad.list_trials(name)) == ("results", [])


def test_plate_with_decimal_commas_round_trips(tunad, name):
    tunad("enqueue", name, "yeast=1.125", "flour==wheat")
    tunad("ask", name, "-o", "plate.csv", "--decimal", "comma")
    content = Path("plate.csv").read_text()
    assert ";1,125;" in content and ";'=wheat;" in content
    tell_sheet(tunad, name, content.replace(";;", ";4,5;0"))
    (trial,) = tunad.list_trials(name)
    assert (trial["params"]["yeast"], trial["values"]) == (1.125, [4.5])


def test_changed_result_is_a_conflict_unless_amended(tunad, name):
    rows = [row | {"rise": 1, "sag": 0} for row in ask_plate(tunad, name, 2)]
    tell_rows(tunad, name, rows[:1])
    corrected = [rows[1], rows[0] | {"rise": 2}]
    assert "line 3: trial 0 has finished (complete); 'objective 0' is stored as '1'" in tell_rows(
        tunad, name, corrected, status=4
    )
    assert tunad.list_trials(name)[1]["state"] == "running"
    assert tell_rows(tunad, name, corrected, "--amend") == {"finished": 1, "amended": 1}
    for version in (rows, corrected):
        assert tell_rows(tunad, name, version) == {"unchanged": 2}
    assert "listed twice" in tell_rows(tunad, name, rows + rows, status=1)

    copy = tunad.generate_name()
    tell_sheet(tunad, name, HISTORY)
    tunad("cancel", name, tunad("ask", name, "--json").records[0]["number"])
    tunad("export", name, "-o", "study.jsonl")
    tunad("import", "--from", "study.jsonl", name, "--as", copy)
    assert tunad.serialize_study(copy) == tunad.serialize_study(name)
    tunad("export", name, "-o", "study.csv")
    assert tell_sheet(tunad, name, Path("study.csv").read_bytes()) == {"unchanged": 5, "skipped": 2}


def test_plate_of_another_study_does_not_finish_this_study_s_trials(tunad, name):
    rows = [row | {"rise": 1, "sag": 0} for row in ask_plate(tunad, tunad.create_study(STUDY), 2)]
    tunad("ask", name, "-n", 2)
    assert tell_rows(tunad, name, rows) == {"historic": 2}


def test_trial_column_without_tokens_is_checked_against_the_parameters(tunad, name):
    rows = ask_plate(tunad, name, 3)
    own_rows = [
        {"trial": n, "yeast": 1, "folds": 1, "chilled": 1, "flour": "rye"} for n in range(5)
    ]
    own_rows = [row | {"rise": row["trial"], "sag": 0} for row in own_rows]
    assert "ambiguous" in tell_rows(tunad, name, own_rows[:2], status=1)
    assert tell_rows(tunad, name, own_rows) == {"historic": 5}
    assert tell_rows(tunad, name, own_rows) == {"unchanged": 5}
    del rows[0]["trial_token"]
    assert tell_rows(tunad, name, [rows[0] | {"rise": 1, "sag": 0}]) == {"finished": 1}
    assert tell_rows(tunad, name, [{"trial": 1, "rise": 1, "sag": 0}]) == {"finished": 1}


def test_sheet_in_several_parts_is_stored_whole_or_not_at_all(tunad, name):
    (plate_row,) = ask_plate(tunad, name, 1)
    tunad("tell", name, 0, 1, "sag=0")
    rows = [plate_row | {"trial": "", "rise": index, "sag": 0} for index in range(2100)]
    conflict = plate_row | {"rise": 2, "sag": 0}
    assert "line 2102" in tell_rows(tunad, name, [*rows, conflict], status=4)
    assert len(tunad.list_trials(name)) == 1
    assert tell_rows(tunad, name, rows) == {"historic": 2099, "unchanged": 1}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("has_constraint_vector", [False, True])
def test_optuna_dataframe_becomes_history(tunad, name, has_constraint_vector):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        trial.suggest_categorical("mode", [None, "a"])
        trial.set_user_attr("Lot", "1.10")
        if not has_constraint_vector:
            trial.set_constraint("size", 0.5 - x)
        if trial.number == 1:
            raise optuna.TrialPruned
        return float("nan") if trial.number == 2 else x

    options = {"constraints_func": lambda trial: [0.5 - trial.params["x"]]}
    sampler = optuna.samplers.TPESampler(seed=0, **options if has_constraint_vector else {})
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, 9)
    study.ask()
    content = study.trials_dataframe().to_csv()
    target = tunad.create_study(
        "[params]\nx = { low = 0.0, high = 1.0 }\nmode = { choices = ['a'] }"
    )
    assert tell_sheet(tunad, target, content) == {"historic": 9, "skipped": 1}
    header, _, body = content.partition("\n")
    header = header.replace("system_attrs", "System Attrs").replace("params", "PARAMS")
    assert tell_sheet(tunad, target, f"{header}\n{body}") == {"unchanged": 9, "skipped": 1}
    trials = tunad.list_trials(target)
    assert [trial["state"] for trial in trials[:3]] == ["complete", "pruned", "failed"]
    assert trials[0]["user_attrs"] == {"Lot": "1.10"}
    assert tunad("best", target, "--json").records[0]["values"] == study.best_trial.values
    assert not all(trial["feasible"] for trial in trials[3:])
    assert "no parameter for the column" in tell_sheet(tunad, name, content, status=1)
