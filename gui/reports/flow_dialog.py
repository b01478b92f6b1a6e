"""The flow of patients, in the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLabel, QScrollArea, QWidget

from analysis.core.errors import Refusal
from analysis.core.files import write_whole
from analysis.core.options import Options
from analysis.core.text import current_language, listed, msg, render, tr
from analysis.design.sample import select_sample
from analysis.reports.flow import FlowChart
from analysis.reports.participants import Participants
from analysis.reports.places import WHOLE
from analysis.reports.privacy import without_patients
from analysis.reports.reported import as_reported
from analysis.reports.settings import read_settings
from analysis.results.result import Result
from gui.manual.dialog import Dialog
from gui.project.document import Document
from gui.project.report_settings import change_report
from gui.reports.choices import arm_choices, menu
from gui.reports.computing import Computed, Known, computing
from gui.reports.flow_diagram import WIDTH, FlowDiagram
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, em, refill, row
from gui.widgets.messages import label
from gui.widgets.save_dialog import ask_where_to_save

ZOOM = 1.2
IMAGES = {".png": "PNG", ".tif": "TIFF", ".svg": "SVG", ".pdf": "PDF"}


class FlowDialog(Dialog):
    def __init__(self, window: QWidget, document: Document, known: Known = lambda _: None) -> None:
        super().__init__(window, tr("Flow of patients"), "reports", "The flow of patients")
        self._document, self._runner = document, runner_of(window)
        self._known = known
        self.charts: list[FlowChart] = []
        self.arms = menu(arm_choices(document.table))
        self.arms.setAccessibleName(tr("Arms of the flow diagram"))
        chosen = read_settings(document.project.report).arms
        self.arms.setCurrentIndex(0 if chosen is None else max(self.arms.findData(chosen), 0))
        self.arms.currentIndexChanged.connect(self._choose_arms)
        sheet, area = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setStyleSheet("background: white; color: black")
        self._pictures = column(label(tr("Computing…")), on=sheet, margin=12)
        area.setWidget(sheet)
        buttons = QDialogButtonBox()
        self.copy_button = buttons.addButton(tr("Copy figure"), QDialogButtonBox.ButtonRole.ActionRole)
        self.save_button = buttons.addButton(tr("Save figure as…"), QDialogButtonBox.ButtonRole.ActionRole)
        buttons.addButton(tr("Close"), QDialogButtonBox.ButtonRole.RejectRole).setDefault(True)
        for button in (self.copy_button, self.save_button):
            button.setAutoDefault(False)
        self.copy_button.clicked.connect(self._copy)
        self.save_button.clicked.connect(self._ask_where)
        buttons.rejected.connect(self.reject)
        chooser = row(label(tr("Arms of the flow diagram")), self.arms, None)
        self.arms.setMinimumWidth(em(self, 14))
        column(chooser, area, buttons, on=self, margin=12, spacing=8)
        self.resize(round(WIDTH * ZOOM) + 80, min(em(self, 46), window.height() - 40))
        self._draw()

    def _choose_arms(self) -> None:
        change_report(self._document, arms=self.arms.currentData())
        self._draw()

    def _draw(self) -> None:
        language = current_language()
        self._allow(False)
        work = partial(_charts, computing(self._document, self._known, language), language)
        self._runner.submit(self, work, self._show, self._refuse, title="", owner=self)

    def _allow(self, allowed: bool) -> None:
        self.copy_button.setEnabled(allowed)
        self.save_button.setEnabled(allowed)

    def _refuse(self, refusal: Refusal) -> None:
        refill(self._pictures, label(refusal.message, wrap=True))

    def _show(self, charts: list[FlowChart]) -> None:
        self.charts = charts
        refill(self._pictures, *map(self._picture, charts))
        self._allow(True)

    def _picture(self, chart: FlowChart) -> QLabel:
        pixmap = QPixmap.fromImage(FlowDiagram(chart, current_language()).image(ZOOM * self.devicePixelRatio()))
        pixmap.setDevicePixelRatio(self.devicePixelRatio())
        picture = QLabel(alignment=Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, pixmap=pixmap)
        picture.setAccessibleName(chart.in_words)
        return picture

    def _copy(self) -> None:
        QApplication.clipboard().setImage(FlowDiagram(self.charts[0], current_language()).image())

    def _ask_where(self) -> None:
        folder = self._document.path.parent if self._document.path else None
        ask_where_to_save(self, tr("Save figure as…"), self.windowTitle(), IMAGES, self.save_to, folder)

    def save_to(self, path: Path) -> None:
        chart, language = self.charts[0], current_language()

        def work() -> None:
            write_whole(path, FlowDiagram(chart, language).file(path.suffix.lower()))

        self._runner.submit(path, work, lambda _: None, title=tr("Saving the figure"), vital=True)

    def done(self, result: int) -> None:
        self._runner.cancel(self)
        super().done(result)


def _charts(compute: Callable[[], Computed], language: str) -> list[FlowChart]:
    """Before any analysis, the diagram ends with the study's population."""
    computed = compute()
    study, numbered = computed.study, enumerate(computed.analyses.values(), 1)
    kept = ((n, each) for n, each in numbered if each.places.get(WHOLE) != "out")
    ran = {n: each for n, each in kept if isinstance(each.result, Result) and each.result.has_data}
    if not ran and not len(study.table):
        raise Refusal(msg("There are no rows to analyse."))
    ran = ran or {0: as_reported(Result("", select_sample(study.table, Options(), ()).flow, ()), study.table)}
    numbers, analyses = list(ran), without_patients(list(ran.values()))
    flows = [each.result.flow for each in analyses if isinstance(each.result, Result)]

    def named(positions: list[int]) -> str:
        several = msg("Analyses {numbers}", numbers=listed(numbers[at] for at in positions))
        return render(several if len(positions) > 1 else analyses[positions[0]].title, language)

    return Participants(flows, study).charts(named, language)
