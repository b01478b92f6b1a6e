"""What any model offers: subgroups, adjusted p-values, and one door."""

import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.multitest import multipletests

from analysis.core.errors import Refusal
from analysis.core.options import Variable, from_json, to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from analysis.models.kinds import outcome_kind
from analysis.procedures.registry import load
from tests.procedures.test_counts import column, run

SMOKING = {"outcome": "low", "terms": ["smoke", "age"], "exposure": "smoke"}


def on_lbw(key, options):
    return run(key, options, EXAMPLES["lbw"].read())


def test_subgroups_bring_their_forest_and_count_each_arm():
    result = on_lbw("logistic", SMOKING | {"subgroups": ["race", "ui"]})
    assert [block.key for block in result.main_blocks] == ["conclusion", "effects", "subgroup_forest"]
    white = result["subgroups"].rows[1]
    assert (render(white["exposed"]), render(white["unexposed"])) == ("19/52", "4/44")
    # R's glm, with one interaction at a time.
    assert (white["estimate"], white["low"]) == approx((5.274371085, 1.609102639), rel=1e-5)
    assert column(result, "subgroups", "interaction_p") == approx([0.2428098833, 0.4425227282], rel=1e-5)
    # One subgroup is significant and the others are not, which is no finding.
    assert "did not differ significantly" in render(result.main_sentences.lines[-1])


def by_site(key, events):
    """Twenty patients in each arm of each site."""
    y = np.concatenate([np.arange(20) < count for count in events]).astype(int)
    table = make_table(y=y, x=np.tile(np.repeat([0, 1], 20), len(events) // 2), site=np.arange(len(y)) // 40)
    return run(key, {"outcome": "y", "terms": ["x"], "exposure": "x", "subgroups": ["site"]}, table)


@pytest.mark.parametrize(("key", "p"), [("logistic", 0.1084094), ("count", 0.1138463)])
@pytest.mark.parametrize("eventless", [(), (0, 0)])
def test_an_empty_cell_gets_the_score_test(key, p, eventless):
    # R's anova(glm, test = "Rao") on the first two sites.
    result = by_site(key, (6, 6, 3, 0, *eventless))
    assert column(result, "subgroups", "interaction_p") == approx([p], rel=1e-4)


def test_a_subgroup_without_events_says_nothing_of_an_interaction():
    assert "could not be tested" in render(by_site("logistic", (6, 9, 0, 0)).main_sentences.lines[-1])


def test_a_real_interaction_is_reported():
    random = np.random.default_rng(1)
    x, age = random.integers(2, size=200), random.normal(60, 10, 200)
    table = make_table(x=x, age=age, y=x * (age > 60) * 2 + random.normal(size=200))
    result = run("linear", {"outcome": "y", "terms": ["x"], "exposure": "x", "subgroups": ["age"]}, table)
    assert render(result.main_sentences.lines[-1]).startswith("The effect of x differed according to age")
    assert sum(column(result, "subgroups", "exposed")[:2]) == x.sum()


@pytest.mark.parametrize("keys", [{"exposure": "", "subgroups": ["race"]}, {"subgroups": ["smoke"]}])
def test_subgroups_need_another_variable_than_the_exposure(keys):
    with pytest.raises(Refusal, match="exposure"):
        on_lbw("logistic", SMOKING | keys)


def test_pairs_are_emmeans():
    result = on_lbw("linear", {"outcome": "bwt", "terms": ["race", "smoke"], "pairs": "race", "errors": "model"})
    assert column(result, "pairs", "adjusted_p") == approx([0.00732378547, 0.00040239069, 0.98192853337])
    assert any("Holm" in render(line) for line in result.methods)


@pytest.mark.parametrize("method", ["holm", "bonferroni"])
def test_each_family_of_effects_is_adjusted_apart(method):
    contrasts = [{"increase": {"age": 1}}, {"compare": {"race": 2}, "with": {"race": 1}}]
    options = {"outcome": "low", "terms": ["race", "age"], "contrasts": contrasts, "adjustment": method}
    result = on_lbw("logistic", options)
    for key in ("effects", "contrasts"):
        assert column(result, key, "adjusted_p") == approx(
            multipletests(column(result, key, "p")[:2], method=method)[1]
        )
    assert not column(on_lbw("logistic", options | {"adjustment": "none"}), "effects", "adjusted_p")


@pytest.mark.parametrize(
    ("example", "name", "kind"),
    [
        ("lbw", "low", "binary"),
        ("lbw", "bwt", "continuous"),
        ("lbw", "age", "continuous"),
        ("lbw", "ftv", "count"),
        ("lbw", "race", "categories"),
        ("seizures", "y", "count"),
        ("pbc", "stage", "ordered"),
        ("admissions", "admissions", "count"),
        ("admissions", "nyha", "ordered"),
    ],
)
def test_the_outcome_proposes_its_family(example, name, kind):
    assert outcome_kind(EXAMPLES[example].read()[name], Variable()) == kind


@pytest.mark.parametrize("grades", [range(2, 5), range(6, 11)])
def test_a_short_scale_need_not_start_at_its_lowest_grade(grades):
    assert outcome_kind(make_table(y=np.tile(grades, 20))["y"], Variable()) == "ordered"


def test_the_door_gives_the_familys_result_and_keeps_the_terms_on_the_way_to_another():
    options, table = {"outcome": "ftv", "terms": ["smoke", "age"], "exposure": "smoke"}, EXAMPLES["lbw"].read()
    result = on_lbw("any_outcome", options)
    assert column(result, "effects", "low") == column(on_lbw("count", options), "effects", "low")
    as_grades = result.notices[0].actions[0]
    assert as_grades.analysis is None
    graded = load("any_outcome").run(table, as_grades.options)
    assert column(graded, "effects", "low") == column(on_lbw("ordinal", options), "effects", "low")


@pytest.mark.parametrize("event", [None, 1])
def test_a_count_is_not_taken_as_one_against_the_rest(event):
    options = {"outcome": "ftv", "terms": ["age"], "event": event}
    with pytest.raises(Refusal, match="not a yes/no outcome") as refusal:
        on_lbw("logistic", options)
    suited = refusal.value.replies[0]
    door = load(suited.analysis)
    result = door.run(EXAMPLES["lbw"].read(), from_json(door.options, to_json(suited.options)))
    assert render(result.title).startswith("Negative binomial")
    assert on_lbw("logistic", options | {"event": 1, "variables": {"ftv": {"type": "categorical"}}}).flow.used == 189


def test_nobody_is_imputed_into_a_subgroup():
    table = EXAMPLES["pbc"].read()
    options = {
        "outcome": "albumin",
        "terms": ["sex", "chol"],
        "exposure": "sex",
        "subgroups": ["chol"],
        "imputations": 2,
    }
    rows = run("linear", options, table)["subgroups"].rows[1:3]
    assert sum(row["exposed"] + row["unexposed"] for row in rows) == table["chol"].present.sum()
