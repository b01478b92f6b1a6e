"""The Methods name only what the manuscript shows, and point to where it does."""

import re
from dataclasses import replace

import numpy as np
import pytest

from analysis.blocks.describing import wording
from analysis.core.text import msg
from analysis.data import steps
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, Project
from analysis.data.table import Column, Kind, Table, make_table
from analysis.procedures.registry import REGISTRY, load
from analysis.reports.items import TableItem
from analysis.reports.outline import outline
from analysis.reports.page import fit_table
from analysis.reports.reported import Reported
from analysis.reports.settings import ReportSettings
from analysis.reports.study import Study
from analysis.reports.written import WrittenRow, WrittenTable, write_table
from analysis.results.evidence import ANYWHERE, where_shown
from tests.reports.test_as_reviewed import methods_of, said
from tests.reports.test_manuscript import captions, invented, words
from tests.reports.thesis import reported, thesis
from tests.running import BIRTHS, codes, notice, run


def tables(report):
    return {each.source.key: each for each in report.items if isinstance(each, TableItem)}


def methods(*analyses):
    return words(outline(analyses, "en", Study()), end="Results")


def test_a_shared_run_cites_its_tables_from_its_first_sentence():
    own, first, second = msg("Mine."), msg("Ours."), msg("Ours too.")
    text = methods(invented("A", own, first, second), invented("B", first, second))
    assert "Mine (Table 1). Ours (Tables 1 and 2). Ours too." in text


def test_a_sentence_after_pooled_tests_cites_its_own_table_again():
    welch, fisher = (wording.test_method(msg(name)) for name in ("Welch’s t test", "Fisher’s exact test"))
    text = methods(invented("A", msg("Before."), welch, msg("After.")), invented("B", fisher))
    assert "(Table 2). After (Table 1)." in text


def test_a_shared_sentence_cites_the_table_that_holds_its_figures():
    marker = run("biomarker", outcome="low", marker="lwt", rivals=["age"])
    report = outline([Reported(marker), Reported(run("diagnostic", outcome="low", tests=["smoke"]))], "en", Study())
    assert [each[:24] for each in captions(report) if each.startswith("Table")][1:] == [
        "Table 2. Accuracy of lwt",
        "Table 3. Accuracy of smo",
    ]
    assert "exact Clopper–Pearson intervals (Tables 2 and 3)" in words(report, end="Results")


def test_a_correction_cites_the_figure_that_prints_it():
    result = run("logistic", outcome="low", terms=["smoke"], exposure="smoke", subgroups=["race", "ui"])
    cited = re.findall(r"\((Table|Figure) 1\)", methods_of(result).partition("Holm’s method")[0] + "Holm")
    assert cited[-1] == "Figure" and "Holm’s method (Table" not in methods_of(result)


def test_an_analysis_that_adds_one_sentence_is_told_beside_its_like():
    curves, other = msg("Curves."), (msg("Other."), msg("More."))
    text = methods(invented("A", curves, msg("Tested.")), invented("B", *other), invented("C", curves, msg("Means.")))
    assert text.index("Means (Table 3)") < text.index("Other (Table 2)")


@pytest.mark.parametrize(
    ("key", "table", "options", "method", "block"),
    [
        ("logistic", "lbw", {"outcome": "low", "terms": ["age"]}, "Residuals and influence", "delta_chi2"),
        ("logistic", "lbw", {"outcome": "low", "terms": ["age"]}, "area under the ROC curve", "auc"),
        ("logistic", "lbw", {"outcome": "low", "terms": ["age"]}, "likelihood-ratio tests", "term_tests"),
        ("linear", "lbw", {"outcome": "bwt", "terms": ["race"]}, "partial F test", "term_tests"),
        ("crosstab", "lbw", {"rows": "race", "columns": "low"}, "Woolf’s intervals", "measures"),
        ("mixed", "centres", None, "mixture of χ²", "random_tests"),
        ("count", "seizures", None, "Crude rates", "crude_rates"),
    ],
)
def test_a_check_is_named_only_with_its_result(key, table, options, method, block):
    result = run(key, table, **options) if options else example(key)
    assert method not in methods_of(result)
    assert re.search(rf"{method}[^.]*\((Table|Figure) A1\)", methods_of(result, **{block: "appendix"}))


def example(key):
    procedure = load(key)
    return procedure.run(EXAMPLES[procedure.example].read(), procedure.example_options)


@pytest.mark.parametrize(
    ("key", "method", "block", "row"),
    [
        ("cox", "Proportional hazards", "proportional_hazards", -1),
        ("logistic", "Hosmer", "fit_tests", -1),
        ("ordinal", "Proportional odds", "proportionality", None),
    ],
)
def test_a_test_of_the_model_is_under_the_main_table_or_not_named(key, method, block, row):
    result = example(key)
    rows = result[block].rows
    hosmer = [each["p"] for each in rows if "Hosmer" in said([each.get("test", "")])]
    p = min(each["adjusted_p"] for each in rows) if row is None else (hosmer or [rows[row]["p"]])[0]
    report = outline([Reported(result)], "en", Study())
    assert method in words(report, end="Results") and f"{p:.3f}" in tables(report)["effects"].table.notes[0]
    assert method not in methods_of(result, effects="out")


@pytest.mark.parametrize("key", [key for key in REGISTRY if "curve_" not in key and key != "study_size"])
def test_the_blocks_that_a_method_names_exist(key):
    result = example(key)
    keys = {ANYWHERE} | {name for block in result.blocks() for name in (block.key, block.key.partition(".")[0])}
    assert [
        line for line in result.methods if not (keys & set((shown := where_shown(line)).keys) or shown.finding)
    ] == []


def test_restricted_means_name_no_test_or_model_that_is_not_printed():
    text = methods_of(run("survival", "lung", outcome="status", time="time", group="sex", compare="restricted_mean"))
    assert "restricted mean" in text and not re.search("log-rank|Cox|Proportional", text)


def test_what_the_complete_cases_show_says_so_and_counts_them():
    gaps = np.where(np.arange(189) % 9, BIRTHS.lwt, np.nan)
    table = make_table(low=BIRTHS.low, smoke=BIRTHS.smoke, lwt=gaps)
    result = run("logistic", table, outcome="low", terms=["smoke", "lwt"], impute=True, imputations=5)
    printed = tables(outline([Reported(result, places={"classification": "appendix"})], "en", Study()))
    assert printed["classification"].caption.text.endswith("(complete cases, 168 observations)")
    assert printed["effects"].caption.text.endswith("(189 observations)")
    finding = notice(result, "common_outcome").finding
    assert said([finding]).endswith(". This was found in the complete cases.")
    assert said([finding], "fr").endswith(". Ce constat porte sur les cas complets.")


def test_one_unlikely_patient_is_no_overdispersion():
    dose, events = np.repeat(np.arange(8.0), 100), [5, 9, 17, 29, 45, 62, 77, 87]
    y = np.concatenate([np.arange(100) < count for count in events])
    table = make_table(y=np.append(y, 0).astype(float), dose=np.append(dose, 25))
    assert "overdispersion" not in codes(run("logistic", table, outcome="y", terms=["dose"]))


def test_medians_and_means_are_in_years_where_follow_up_is():
    """R's survfit gives medians of 4,118 days (3,988 to 4,590) without hormones, and 2,866 (2,448 to 3,472) with."""
    options = {"outcome": "death", "time": "dtime", "group": "hormon"}
    result = run("survival", "rotterdam", **options, horizon=3650)
    assert [row["median"] for row in result["groups"].rows] == [4118, 2866]
    written = write_table(result["groups"], "en")
    assert written.header[3] == "Median (years)" and written.rows[1].cells[3:5] == ("7.9", "6.7 to 9.5")
    assert "7.9 years (95% CI 6.7 to 9.5)" in said(result.main_sentences.lines)
    assert "7,9 ans" in said(result.main_sentences.lines, "fr") and "days" not in said(result.main_sentences.lines)
    means = result["restricted_mean"]
    assert write_table(means, "en").rows[0].cells[1] == f"{means.rows[0]['estimate'] / 365:.2f}"


def test_medians_under_a_year_stay_in_days_in_the_language_of_the_report():
    time = Column("time", Kind.CONTINUOUS, np.append(np.arange(1.0, 40), 2000), unit="days")
    result = run("survival", Table((time, *make_table(died=np.ones(40)).columns)), outcome="died", time="time")
    assert write_table(result["groups"], "fr").header[3] == "Médiane (jours)"
    assert "jours" in said(result.main_sentences.lines[1:], "fr")


@pytest.mark.parametrize(
    ("formula", "english", "french"),
    [
        ("left >= came", "left before came", "left avant came"),
        ("not (left < came)", "left before came", "left avant came"),
        ("left - came >= 2", "time from came to left (days) < 2", "délai entre came et left (jours) < 2"),
        ("age(born; came) ≥ 18", "time from born to came (years) < 18", "délai entre born et came (ans) < 18"),
        ("left > came and x < y", "left on or before came or x ≥ y", "left avant came ou le même jour ou x ≥ y"),
    ],
)
def test_a_filter_on_two_variables_says_who_was_left_out(formula, english, french):
    came, x = 18_300 + np.arange(40.0), np.arange(40.0)
    dates = {"came": came, "left": came + x - 3, "born": came - 365 * (x + 10)}
    columns = [Column(name, Kind.DATE, days, identifying=name == "born") for name, days in dates.items()]
    project = Project(
        Table((*columns, *make_table(x=x, y=x * 0 + 35).columns)),
        "ward.csv",
        steps=(steps.SetFilter(name=formula, formula=formula),),
        analyses=(Analysis(id="a", procedure="summaries", options={"describe": ["x"]}),),
    )
    analyses, study = reported(project)
    for language, expected in (("en", english), ("fr", french)):
        assert outline(analyses, language, study).figures[0].figure.trunk[0].left_out[1] == expected


def test_a_variable_made_by_a_condition_is_defined_in_words():
    project = thesis([("crosstab", {"rows": "light", "columns": "low"})])
    light = steps.Derive(name="light", rule=steps.Formula(text="kg < 50"))
    analyses, study = reported(replace(project, steps=(*project.steps, light)))
    assert "light was defined as Mother’s weight < 50 kg." in words(outline(analyses, "en", study))


@pytest.mark.parametrize(("language", "counts"), [("en", "Tables A1 and A2"), ("fr", "Tableaux A1 et A2")])
def test_stard_points_to_the_accuracy_and_brings_the_counts_that_it_asks_for(language, counts):
    tested = Reported(run("diagnostic", outcome="low", tests=["smoke", "ui"]))
    model = Reported(run("logistic", outcome="low", terms=["age"]))
    printed = tables(outline([tested, model], language, Study(ReportSettings(checklist="stard"))))
    where = {row.cells[0]: row.cells[2].replace("\u00a0", " ") for row in printed["checklist"].table.rows}
    assert len(where) == 34 and list(where)[-1] == "30"
    assert where["23"] == counts and where["24"] in ("Table 1", "Tableau 1")


def test_a_wide_table_never_leaves_its_last_column_alone():
    for count in range(6, 24):
        row = WrittenRow(("Age", *["1,234.56"] * count), (False, *[True] * count), 0, False)
        table = WrittenTable("", ("Variable", *["p"] * count), (True, *[False] * count), (row,), ())
        assert all(len(part.table.header) > 2 for part in fit_table(table))


@pytest.mark.parametrize(
    ("events", "named", "unnamed"), [(1, ["Woolf"], ["exact cond"]), (0, ["Koopman", "exact cond"], ["Woolf"])]
)
def test_a_rare_event_names_the_intervals_that_the_text_quotes(events, named, unnamed):
    table = make_table(arm=[0] * 80 + [1] * 80, ill=[1] * events + [0] * (156 - events) + [1] * 4)
    result = run("crosstab", table, rows="arm", columns="ill")
    text = methods(Reported(result))
    assert all(each in text for each in named) and not any(each in text for each in unnamed)


def test_a_ratio_and_its_limits_share_their_decimals_in_a_sentence():
    result = run("crosstab", make_table(arm=[0] * 80 + [1] * 80, ill=[1] + [0] * 158 + [1]), rows="arm", columns="ill")
    assert "1.00 (95% CI 0.06 to 15.71)" in said(result.main_sentences.lines, "en")


def test_the_estimator_of_curves_cites_their_figure():
    curves = run("survival", EXAMPLES["lung"].read(), time="time", outcome="status", group="sex")
    report = outline([Reported(curves), Reported(run("logistic", outcome="low"))], "en", Study())
    assert any(each.startswith("Figure 2. Kaplan–Meier curves") for each in captions(report)), captions(report)
    assert "log-log intervals (Figure 2)" in words(report, end="Results")
