"""The commands on variables, for the Data menu and for the menus of the two tabs."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from analysis.core.text import Message, msg, render, tr
from analysis.data.questions import open_question
from analysis.data.steps import Cut, DeleteColumns, FollowUp, Formula, Recode, Rescale
from gui.importing import settle
from gui.prepare.derive_dialogs import CutDialog, EmptyVariableDialog, RescaleDialog
from gui.prepare.filter_dialog import FilterDialog
from gui.prepare.follow_up_dialog import FollowUpDialog
from gui.prepare.formula_dialog import FormulaDialog
from gui.prepare.interval_dialog import IntervalDialog
from gui.prepare.recode_dialog import RecodeDialog
from gui.prepare.split_dialog import SplitDialog
from gui.prepare.step_dialog import StepDialog
from gui.project.background import change_data
from gui.project.document import Document

# Called with the parent, the document and the variable to start from.
Opener = Callable[[QWidget, Document, str], StepDialog]
NEW_VARIABLES: tuple[tuple[Message, Opener], ...] = (
    (msg("Compute with a formula…"), FormulaDialog),
    (msg("Age or time between two dates…"), IntervalDialog),
    (msg("Recode or merge categories…"), RecodeDialog),
    (msg("Split and convert…"), SplitDialog),
    (msg("Cut into groups…"), CutDialog),
    (msg("Centre or rescale…"), RescaleDialog),
    (msg("Define follow-up…"), FollowUpDialog),
    (msg("Add an empty variable…"), EmptyVariableDialog),
)


def open_dialog(dialog: Opener, parent: QWidget, document: Document, source: str) -> None:
    dialog(parent, document, source).open()


def add_derivation_actions(menu: QMenu, parent: QWidget, document: Document, source: str) -> None:
    for title, dialog in NEW_VARIABLES:
        menu.addAction(render(title), partial(open_dialog, dialog, parent, document, source))


def add_variable_actions(menu: QMenu, parent: QWidget, document: Document, name: str) -> None:
    if open_question(document.table[name]):
        menu.addAction(tr("Settle this…"), partial(settle, parent, document, name))
    if name in document.sheet.derived:
        menu.addAction(tr("Edit the definition…"), partial(redefine, parent, document, name))
    menu.addAction(tr("Filter the rows…"), partial(open_dialog, FilterDialog, parent, document, name))
    add_derivation_actions(menu, parent, document, name)
    menu.addSeparator()
    menu.addAction(tr("Delete the variable"), partial(delete_variables, parent, document, [name]))


def redefine(parent: QWidget, document: Document, name: str) -> None:
    dialogs = {
        Formula: FormulaDialog,
        Recode: RecodeDialog,
        Cut: CutDialog,
        Rescale: RescaleDialog,
        FollowUp: FollowUpDialog,
    }
    dialogs[type(document.sheet.derived[name].rule)](parent, document, editing=name).open()


def delete_variables(parent: QWidget, document: Document, names: Sequence[str]) -> None:
    if names:
        change_data(parent, document, lambda: [DeleteColumns(names=tuple(names))])
