"""Building a model by clicking, as the linear course does."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from analysis.core.options import Variable
from analysis.core.text import render
from analysis.data.readers import read_table
from analysis.procedures.registry import load
from analysis.results.table import cell_text

# The course's two tables. It prints changes of 1.6% and 9.6%, which it takes from rounded coefficients.
SCREEN = """\
age | 12.36 | 10.02 | 0.219 | screened out
lwt | 4.43 | 1.71 | 0.010 | goes on
race (ref. White) | | | 0.008 | goes on
Black | −384.05 | 157.87 | 0.016 |
Other | −299.72 | 113.68 | 0.009 |
ui: Yes (ref. No) | −580.18 | 143.53 | < 0.001 | goes on
ht: Yes (ref. No) | −435.56 | 215.71 | 0.045 | goes on
ftv2 | 168.58 | 105.81 | 0.113 | goes on
ptl2 | −434.17 | 142.00 | 0.003 | goes on"""
MODELS = """\
Intercept | 2,859 (252) | < 0.001 | 2,872 (244) | < 0.001 | 2,838 (244) | < 0.001
smoke: Yes (ref. No) | −319 (108) | 0.003 | −324 (105) | 0.002 | −355 (103) | < 0.001
lwt | 4.03 (1.68) | 0.017 | 4.04 (1.67) | 0.017 | 4.24 (1.68) | 0.012
race (ref. White) | | 0.001 | | < 0.001 | | < 0.001
Black | −464 (146) | 0.002 | −466 (145) | 0.002 | −476 (146) | 0.001
Other | −330 (116) | 0.005 | −336 (112) | 0.003 | −350 (112) | 0.002
ui: Yes (ref. No) | −488 (137) | < 0.001 | −490 (136) | < 0.001 | −524 (135) | < 0.001
ht: Yes (ref. No) | −570 (200) | 0.005 | −574 (199) | 0.004 | −585 (200) | 0.004
ftv2 | 21.4 (98.3) | 0.828 | | | |
ptl2 | −211 (134) | 0.118 | −208 (134) | 0.120 | |
Variable removed | | | ftv2 | | ptl2 |
Relative change | | | 1.5% | | 9.7% |"""


def printed(table):
    lines = (" | ".join(cell_text(field, row, "en") for field in table.fields) for row in table.rows)
    return [" ".join(line.split()) for line in lines]


def start(user, key):
    user.open_example("lbw")
    return user.analyse(key, load(key).example_options)


def test_the_courses_two_tables_are_rebuilt_by_clicking(user, outside):
    user.open_table(read_table(outside("lowbwt")))
    user.menu("Build a model", "Which variables to keep: guided selection")
    user.wait()
    user.assign("outcome", "bwt")
    user.assign("exposure", "smoke")
    user.assign("candidates", "age", "lwt", "race", "ui", "ht", "ftv2", "ptl2")
    user.choose(user.term("race", "candidates").reference, "White")
    user.screenshot("selection")
    assert printed(user.wait()["screen"]) == SCREEN.splitlines()
    assert printed(user.wait()["models"])[:-1] == MODELS.splitlines()
    user.block("progress")
    user.press("Open the final model")
    final = user.wait()
    user.screenshot("linear")
    assert [round(row["estimate"]) for row in final["coefficients"].rows] == [2838, -355, 4, -476, -350, -524, -585]
    assert "p-values are optimistic" in user.words()


def test_stepping_overruling_going_back_and_undoing(user):
    whole = start(user, "selection")
    steps = user.unfold("steps")
    user.click(steps.restart)
    assert len(user.wait().steps) == 1
    user.click(steps.forward)
    assert "ptl" not in user.wait().steps[-1].model
    assert not steps.overrule.isEnabled(), "an overrule needs a reason"
    user.screenshot("selection-step")
    user.type(steps.reason, "A known <b>risk</b> factor")
    assert "ptl" in user.wait().steps[-1].model
    user.click(steps.back)
    assert len(user.wait().steps) == 1
    user.click(steps.finish)
    assert user.wait().finished
    assert any("Overruled: “A known <b>risk</b> factor”" in line for line in printed(user.wait()["decisions"]))
    user.click_item(steps.log, "ptl: stays")
    user.screenshot("selection-overruled")
    user.click(steps.withdraw)
    assert user.wait().steps == whole.steps
    user.window.document.undo_stack.undo()
    assert "ptl" in user.wait().steps[-1].model


def test_models_are_composed_by_ticking_their_terms(user):
    start(user, "comparison")
    editor = user.unfold("models")

    def click_cell(line, model):
        cell = editor.grid.visualItemRect(editor.grid.item(line, model))
        QTest.mouseClick(
            editor.grid.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(cell.left() + 9, cell.center().y())
        )
        user.wait()

    click_cell(1, 0)
    click_cell(2, 1)
    click_cell(2, 1)
    user.click(editor.add)
    QTest.keyClick(editor.grid, Qt.Key.Key_Down)
    user.choose(editor.form, "Cubic spline")
    user.type(editor.name, "Curved")
    tests = [(row["smaller"], row["larger"], row["df"]) for row in user.wait()["nested"].rows]
    user.screenshot("comparison")
    assert tests == [("M1", "M2", 1), ("M1", "Curved", 3), ("M2", "Curved", 2)]
    user.click(editor.remove)
    assert len(user.wait()["nested"].rows) == 1


def test_dragging_the_penalty_drops_variables(user):
    kept = start(user, "penalised")["penalties"].rows[0]
    canvas = user.block("path").figure.canvas
    user.qtbot.waitUntil(lambda: canvas.finished)
    origin, target = (QPoint(round(canvas.plots[0].x.pixel(x)), canvas.height() // 2) for x in (kept["penalty"], 150))
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=origin)
    QTest.mouseMove(canvas.viewport(), target)
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=target)
    chosen = user.wait()["penalties"].rows[-1]
    user.screenshot("penalised")
    assert render(chosen["choice"]) == "Your choice"
    assert chosen["penalty"] == pytest.approx(150, rel=0.05)
    assert chosen["kept"] == 1 < kept["kept"]


def test_a_form_is_adopted_in_one_click(user):
    deviance = start(user, "functional_form")["form_fits"].rows[1]["deviance"]
    user.block("conclusion")
    user.screenshot("functional-form")
    user.press("Adopt: Logarithm")
    model = user.wait()
    assert user.builder.editors["terms"].options.variables == {"lwt": Variable(form="log")}
    assert np.isclose([row["value"] for row in model["likelihood"].rows], -deviance / 2).any()


def test_the_first_double_click_after_the_outcome_fills_the_exposure(user):
    user.open_example("lbw")
    user.analyse("selection")
    for name in ("bwt", "smoke", "age", "lwt"):
        user.click_item(user.builder.variables.list, name, double=True)
        user.wait()
    options = user.page.options
    assert (options.outcome, options.exposure, options.candidates) == ("bwt", "smoke", ("age", "lwt"))


def test_imputation_is_one_click_from_the_rows_left_out(user):
    user.open_example("lung")
    user.analyse("linear")
    user.assign("outcome", "wt.loss")
    user.assign("terms", "meal.cal", "sex")
    assert user.wait().flow.used == 171
    user.press("Impute the missing values")
    assert user.wait().flow.used == 214
    assert user.block("imputed_effects") and "Complete cases: 171" in user.words()
    user.screenshot("imputation")
    assert not user.window.document.sheet.table["meal.cal"].present.all()
