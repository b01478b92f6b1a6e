"""Markup, very long text and right-to-left text, in every name that a user gives."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication, QMenu

from analysis.core.options import controls, map_variables, variables_used
from analysis.data import steps as s
from analysis.data.examples import EXAMPLES
from analysis.data.project import Project
from analysis.data.table import Table
from analysis.procedures import registry
from gui.prepare.actions import NEW_VARIABLES
from gui.prepare.filter_dialog import FilterDialog
from gui.reports import ExportDialog
from gui.shell.workspace import DATA, VARIABLES
from tests.gui.stress.checks import check_text
from tests.gui.stress.poking import MARKUP


def awkward(text):
    return f"{MARKUP} ضغط الدم {text} {'long' * 40}"


def open_awkwardly(user, procedure):
    used = variables_used(procedure.example_options)

    def renamed(column):
        # No and Yes keep their labels, which say which of them is the event.
        levels = [replace(each, label=awkward(each.value)) for each in column.levels if len(column.levels) > 2]
        return replace(
            column,
            name=awkward(column.name),
            label=awkward(column.label),
            unit=MARKUP,
            levels=tuple(levels) or column.levels,
        )

    columns = EXAMPLES[procedure.example].read().columns
    table = Table(tuple(renamed(each) if each.name in used else each for each in columns))
    user.window.document.reset(Project(table, awkward("[*]")))
    return map_variables(procedure.example_options, awkward)


def assert_fits(widget):
    QApplication.processEvents()
    check_text(widget)
    assert widget.width() <= 1366 and widget.height() <= 768


@pytest.mark.parametrize("key", registry.REGISTRY)
def test_in_builders_and_results(key, user):
    procedure = registry.load(key)
    result = user.analyse(key, open_awkwardly(user, procedure))
    assert result is not None, user.words(user.page.placeholder)
    for field, control in controls(procedure.options).items():
        if control.applies(user.page.options):
            user.unfold(field)
    for block in result.blocks():
        user.page.pane.reveal(block.key)
    user.page.tools.outline_menu.aboutToShow.emit()
    assert_fits(user.window)
    assert user.page.pane.horizontalScrollBar().maximum() == 0


def test_in_tabs_menus_and_dialogs(user):
    window, document = user.window, user.window.document
    user.analyse("logistic", open_awkwardly(user, registry.load("logistic")))
    document.update_analysis(user.page.identity, name=awkward("analysis"), note=awkward("note"))
    document.apply(s.SetFilter(name=awkward("filter"), formula="bwt > 1000"))
    assert awkward("[*][*]") in window.windowTitle()
    for tab in (DATA, VARIABLES):
        window.workspace.tabs.setCurrentIndex(tab)
        assert_fits(window)
    for name in (awkward("race"), awkward("lwt")):
        window.workspace.variables_tab.select(name)
        assert_fits(window)
        openers = (
            FilterDialog,
            *(opener for _, opener in NEW_VARIABLES),
            lambda *_: ExportDialog(window, document, window.outcomes.outcome),
        )
        for dialog in (opener(window, document, name) for opener in openers):
            dialog.open()
            assert_fits(dialog)
            dialog.reject()
    assert max(menu.sizeHint().width() for menu in window.findChildren(QMenu)) < 1000
