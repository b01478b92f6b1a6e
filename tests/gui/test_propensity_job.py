"""Two treatments compared by clicking, and a model's robustness in one click."""

import pytest
from PySide6.QtWidgets import QComboBox

from analysis.core.options import changed
from analysis.core.text import tr
from analysis.procedures.registry import load
from gui.widgets import preferences

CONFOUNDERS = "age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"


def rows_of(user, key):
    assert user.block(key).isVisible()
    return user.window.result[key].rows


def choose(user, field, text):
    editor = user.unfold(field)
    user.choose(editor if isinstance(editor, QComboBox) else editor.findChild(QComboBox), tr(text))
    user.wait()


def test_the_groups_are_made_alike_and_then_compared(user):
    user.open_example("rotterdam")
    user.menu(tr("Regression"), tr("Compare two treatments in observational data: propensity scores"))
    user.wait()
    user.add("hormon", *CONFOUNDERS)
    user.wait()
    user.screenshot("propensity-start")
    assert user.window.result.main_figure.key == "overlap"
    user.block("overlap")
    user.screenshot("propensity-overlap")
    assert rows_of(user, "sizes")[1]["compared"] == 339
    user.assign("outcome", "recur")
    user.wait()
    user.block("love")
    user.screenshot("propensity-love")
    choose(user, "balancing", "Weight for everyone (ATE)")
    user.screenshot("propensity-ate")
    user.press(tr("Weight for the overlap (ATO)"), user.page.pane)
    assert rows_of(user, "effects")[3]["estimate"] == pytest.approx(-0.07286747445)
    choose(user, "model", "A time to an event (Cox)")
    user.assign("outcome", "death")
    user.assign("time", "dtime")
    assert rows_of(user, "effects")[-1]["estimate"] == pytest.approx(0.874896995)
    user.block("curves")
    user.screenshot("propensity-curves")


def test_one_button_draws_every_analysis(user):
    preferences.choose("language", "fr")
    user.open_example("lung")
    user.analyse("cox", changed(load("cox").example_options, exposure="sex"))
    user.press(tr("How robust is my result?"))
    user.wait()
    user.screenshot("robustness")
    assert [row["n"] for row in rows_of(user, "estimates") if "n" in row][:4] == [214, 214, 228, 213]
    user.block("forest")
    user.screenshot("robustness-forest")
