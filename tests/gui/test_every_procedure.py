"""Every registered procedure is built and shown by the window, in both languages, with no code of its own here."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLabel, QLineEdit

from analysis.core.options import controls
from analysis.core.text import render
from analysis.procedures import registry
from gui.results.table_view import ResultTableView
from gui.widgets import preferences


def nameless(root):
    """The visible controls that a screen reader could not name."""
    kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit)
    shown = (each for kind in kinds for each in root.findChildren(kind) if each.isVisible())
    reachable = (each for each in shown if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy())
    return [
        each for each in reachable if not (each.accessibleName() or (isinstance(each, QAbstractButton) and each.text()))
    ]


@pytest.mark.parametrize("key", registry.REGISTRY)
def test_builder_and_result_render_in_both_languages(key, window, user):
    procedure = registry.load(key)
    user.open_example(procedure.example)
    user.analyse(key)
    result = user.analyse(key, procedure.example_options)
    assert result is not None, user.words(user.page.placeholder)
    for language in ("en", "fr"):
        preferences.choose("language", language)
        # An example's labels follow the language.
        result = user.wait()
        user.screenshot(f"{key}-{language}")
        assert user.page.pane.title.text() == render(result.title, language)
        for field, control in controls(procedure.options).items():
            if control.applies(user.page.options):
                assert user.unfold(field).isVisible()
        assert user.page.options == procedure.example_options
        for block in result.blocks():
            assert not user.page.pane.reveal(block.key).grab().isNull()
        user.wait()
        assert nameless(window) == []
        assert window.width() == 1366 and window.minimumSizeHint().height() < 700
        for area in (user.builder.fields, user.page.pane):
            assert area.horizontalScrollBar().maximum() == 0
        tables = user.page.findChildren(ResultTableView)
        assert [each.table.key for each in tables if each.horizontalScrollBar().maximum()] == []
        labels = (each for each in user.page.findChildren(QLabel) if each.text())
        assert all(each.textFormat() == Qt.TextFormat.PlainText for each in labels)
