"""An analysis that asks is answered by a click."""

from analysis.data.steps import SetId
from tests.design.test_restarting import two_centres


def test_ids_that_restart_then_rows_that_differ(user):
    user.open_table(two_centres(0))
    document = user.window.document
    document.apply(SetId(name="id"))
    user.analyse("table_one", {"describe": ["age", "y"], "group": "treated"})
    assert "Does “id” start again in each “center”?" in user.words()
    user.press("Yes: tell them apart by “center”")
    user.wait()
    assert document.table.id == "center_id"
    assert "these 444 rows are 111 patients" in user.words()
    user.press("Take each patient’s last row, by visit")
    user.wait()
    assert user.window.result.flow.used == 111


def test_a_no_is_remembered(user):
    user.open_table(two_centres(0))
    user.window.document.apply(SetId(name="id"))
    user.analyse("summaries", {"describe": ["age"]})
    user.press("No: “id” is enough")
    user.wait()
    user.analyse("summaries")
    user.assign("describe", "age")
    user.wait()
    assert "these 444 rows are 56 patients" in user.words()


def test_four_typed_counts(user):
    user.open_example("lbw")
    user.analyse("diagnostic", {"source": "counts", "true_positives": 45, "false_negatives": 5, "true_negatives": 80})
    assert "a sensitivity of 90.0%" in user.words()
