import pytest


def test_example_study_file_sets_every_option(tunad):
    name = tunad.generate_name()
    (study,) = tunad("create", tunad.examples / "training.toml", "--name", name, "--json").records
    assert study["objectives"] == [{"name": "accuracy", "direction": "maximize"}]
    assert (study["constraints"], study["max_trials"]) == (["latency", "memory"], 500)
    assert study["params"]["batch"] == {"type": "int", "low": 16, "high": 1024, "log": True}
    assert study["sampler"].items() >= {"type": "nsga2", "seed": 7, "population_size": 20}.items()
    assert study["pruner"] == {"type": "hyperband", "max_resource": 81}
    assert study["user_attrs"] == {"owner": "Zoë"}
    (trial,) = tunad("ask", name, "--json").records
    assert list(map(type, trial["params"].values())) == [float, float, int, int, str, bool]


FILE_VARIANTS = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed line endings": lambda text: text.replace("\n", "\r\n", 5),
    "no final newline": str.strip,
    "trailing whitespace": lambda text: text.replace("\n", "  \n \t\n"),
    "comments": lambda text: text.replace("\n", " # why\n"),
    "British spelling": lambda text: text.replace("maximize", "Maximise"),
    "integers as floats": lambda text: text.replace("500", "500.0").replace(
        "high = 8", "high = 8.0"
    ),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variants_give_the_same_study(tunad, variant):
    text = (tunad.examples / "training.toml").read_text("utf-8")
    assert tunad.serialize_study(
        tunad.create_study(FILE_VARIANTS[variant](text))
    ) == tunad.serialize_study(tunad.create_study(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_trails = 3", "unknown key 'max_trails'; did you mean 'max_trials'?"),
        ("[params]\nx = {low = 0.0, hihg = 1.0}", "params.x: unknown key 'hihg'; did you mean 'hi"),
        ("[params]\nx = {low = 0.0}", "params.x: 'high' is missing"),
        ("[params]\nx = {low = 0, high = 1}", 'add type = "int" or type = "float"'),
        ("[params]\nx = {type = 'int', low = 0.5, high = 2}", "params.x.low: expected an integer"),
        ("[params]\nx = {low = '0', high = 1.0}", "with no quotes"),
        ("[params]\nx = {low = 2.0, high = 1.0}", "x"),
        ("[params]\nx = [0, 1]", "choices = [...]"),
        ("[params]\nx = {choices = [2020-01-01]}", "in quotes"),
        ("[params]\nx = {choices = [1], log = true}", "not both"),
        ("[params]\nx = {low = 0,5, high = 1}", "line 3"),
        ("[objectives]\nloss = 'minimze'", "did you mean 'minimize'?"),
        ("[objectives]\nloss = 'min'\nmax_trials = 5", "belongs above the first [table]"),
        ("sampler = 'nsga-ii'", "did you mean 'nsga2'?"),
        ("[sampler]\ntype = 'nsga2'\npopulation = 5", "did you mean 'population_size'?"),
        ("[sampler]\nseed = -1", "sampler.seed"),
        ("constraints = ['margin >= 0']", "margin = { min = LIMIT }"),
        ("constraints = ['150 > stress']", "stress = { max = LIMIT }"),
        ("constraints = ['haze≤1']", "is a comparison"),
        ("max_trials = 0", "omit the key for no limit"),
        ("constraints = 'stress'", "a list"),
        ("max_trials = '500'", "max_trials: expected an integer, with no quotes"),
        ("max_trials =\xa0500", r"in 'max_trials =\xa0500'"),
        ("sampler = “tpe”", "in 'sampler = “tpe”'"),
        ("max_trials = 5\rsampler = 'tpe'", r"5\rsampler"),
        ("```", "in '```'"),
        ("constraints = [", "end of document"),
    ],
)
def test_invalid_file_names_the_error_and_creates_nothing(tunad, tmp_path, text, message):
    name = tunad.generate_name()
    (tmp_path / "bad.toml").write_text(f"name = '{name}'\n{text}", "utf-8")
    assert message in tunad("create", "bad.toml", status=1).err
    tunad("trials", name, status=3)


def test_unreadable_file_is_rejected(tunad, tmp_path):
    (tmp_path / "wide.toml").write_text("name = 'x'", encoding="utf-16")
    assert "not UTF-8" in tunad("create", "wide.toml", status=1).err
    (tmp_path / "empty.toml").touch()
    assert "add name" in tunad("create", "empty.toml", status=1).err
    assert "absent.toml" in tunad("create", "absent.toml", status=1).err


def test_existing_study_is_a_conflict(tunad):
    name = tunad.create_beam_study()
    repeated = ("create", tunad.examples / "beam.toml", "--name", name)
    assert "--skip-if-exists" in tunad(*repeated, status=4).err
    assert "kept" in tunad(*repeated, "--skip-if-exists").out
    other = ("create", tunad.examples / "training.toml", "--name", name, "--skip-if-exists")
    assert "directions" in tunad(*other, status=4).err


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("high = 8", "high = 9", 4, "params.layers.high is 9 in the file, but 8 in the study"),
        ("layers =", "depth =", 4, "params.layers is absent in the file"),
        ("accuracy =", "recall =", 4, "objectives"),
        ("500", "600", 0, "not applied: max_trials is 600 in the file, but 500 in the study"),
        ("seed = 7", "seed = 8", 0, "not applied: sampler.seed"),
    ],
)
def test_skip_if_exists_reports_an_edited_file(tunad, tmp_path, old, new, status, message):
    text = (tunad.examples / "training.toml").read_text("utf-8")
    name = tunad.create_study(text)
    before = tunad.serialize_study(name)
    arguments = ("create", "study.toml", "--name", name, "--skip-if-exists")
    assert tunad(*arguments).err == ""
    (tmp_path / "study.toml").write_text(text.replace(old, new), "utf-8")
    assert message in tunad(*arguments, status=status).err
    assert tunad.serialize_study(name) == before


def test_skip_if_exists_accepts_a_range_that_the_service_normalizes(tunad):
    name = tunad.create_study(
        "[params]\nx = { low = 0.0, high = 1.0, step = 0.3 }\n"
        "n = { type = 'int', low = 0, high = 9, step = 1 }\n"
        "m = { type = 'int', low = 0, high = 9, step = 2 }"
    )
    assert tunad("create", "study.toml", "--name", name, "--skip-if-exists").err == ""


def test_grid_gives_each_combination_once(tunad):
    name = tunad.create_study("[sampler]\ntype = 'grid'\naxes = { a = [1, 2], b = ['x', 'y'] }")
    trials = tunad("ask", name, "-n", 5, "--json").records
    assert sorted((t["params"]["a"], t["params"]["b"]) for t in trials) == [
        (a, b) for a in (1, 2) for b in "xy"
    ]
    tunad("ask", name, status=6)
