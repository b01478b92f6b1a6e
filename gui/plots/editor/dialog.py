"""The dialog that edits a figure, beside a proof of it as it will be saved."""

from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLabel, QTabWidget, QWidget

from analysis.core.text import plural, render, tr
from analysis.reports.figure_colours import Colours
from analysis.reports.figure_edits import Edits, figures_of
from analysis.reports.project_results import Companions
from analysis.results.figure_contents import points_cut_off
from gui.manual.dialog import Dialog
from gui.plots.editor.axes import AxesPage
from gui.plots.editor.colours import ColoursPage
from gui.plots.editor.page import Page
from gui.plots.editor.panels import PanelsPage
from gui.plots.editor.size import SizePage
from gui.plots.editor.words import WordsPage
from gui.plots.printing import Proof
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import em
from gui.widgets.messages import label

PREVIEW = QSize(560, 440)
LARGEST_PROOF = 1.25


class EditDialog(Dialog):
    # The edits, and the project's colours.
    chosen = Signal(object, object)

    def __init__(self, parent: QWidget, companions: Companions, edits: Edits, colours: Colours, language: str) -> None:
        super().__init__(parent, tr("Edit the figure"), "figures", "Copy, save or edit a figure")
        self._language = language
        self._companions, drawing = companions, companions.drawing
        self._runner = runner_of(parent)
        self.words, self.axes, self.sizes = WordsPage(drawing), AxesPage(drawing), SizePage()
        self.colours, self.panels = ColoursPage(drawing, colours), PanelsPage(companions, self._runner)
        self._pages: dict[Page, str] = {
            self.words: tr("Labels"),
            self.axes: tr("Axes"),
            self.colours: tr("Colours"),
            self.sizes: tr("Size"),
            self.panels: tr("Panels"),
        }
        self._preview, self._size = QLabel(alignment=Qt.AlignmentFlag.AlignCenter), label(role="muted")
        self.warning = label(role="problem")
        self._lay_out()
        self._fill(edits)
        for page in self._pages:
            page.changed.connect(self._refresh)

    def _lay_out(self) -> None:
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.tabBar().setAccessibleName(tr("Edit the figure"))
        for page, title in self._pages.items():
            self.tabs.addTab(page, title)
        self.tabs.setTabVisible(self.tabs.indexOf(self.panels), self._companions.exist)
        self.tabs.setMinimumWidth(em(self, 26))
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel | kinds.RestoreDefaults)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        buttons.button(kinds.RestoreDefaults).clicked.connect(self._restore)
        self._preview.setMinimumSize(PREVIEW)
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(18)
        grid.addWidget(self.tabs, 0, 0, 3, 1)
        grid.addWidget(self._preview, 0, 1)
        grid.addWidget(self.warning, 1, 1, Qt.AlignmentFlag.AlignCenter)
        grid.addWidget(self._size, 2, 1, Qt.AlignmentFlag.AlignCenter)
        grid.addWidget(buttons, 3, 0, 1, 2)
        grid.setRowStretch(0, 1)
        grid.setColumnStretch(1, 1)

    def show_panels(self) -> None:
        self.tabs.setCurrentWidget(self.panels)

    def _fill(self, edits: Edits) -> None:
        for page in self._pages:
            page.show_edits(edits)
        self._refresh()

    def _restore(self) -> None:
        self.colours.restore()
        self._fill(Edits())

    def edits(self) -> Edits:
        fields: dict[str, Any] = {name: value for page in self._pages for name, value in page.fields().items()}
        return Edits(**fields)

    def _refresh(self) -> None:
        companions, edits, colours = self._companions, self.edits(), self.colours.of_project
        language, ratio, room = self._language, self.devicePixelRatioF(), PREVIEW

        def draw() -> tuple[QImage, tuple[float, float], int]:
            figure = companions.printed(edits, colours)
            proof = Proof(figure, language, titled=True)
            fit = min(room.width() / proof.size.width(), room.height() / proof.size.height(), LARGEST_PROOF)
            image = proof.image(fit * ratio)
            image.setDevicePixelRatio(ratio)
            return image, proof.size_cm, sum(map(points_cut_off, figures_of(figure.drawing)))

        self._runner.submit(self, draw, self._show_proof, title="", owner=self)

    def _show_proof(self, proof: tuple[QImage, tuple[float, float], int]) -> None:
        image, (width, height), cut_off = proof
        self._preview.setPixmap(QPixmap.fromImage(image))
        self._size.setText(tr("As saved: {width:.1f} × {height:.1f} cm", width=width, height=height))
        beyond = plural("{n} point lies beyond the axes.", "{n} points lie beyond the axes.", cut_off)
        self.warning.setText(render(beyond) if cut_off else "")

    def done(self, result: int) -> None:
        if result == QDialog.DialogCode.Accepted and self.axes.problem.text():
            self.tabs.setCurrentWidget(self.axes)
            return
        self._runner.cancel(self)
        self._runner.cancel(self.panels.picker)
        if result == QDialog.DialogCode.Accepted:
            self.chosen.emit(self.edits(), self.colours.of_project)
        super().done(result)
