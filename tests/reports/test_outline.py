from analysis.design.sample import Flow
from analysis.reports.items import FigureItem, Paragraph
from analysis.reports.outline import outline
from analysis.reports.reported import Reported
from analysis.results.result import Notice, Result, Section
from tests.plots import gallery
from tests.running import run


def captions(edits):
    figures = (gallery.forest(), gallery.roc(), gallery.cutoffs(), gallery.bars())
    report = outline([Reported(Result("", Flow((), 1, 1), (Section("", figures),)), figures=edits)], "en")
    return [
        item.caption.text.removesuffix(" (1 observation)") for item in report.items if isinstance(item, FigureItem)
    ][1:]


def test_a_caption_says_why_points_are_highlighted():
    result = run("logistic", outcome="low", terms=["age", "lwt", "smoke"])
    report = outline([Reported(result, figures={"delta_chi2": {"title": "Poor fit.", "width_cm": 9}})], "en")
    found = [item.caption.text for item in report.items if isinstance(item, FigureItem)]
    assert "Poor fit (189 observations). Highlighted: the covariate patterns above the line" in found
    assert not any("Highlighted" in text for text in found[:2])


def test_small_figures_stand_in_pairs_unless_they_were_given_a_size():
    assert captions({}) == ["Odds ratios", "(A) ROC. (B) By cut-off", "Counts"]
    assert captions({"roc": {"width_cm": 9}}) == ["Odds ratios", "ROC", "(A) By cut-off. (B) Counts"]


def test_a_combined_figure_appears_once_with_its_own_edits():
    edits = {"forest": {"combined_with": ["bars", "gone", "roc"]}, "roc": {"title": "Mine"}}
    assert captions(edits) == ["(A) Odds ratios. (B) Counts. (C) Mine", "By cut-off"]


def test_edits_that_cannot_be_read_are_ignored():
    assert captions({"roc": {"width_cm": "wide"}, "bars": 3}) == captions({})


def test_the_gravest_checks_come_first():
    notices = tuple(Notice(level, level, level=level) for level in ("info", "problem", "warning"))
    report = outline([Reported(Result("", Flow((), 1, 1), (), notices))], "en")
    checks = [item.text for item in report.items if isinstance(item, Paragraph) and item.kind == "check"]
    assert checks == ["problem", "warning", "info"]
