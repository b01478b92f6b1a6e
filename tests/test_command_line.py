import json
import os
import re
import subprocess
import sys

import pytest

from analysis import RESOURCES, version
from analysis.data import project_file
from analysis.data.project import Analysis, Project
from analysis.data.readers import read_table
from analysis.data.steps import SetFilter
from analysis.data.table import make_table
from main import main
from tests.data.reading import AS_SAVED

OPTIONS = {"outcome": "faible poids", "terms": ["âge", "poids mère (kg)", "tabac"]}
MODEL = {"analysis": "logistic", **OPTIONS}
CLEAN = AS_SAVED / "clean.csv"
# R: coef(glm(faible.poids ~ âge + poids.mère..kg. + tabac, binomial)), on all rows and without the six missing ages.
AGE, AGE_WITHOUT_SIX = -0.03902004795, -0.04349360145


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Run a command, with any dict or bytes among its arguments saved as the analysis file."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        for given in arguments:
            if isinstance(given, dict | bytes):
                content = given if isinstance(given, bytes) else json.dumps(given).encode()
                (tmp_path / "analysis.json").write_bytes(content)
        status = main(["analysis.json" if isinstance(each, dict | bytes) else str(each) for each in arguments])
        return status, *capsys.readouterr()

    return command


def holds(document, figure):
    cells = (cell for rows in document["tables"].values() for row in rows for cell in row.values())
    return any(isinstance(cell, float) and cell == pytest.approx(figure, rel=1e-6) for cell in cells)


def written(tmp_path):
    return json.loads((tmp_path / "out.json").read_bytes())


def test_json_and_text(run, tmp_path):
    assert run("run", CLEAN, MODEL, "--out", "out.json") == (0, "", "")
    assert holds(written(tmp_path), AGE)
    status, text, remarks = run("run", "--lang", "fr", AS_SAVED / "missing-words.csv", MODEL)
    assert status == 0 and "183 lignes" in text and "#N/A" in remarks and "manquantes" in remarks


@pytest.mark.parametrize(("name", "start"), [("r.html", b"<!"), ("r.docx", b"PK"), ("r.PDF", b"%PDF")])
def test_reports(run, tmp_path, qapp, name, start):
    assert (
        run("run", CLEAN, {"analysis": "crosstab", "rows": "tabac", "columns": "faible poids"}, "--out", name)[0] == 0
    )
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_null_key_takes_its_default(run):
    assert run("run", CLEAN, {**MODEL, "id": None, "link": None}) == run("run", CLEAN, MODEL)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_analysis_file_as_windows_and_macos_write_it(run, encoding):
    content = json.dumps(MODEL, ensure_ascii=False).replace("â", "a\u0302")
    assert run("run", CLEAN, content.encode(encoding))[0] == 0


@pytest.mark.parametrize(
    ("cells", "term"),
    [(["<15", "20", "30"], "x"), (["999", "20", "30"], "x"), (["1,234", "2,345", "7"], "x"), (["NA", "EU", "AS"], "x")],
)
def test_each_answer_that_a_question_offers_settles_it(run, tmp_path, cells, term):
    rows = "".join(f'{row % 2},"{cells[row % 3]}"\n' for row in range(60))
    (tmp_path / "data.csv").write_text(f"y,x\n{rows}")
    model = {"analysis": "logistic", "outcome": "y", "terms": [term]}
    status, _, message = run("run", "data.csv", model)
    assert status == 2 and cells[0] in message and "“x”" in message
    for answer in message.strip().partition(", write ")[2].removesuffix(".").split(" or "):
        assert run("run", "data.csv", model | json.loads(f"{{{answer}}}"))[0] == 0


def test_a_question_stops_only_the_analyses_that_use_its_column(run):
    assert run("run", AS_SAVED / "text-in-numbers.csv", MODEL)[0] == 2
    assert run("run", AS_SAVED / "text-in-numbers.csv", MODEL | {"terms": ["tabac"]})[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run"], "not understood"),
        (["--colour"], "not understood"),
        (["run", CLEAN, MODEL, "--lang", "de"], "not understood"),
        (["run", CLEAN], "Give a data file and an analysis file"),
        (["run", CLEAN, MODEL, "--data", CLEAN], "Give a data file and an analysis file"),
        (["run", "absent.csv", MODEL], "not found"),
        (["run", CLEAN, "absent.json"], "not found"),
        (["run", "absent.clinistat"], "absent.clinistat"),
        (["run", CLEAN, b'{"analysis":\n logistic}'], "line 2"),
        (["run", CLEAN, b'{"analysis": "\xe9"}'], "UTF-8"),
        (["run", CLEAN, b'{"analysis": "logistic", "bootstrap": NaN}'], "finite"),
        (["run", CLEAN, b"[" * 5000], "JSON"),
        (["run", CLEAN, b'{"terms": [], "terms": []}'], "twice"),
        (["run", CLEAN, b"[]"], "must have the key"),
        (["run", CLEAN, {"analysis": "anova"}], "no analysis named “anova”"),
        (["run", CLEAN, MODEL | {"colour": 1}], "colour"),
        (["run", CLEAN, MODEL | {"import": {"decimal": ";"}}], "decimal"),
        (["run", CLEAN, MODEL | {"import": 3}], "cannot be used"),
        (["run", CLEAN, MODEL | {"variables": {"age": {"missing": [999]}}}], "Did you mean “âge”?"),
        (["run", CLEAN, MODEL, "--out", "analysis.json"], "overwrite"),
        (["run", CLEAN, MODEL, "--out", "out.xlsx"], "must end with"),
        (["run", CLEAN, MODEL, "--out", "absent/out.json"], "does not exist"),
        (["run", CLEAN, MODEL, "--out", "x" * 300 + ".json"], "could not be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_exits_2_with_one_message(run, arguments, cause):
    status, out, message = run(*arguments)
    assert (status, out) == (2, "") and cause in message and message.count("\n") == 1


def test_version(run):
    assert run("--version") == (0, f"Clinistat {version()}\n", "")


def test_a_project_on_its_own_data_and_on_new_data(run, tmp_path):
    analyses = (Analysis(id="a", procedure="logistic", name="Main model", options=OPTIONS),)
    project = Project(read_table(CLEAN), analyses=analyses, steps=(SetFilter(name="All", formula="tabac >= 0"),))
    project_file.save(project, tmp_path / "study.clinistat")
    saved = (tmp_path / "study.clinistat").read_bytes()
    assert run("run", "study.clinistat")[1].startswith("Main model")
    assert run("run", "study.clinistat", "--out", "out.json")[0] == 0
    assert holds(written(tmp_path)["analyses"][0], AGE)
    assert run("run", "study.clinistat", "--data", AS_SAVED / "missing-words.csv", "--out", "out.json")[0] == 0
    assert holds(written(tmp_path)["analyses"][0], AGE_WITHOUT_SIX)
    status, _, message = run("run", "study.clinistat", "--data", AS_SAVED / "labels.dta", "--out", "out.json")
    assert status == 2 and "lack the columns" in message and "refusal" in written(tmp_path)["analyses"][0]
    assert (tmp_path / "study.clinistat").read_bytes() == saved


def test_a_word_that_was_a_category_stays_one_in_new_data(run, tmp_path):
    (tmp_path / "new.csv").write_text("n,smokes\n1,yes\n2,no\n3,?\n4,yes\n")
    analyses = (Analysis(id="a", procedure="linear", options={"outcome": "n", "terms": ["smokes"]}),)
    source = make_table(n=[1, 2, 3], smokes=["yes", "no", "?"])
    project_file.save(Project(source, analyses=analyses), tmp_path / "study.clinistat")
    status, _, message = run("run", "study.clinistat", "--data", "new.csv", "--out", "out.json")
    assert status == 0 and "missing" not in message
    assert written(tmp_path)["analyses"][0]["rows"] == {"used": 4, "left_out": 0}


def test_new_data_may_name_their_sheet_differently(run, tmp_path):
    analyses = (Analysis(id="a", procedure="logistic", options=OPTIONS),)
    project = Project(read_table(CLEAN), settings={"sheet": "January"}, analyses=analyses)
    project_file.save(project, tmp_path / "study.clinistat")
    assert run("run", "study.clinistat", "--data", AS_SAVED / "two-sheets.xlsx", "--out", "out.json")[0] == 0
    assert holds(written(tmp_path)["analyses"][0], AGE)


def test_a_report_names_patients_only_when_asked(run, tmp_path, qapp):
    rows = "".join(f"Patient{row},{row % 2},{row % 7}\n" for row in range(40))
    (tmp_path / "data.csv").write_text(f"id,y,x\n{rows}")
    model = {"analysis": "linear", "outcome": "y", "terms": ["x"], "id": "id"}
    for flags in ([], ["--ids"]):
        assert run("run", "data.csv", model, "--out", "r.html", "--full", *flags)[0] == 0
        assert bool(re.search(r"Patient\d", (tmp_path / "r.html").read_text("utf-8"))) == bool(flags)


def test_text_survives_a_console_with_a_narrow_code_page(tmp_path):
    (tmp_path / "analysis.json").write_text(json.dumps(MODEL))
    command = [sys.executable, RESOURCES.parent / "main.py", "run", CLEAN, tmp_path / "analysis.json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp437"}, check=True)
    assert "poids mère" in done.stdout.decode() and "−" in done.stdout.decode()
