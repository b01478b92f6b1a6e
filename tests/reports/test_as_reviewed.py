"""What a journal's reviewer checks: the Methods tell what is printed, sentences are short, and methods are cited."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

from analysis.core.text import render
from analysis.data.checks import check_data
from analysis.data.clock import Clock
from analysis.data.examples import EXAMPLES
from analysis.data.sheet import Sheet
from analysis.data.steps import SetFilter
from analysis.data.table import Column, Kind, Table, make_table
from analysis.reports.flow import reason
from analysis.reports.outline import outline
from analysis.reports.references import References
from analysis.reports.reported import Reported
from analysis.reports.settings import ReportSettings
from analysis.reports.study import Study
from analysis.reports.written import write_table
from analysis.results.table import cell_text
from gui.plots.style import Style
from gui.plots.text_tables import Beside
from tests.procedures import test_propensity as propensity
from tests.reports.test_manuscript import captions, words
from tests.running import BIRTHS, run

MANUSCRIPT = Study(settings=ReportSettings())
HOLM = "Holm’s method"


def said(lines, language="en"):
    return " ".join(render(line, language) for line in lines).replace("\u00a0", " ")


def methods_of(*results, **places):
    return words(outline([Reported(each, places=places) for each in results], "en", MANUSCRIPT), "Methods", "Results")


def test_the_subgroup_figure_prints_the_corrected_p_that_the_methods_announce():
    result = run("logistic", outcome="low", terms=["smoke"], exposure="smoke", subgroups=["race", "ui"])
    beside = result.main_figure.beside
    assert render(beside.right[-1].title, "en") == "p for interaction (Holm)"
    (least, corrected), _ = sorted(
        (row["interaction_p"], row["adjusted_p"]) for row in beside.rows if "adjusted_p" in row
    )
    assert corrected == pytest.approx(2 * least) and corrected < 1
    assert f"{least:.3f} ({corrected:.3f})" in [cell_text(beside.right[-1], row, "en") for row in beside.rows]
    assert HOLM in methods_of(result)


def test_a_narrow_forest_plot_never_counts_one_group_alone():
    figure = run("logistic", outcome="low", terms=["smoke"], exposure="smoke", subgroups=["race", "ui"]).main_figure
    assert {len(Beside(figure, Style.for_print("en"), width).before) for width in range(200, 1000, 20)} == {1, 3}


@pytest.mark.parametrize(
    ("key", "table", "options"),
    [
        ("linear", "lbw", {"outcome": "bwt", "terms": ["race"], "pairs": "race"}),
        ("survival", "pbc", {"outcome": "status", "event": "Death", "time": "time", "group": "stage"}),
    ],
)
def test_a_correction_is_in_the_methods_only_with_its_table(key, table, options):
    result = run(key, table, **options)
    assert HOLM not in methods_of(result, effects="out", pairs="out")
    assert HOLM in methods_of(result, effects="out", pairs="appendix")


def test_models_with_the_same_terms_each_name_their_outcome():
    table = make_table(**{name: BIRTHS[name] for name in ("bwt", "lwt", "age", "smoke")})
    models = [run("linear", table, outcome=name, terms=["smoke"]) for name in ("bwt", "lwt")]
    text = methods_of(*models, run("linear", table, outcome="bwt", terms=["smoke", "age"]))
    assert "The model of bwt had smoke as its only term" in text and "The model of lwt had smoke as its only" in text
    assert "The model of bwt included smoke and age" in text


def test_each_factor_of_a_multivariable_model_has_its_own_sentence():
    table = make_table(**{name: BIRTHS[name] for name in ("low", "lwt", "age", "smoke")}, race=BIRTHS.race.map(str))
    result = run("logistic", table, outcome="low", terms=["smoke", "race", "lwt", "age"])
    opening, figures, rest = (said([line]) for line in result.main_sentences.lines)
    fit = smf.logit("low ~ smoke + C(race) + lwt + age", BIRTHS).fit(disp=0)
    assert fit.pvalues["lwt"] > 0.05
    odds, (low, high) = np.exp(fit.params["smoke"]), np.exp(fit.conf_int().loc["smoke"])
    assert opening.endswith("were smoke and race.") and rest.endswith("not significant for lwt and age.")
    assert f"For smoke (Yes vs No), the odds ratio was {odds:.2f} (95% CI {low:.2f} to {high:.2f}; p = " in figures
    assert f"the odds ratio was {np.exp(fit.params.iloc[1]):.2f} (2 vs 1, 95% CI" in figures
    assert "(Oui vs Non), l’OR était de" in said(result.main_sentences.lines, "fr")


@pytest.mark.parametrize(
    ("term", "slope", "expected"),
    [
        ("arm", 2, "The grade of y was higher in the group “arm: B” than in “arm: A”"),
        ("arm", -2, "The grade of y was lower in the group “arm: B” than in “arm: A”"),
        ("group", 2, "The grade of y was higher in the group “B” than in “A”"),
        ("dose", 2, "The grade of y rose with dose"),
        ("dose", -2, "The grade of y fell as dose rose"),
        ("arm", 0, "The grade of y did not differ significantly with arm"),
    ],
)
def test_an_ordinal_model_says_which_way_the_grades_went(term, slope, expected):
    dose, noise = np.repeat(np.linspace(0, 1, 20), 6), np.tile(np.linspace(-2, 2, 6), 20)
    arm = np.where(dose > 0.5, "B", "A")
    table = make_table(y=np.digitize(slope * (dose - 0.5) + noise, [-1, 1]), dose=dose, arm=arm, group=arm)
    assert said(run("ordinal", table, outcome="y", terms=[term]).main_sentences.lines).startswith(expected)


def test_a_matched_comparison_gives_each_measure_its_sentence():
    result = propensity.therapy(**propensity.DEATH)
    *_, risks, difference, ratio = said(result.main_sentences.lines[1:2]).split(". ")
    hazard = propensity.effect(result, "Hazard ratio")["estimate"]
    assert risks.startswith("In the matched patients, the risk of") and "CI" not in risks
    assert difference.startswith("The risk difference was") and "p =" not in difference
    assert ratio.startswith(f"The hazard ratio over the whole follow-up was {hazard:.2f} (95% CI")


def test_captions_after_imputed_matching_count_the_matched_patients():
    table = propensity.cohort(200, z=lambda made: np.where(np.arange(200) % 8, made["z"], np.nan))
    result = propensity.run(table, impute=True, imputations=5)
    matched = sum(row["compared"] for row in result["sizes"].rows[:2])
    printed = captions(outline([Reported(result)], "en"))
    assert matched < 150
    assert next(each for each in printed if "Effect of" in each).endswith(f"({matched} observations)")
    assert next(each for each in printed if "before and after" in each).endswith(
        f"(200 observations before, {matched} after)"
    )


@pytest.mark.parametrize(
    ("name", "formula", "english", "french"),
    [
        ("seen ≥ 2020-03-01", 'seen ≥ "2020-03-01"', "seen before 2020-03-01", "seen avant le 01/03/2020"),
        ("seen ≤ 2020-03-01", 'seen ≤ "2020-03-01"', "seen after 2020-03-01", "seen après le 01/03/2020"),
        ("seen is known", "present(seen)", "seen is missing", "seen"),
        # That date is one patient's.
        ("seen in error", 'seen ≠ "2020-02-08"', "criterion “seen in error” not met", "critère"),
    ],
)
def test_an_exclusion_on_a_date_says_who_was_left_out(name, formula, english, french):
    table = Table((Column("seen", Kind.DATE, np.arange(18_300.0, 18_340.0)),))
    (step,) = Sheet(table).after(SetFilter(name=name, formula=formula)).analysed.filters
    assert said([reason(step)]) == english and said([reason(step)], "fr").startswith(french)


def test_tables_count_in_years_where_the_text_does():
    result = run("survival", "rotterdam", outcome="death", time="dtime", at=[180, 1825])
    assert [row.cells[0] for row in write_table(result["at_times"], "fr").rows] == ["180\u00a0jours", "5\u00a0ans"]
    days, years = (row["value"] for row in result["follow_up"].rows)
    assert years == days / 365 and f"{years:.1f} years" in said(result.main_sentences.lines)


def test_a_known_unit_of_time_is_in_the_language_of_the_report():
    assert said([Clock("ans", "years").told(15.4), Clock("mois", "months").told(1)]) == "15.4 years 1 month"


@pytest.mark.parametrize(
    ("typed", "days"), [("5 years", 1825), ("0,5 an", 182.5), ("90", 90), ("90 j", 90), ("3 mois", None), ("ans", None)]
)
def test_a_time_is_typed_in_years_or_in_its_own_unit(typed, days):
    assert Clock("days", "days", 365).read(typed) == days


@pytest.mark.parametrize(
    ("key", "table", "options", "authors"),
    [
        ("agreement", "readers", {"raters": ["grade_a", "grade_b"]}, ["Cohen J. Weighted", "Cohen J. A coefficient"]),
        ("agreement", "lbw", {"raters": ["smoke", "ui", "ht"]}, ["Fleiss JL"]),
        ("agreement", "lbw", {"raters": ["age", "lwt"]}, ["McGraw KO", "Bland JM"]),
        ("biomarker", "lbw", {"outcome": "low", "marker": "lwt"}, ["DeLong ER", "Youden WJ"]),
    ],
)
def test_agreement_and_cut_offs_cite_their_sources(key, table, options, authors):
    references = References()
    for line in run(key, EXAMPLES[table].read(), **options).methods:
        references.marks(line)
    assert all(line[3:].startswith(author) for line, author in zip(references, authors, strict=True))


def test_a_whole_word_is_kept_over_a_commoner_initial():
    sheet = Sheet(make_table(sex=["F"] * 9 + ["Female"] * 2 + ["M"] * 8 + ["Male"]))
    (finding,) = (each for each in check_data(sheet) if each.check == "spelling")
    merged = sheet.replayed(finding.fixes[0].steps()).table["sex"]
    assert [merged.levels[code].title for code in merged.codes] == ["Female"] * 11 + ["Male"] * 9
