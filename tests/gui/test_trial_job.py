"""A trial by clicks: its size before any data, then its visits."""

import pytest

from analysis.core.text import render
from analysis.data import project_file


def sentence(result):
    return " ".join(map(render, result.main_sentences.lines))


def test_a_study_is_sized_from_the_start_page_and_saved(window, user, tmp_path):
    user.screenshot("start")
    user.press("Study size and power")
    assert "64 patients in each group" in sentence(user.wait())
    assert not user.builder.variables.isVisible() and "rows analysed" not in user.words()
    editors = user.builder.editors
    user.choose(editors["design"].chooser, "Two proportions")
    user.type(editors["risks"].inputs[0], "5 %")
    user.type(editors["risks"].inputs[1], "10")
    user.type(editors["power"].input, "90")
    user.type(editors["alpha"].input, "1")
    assert "824 patients in each group" in sentence(user.wait())
    user.choose(editors["aim"].chooser, "Non-inferiority")
    assert "a risk of 5% against 5%" in sentence(user.wait())
    assert not window.workspace.tabs.isTabVisible(0)
    assert user.analyse("linear") is None and "needs data" in user.words(user.page.placeholder)
    project_file.save(window.document.project, path := tmp_path / "plan.clinistat")
    window.open_path(path)
    user.wait()
    user.qtbot.waitUntil(lambda: window.open_windows[-1] is not window and window.open_windows[-1].result is not None)
    assert "a risk of 5% against 5%" in sentence(window.open_windows[-1].result)


@pytest.mark.parametrize(
    ("title", "words"), [("Cross-table from four counts", "75.0%"), ("Diagnostic test from four counts", "sensitivity")]
)
def test_four_counts_need_no_data(user, title, words):
    user.press(title)
    user.wait()
    fields = [each.input for each in user.builder.editors.values() if hasattr(each, "input") and each.input.whole]
    for field, count in zip(fields, ("30", "10", "15", "45"), strict=True):
        user.type(field, count)
    assert words in sentence(user.wait())


def test_visits_are_compared_by_clicking(user):
    user.open_example("fev")
    user.analyse("repeated")
    assert user.page.options.subject == "USUBJID"
    for field, name in {"outcome": "FEV1", "visit": "AVISIT", "group": "ARMCD"}.items():
        user.assign(field, name)
    user.assign("baseline", "FEV1_BL")
    assert "was 5.0 (95% CI 1.6 to 8.4" in sentence(user.wait())
    user.choose(user.builder.editors["covariance"].chooser, "Fading with time (AR1)")
    user.wait()
    user.press("Unstructured")
    assert user.wait() and user.page.options.covariance == "unstructured"
    user.choose(user.builder.editors["layout"].chooser, "A column for each visit")
    assert user.wait() is None and "Measurement at each visit" in user.words(user.page.placeholder)
