from PySide6.QtTest import QTest
from pytest import approx

from analysis.design.random_effects import RandomEffect
from tests.gui.test_logistic_job import pixel
from tests.gui.user import LEFT

MIXED = "Grouped or repeated data", "Measured outcome: linear mixed model"


def cards(user):
    return user.builder.editors["random"].cards


def choose(user, card, combo, text):
    user.wait()
    user.choose(getattr(cards(user)[card], combo), text)
    return user.wait()


def deviations(result):
    return [row["estimate"] for row in result["random_effects"].rows if "estimate" in row]


def test_the_sleepstudy_model_is_built_by_clicking(user):
    user.open_example("sleepstudy")
    user.menu(*MIXED)
    user.assign("outcome", "Reaction")
    user.assign("terms", "Days")
    assert deviations(choose(user, 0, "group", "Subject")) == approx([37.1238, 30.9912], rel=1e-4)

    user.press("In both")
    assert deviations(user.wait()) == approx([24.7404, 5.92213, 0.0655513, 25.5918], rel=1e-4)
    assert "u₀ + u₁\u00a0Days + ε" in user.words(user.builder)
    user.screenshot("mixed-sleepstudy")
    for key in ("random_effects", "panels", "caterpillar_0_0"):
        user.block(key)
        user.screenshot(f"mixed-{key}")

    caterpillar = user.block("caterpillar_0_0").figure
    QTest.mouseClick(caterpillar.canvas.viewport(), LEFT, pos=pixel(caterpillar, -40.4, 1))
    assert list(user.window.workspace.data_tab.view.selected_rows()) == list(range(10, 20))

    user.press("Correlated differences")
    assert deviations(user.wait()) == approx([25.0513, 5.98817, 25.5653], rel=1e-4)
    user.press("In slope")
    assert deviations(user.wait()) == approx([7.26003, 29.0178], rel=1e-4)


def test_the_builder_proposes_the_slope_that_the_data_support_and_no_constant_one(user):
    user.open_example("sleepstudy")
    user.menu(*MIXED)
    user.assign("outcome", "Reaction")
    user.assign("terms", "Days")
    choose(user, 0, "group", "Subject")
    assert "In these data, the slope of" in user.words(user.builder)
    user.screenshot("mixed-proposed-slope")
    user.press("Add this slope")
    assert len(deviations(user.wait())) == 4 and "In these data, the slope of" not in user.words(user.builder)
    user.press("In level")
    choose(user, 0, "group", "Sleep restriction")
    assert "that changes within groups" in user.words(user.builder)


def test_groupings_are_nested_and_removed_by_clicking(user):
    user.open_example("pastes")
    user.menu(*MIXED)
    user.assign("outcome", "strength")
    user.click_item(user.builder.variables.list, "batch")
    user.drop(user.builder.variables.list.dragged(), cards(user)[0])
    user.wait()
    user.press("Add another grouping")
    choose(user, 1, "group", "cask")
    nested = choose(user, 1, "within", "Nested within batch")
    assert deviations(nested) == approx([1.28737, 2.90408, 0.823408], rel=1e-4)
    user.screenshot("mixed-nested")
    user.press("Remove this grouping", cards(user)[1])
    user.wait()
    assert user.builder.editors["random"].value == (RandomEffect(group="batch"),)
