"""A points score, its validation, and their place in the manuscript."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.stats import mannwhitneyu

from analysis.blocks.validation.external import take_external
from analysis.core.options import changed, from_json, to_json
from analysis.core.text import render
from analysis.data.project import Analysis, Project
from analysis.data.readers.cells import column_from_text
from analysis.data.table import Table, make_table
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.reports.captions import caption
from analysis.reports.items import FigureItem, Paragraph, TableItem
from analysis.reports.outline import outline
from analysis.reports.reported import reported
from analysis.reports.settings import ReportSettings
from analysis.reports.study import Study
from analysis.scripts.export import Asked, export_script
from tests.reports.test_scripts import in_r
from tests.running import BIRTHS, column, notice, run

OWN, OTHERS = BIRTHS[BIRTHS.id % 2 == 0], BIRTHS[BIRTHS.id % 2 == 1]
TABLE, MODEL = make_table(**OWN), {"outcome": "low", "terms": ["lwt", "smoke"]}


@pytest.fixture(scope="module")
def options():
    (button,) = (each for each in run("logistic", TABLE, **MODEL).actions if "score" in render(each.label))
    external = take_external("other.csv", make_table(**OTHERS), Project(TABLE), from_json(LogisticOptions, MODEL))
    return to_json(changed(button.options, external=external))


def points_by_hand(result, patients):
    rows = [(render(row["category"]), row["points"]) for row in result["score"].rows if "points" in row]
    cuts = [float(title.split()[0]) for title, _ in rows[1:-2]]
    points = np.array([value for _, value in rows])
    return points[np.digitize(patients.lwt, cuts)] + points[-2:][patients.smoke]


def area(totals, low):
    return mannwhitneyu(totals[low == 1], totals[low == 0]).statistic / low.sum() / (1 - low).sum()


def test_the_score_itself_is_validated(options):
    result = run("logistic", TABLE, **options)
    own, others = points_by_hand(result, OWN), points_by_hand(result, OTHERS)
    logits = smf.logit("low ~ total", OWN.assign(total=own)).fit(disp=0).predict({"total": others}, which="linear")
    slope = smf.logit("low ~ logit", OTHERS.assign(logit=np.array(logits))).fit(disp=0).params["logit"]
    apparent, optimism = area(own, OWN.low), result["bootstrap"].rows[0]["optimism"]
    expected = [apparent, apparent - optimism, area(others, OTHERS.low), slope]
    assert column(result["score_performance"], "estimate") == approx(expected, abs=1e-4)
    assert result["score_risks"].rows[8]["sensitivity"] == approx((own[OWN.low == 1] >= 8).mean())
    assert result.savable[0].values.tolist() == own.tolist()


def test_a_patient_on_a_cut_is_in_the_band_that_it_starts():
    random = np.random.default_rng(1)
    x = random.integers(8, 17, 400) / 10
    result = run(
        "logistic", make_table(x=x, y=x + random.logistic(0, 0.2, 400) > 1.2), outcome="y", terms=["x"], score=True
    )
    points = {render(row["category"]): row["points"] for row in result["score"].rows if "points" in row}
    assert set(result.savable[0].values[x == 1.2]) == {points["1.2 to under 1.4"]}


def test_bands_with_the_same_points_are_one():
    random = np.random.default_rng(1)
    strong, weak = random.normal(size=(2, 3000))
    table = make_table(y=4 * strong + 0.5 * weak > random.logistic(size=3000), strong=strong, weak=weak)
    points = column(run("logistic", table, outcome="y", terms=["strong", "weak"], score=True)["score"], "points")
    assert points[3:] == [10, 0, 1]


def test_the_manuscript_prints_the_score_and_each_validation(options):
    analyses = [reported(Analysis(id="a", procedure="logistic", options=options), TABLE)]
    items = outline(analyses, "en", Study(ReportSettings())).items
    captions = [item.caption.text for item in items if isinstance(item, TableItem | FigureItem)][-5:]
    assert [text.split(" “")[0] for text in captions] == [
        "Points score for",
        "Risk of",
        *["Performance of the model of"] * 2,
        "Calibration of the model of",
    ]
    assert all(text.endswith(f"on {len(OTHERS)} other patients") for text in captions[-2:])
    prose = [item.text.replace("\u00a0", " ") for item in items if isinstance(item, Paragraph)]
    assert any(text.startswith("The score") and "Tables 2 and 3" in text for text in prose)
    assert any(text.startswith("Judged by external") and "Table 5, Figure" in text for text in prose)


def validated_with(low, smoke):
    def worded(patients, low, smoke):
        answers = (
            column_from_text(name, [words[at] for at in patients[name]])
            for name, words in (("low", low), ("smoke", smoke))
        )
        return Table((*answers, make_table(lwt=patients.lwt)["lwt"]))

    table, options = worded(OWN, ["non", "oui"], ["neg", "pos"]), from_json(LogisticOptions, MODEL)
    external = take_external("other.csv", worded(OTHERS, low, smoke), Project(table), options)
    return run("logistic", table, **to_json(changed(options, external=external)))


@pytest.mark.parametrize("words", [(["Non", "OUI"], ["Neg", "Pos"]), (["N", "O"], ["négatif", "positif"])])
def test_another_centre_may_spell_its_answers_otherwise(words, options):
    expected = column(run("logistic", TABLE, **options)["external"], "estimate")
    assert column(validated_with(*words)["external"], "estimate") == approx(expected)


def test_categories_that_the_model_does_not_know_are_named_with_their_file():
    why = render(notice(validated_with(["non", "oui"], ["never", "daily"]), "not_validated").why)
    assert why.startswith("In “other.csv”: The categories of smoke are not")


def test_r_agrees_on_the_score_and_its_validations(options, tmp_path):
    export_script(path := tmp_path / "score.R", TABLE, [Asked("logistic", options)], "en")
    done = in_r(path)
    assert "R and Clinistat agree" in done.stdout and "Calibration slope, on other patients" in done.stdout, done.stderr


def test_beside_an_imputed_model_the_score_counts_the_complete_cases():
    table = make_table(**BIRTHS.assign(lwt=BIRTHS.lwt.where(BIRTHS.id % 5 > 0)))
    result = run("logistic", table, **MODEL, score=True, impute=True, imputations=5)
    printed = render(caption(result["score"].title, result.flow))
    assert printed.endswith(f"” ({(BIRTHS.id % 5 > 0).sum()} patients)") and "score" in result.answer.also
