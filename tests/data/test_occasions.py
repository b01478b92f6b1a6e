"""The visits that columns' names hold."""

import pytest

from analysis.data.occasions import names_baseline, occasion_in, repeated_columns
from analysis.data.reshaping import suggest_stacks
from analysis.data.table import make_table


@pytest.mark.parametrize(
    ("name", "stem", "title"),
    [
        ("PTSD score week 8", "PTSD score", "week 8"),
        ("SBP at 6 months (mmHg)", "SBP (mmHg)", "6 months"),
        ("BMI baseline (kg/m2)", "BMI (kg/m2)", "baseline"),
        ("bdi.2m", "bdi", "2m"),
        ("J7 douleur", "douleur", "J7"),
        ("Pain (day 3)", "Pain", "day 3"),
        ("6 min walk pre", "6 min walk", "pre"),
    ],
)
def test_a_name_is_a_measurement_and_a_visit(name, stem, title):
    assert (occasion_in(name).stem, occasion_in(name).title) == (stem, title)


def test_a_baseline_is_named_as_one():
    assert all(
        map(
            names_baseline, ["FEV1_BL", "BASE", "EVA à J0", "pain_0", "0", "VIS0", "Score pré-op", "Urine 24h baseline"]
        )
    )
    assert not any(map(names_baseline, ["Base excess", "week 10", "0.5", "pressure", "Blood loss", "VIS1"]))


@pytest.mark.parametrize(
    "name", ["FEV1 week 4 pre-dose", "EVA M3 post inclusion", "SBP change from baseline", "Post-baseline", "conc 2.0h"]
)
def test_a_later_visit_is_no_baseline(name):
    assert not names_baseline(name)


def test_a_time_may_have_decimals():
    assert (occasion_in("conc 0.5h").stem, occasion_in("conc 0,5 h").days) == ("conc", 0.5 / 24)


def test_visits_in_different_units_sort_by_time():
    (stack,), occasions = suggest_stacks(["pain month 3", "pain week 8", "pain baseline"])
    assert (stack.name, stack.columns[0], occasions) == ("pain", "pain baseline", ("baseline", "week 8", "month 3"))
    assert suggest_stacks(["pain pre", "pain post", "pain month 6"])[1] == ("pre", "post", "month 6")


def test_the_items_of_a_scale_are_not_visits():
    names = ["item 1", "item 2", "item 3", "item 4", "sbp_0", "sbp_6", "age", "weight_0", "weight_6"]
    table = make_table(**{name: [1.0, 2.5] for name in names})
    assert repeated_columns(table) == [["sbp_0", "sbp_6"], ["weight_0", "weight_6"]]
