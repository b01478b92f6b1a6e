"""The product's main job, from the start page to the plots, with real clicks and keys."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from analysis.data.examples import EXAMPLES
from analysis.results.figure import Points
from gui.shell.workspace import DATA

LEFT = Qt.MouseButton.LeftButton


def written(table):
    model = table.model()
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


def pixel(figure, x, y):
    plot = figure.canvas.plots[0]
    return QPoint(round(float(plot.x.pixel(x))), round(float(plot.y.pixel(y))))


def build_the_model(user):
    user.screenshot("job-1-start")
    user.press("Open a file…")
    user.type(user.window.findChild(QLineEdit, "fileNameEdit"), str(EXAMPLES["lbw"].path))
    user.wait()
    user.press("Import")
    user.wait()
    assert user.window.workspace.data_tab.isVisible() and len(user.window.document.table) == 189
    user.screenshot("job-2-data")
    user.menu("Regression", "Yes/no outcome: logistic regression")
    assert "Choose a variable" in user.words(user.page.placeholder)
    user.screenshot("job-3-empty")
    user.add("low", "age", "lwt", "race", "smoke")
    user.choose(user.builder.editors["event"].chooser, "1")
    race = user.term("race")
    user.choose(race.type, "Categorical")
    user.choose(race.reference, "2")
    user.choose(user.term("age").centring, "At the mean")
    user.type(user.term("lwt").per, "10")
    user.term("age")
    user.click_item(user.builder.editors["terms"].list, "smoke", Qt.KeyboardModifier.ControlModifier)
    user.press("Add interaction")
    user.term("race")
    user.screenshot("job-4-result")


def test_from_the_file_to_the_plots(window, user):
    build_the_model(user)
    result = user.wait()
    data = pd.read_csv(EXAMPLES["lbw"].path).assign(age=lambda rows: rows.age - rows.age.mean())
    oracle = smf.logit("low ~ age + I(lwt / 10) + C(race, Treatment(2)) + smoke + age:smoke", data).fit(disp=False)
    assert "All 189 patients were analysed" in user.words() and "59 events" in user.words()
    assert "lwt/10" in user.builder.equation.text()
    estimates = sorted(row["estimate"] for row in result["coefficients"].rows if isinstance(row.get("estimate"), float))
    assert estimates == pytest.approx(sorted(oracle.params), rel=1e-6)

    effects = user.block("effects")
    weight = next(row for row in written(effects.table) if "10" in row[0])
    assert weight[1] == f"{np.exp(oracle.params['I(lwt / 10)']):.2f}"
    user.click(effects.copy_button)
    user.wait()
    assert weight[1] in QApplication.clipboard().mimeData().html()

    figure = user.block("delta_chi2").figure
    points = next(layer for layer in result["delta_chi2"].layers if isinstance(layer, Points))
    worst = int(np.argmax(points.y))
    QTest.mouseClick(figure.canvas.viewport(), LEFT, pos=pixel(figure, points.x[worst], points.y[worst]))
    user.screenshot("job-5-diagnostics")
    user.press("Show in the data")
    assert window.workspace.tabs.currentIndex() == DATA
    assert list(window.workspace.data_tab.view.selected_rows()) == [np.argmax(oracle.resid_pearson**2)]
    user.screenshot("job-6-grid")

    user.key(Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    figure, steps = user.block("cutoffs").figure, window.document.undo_stack.count()
    QTest.mousePress(figure.canvas.viewport(), LEFT, pos=pixel(figure, 0.5, 0.5))
    for cutoff in (0.45, 0.4, 0.35, 0.3):
        QTest.mouseMove(figure.canvas.viewport(), pixel(figure, cutoff, 0.5))
    QTest.mouseRelease(figure.canvas.viewport(), LEFT, pos=pixel(figure, 0.3, 0.5))
    user.screenshot("job-7-roc")
    table = user.block("classification").table
    cutoff = user.page.options.cutoff
    assert cutoff == pytest.approx(0.3, abs=0.01) and window.document.undo_stack.count() > steps
    assert written(table)[0][1] == str(((oracle.predict() >= cutoff) & (data.low == 1)).sum())
