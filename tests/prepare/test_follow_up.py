"""A follow-up defined from dates or from a duration."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.follow_up import follow_up_method, follow_ups, guessed_rule
from analysis.data.previews import preview
from analysis.data.sheet import Sheet
from analysis.data.steps import Derive, EditCells, FollowUp, Rename
from analysis.data.table import Kind, make_table

NONE = np.nan
DEATH = FollowUp(start="inclusion", events=("death",), last="news", unit="days")


def ward(**columns):
    table = make_table(id=list("abcd"), **columns)
    dates = (replace(each, kind=Kind.DATE) for each in table.columns if each.name not in ("id", "said", "stay"))
    return Sheet(replace(table.with_columns(dates), id="id"))


def steps(rule):
    return Derive(name="time", rule=rule), Derive(name="status", rule=structs.replace(rule, part="status"))


def defined(sheet, rule, **changes):
    table = sheet.after(*steps(structs.replace(rule, **changes))).table
    return table["time"].numbers.tolist(), table["status"].codes.tolist()


CLEAN = ward(inclusion=[10.0] * 4, relapse=[NONE, 40, NONE, 90], death=[10, 60, NONE, 90], news=[10, 50, 740.5, NONE])


def test_the_first_date_counts_and_an_event_on_the_day_of_entry_is_kept():
    assert defined(CLEAN, DEATH) == ([0, 50, 730, 80], [1, 1, 0, 1])
    assert defined(CLEAN, DEATH, events=("relapse", "death")) == ([0, 30, 730, 80], [1, 1, 0, 1])
    assert defined(CLEAN, DEATH, events=("relapse",), rivals=("death",)) == ([0, 30, 730, 80], [2, 1, 0, 1])
    assert defined(CLEAN, DEATH, horizon=50) == ([0, 50, 50, 50], [1, 1, 0, 0])
    assert defined(CLEAN, DEATH, unit="years")[0][2] == approx(730 / 365.25)


def test_a_duration_changes_unit_and_its_status_is_not_guessed():
    sheet, rule = (
        ward(stay=[6, 12, 24, NONE], said=[1, 2, 2, 1]),
        FollowUp(duration="stay", duration_unit="months", status="said", unit="years"),
    )
    with pytest.raises(Refusal, match="Say which value"):
        defined(sheet, rule)
    time, status = defined(sheet, rule, event=2)
    assert (time[:3], status) == ([0.5, 1, 2], [0, 1, 1, -1])


def test_snags_are_listed_by_patient_and_asked_about():
    sheet = ward(inclusion=[10.0] * 4, death=[NONE, NONE, 20, 20], news=[5.0, 30, 25, 20], said=[0, 1, 1, 0])
    rule = structs.replace(DEATH, status="said")
    asked = preview(sheet, steps(rule))
    assert asked.outcome is None and [render(line)[-3:] for line in asked.warnings[:4]] == [": b", ": d", ": c", ": a"]
    with pytest.raises(Refusal, match="rows 2"):
        defined(sheet, rule)
    time, status = defined(sheet, rule, backwards="leave_out", undated="last", denied="leave_out", revived="keep")
    assert (time[1:3], status) == ([20, 10], [-1, 1, 1, -1])
    method = render(follow_up_method(structs.replace(rule, backwards="leave_out", undated="last"), sheet.table))
    assert "inconsistent dates were left without" in method and method.endswith("dated at the last news.")


def test_it_follows_corrections_and_renamings_and_a_new_snag_stops_it():
    sheet = CLEAN.after(*steps(DEATH), Rename(name="death", to="died"), Rename(name="time", to="days"))
    assert follow_ups(sheet.table) == {"status": {"outcome": "status", "time": "days", "event": 1, "competing": ()}}
    assert sheet.after(EditCells(name="died", rows=(1,), values=(70.0,))).table["days"].numbers[1] == 60
    assert sheet.after(EditCells(name="died", rows=(1,), values=(2.0,))).table["days"].blocked


def test_a_date_of_death_and_its_cause_give_competing_events():
    sheet = ward(
        inclusion=[10.0] * 4,
        death=[20, 30, 40, NONE],
        news=[NONE, NONE, NONE, 50],
        said=["tumour", "heart", "", ""],
    )
    rule = structs.replace(DEATH, status="said", event="tumour")
    with pytest.raises(Refusal, match="the status denies it"):
        defined(sheet, rule)
    for answer in ({"denied": "compete"}, {"competing": ("heart",)}):
        assert defined(sheet, rule, **answer)[1] == [1, 2, -1, 0]
        table = sheet.after(*steps(answered := structs.replace(rule, **answer))).table
        assert [level.label for level in table["status"].levels] == [
            "Censored",
            "Death (tumour)",
            "Death (other cause)",
        ]
        assert follow_ups(table)["status"]["competing"] == (2,)
        assert "other causes were competing events" in render(follow_up_method(answered, table))


def test_a_relapse_still_counts_in_a_patient_who_died_later():
    sheet = ward(inclusion=[10.0] * 4, relapse=[20, 30, NONE, NONE], news=[50.0] * 4, said=[1, 2, 2, 0])
    assert defined(sheet, DEATH, events=("relapse",), status="said", event=1, competing=(2,))[1] == [1, 1, 2, 0]


def test_follow_up_is_guessed_to_start_at_surgery_unless_there_is_an_inclusion():
    dates = {"date_chirurgie": [1.0] * 4, "death": [9.0] * 4}
    assert guessed_rule(ward(**dates).table).start == "date_chirurgie"
    assert guessed_rule(ward(**dates, inclusion=[2.0] * 4).table).start == "inclusion"
