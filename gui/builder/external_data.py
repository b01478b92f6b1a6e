"""The file of other patients that a model is tested on."""

from functools import partial
from pathlib import Path
from typing import Any

from analysis.blocks.model.options import ExternalData, ModelOptions
from analysis.blocks.validation.external import take_external
from analysis.core.options import Control
from analysis.core.text import render, tr
from analysis.data.readers.settings import Imported
from gui.builder.editor import FieldEditor
from gui.importing import file_filter, import_file
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, row
from gui.widgets.messages import icon_button, label, link_button, tooltip
from gui.widgets.open_dialog import ask_what_to_open


class Editor(FieldEditor):
    options: ModelOptions

    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.origin = label("", wrap=True)
        self.remove = icon_button("close", tr("Remove the external data"), self._remove)
        self.choose = link_button("open", tr("Choose a file…"), self._ask)
        self.choose.setToolTip(
            tooltip(tr("Other patients, with the same columns. The model’s variables are copied into the project."))
        )
        chosen = row(self.origin, self.remove)
        chosen.setStretchFactor(self.origin, 1)
        column(chosen, row(self.choose, None), on=self, spacing=4)

    def refresh(self) -> None:
        data = self.options.external
        self.origin.setText(data.origin if data else "")
        self.origin.setVisible(data is not None)
        self.remove.setVisible(data is not None)
        self.choose.setEnabled(bool(self.options.outcome))

    def _ask(self) -> None:
        ask_what_to_open(self, render(self.control.label), file_filter(projects=False), self._read)

    def _read(self, path: Path) -> None:
        import_file(self, path, self._take)

    def _take(self, imported: Imported) -> None:
        window: Any = self.window()
        project = window.document.project

        def taken(data: ExternalData) -> None:
            # A variable may have been renamed, redefined or added to the model meanwhile.
            self.commit(data) if window.document.project is project else self._take(imported)

        work = partial(take_external, imported.origin, imported.table, project, self.latest_options())
        runner_of(self).submit(self, work, taken, title=tr("Reading {name}", name=imported.origin), owner=self)

    def _remove(self) -> None:
        self.commit(None)
