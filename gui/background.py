"""Work on the data: at once where the table is small, and as a job where it could hold up the window."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from analysis.data.previews import outcome
from analysis.data.sheet import Sheet
from analysis.data.steps import Step
from analysis.data.table import Table
from analysis.errors import Refusal
from analysis.text import msg, tr
from gui.document import Document, State
from gui.jobs import runner_of
from gui.messages import show_refusal

T = TypeVar("T")
INSTANT_CELLS = 200_000


def compute(
    widget: QWidget,
    table: Table,
    slot: Hashable,
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Callable[[Refusal], object] | None = None,
    *,
    title: str = "",
) -> None:
    """A newer call in the same slot supersedes an older one. Nothing is called back once `widget` is deleted."""

    def refuse(refusal: Refusal) -> None:
        failed(refusal) if failed else show_refusal(widget, refusal)

    runner = runner_of(widget)
    if len(table) * len(table.columns) > INSTANT_CELLS:
        runner.submit(slot, work, done, refuse, title=title, owner=widget)
        return
    runner.cancel(slot)
    try:
        value = work()
    except Refusal as refusal:
        refuse(refusal)
    else:
        done(value)


def change_data(
    widget: QWidget, document: Document, steps: Callable[[], Sequence[Step]], then: Callable[[], object] | None = None
) -> None:
    """Take the steps as one undoable change, or say why not. `steps` may be called off the GUI thread."""
    # The change belongs to the window: it must not go with `widget`, which a change of language replaces.
    before, window = document.sheet, widget.window()

    def work() -> tuple[Sequence[Step], Sheet]:
        taken = steps()
        return taken, outcome(before, taken)

    def done(result: tuple[Sequence[Step], Sheet]) -> None:
        if document.sheet is not before:
            # The steps may name rows that have moved since.
            show_refusal(window, Refusal(msg("The data changed in the meantime, so this was not done. Try again.")))
        elif result[0]:
            document.apply(*result[0], sheet=result[1])
            if then and isValid(widget):
                then()

    compute(window, before.table, object(), work, done, title=tr("Changing the data…"))


def move_in_history(window: QWidget, document: Document, by: int) -> None:
    """Undo (-1) or redo (1). A state that is no longer in memory is replayed first, as any other work on the data."""
    stack, project = document.undo_stack, document.project
    index = stack.index() + by

    def go(states: list[State]) -> None:
        # A change made in the meantime is not the one that the user meant to undo.
        if document.project is project:
            document.keep(states)
            stack.setIndex(index)

    if not 0 <= index <= stack.count():
        return
    if replay := document.replay_for(index):
        compute(window, document.table, "history", replay, go, title=tr("Changing the data…"))
    else:
        go([])


def change_now(widget: QWidget, document: Document, *steps: Step) -> bool:
    """For the quick steps that follow each other as the user types: none may overtake another."""
    try:
        document.apply(*steps)
    except Refusal as refusal:
        show_refusal(widget, refusal)
        return False
    return True
