"""What the builder asks of the widget that edits one field of an analysis's options."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.core.options import Control
from analysis.core.text import render
from analysis.data.table import Table
from analysis.results.result import Result


class FieldEditor(QWidget):
    """A `Custom` control's module, `gui.builder.<editor>`, defines a subclass named `Editor`.

    It makes its widgets in `__init__`, fills them in `refresh`, and calls `commit` when the user changes something.
    The builder writes the control's label above it, and hides it while the control does not apply.
    """

    # The complete new options.
    edited = Signal(object)

    table: Table
    options: Any
    # The project's own options. Those shown fall behind while the editor is out of sight.
    latest_options: Callable[[], Any]

    def __init__(self, field: str, control: Control) -> None:
        super().__init__()
        self.field = field
        self.control = control
        self._refreshing = False
        self.setObjectName(field)
        self.setAccessibleName(render(control.label))

    @property
    def value(self) -> Any:
        return getattr(self.options, self.field)

    def show_options(self, table: Table, options: Any) -> None:
        self.table, self.options = table, options
        self._refreshing = True
        try:
            self.refresh()
        finally:
            self._refreshing = False

    def refresh(self) -> None:
        """Show `self.options`, which may be incomplete or name variables that `self.table` no longer has.

        It follows every change, this editor's own included. Calls to `commit` are ignored meanwhile.
        """
        raise NotImplementedError

    def show_result(self, result: Result | None) -> None:
        """For an editor that works from the analysis's result; None where there is none."""

    def commit(self, value: Any) -> None:
        if not self._refreshing:
            self.commit_options(self.latest_options().setting(self.field, value))

    def commit_options(self, options: Any) -> None:
        """For an editor that changes other fields than its own."""
        if not self._refreshing and options != self.latest_options():
            self.edited.emit(options)
