from typing import Annotated

import numpy as np
import pytest
from PySide6.QtCore import Qt

from analysis.blocks.model.options import Contrast
from analysis.core.options import MORE, Choice, Number, Options, Role, Switch, Variable
from analysis.core.text import msg, set_language
from analysis.data.cells import read_number
from analysis.data.examples import EXAMPLES
from analysis.data.table import Column, Kind, Level, Table, make_column, make_table
from analysis.procedures.base import Procedure
from gui.builder.assignments import suited_to_outcome
from gui.builder.builder import Builder
from gui.builder.columns import factor, has_levels, type_icon
from gui.widgets.captioned import Captioned

CONTROL = Qt.KeyboardModifier.ControlModifier
MODEL = {"outcome": "low", "terms": ["age", "race", "smoke"]}


@pytest.fixture
def lbw(user):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    return user


class SurvivalOptions(Options, frozen=True, kw_only=True):
    time: Annotated[str, Role("Time", required=True)] = ""
    ties: Annotated[str, Choice("Ties", {"efron": "Efron", "exact": "Exact"})] = "efron"
    draws: Annotated[int, Number("Draws", 10, 500, when=("ties", ("exact",)))] = 100
    horizon: Annotated[float | None, Number("Horizon", 0, 50, msg("Typical"), group=MORE)] = None
    robust: Annotated[bool, Switch("Robust")] = False


def test_a_new_kind_of_analysis_needs_no_widget_of_its_own(user, qtbot):
    table, seen = EXAMPLES["lbw"].read(), [SurvivalOptions()]
    builder = Builder(Procedure(SurvivalOptions, None, "lbw", SurvivalOptions()), lambda: seen[-1])
    qtbot.addWidget(builder)
    builder.edited.connect(lambda options: (seen.append(options), builder.show_options(table, options)))
    builder.show_options(table, SurvivalOptions())
    builder.show()
    user.click_item(builder.variables.list, "age", double=True)
    assert "draws" not in builder.editors
    user.choose(builder.editors["ties"].chooser, "Exact")
    user.click(builder.editors["robust"].findChild(Captioned))
    for refused in ("9", "20.5", "many", ""):
        user.type(builder.editors["draws"].input, refused)
        assert builder.editors["draws"].input.text() == "100"
    user.type(builder.editors["draws"].input, "250")
    user.click(builder.groups[MORE].heading)
    user.type(builder.editors["horizon"].input, "2,5")
    assert seen[-1] == SurvivalOptions(time="age", ties="exact", draws=250, horizon=2.5, robust=True)
    assert isinstance(seen[-1].draws, int)
    user.type(builder.editors["horizon"].input, "")
    assert seen[-1].horizon is None
    builder.close()
    builder.deleteLater()


def test_a_value_that_occurs_once_in_a_long_column_is_among_its_levels():
    values = np.resize([0.0, 1.0, np.nan, 1.0], 100_000)
    assert type_icon(make_column("x", values), Variable()) == "binary"
    values[1] = 2
    rare = make_column("x", values)
    assert type_icon(rare, Variable()) == "continuous"
    assert [level.value for level in factor(rare, Variable()).levels] == [0, 1, 2]


def test_numbers_take_either_decimal_mark_but_never_guess():
    assert [read_number(text) for text in ("2.5", "2,5", "0,125", "−1 000")] == [2.5, 2.5, 0.125, -1000]
    assert [read_number(text) for text in ("1,000", "nan", "inf", "1,000.5")] == [None, None, None, 1000.5]
    set_language("fr")
    assert read_number("1,250") == 1.25


def test_dragging_assigns_reorders_and_removes(lbw):
    variables, terms = lbw.builder.variables.list, lbw.builder.editors["terms"].list
    lbw.click_item(variables, "ht")
    lbw.click_item(variables, "ui", CONTROL)
    lbw.drop(variables.dragged(), terms.viewport(), terms.visualRect(terms.model().index(1)).center())
    assert lbw.page.options.terms == ("age", "ht", "ui", "race", "smoke")
    lbw.click_item(terms, "smoke")
    lbw.drop(terms.dragged(), terms.viewport(), terms.visualRect(terms.model().index(0)).center())
    assert lbw.page.options.terms == ("smoke", "age", "ht", "ui", "race")
    lbw.click_item(terms, "ht")
    lbw.drop(terms.dragged(), lbw.builder.editors["outcome"].list.viewport())
    lbw.click_item(terms, "age")
    lbw.drop(terms.dragged(), variables.viewport())
    assert (lbw.page.options.outcome, lbw.page.options.terms) == ("ht", ("smoke", "ui", "race"))


def test_a_model_is_built_by_keyboard_alone(user, qtbot):
    def tab_to(widget, key=Qt.Key.Key_Tab):
        for _ in range(40):
            if user.window.focusWidget() is widget:
                return
            user.key(key)
        pytest.fail(f"Tab never reaches {widget.accessibleName()}")

    user.open_example("lbw")
    user.analyse("logistic")
    for sought in ("low", "MOTHER", "smok"):
        qtbot.keyClicks(user.window.focusWidget(), sought)
        user.key(Qt.Key.Key_Return)
    qtbot.keyClicks(user.window.focusWidget(), "bwt")
    user.key(Qt.Key.Key_Return)
    user.key(Qt.Key.Key_Z, CONTROL)
    terms = user.builder.editors["terms"]
    tab_to(terms.list)
    user.key(Qt.Key.Key_A, CONTROL)
    tab_to(terms.interact)
    user.key(Qt.Key.Key_Space)
    assert (user.page.options.outcome, user.page.options.terms) == ("low", ("age", "smoke", ("age", "smoke")))
    user.key(Qt.Key.Key_Home)
    tab_to(terms.settings.form)
    user.key(Qt.Key.Key_Down)
    assert user.page.options.variable("age").form == "log"
    tab_to(terms.list, Qt.Key.Key_Backtab)
    user.key(Qt.Key.Key_Delete)
    assert user.page.options.terms == ("smoke",)


def test_settings_that_leave_the_view_stop_acting(lbw):
    settings = lbw.term("age")
    assert not settings.type.isVisible()
    lbw.choose(settings.centring, "At a value")
    lbw.type(settings.centre, "25")
    lbw.type(settings.per, "5")
    lbw.choose(settings.form, "Quadratic")
    assert lbw.page.options.variable("age") == Variable(center=25, per=5, form="quadratic")
    lbw.choose(settings.form, "Cubic spline")
    lbw.type(settings.knots, "30 18; 22,5")
    assert lbw.page.options.variable("age") == Variable(form="spline", knots=(18, 22.5, 30))
    assert lbw.wait() is not None


def test_the_event_belongs_to_its_outcome(user):
    codes = np.arange(40, dtype=np.int32) % 2
    swapped = Column("swapped", Kind.CATEGORICAL, codes, (Level(1.0, "2"), Level(2.0, "1")))
    user.open_table(Table((swapped, *make_table(dead=codes).columns)))
    user.analyse("logistic", {"outcome": "swapped"})
    event = user.builder.editors["event"].chooser
    assert event.currentIndex() == -1 and "which value" in user.words()
    user.choose(event, "2")
    assert swapped.level_index(user.page.options.event) == 0
    user.assign("outcome", "dead")
    assert user.page.options.event is None and event.currentText() == "1"


def test_an_unset_level_never_shows_another_than_the_analysis_uses(lbw):
    lbw.analyse("crosstab", {"rows": "smoke", "columns": "low"})
    assert [lbw.unfold(field).chooser.currentText() for field in ("reference", "event")] == ["No", "Yes"]


def test_two_profiles_are_compared_without_algebra(lbw):
    contrasts = lbw.unfold("contrasts")
    lbw.click(contrasts.add)
    lbw.wait()
    shown = [key for key, slot in lbw.page.pane.slots.items() if not slot.visibleRegion().isEmpty()]
    assert any(key.startswith("contrast") for key in shown)
    rows = contrasts.cards[0].variables.rows
    lbw.type(rows["age"].values["compare"].number, "35")
    lbw.type(rows["age"].values["with_"].number, "20")
    lbw.choose(rows["smoke"].mode, "Differs")
    lbw.choose(rows["race"].mode, "Held at")
    lbw.choose(rows["race"].values["at"].level, "Black")
    lbw.screenshot("contrasts")
    expected = Contrast(compare={"age": 35, "smoke": 1}, with_={"age": 20, "smoke": 0}, at={"race": 2})
    assert lbw.page.options.contrasts == (expected,) and lbw.wait() is not None
    lbw.choose(rows["age"].mode, "Higher in A by")
    lbw.type(rows["age"].increase, "10")
    assert lbw.page.options.contrasts[0].increase == {"age": 10} and "age" not in lbw.page.options.contrasts[0].with_


def test_among_many_variables_any_can_be_set(user):
    columns = {f"x{n}": values for n, values in enumerate(np.random.default_rng(0).normal(size=(40, 100)))}
    user.open_table(make_table(**columns))
    user.analyse("linear", {"outcome": "x0", "terms": list(columns)[1:], "patient": {"x39": 2}})
    calculator = user.unfold("patient").variables
    assert list(calculator.rows)[-2:] == ["x12", "x39"]
    user.choose(calculator.others, "x20")
    user.type(calculator.rows["x20"].value.number, "1.5")
    user.click(user.unfold("contrasts").add)
    comparison = user.builder.editors["contrasts"].cards[0].variables
    user.choose(comparison.others, "x30")
    user.choose(comparison.rows["x30"].mode, "Higher in A by")
    user.screenshot("many-variables")
    assert user.page.options.patient == {"x39": 2, "x20": 1.5}
    (contrast,) = user.page.options.contrasts
    low, median = np.sort(columns["x1"])[[25, 50]].round(3)
    assert contrast == Contrast(compare={"x1": median}, with_={"x1": low}, increase={"x30": 1})


def test_removing_a_term_removes_what_was_asked_about_it(lbw):
    lbw.click(lbw.unfold("contrasts").add)
    lbw.assign("against", "age")
    calculator = lbw.unfold("patient")
    lbw.click(calculator.switch)
    lbw.type(calculator.variables.rows["age"].value.number, "30")
    lbw.choose(calculator.variables.rows["smoke"].value.level, "Yes")
    assert lbw.page.options.patient == {"age": 30, "smoke": 1}
    lbw.term("age")
    lbw.click(lbw.builder.editors["terms"].remove)
    options = lbw.page.options
    assert (options.contrasts, options.against, options.patient) == ((), "", {"smoke": 1})
    assert lbw.wait() is not None


def test_an_outcome_leaves_alone_a_choice_of_model_that_is_not_linear_or_logistic():
    class Survival(Options, frozen=True, kw_only=True):
        outcome: Annotated[str, Role("Outcome")] = "death"
        model: Annotated[str, Choice("Model", {"cox": "Cox", "weibull": "Weibull"})] = "cox"

    assert suited_to_outcome(Survival(), make_table(death=[0, 1, 1])).model == "cox"


def test_a_declared_reference_makes_codes_categorical_in_the_builder_too():
    race = make_table(race=[1, 2, 3])["race"]
    assert not has_levels(race, Variable())
    assert has_levels(race, Variable(reference=2))
