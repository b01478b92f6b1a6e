"""A figure in the result pane: its title, its canvas, and the menu that copies, saves and edits it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from PySide6.QtCore import Signal
from PySide6.QtGui import QContextMenuEvent, QImage, QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from analysis.core.text import tr
from analysis.reports.figure_colours import Colours, coloured
from analysis.reports.figure_edits import Drawing, Edits, Print, edited, figures_of, read_edits, stored_edits
from analysis.reports.project_results import Companions, ProjectResults, no_other_analyses
from analysis.reports.written import one_line
from analysis.results.figure import Figure
from analysis.results.figure_contents import has_patients
from gui.plots.canvas import Canvas
from gui.plots.editor.dialog import EditDialog
from gui.plots.links import Links, links_of
from gui.plots.printing import Proof, save_figure
from gui.widgets.commands import add_action, open_under, passing_menu
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, row
from gui.widgets.messages import icon_button, label, literal
from gui.widgets.save_dialog import ask_where_to_save

ZOOM_STEP = 1.5


class FigureView(QWidget):
    rows_clicked = Signal(object)
    option_dragged = Signal(str, float)
    edited = Signal(dict)

    def __init__(self, figure: Drawing, edits: Mapping[str, Any] | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.figure, self._edits = figure, read_edits(edits)
        # The figures of its result and the project's other analyses, to combine them into panels.
        self.siblings: Callable[[], tuple[dict[str, Figure], ProjectResults]] = lambda: ({}, no_other_analyses())
        self._links: Links | None = None
        self._colours: Colours = {}
        self.title = label(role="strong", wrap=True)
        self.canvas = Canvas(edited(figure, self._edits))
        self.canvas.rows_clicked.connect(self.rows_clicked)
        self.canvas.option_dragged.connect(self.option_dragged)
        self.canvas.zoom_changed.connect(self._offer_reset)
        self.reset_button = icon_button("reset", tr("Reset zoom"), self.canvas.reset_zoom)
        self.reset_button.hide()
        self.ids_button = icon_button("tag", tr("Label every point with its id"), self._switch_ids)
        self.ids_button.setCheckable(True)
        self.menu_button = icon_button(
            "more", tr("Copy, save or edit the figure"), lambda: open_under(self.menu_button, self._menu())
        )
        self._lay_out()
        self._add_actions()
        self._show_title()

    def _lay_out(self) -> None:
        self.header = row(self.title, self.reset_button, self.ids_button, self.menu_button, spacing=2)
        self.header.setStretchFactor(self.title, 1)
        self._column = column(self.header, self.canvas, on=self, spacing=2)
        self._column.addStretch()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def _add_actions(self) -> None:
        add = partial(add_action, self, within=True)
        add(tr("Copy figure"), self.copy, QKeySequence.StandardKey.Copy)
        add(tr("Save figure as…"), self.save)
        add(tr("Edit the figure…"), self.edit)
        add(tr("Combine into panels…"), lambda: self.edit().show_panels()).setObjectName("combine")
        add("", self.edit).setSeparator(True)
        add(tr("Zoom in"), lambda: self.canvas.zoom_by(ZOOM_STEP), "+", "=")
        add(tr("Zoom out"), lambda: self.canvas.zoom_by(1 / ZOOM_STEP), "-")
        add(tr("Reset zoom"), self.canvas.reset_zoom, "0")

    def set_figure(self, figure: Drawing) -> None:
        """Show the figure of a new run, keeping the zoom and any drag in hand."""
        self.figure = figure
        self.canvas.set_drawing(coloured(edited(figure, self._edits), self._colours))
        self._show_title()

    def fill(self, fills: bool) -> None:
        """Whether the plot takes all the height that the view is given."""
        self._column.setStretchFactor(self.canvas, int(fills))
        self.canvas.fill(fills)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._links is None and (links := links_of(self)):
            self._links = links
            links.selection_changed.connect(self._follow_selection)
            links.colours_changed.connect(self._follow_colours)
            self._follow_selection()
            self._follow_colours()

    def _follow_selection(self) -> None:
        if self._links:
            self.canvas.mark(self._links.rows)

    def _follow_colours(self) -> None:
        if self._links and self._links.colours != self._colours:
            self._colours = self._links.colours
            self.set_figure(self.figure)

    def _switch_ids(self) -> None:
        labelled = "all" if self.ids_button.isChecked() else "flagged"
        self._apply(structs.replace(self._edits, labelled=labelled, hide_ids=False), self._colours)

    def set_edits(self, edits: Mapping[str, Any] | None) -> None:
        if read_edits(edits) != self._edits:
            self._edits = read_edits(edits)
            self.set_figure(self.figure)

    def _show_title(self) -> None:
        title = one_line(self._edits.title or self.figure.title)
        self.title.setText(title)
        self.canvas.setAccessibleName(title)
        self.ids_button.setVisible(any(map(has_patients, figures_of(self.figure))))
        self.ids_button.setChecked(self._edits.labelled == "all" and not self._edits.hide_ids)

    def _offer_reset(self) -> None:
        self.reset_button.setVisible(self.canvas.is_zoomed)

    def _menu(self) -> QMenu:
        menu = passing_menu(self)
        can_combine = self._companions().exist
        menu.addActions([action for action in self.actions() if can_combine or action.objectName() != "combine"])
        self._offer_series(menu)
        menu.addSeparator()
        control = QKeySequence("Ctrl+A").toString(QKeySequence.SequenceFormat.NativeText).removesuffix("A")
        menu.addAction(tr("Drag to pan; {control}wheel to zoom", control=control)).setEnabled(False)
        if self.ids_button.isVisible():
            menu.addAction(tr("{control}drag to select several points", control=control)).setEnabled(False)
        return menu

    def _offer_series(self, menu: QMenu) -> None:
        """What a click on the legend does, for the keyboard."""
        if names := dict.fromkeys(name for legend in self.canvas.arranged.legends for name in legend.boxes):
            series = menu.addMenu(tr("Series shown"))
            for name in names:
                action = series.addAction(literal(name), partial(self.canvas.toggle_series, name))
                action.setCheckable(True)
                action.setChecked(name not in self.canvas.hidden)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._menu().popup(event.globalPos())

    def _companions(self) -> Companions:
        return Companions(self.figure, *self.siblings())

    def _printer(self) -> Callable[[], Print]:
        return partial(self._companions().printed, self._edits, self._colours)

    def copy(self) -> None:
        figure, language = self._printer(), self.canvas.language
        runner_of(self).submit(
            "copy figure",
            lambda: Proof(figure(), language, titled=True).image(),
            _to_clipboard,
            title=tr("Copying the figure"),
        )

    def save(self) -> None:
        formats = {
            ".png": tr("PNG image, 300 dpi"),
            ".tif": tr("TIFF image, 300 dpi"),
            ".svg": tr("SVG drawing"),
            ".pdf": tr("PDF document"),
        }
        ask_where_to_save(self, tr("Save the figure"), self.title.text(), formats, self.save_to)

    def save_to(self, path: Path) -> None:
        figure, language = self._printer(), self.canvas.language
        runner_of(self).submit(
            path,
            lambda: save_figure(figure(), path, language),
            lambda _: None,
            title=tr("Saving the figure"),
            vital=True,
        )

    def edit(self) -> EditDialog:
        dialog = EditDialog(self, self._companions(), self._edits, self._colours, self.canvas.language)
        dialog.chosen.connect(self._apply)
        dialog.open()
        return dialog

    def _apply(self, edits: Edits, colours: Colours) -> None:
        stored = stored_edits(edits)
        if self._links:
            self._links.set_colours(colours)
        self.set_edits(stored)
        self.edited.emit(stored)


def _to_clipboard(image: QImage) -> None:
    QApplication.clipboard().setImage(image)
