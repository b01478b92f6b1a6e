from analysis.data.table import FilterCount
from analysis.design.sample import Flow
from analysis.reports.flow import Step, flow_charts
from analysis.reports.outline import FigureItem, outline
from analysis.reports.reported import Reported
from analysis.results.result import Result, Section
from tests.plots import gallery

FILTERS = (FilterCount("Adults", 30), FilterCount("First visit", 1))
INCOMPLETE = Flow(FILTERS, 169, 160, (("Age", 5), ("Weight", 4)), (("Unmatched", 2),))


def test_the_flow_accounts_for_every_row():
    (chart,) = flow_charts([(1, "Model", INCOMPLETE), (2, "Same rows", INCOMPLETE)], "en")
    reasons = ("Age: 5 missing", "Weight: 4 missing", "(a row can lack several values)", "Unmatched: 2")
    assert (chart.start, chart.branches) == ("200 rows imported", ())
    assert chart.trunk == (
        Step(("30 rows left out", "Outside the filter “Adults”"), ("170 rows kept",)),
        Step(("1 row left out", "Outside the filter “First visit”"), ("169 rows kept",)),
        Step(("9 rows left out", *reasons), ("160 rows analysed",)),
    )


def test_analyses_on_different_rows_branch_off():
    (chart,) = flow_charts([(1, "Baseline", Flow(FILTERS, 169, 169)), (2, "Model", INCOMPLETE)], "en")
    remaining = [step.remaining for step in chart.branches]
    assert remaining == [("169 rows analysed", "1. Baseline"), ("160 rows analysed", "2. Model")]


def captions(edits):
    figures = (gallery.forest(), gallery.roc(), gallery.cutoffs(), gallery.bars())
    report = outline([Reported(Result("", Flow((), 1, 1), (Section("", figures),)), figures=edits)], "en")
    return [item.caption.text for item in report.items if isinstance(item, FigureItem)][1:]


def test_small_figures_stand_in_pairs_unless_they_were_given_a_size():
    assert captions({}) == ["Odds ratios", "(A) ROC. (B) By cut-off", "Counts"]
    assert captions({"roc": {"width_cm": 9}}) == ["Odds ratios", "ROC", "(A) By cut-off. (B) Counts"]


def test_a_combined_figure_appears_once_with_its_own_edits():
    edits = {"forest": {"combined_with": ["bars", "gone", "roc"]}, "roc": {"title": "Mine"}}
    assert captions(edits) == ["(A) Odds ratios. (B) Counts. (C) Mine", "By cut-off"]


def test_edits_that_cannot_be_read_are_ignored():
    assert captions({"roc": {"width_cm": "wide"}, "bars": 3}) == captions({})
