"""What a field starts on, and takes, for a time of follow-up or a filter's limit."""

from tests.gui.test_preparing import dialog_of


def test_times_are_typed_and_shown_in_years(user):
    user.open_example("rotterdam")
    user.analyse("survival", {"outcome": "death", "time": "dtime", "until": 3650})
    assert user.unfold("until").input.text() == "10\u00a0years"
    field = user.unfold("at").input
    for typed, days in (("1; 5 years", [365, 1825]), ("90 days; 2 years", [90, 730]), ("30 400", [30, 400])):
        user.type(field, typed)
        assert [row["time"] for row in user.wait()["at_times"].rows] == days
    assert field.text() == "30\u00a0days; 400\u00a0days"
    user.type(user.unfold("horizon").input, "5 years")
    assert user.wait()["restricted_mean"].title.arguments["time"].arguments["n"] == 5


def test_a_new_filter_on_a_number_starts_on_at_least(user):
    user.open_example("lbw")
    (condition,) = dialog_of(user, "Filter the rows…").rows
    for name, test in (("age", "≥"), ("race", "="), ("lwt", "≥")):
        user.choose(condition.variable, name)
        assert condition.test.value == test
