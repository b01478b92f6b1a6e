"""Stata's `graph combine`, with the plots of two models."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from analysis.data import project_file
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, replay
from analysis.reports.items import FigureItem
from analysis.reports.outline import outline
from analysis.reports.project_results import ProjectResults
from analysis.results.figure import Points

SMALL, LARGE = {"outcome": "low", "terms": ["lwt"]}, {"outcome": "low", "terms": ["lwt", "age", "smoke"]}


def reported_panels(analyses, table, **options):
    """The first analysis's combined figure, in a report that holds that analysis alone."""
    report = outline([ProjectResults(analyses, table).reported(analyses[0])], "en", **options)
    (item,) = (item for item in report.items if isinstance(item, FigureItem) and "Mine" in item.caption.text)
    return item.caption.text, item.figure.drawing


def test_a_figure_of_another_analysis_is_picked_kept_and_reported(window, user, qtbot, tmp_path):
    user.open_example("lbw")
    large = window.new_analysis("logistic", LARGE)
    window.document.update_analysis(large, figures={"roc": {"title": "Large model"}})
    user.wait()
    lent = window.workspace.page.pane.reveal("roc").figure.figure
    small = window.new_analysis("logistic", SMALL)
    user.wait()
    dialog = window.workspace.page.pane.reveal("roc").figure.edit()
    QTest.keyClicks(dialog.words.title, "Mine")
    dialog.panels.picker.source.setCurrentIndex(dialog.panels.picker.source.findData(large))
    qtbot.waitUntil(lambda: dialog.panels.picker.figures.count() > 0, timeout=20_000)
    dialog.panels.picker.figures.setCurrentItem(
        dialog.panels.picker.figures.findItems("Large model", Qt.MatchFlag.MatchExactly)[0]
    )
    QTest.keyClick(dialog.panels.picker.figures, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: not window.runner.busy, timeout=20_000)
    user.click(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok))
    assert window.document.analysis(small).figures == {"roc": {"title": "Mine", "combined_with": [f"{large}/roc"]}}

    project_file.save(window.document.project, tmp_path / "kept.clinistat")
    project = project_file.load(tmp_path / "kept.clinistat")
    analyses = sorted(project.analyses, key=lambda analysis: analysis.id != small)
    caption, panels = reported_panels(analyses, replay(project).analysed)
    assert caption == "(A) Mine. (B) Large model"
    curves = [
        max((layer.y for layer in each.layers if hasattr(layer, "y")), key=len) for each in (lent, *panels.figures)
    ]
    np.testing.assert_allclose(curves[2], curves[0])
    assert len(curves[1]) != len(curves[0])


def borrowing(key, lender=LARGE):
    host = Analysis(
        id="a", procedure="logistic", options=SMALL, figures={"roc": {"title": "Mine", "combined_with": [key]}}
    )
    return [host, Analysis(id="b", procedure="logistic", options=lender)]


@pytest.mark.parametrize("personal", [False, True])
def test_a_borrowed_panel_names_patients_only_if_the_report_does(personal):
    _, panels = reported_panels(borrowing("b/delta_chi2"), EXAMPLES["lbw"].read(), personal=personal)
    assert any(layer.labelled for layer in panels.figures[1].layers if isinstance(layer, Points)) == personal


@pytest.mark.parametrize("analyses", [borrowing("deleted/roc"), borrowing("b/roc", {**LARGE, "terms": ["absent"]})])
def test_a_panel_goes_with_its_analysis(analyses):
    assert ProjectResults(analyses, EXAMPLES["lbw"].read()).reported(analyses[0]).borrowed == {}
