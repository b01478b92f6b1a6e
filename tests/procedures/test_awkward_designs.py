"""Designs where a coefficient, read by its name, would mislead."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.table import make_table
from analysis.procedures.registry import load
from analysis.results.json_output import result_json
from analysis.results.table import Absent
from tests import running
from tests.running import codes

RANDOM, ROWS = np.random.default_rng(3), 300
FRAME = pd.DataFrame(
    {
        "year": RANDOM.integers(2018, 2023, ROWS).astype(float),
        "a": RANDOM.normal(size=ROWS),
        "s": RANDOM.integers(0, 2, ROWS).astype(float),
        "dose": RANDOM.choice(["a none", "b light", "c heavy"], ROWS),
        "y": RANDOM.integers(0, 2, ROWS).astype(float),
        "w": RANDOM.normal(size=ROWS),
    }
).assign(
    u=lambda frame: frame.year - 2020,
    smoker=lambda frame: (frame.dose != "a none") * 1.0,
    twin=lambda frame: 1 - frame.s,
    flag=lambda frame: np.where(frame.y == 1, "TRUE", "FALSE"),
    only_events=lambda frame: frame.y * (frame.a > 1),
    ph=lambda frame: 7.4 + frame.a / 20,
)
TABLE = make_table(**{name: values.tolist() for name, values in FRAME.items()})
SQUARED = {"year": {"form": "quadratic"}}


def run(key, outcome, terms, **options):
    return running.run(key, TABLE, outcome=outcome, terms=terms, **options)


def estimates(result, table):
    cells = {render(row["term"]): row["estimate"] for row in result[table].rows if "estimate" in row}
    return {name: None if isinstance(cell, Absent) else cell for name, cell in cells.items()}


@pytest.mark.parametrize(("key", "outcome", "oracle"), [("linear", "w", smf.ols), ("logistic", "y", smf.logit)])
def test_a_squared_year_keeps_its_interaction(key, outcome, oracle):
    result = run(key, outcome, [["year", "s"]], variables=SQUARED)
    b = oracle(f"{outcome} ~ (u + I(u**2)) * s", FRAME).fit(disp=0).params

    def in_years(level, slope, square):
        return [level - 2020 * slope + 2020**2 * square, slope - 2 * 2020 * square, square]

    without = in_years(b["Intercept"], b["u"], b["I(u ** 2)"])
    added = in_years(b["s"], b["u:s"], b["I(u ** 2):s"])
    assert list(estimates(result, "coefficients").values()) == pytest.approx([*without, *added], rel=1e-7)
    assert "collinear" not in codes(result) and "near_collinear" in codes(result)


def test_inflation_is_that_of_the_coefficients_shown():
    found = [row["gvif"] for row in run("linear", "w", [["year", "s"]])["inflation"].rows]
    columns = np.corrcoef([FRAME.year, FRAME.s, FRAME.year * FRAME.s])
    assert found == pytest.approx(np.diag(np.linalg.inv(columns)), rel=1e-6)


def test_a_dropped_twin_passes_its_share_of_an_interaction_with_a_year():
    found = estimates(run("linear", "w", ["s", "twin", ["year", "twin"]]), "coefficients")
    known = smf.ols("w ~ s + year + year:twin", FRAME).fit().params
    assert [value for value in found.values() if value is not None] == pytest.approx(list(known), rel=1e-6)


def test_a_category_that_another_variable_repeats_gives_no_misnamed_odds_ratio():
    """With "heavy" dropped, the coefficient named "light" compares light with heavy smokers, not with the reference."""
    contrast = {"compare": {"dose": "b light"}, "with": {"dose": "c heavy"}}
    result = run("logistic", "y", ["smoker", "dose", "a"], contrasts=[contrast])
    known = smf.logit("y ~ dose + a", FRAME).fit(disp=0).params
    *tangled, other = estimates(result, "effects").values()
    assert set(tangled) == {None} and other == pytest.approx(np.exp(known["a"]))
    light_vs_heavy = np.exp(known["dose[T.b light]"] - known["dose[T.c heavy]"])
    assert result["contrast_1"].rows[0]["estimate"] == pytest.approx(light_vs_heavy)
    (notice,) = (notice for notice in result.notices if notice.code == "collinear")
    assert [action.options.terms for action in notice.actions] == [("smoker", "a"), ("dose", "a")]


def test_a_contrast_on_a_dropped_variable_is_not_an_odds_ratio_of_one():
    result = run("logistic", "y", ["s", "twin"], contrasts=[{"compare": {"twin": 1}, "with": {"twin": 0}}])
    assert "contrast_1" not in {block.key for block in result.blocks()}
    assert "do not differ" in render(result["contrast_1_sentence"].lines[0])


def test_zhang_and_yu_start_from_the_risk_in_the_whole_of_profile_b():
    contrast = {"compare": {"s": 1}, "with": {"s": 0}, "at": {"smoker": 1}}
    rows = run("logistic", "y", ["s", "smoker"], contrasts=[contrast])["contrast_1"].rows
    odds, risk = rows[0]["estimate"], FRAME.query("s == 0 and smoker == 1").y.mean()
    (found,) = (row["estimate"] for row in rows if "Zhang" in render(row["measure"]))
    assert found == pytest.approx(odds / (1 - risk + risk * odds))


def test_an_outcome_with_three_values_says_which_are_pooled():
    result = run("logistic", "dose", ["a"], event="c heavy")
    assert "dose: c heavy (vs a none, b light)" in render(result.facts[0])


@pytest.mark.parametrize("event", [True, 1, "true"])
def test_true_names_the_level_of_a_logical_column(event):
    assert estimates(run("logistic", "flag", ["a"], event=event), "effects") == estimates(
        run("logistic", "y", ["a"]), "effects"
    )


def test_an_unpenalised_term_that_separates_is_refused_by_name():
    with pytest.raises(Refusal) as refusal:
        run("penalised", "y", ["a", "s"], model="logistic", unpenalised=["only_events"])
    assert "only_events" in render(refusal.value.message)


def test_a_unit_wider_than_the_data_is_flagged_with_a_smaller_one():
    (notice,) = (notice for notice in run("logistic", "y", ["ph", "a"]).notices if notice.code == "oversized_unit")
    assert notice.actions[0].options.variable("ph").per == 0.1
    assert "oversized_unit" not in codes(run("logistic", "y", ["ph", "s"], variables={"ph": {"per": 0.1}}))


def test_a_contrast_beyond_the_data_says_so():
    contrasts = [{"compare": {"a": value}, "with": {"a": 0}, "at": {"a": 50}} for value in (1, 30)]
    result = run("logistic", "y", ["a"], contrasts=contrasts)
    assert (render(result["contrast_1"].title), result["contrast_1"].notes) == ("a = 1 vs a = 0", ())
    assert "extrapolation: a" in render(result["contrast_2"].notes[0])


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("comparison", {"terms": ["flag", "a"]}),
        ("selection", {"exposure": "flag", "candidates": ["a"]}),
        ("functional_form", {"variable": "a", "terms": ["flag"]}),
    ],
)
def test_model_building_names_the_reference_of_a_two_level_factor(key, options):
    procedure = load(key)
    result = procedure.run(TABLE, from_json(procedure.options, {"outcome": "w", **options}))
    assert "FALSE" in str(result_json(result, "en"))


def sentences(key, options, **columns):
    procedure = load(key)
    return result_json(procedure.run(make_table(**columns), from_json(procedure.options, options)), "en")["sentences"]


def test_sentences_leave_out_what_has_no_estimate():
    columns = {"x": [0, 0, 0, 1, 1, 1], "y": [0, 1, 0, 1, 1, 1], "z": [1, 1, 2, 1, 2, 2], "one": [0, 0, 0, 0, 0, 1]}
    crossed = sentences("crosstab", {"rows": "x", "columns": "y", "strata": "z"}, **columns)
    assert "The association was also tested within each level of z (Cochran–Mantel–Haenszel test" in crossed[2]
    compared = sentences("compare_groups", {"outcome": "z", "group": "one"}, **columns)
    assert compared[1].startswith("The Hodges–Lehmann difference was 1.0; Mann–Whitney")
    assert "—" not in "".join(crossed + compared)


def test_the_json_says_what_each_column_of_a_cross_table_counts():
    procedure = load("crosstab")
    result = procedure.run(TABLE, procedure.options(rows="s", columns="dose"))
    assert result_json(result, "en")["headings"]["counts"]["column1"] == "dose: b light"
