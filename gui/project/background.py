"""Work on the data: at once where the table is small, and as a job where it could hold up the window."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from analysis.core.errors import Refusal
from analysis.core.text import msg, tr
from analysis.data.previews import outcome
from analysis.data.sheet import Sheet
from analysis.data.steps import Step
from analysis.data.table import Table
from gui.project.document import Document, State
from gui.widgets.jobs import runner_of
from gui.widgets.messages import show_refusal

T = TypeVar("T")
Change = tuple[Sequence[Step], Sheet]
INSTANT_CELLS = 200_000
CHANGING = "change data"
OVERTAKEN = msg("The data changed in the meantime, so this was not done. Try again.")


def compute(
    widget: QWidget,
    table: Table,
    slot: Hashable,
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Callable[[Refusal], object] | None = None,
    *,
    title: str = "",
    vital: bool = False,
) -> None:
    """A newer call in the same slot supersedes an older one. Nothing is called back once `widget` is deleted."""

    def refuse(refusal: Refusal) -> None:
        failed(refusal) if failed else show_refusal(widget, refusal)

    runner = runner_of(widget)
    if len(table) * len(table.columns) > INSTANT_CELLS:
        runner.submit(slot, work, done, refuse, title=title, owner=widget, vital=vital)
        return
    runner.cancel(slot)
    try:
        value = work()
    except Refusal as refusal:
        refuse(refusal)
    else:
        done(value)


def change_data(
    widget: QWidget,
    document: Document,
    steps: Callable[[], Sequence[Step]],
    then: Callable[[], object] | None = None,
    otherwise: Callable[[], object] | None = None,
) -> None:
    """Take the steps as one undoable change, after those already asked for, or say why not.

    `steps` may be called off the GUI thread. `then` or `otherwise` follows, unless `widget` has gone.
    """
    # The change belongs to the window: it must not go with `widget`, which a change of language replaces.
    window, source, length = widget.window(), document.project.source, len(document.table)

    def start() -> None:
        # The steps may name rows that have moved since.
        if document.project.source is not source or len(document.table) != length:
            finish(document.sheet, Refusal(OVERTAKEN))
        elif not runner_of(window).put_off(start, object(), CHANGING, anyway=True):
            before = document.sheet
            work, done = partial(_attempt, before, steps), partial(finish, before)
            compute(window, before.table, CHANGING, work, done, title=tr("Changing the data…"), vital=True)

    def finish(before: Sheet, result: Change | Refusal) -> None:
        result = result if document.sheet is before else Refusal(OVERTAKEN)
        if isinstance(result, Refusal):
            show_refusal(window, result)
        elif result[0]:
            document.apply(*result[0], sheet=result[1])
        if (follow := otherwise if isinstance(result, Refusal) else then) and isValid(widget):
            follow()

    start()


def _attempt(before: Sheet, steps: Callable[[], Sequence[Step]]) -> Change | Refusal:
    """A refusal is returned, not raised, so that the changes that wait behind this one are still made."""
    try:
        taken = steps()
        return taken, outcome(before, taken)
    except Refusal as refusal:
        return Refusal(refusal.message)


def move_in_history(window: QWidget, document: Document, by: int) -> None:
    """Undo (-1) or redo (1). A state that is no longer in memory is replayed first, as any other work on the data."""
    if runner_of(window).put_off(partial(move_in_history, window, document, by), object(), CHANGING):
        return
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
