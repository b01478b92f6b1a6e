"""R scripts. What needs R is skipped without it; `tests.benchmarks.against_r` runs hundreds."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.commands.output import Output
from analysis.commands.run import run_project
from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, Project
from analysis.data.project_file import save
from analysis.data.readers import read_table
from analysis.data.table import make_table
from analysis.models.families import FAMILIES, load_family
from analysis.models.r_command import Scripted
from analysis.scripts.export import Asked, data_folder, export_script
from analysis.scripts.syntax import comment, quoted, symbol
from tests.running import BIRTHS, LBW

LOGISTIC = Asked("logistic", {"outcome": "low", "terms": ["age", "smoke"]})
ODD = ['a"); stop("ran', "back\\", "two\nlines\u202e", "`tick` {x} %s", "NA"]


def written(path, table, *asked, language="en"):
    export_script(path, table, asked, language)
    return path.read_text(encoding="utf-8")


def everything(path):
    return "".join(each.read_text(encoding="utf-8") for each in (path, *data_folder(path).iterdir()))


def in_r(path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    done = subprocess.run(["Rscript", path], capture_output=True, text=True, encoding="utf-8", check=False)
    if lacking := re.search("there is no package called .*", done.stderr):
        pytest.skip(f"In R, {lacking[0]}")
    return done


@pytest.mark.parametrize("key", FAMILIES)
def test_every_family_has_its_command(key):
    assert isinstance(load_family(key), Scripted)


def test_the_data_hold_the_variables_used_and_the_figures_stand_only_in_the_comparison(tmp_path):
    script = written(path := tmp_path / "thesis.R", LBW, LOGISTIC)
    data = pd.read_csv(data_folder(path) / "analysis-1.csv")
    pd.testing.assert_frame_equal(data, BIRTHS[["low", "age", "smoke"]])
    computing, comparing = script.split('\ncompare("', 1)
    assert "glm(low ~ age + smoke, family = binomial" in computing
    # R's glm gives 0.69185 for smoking.
    assert "0.6918" in comparing and "0.6918" not in computing


@pytest.fixture
def ward():
    random, count = np.random.default_rng(1), 60
    table = make_table(
        dossier=np.repeat(np.arange(987654, 987654 - count // 2, -1), 2),
        surgeon=np.array(["Dr Quenneville", "Dr Abernathy", "Dr Zielinski"])[np.arange(count) // 2 % 3],
        name=[f"Kowalczyk{index // 2}" for index in range(count)],
        pain=random.normal(5, 2, count).round(1),
        dose=random.normal(size=count).round(1),
    )
    columns = (replace(each, identifying=each.name in ("surgeon", "name")) for each in table.columns)
    return replace(table, columns=tuple(columns), id="dossier")


def test_no_name_and_no_id_reaches_a_script(tmp_path, ward):
    each = {"per_patient": "first"}
    analyses = [
        Asked("mixed", {"outcome": "pain", "terms": ["dose"], "random": [{"group": "name"}]}),
        Asked("linear", {"outcome": "pain", "terms": ["dose", "surgeon"], "filter": 'name != "Kowalczyk3"'}),
        Asked("compare_groups", {"outcome": "pain", "group": "surgeon", **each}),
        Asked("table_one", {"describe": ["pain", "name"], "group": "surgeon", **each}),
        Asked("linear", {"outcome": "pain", "terms": ["dossier"], "variables": {"dossier": {"type": "categorical"}}}),
        Asked("correlation", {"measurements": ["pain", "dossier"], **each}),
    ]
    remarks = export_script(path := tmp_path / "ward.R", ward, analyses, "en")
    assert len(remarks) == 2 and all("values of the id" in render(remark) for remark in remarks)
    assert not re.search(r"Kowalczyk|Quenneville|Abernathy|Zielinski|(?<![\d.])9876\d\d", everything(path))
    serials = pd.read_csv(data_folder(path) / "analysis-2.csv")["dossier"]
    assert serials.tolist() == np.repeat(np.arange(1, 30), 2).tolist()


def test_a_new_export_leaves_none_of_the_last_one_s_data(tmp_path):
    written(path := tmp_path / "thesis.R", LBW, LOGISTIC, LOGISTIC)
    (data_folder(path) / "mine.csv").touch()
    written(path, LBW, LOGISTIC)
    assert sorted(each.name for each in data_folder(path).iterdir()) == ["analysis-1.csv", "mine.csv"]
    with pytest.raises(Refusal, match="overwrite"):
        Output(path, "en", print).check([data_folder(path) / "analysis-1.csv"])


@pytest.mark.parametrize(
    ("asked", "call", "variables"),
    [
        (Asked("agreement", {"raters": ["smoke", "ht"]}), "vcd::Kappa", ["smoke", "ht"]),
        (Asked("agreement", {"raters": ["age", "lwt"]}), "irr::icc", ["age", "lwt"]),
        (Asked("diagnostic", {"outcome": "low", "tests": ["smoke", "ht"]}), "binom.test", ["low", "smoke", "ht"]),
        (Asked("summaries", {"describe": ["age", "smoke"], "group": "low"}), "median(", ["low", "age", "smoke"]),
    ],
)
def test_a_diagnostic_study_has_its_scripts(tmp_path, asked, call, variables):
    assert call in written(path := tmp_path / "study.R", LBW, asked)
    assert list(pd.read_csv(data_folder(path) / "analysis-1.csv")) == variables


def test_what_is_not_covered_is_said(tmp_path):
    missing = Asked("missing_data", {})
    with pytest.raises(Refusal, match="do not cover"):
        written(tmp_path / "none.R", LBW, missing)
    assert not list(tmp_path.iterdir())
    script = written(tmp_path / "some.R", LBW, LOGISTIC, missing, Asked("linear", {"outcome": "absent"}))
    assert script.count("Not checked") == 2 and "Analyses not checked: 2" in script.splitlines()[-1]


def test_text_stays_text():
    assert quoted('a"\\\n\0é') == r'"a\"\\\U{a}\U{fffd}é"'
    assert comment("one\rstop()\u2028two") == "# one stop() two"
    assert [symbol(name, {"age"}) for name in ("Âge", "2e visite", "if", "体重")] == [
        "age_2",
        "v2e_visite",
        "if_2",
        "v",
    ]


def test_r_agrees_whatever_the_labels_and_a_changed_figure_or_cell_fails(tmp_path):
    random, name = np.random.default_rng(2), 'x"\n stop("ran") #'
    table = make_table(**{name: np.tile(ODD, 12), "d": random.normal(size=60).round(2), "fit": random.random(60)})
    table = replace(table, columns=tuple(replace(each, identifying=False) for each in table.columns))
    model = Asked("linear", {"outcome": "d", "terms": [name, "fit", [name, "fit"]], "errors": "model"}, name)
    path = tmp_path / "ma thèse.R"
    script = written(path, table, model, Asked("compare_groups", {"outcome": "d", "group": name}), language="fr")
    done = in_r(path)
    assert done.returncode == 0 and "concordent" in done.stdout.splitlines()[-1], done.stderr
    printed = re.search(r'list\("Constante", (\S+),', script)[1]
    path.write_text(script.replace(printed, str(float(printed) + 0.001), 1), encoding="utf-8")
    done = in_r(path)
    assert done.returncode == 1 and "Chiffres discordants\u00a0: 1 / " in done.stderr
    path.write_text(script, encoding="utf-8")
    data = pd.read_csv(cells := data_folder(path) / "analysis-1.csv")
    data.iloc[0, 0] += 0.01
    data.to_csv(cells, index=False)
    assert "DIFFÈRENT" in in_r(path).stderr


def test_the_command_line_writes_a_project_s_script(tmp_path):
    analyses = (
        Analysis(id="1", procedure=LOGISTIC.procedure, options=LOGISTIC.options, name="Tabac"),
        Analysis(id="2", procedure="missing_data", options={}),
    )
    save(Project(LBW, analyses=analyses), project := tmp_path / "thesis.clinistat")
    output, remarks = Output(tmp_path / "thesis.r", "fr", print), []
    output.check([project])
    run_project(project, None, output, remarks.append)
    assert "# 1. Tabac ----" in output.path.read_text(encoding="utf-8")
    assert len(remarks) == 1 and "do not cover" in render(remarks[0], "en")


def test_r_agrees_on_subgroups_and_on_a_propensity_score_of_imputed_data(tmp_path):
    followed = {"outcome": "status", "event": 2, "time": "time", "exposure": "sex", "imputations": 3}
    score = followed | {"model": "cox", "confounders": ["age", "chol"]}
    asked = (
        Asked("cox", followed | {"terms": ["sex", "age", "chol"], "subgroups": ["age", "hepato"]}),
        Asked("propensity", score | {"method": "overlap"}),
        Asked("propensity", score | {"competing": [1], "hazard": "subdistribution"}),
    )
    path = tmp_path / "cohort.R"
    assert not export_script(path, read_table(EXAMPLES["pbc"].path), asked, "en")
    done = in_r(path)
    assert done.returncode == 0 and done.stdout.count("by subgroup") == 2, done.stdout[-3000:] + done.stderr


def test_a_very_small_p_of_grays_test_agrees(tmp_path):
    group, order = np.repeat([0.0, 1.0], 200), np.tile(np.arange(1.0, 201), 2)
    status = np.where(order % 10 == 0, 2 - group, 1 + group)
    options = {"outcome": "status", "event": 1, "competing": [2], "time": "time", "group": "group"}
    written(tmp_path / "gray.R", make_table(time=order, status=status, group=group), Asked("survival", options))
    done = in_r(tmp_path / "gray.R")
    assert done.returncode == 0 and re.search(r"Gray’s test +p .*e-[2-9]\d +TRUE", done.stdout)
