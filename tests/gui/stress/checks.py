"""What must hold of a window whenever it is at rest."""

from contextlib import suppress
from dataclasses import fields, is_dataclass, replace

import numpy as np
from msgspec.json import encode
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLabel, QWidget

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.data.example_labels import in_language
from analysis.data.project import replay
from analysis.data.project_file import load
from analysis.data.steps import Describe
from analysis.procedures import registry
from analysis.results.table import Columnar
from tests.random_ward import IDENTIFIERS, default_report


def first_words(read):
    """What a figure's hover, or a line under its axis, says of the first few items."""
    words = []
    with suppress(LookupError):
        for item in range(5):
            words.append(read(item))
    return words


def assert_same(shown, fresh, where=""):
    """Down to the last bit of every number of every table and figure."""
    if shown is fresh:
        return
    assert type(shown) is type(fresh), f"{where}: {shown!r:.200} instead of {fresh!r:.200}"
    if is_dataclass(shown):
        for field in fields(shown):
            assert_same(getattr(shown, field.name), getattr(fresh, field.name), f"{where}/{field.name}")
    elif isinstance(shown, Refusal):
        assert_same(shown.message, fresh.message, where)
    elif callable(shown):
        # Any other makes something when its button is pressed.
        if where.endswith(("/hover", "/text_at")):
            assert_same(first_words(shown), first_words(fresh), where)
    elif isinstance(shown, Columnar):
        assert_same(shown.columns, fresh.columns, where)
    elif isinstance(shown, dict):
        assert_same(list(shown.items()), list(fresh.items()), where)
    elif isinstance(shown, np.ndarray) and shown.dtype != object:
        assert np.array_equal(shown, fresh, equal_nan=shown.dtype.kind == "f"), f"{where}: {shown} instead of {fresh}"
    elif isinstance(shown, list | tuple | np.ndarray):
        assert len(shown) == len(fresh), f"{where}: {len(shown)} items instead of {len(fresh)}"
        for position, pair in enumerate(zip(shown, fresh, strict=True)):
            assert_same(*pair, f"{where}/{position}")
    else:
        assert shown == fresh or (shown != shown and fresh != fresh), f"{where}: {shown!r} instead of {fresh!r}"


def check_data(window):
    """Returns the rows to analyse, prepared anew from the project's steps."""
    fresh = replay(window.document.project)
    assert_same(window.workspace.data_tab.model.table, fresh.table)
    assert_same(window.document.analysed, fresh.analysed)
    # Fits are cached on the table, so the fresh run gets another.
    return replace(fresh.analysed)


def check_result(window, table):
    """Returns the key of the procedure whose result was compared, if a result is in view."""
    page = window.workspace.page
    if not page or not page.isVisible():
        return None
    if page.veil.isVisible():
        assert page.veil.retry.isVisible(), "“Computing…” with no job running"
        return None
    analysis = window.document.analysis(window.workspace.current)
    procedure = registry.load(analysis.procedure)
    options = from_json(procedure.options, analysis.options)
    assert all(editor.options == options for editor in page.builder.editors.values() if editor.isVisible())
    try:
        fresh = procedure.run(table, options)
    except Refusal:
        assert page.placeholder.isVisible(), "a result is shown where a fresh run refuses"
        return None
    assert page.pane.isVisible() or page.stage.isVisible(), "no result is shown where a fresh run gives one"
    if page.stage.isVisible():
        assert page.stage.view.figure.figure is page.result[page.stage.key], "the enlarged figure is out of date"
    assert_same(page.pane.context.result, fresh)
    assert_same([view.notice for view in page.pane.notices], fresh.gravest_first)
    for key, slot in page.pane.slots.items():
        if not slot.visibleRegion().isEmpty():
            assert slot.is_current and slot.block is page.pane.context.result[key], f"{key} is out of date"
    return analysis.procedure


def has_names(project):
    """The user may have said that they identify nobody."""
    is_unmarked = any(isinstance(step, Describe) and b"identifying" in encode(step) for step in project.steps)
    return project.origin == "ward.csv" and not is_unmarked


def check_report(window):
    """Returns whether there were names to look for."""
    if not has_names(project := window.document.project):
        return False
    report = default_report(replace(project, analyses=(window.document.analysis(window.workspace.current),)), "en")
    assert not (found := IDENTIFIERS.search(report)), report[max(found.start() - 300, 0) : found.end() + 30]
    return True


def check_file(document):
    """A window that says that it has nothing to save holds what its file holds."""
    if document.path and not document.modified:
        # An example's own labels follow the window's language, which is no change to save.
        saved, held = (in_language(each, "en") for each in (load(document.path), document.project))
        assert encode((saved.analyses, saved.notes)) == encode((held.analyses, held.notes))
        assert_same(replay(saved).analysed, replay(held).analysed)


def check_text(window):
    """Users' text must not be read as markup, nor its ampersand as a shortcut."""
    actions, widgets = window.findChildren(QAction), window.findChildren(QWidget)
    tips = [each.toolTip() for each in widgets]
    for each in widgets:
        if isinstance(each, QLabel) and "<b>R&D" in each.text():
            assert each.textFormat() == Qt.TextFormat.PlainText and not each.buddy(), each.text()
        elif isinstance(each, QAbstractItemView) and each.isVisible():
            model = each.model()
            tips += [model.index(row, 0).data(Qt.ItemDataRole.ToolTipRole) for row in range(min(model.rowCount(), 12))]
    assert [tip for tip in tips if "<b>R&D" in (tip or "")] == []
    captioned = (*actions, *(each for each in widgets if isinstance(each, QAbstractButton)))
    assert [each.text() for each in captioned if "R&D" in each.text()] == []
