"""Several answers, and stray values of an outcome, as analyses meet them."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats.contingency import chi2_contingency, crosstab

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.sheet import Sheet
from analysis.data.steps import EditCells, SetFilter
from analysis.results.json_output import result_json
from tests.data.reading import read, typed
from tests.running import run

CHANCE = np.random.default_rng(3)
HAS = CHANCE.random((120, 3)) < 0.4
DIED = CHANCE.random(120) < 0.25 + 0.3 * HAS[:, 0]
NAMES = ("asthma", "diabetes", "stroke")


def cohort():
    rows = (
        f"{'; '.join(CHANCE.permutation(np.compress(has, NAMES))) or 'none'},{','.join(map(str, 1 * has))},{1 * died}"
        for has, died in zip(HAS, DIED, strict=True)
    )
    return "history,box___a,box___d,box___s,died\n" + "\n".join(rows)


def tables(key, table, **options):
    return result_json(run(key, table, **options), "en")["tables"]


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "a.csv").write_text(cohort())
    imported = read(tmp_path / "a.csv")
    return Sheet(imported.table).replayed(imported.steps)


@pytest.mark.parametrize("name", ["history", "box"])
def test_each_answer_is_a_term_and_a_line(sheet, name):
    rows = tables("logistic", sheet.analysed, outcome="died", terms=[name])["coefficients"]
    expected = sm.Logit(DIED, sm.add_constant(1.0 * HAS)).fit(disp=0).params
    assert sorted(row["estimate"] for row in rows) == pytest.approx(sorted(expected), rel=1e-6)
    lines = [row for row in tables("table_one", sheet.analysed, describe=[name])["table_one"] if "all_n" in row]
    assert [row["all_n"] for row in lines][-3:] == HAS.sum(axis=0).tolist()


def test_table_one_has_one_heading_and_a_test_for_each_answer(sheet):
    heading, *lines = tables("table_one", sheet.analysed, describe=["history"], group="died", tests=True)["table_one"]
    assert (heading["variable"], [line["variable"] for line in lines]) == ("history, n (%)", ["none", *NAMES])
    expected = [chi2_contingency(crosstab(has, DIED).count, correction=False).pvalue for has in HAS.T]
    assert [line["p"] for line in lines[1:]] == pytest.approx(expected)


def test_the_gathered_variable_follows_its_boxes(sheet):
    edited = sheet.after(EditCells(name="box___a", rows=tuple(range(120)), values=(1.0,)))
    assert edited.table["box: a"].numbers.sum() == 120


def test_one_answer_can_be_an_outcome_and_the_whole_cannot(sheet):
    assert run("logistic", sheet.analysed, outcome="history: stroke", terms=["died"]).flow.used == 120
    with pytest.raises(Refusal, match="such as history: "):
        run("logistic", sheet.analysed, outcome="history", event="stroke", terms=["died"])


@pytest.mark.parametrize(("yes", "no", "stray"), [("Oui", "Non", "Oui?"), ("1", "0", "2")])
def test_a_stray_value_of_an_outcome_is_never_the_rest(yes, no, stray):
    outcomes = [stray, *(yes if died else no for died in DIED[1:])]
    table = typed("x,died\n" + "".join(f"{row % 7},{cell}\n" for row, cell in enumerate(outcomes)))
    model = {"outcome": "died", "event": yes, "terms": ["x"]}
    for asked in (table, Sheet(table).after(SetFilter(name="f", formula="x < 6")).analysed):
        with pytest.raises(Refusal) as refusal:
            run("logistic", asked, **model)
        assert refusal.value.question_on == "died"
        assert f"also holds {stray}" in render(refusal.value.message)
    assert run("logistic", table, **model, variables={"died": {"missing": [stray]}}).flow.used == 119
    assert run("logistic", table, **model, variables={"died": {"real": [stray]}}).flow.used == 120
