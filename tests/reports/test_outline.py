from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis
from analysis.data.steps import DeleteColumns, Rename, ReplaceValues
from analysis.data.table import FilterCount
from analysis.design.sample import Flow
from analysis.procedures.registry import load
from analysis.reports.flow import Exclusion, flow_charts
from analysis.reports.outline import FigureItem, Paragraph, outline
from analysis.reports.project_results import ProjectResults
from analysis.reports.reported import Reported
from analysis.results.result import Notice, Result, Section
from tests.plots import gallery
from tests.running import run

FILTERS = (FilterCount("Adults", 30), FilterCount("First visit", 1))
INCOMPLETE = Flow(FILTERS, 169, 160, (("Age", 5), ("Weight", 4)), (("Unmatched", 2),))


def test_the_flow_accounts_for_every_row():
    (chart,) = flow_charts([(1, "Model", INCOMPLETE), (2, "Same rows", INCOMPLETE)], "en")
    reasons = ("Age: 5 missing", "Weight: 4 missing", "(a row can lack several values)", "Unmatched: 2")
    assert (chart.start, chart.branches) == ("200 rows imported", ())
    assert chart.trunk == (
        Exclusion(("30 rows left out", "Outside the filter “Adults”"), ("170 rows kept",)),
        Exclusion(("1 row left out", "Outside the filter “First visit”"), ("169 rows kept",)),
        Exclusion(("9 rows left out", *reasons), ("160 rows analysed",)),
    )


def test_analyses_on_different_rows_branch_off():
    (chart,) = flow_charts([(1, "Baseline", Flow(FILTERS, 169, 169)), (2, "Model", INCOMPLETE)], "en")
    remaining = [step.remaining for step in chart.branches]
    assert remaining == [("169 rows analysed", "1. Baseline"), ("160 rows analysed", "2. Model")]


def captions(edits):
    figures = (gallery.forest(), gallery.roc(), gallery.cutoffs(), gallery.bars())
    report = outline([Reported(Result("", Flow((), 1, 1), (Section("", figures),)), figures=edits)], "en")
    return [item.caption.text for item in report.items if isinstance(item, FigureItem)][1:]


def test_a_caption_says_why_points_are_highlighted():
    result = run("logistic", outcome="low", terms=["age", "lwt", "smoke"])
    report = outline([Reported(result, figures={"delta_chi2": {"title": "Poor fit.", "width_cm": 9}})], "en")
    found = [item.caption.text for item in report.items if isinstance(item, FigureItem)]
    assert "Poor fit. Highlighted: the covariate patterns above the line" in found
    assert "Forest plot" in found


def test_small_figures_stand_in_pairs_unless_they_were_given_a_size():
    assert captions({}) == ["Odds ratios", "(A) ROC. (B) By cut-off", "Counts"]
    assert captions({"roc": {"width_cm": 9}}) == ["Odds ratios", "ROC", "(A) By cut-off. (B) Counts"]


def test_a_combined_figure_appears_once_with_its_own_edits():
    edits = {"forest": {"combined_with": ["bars", "gone", "roc"]}, "roc": {"title": "Mine"}}
    assert captions(edits) == ["(A) Odds ratios. (B) Counts. (C) Mine", "By cut-off"]


def test_edits_that_cannot_be_read_are_ignored():
    assert captions({"roc": {"width_cm": "wide"}, "bars": 3}) == captions({})


def methods(steps=()):
    options = {"outcome": "low", "terms": ["smoke", "race", "ht"]}
    analyses = [Analysis(id=each, procedure="logistic", options=options) for each in "ab"]
    results = ProjectResults(analyses, EXAMPLES["lbw"].read(), steps=steps)
    report = outline(list(map(results.reported, analyses)), "en")
    return " ".join(item.text for item in report.items if isinstance(item, Paragraph)).split("Statistical methods")[1]


def test_the_methods_give_the_references_in_one_sentence():
    assert "The reference categories were “No” (Smoking, Hypertension), “White” (Ethnic group)." in methods()


def test_the_methods_say_once_what_replaced_results_beyond_a_limit_and_quote_no_other_text():
    steps = (
        ReplaceValues(name="weight", pairs=(("<80", 40.0), ("ask Mrs Martin", None), ("> 250 lb", None))),
        Rename(name="weight", to="lwt"),
        ReplaceValues(name="crp", pairs=(("<5", 2.5),)),
        DeleteColumns(names=("crp",)),
    )
    said = (
        " In Mother’s weight, results beyond the limits of measurement were replaced: “<80” by 40, "
        "“> 250 lb” by a missing value."
    )
    assert methods(steps) == said + methods()


def test_a_final_models_methods_refer_to_its_selections():
    selection = load("selection")
    table = EXAMPLES[selection.example].read()
    selected = selection.run(table, selection.example_options)
    final = next(action for action in selected["progress"].actions if action.analysis)
    report = outline([Reported(selected), Reported(load(final.analysis).run(table, final.options))], "en")
    first, second, _ = (item.text for item in report.items[-3:])
    assert "screened one by one" in first and second.endswith("partial F test. The rest was as for section 1.")


def test_the_gravest_checks_come_first():
    notices = tuple(Notice(level, level, level=level) for level in ("info", "problem", "warning"))
    report = outline([Reported(Result("", Flow((), 1, 1), (), notices))], "en")
    checks = [item.text for item in report.items if isinstance(item, Paragraph) and item.kind == "check"]
    assert checks == ["problem", "warning", "info"]
