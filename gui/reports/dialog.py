"""The dialog that composes a manuscript, shows its pages and exports it."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QSize, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QProgressBar, QTabWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import LANGUAGES, compose, current_language, joined, msg, plural, render, tr
from analysis.data.example_labels import in_language
from analysis.reports.outline import outline
from analysis.reports.places import WHOLE, moved, parts_of, whole_place
from analysis.reports.reported import Reported
from analysis.reports.settings import Place, read_settings
from analysis.reports.study import Study
from analysis.results.result import Result
from gui.manual.dialog import Dialog
from gui.project.document import Document
from gui.project.report_settings import change_report
from gui.reports.choices import ReportChoices, menu
from gui.reports.computing import Computed, Known, computing
from gui.reports.export import FORMATS, export_report, figure_folder
from gui.reports.placement import Entry, Placement
from gui.reports.preview import PagePreview
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import label
from gui.widgets.save_dialog import ask_where_to_save

Role = QDialogButtonBox.ButtonRole
FLOW = ":flow"
TYPING_PAUSE_MS = 150


class ExportDialog(Dialog):
    """What the user chooses here is kept in the project, as one change, when the dialog closes."""

    exported = Signal(Path)

    def __init__(self, window: QWidget, document: Document, known: Known = lambda _: None) -> None:
        super().__init__(window, tr("Export a report"), "reports", "Export a report")
        self._document, self._runner = document, runner_of(window)
        self._places = {analysis.id: analysis.places for analysis in document.project.analyses}
        self._known = known
        self._computed: Computed | None = None
        self._written: Path | None = None
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._show_progress)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._show_pages)
        self.choices = ReportChoices(self, read_settings(document.project.report), document.table)
        if document.path:
            self.choices.fields["title"].setPlaceholderText(document.path.stem)
        self.placement, self.preview = Placement(), PagePreview(self)
        self.size_label, self.status = label(role="muted"), label(wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Progress"))
        self.panel = self._make_panel()
        sides = row(self.panel, column(self.preview, self.size_label), spacing=12)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        column(sides, self.status, self.progress, self._make_buttons(), on=self, margin=12, spacing=8).setStretch(0, 1)
        self.resize(window.screen().availableSize().boundedTo(window.size()).boundedTo(self._usual_size()) * 0.96)
        self.choices.changed.connect(self._changed)
        self.placement.moved.connect(self._move)
        self.preview.laid_out.connect(self._show_size)
        self._runner.abandoned.connect(self._abandoned)
        self._compute()

    def _work(self) -> Callable[[], Computed]:
        return computing(self._document, self._known, self.language.currentData())

    def _compute(self) -> None:
        self._runner.submit(self, self._work(), self._take, self._failed, title="", owner=self)
        self._show_state(tr("Computing…"), busy=True)

    def _change_language(self) -> None:
        """Results are the same in every language, but an example's labels are not."""
        project = self._document.project
        if any(in_language(project, language) is not project for language in LANGUAGES):
            self._written = None
            self._compute()
        else:
            self._changed()

    def _usual_size(self) -> QSize:
        return QSize(em(self, 72), em(self, 48))

    def _make_panel(self) -> QWidget:
        self.format = menu(
            {suffix: compose("{name} ({suffix})", name=name, suffix=suffix) for suffix, name in FORMATS.items()}
        )
        self.language = menu(LANGUAGES)
        self.language.setCurrentIndex(self.language.findData(current_language()))
        self.personal = QCheckBox(tr("Include patient ids and per-row tables"))
        self.format.currentIndexChanged.connect(self._forget_file)
        self.language.currentIndexChanged.connect(self._change_language)
        self.personal.toggled.connect(self._changed)
        form, self.tabs = self.choices.form, QTabWidget()
        self.tabs.addTab(
            form(
                (tr("Document"), "full"),
                (tr("Title"), "title"),
                (tr("Format"), self.format),
                (tr("Language"), self.language),
                ("", self.personal),
            ),
            tr("Document"),
        )
        self.tabs.addTab(
            form(
                (tr("Study design"), "design"),
                (tr("Population"), "population"),
                (tr("Arms of the flow diagram"), "arms"),
            ),
            tr("Study"),
        )
        self.tabs.addTab(
            form(("", "diagnostics"), ("", "log"), ("", "notes"), (tr("Checklist"), "checklist")), tr("Appendix")
        )
        self.tabs.addTab(
            form(
                (tr("Journal style"), "journal"),
                (tr("Paper"), "paper"),
                (tr("Figures as numbered files"), "figure_files"),
                ("", "contents"),
            ),
            tr("Layout"),
        )
        panel = QWidget()
        column(self.tabs, self.placement, on=panel, spacing=8).setStretch(1, 1)
        return panel

    def _make_buttons(self) -> QDialogButtonBox:
        buttons = QDialogButtonBox()
        self.open_button = buttons.addButton(tr("Open the report"), Role.ActionRole)
        self.open_button.clicked.connect(self._open_report)
        self.export_button = buttons.addButton(tr("Export…"), Role.AcceptRole)
        for button in (self.open_button, self.export_button):
            # As the default button, it turns bold without asking for more room.
            button.setMinimumWidth(round(1.15 * button.sizeHint().width()))
        self.close_button = buttons.addButton("", Role.RejectRole)
        buttons.accepted.connect(self._ask_where)
        buttons.rejected.connect(self.reject)
        return buttons

    def _take(self, computed: Computed) -> None:
        self._computed = computed
        self._show_entries()
        self._show_pages()
        self._show_ready()

    def _move(self, identity: str, key: str, place: Place) -> None:
        if identity == FLOW:
            self.choices.set(flow=place)
        else:
            self._places[identity] = moved(self._places[identity], key, place)
            self._changed()

    def _changed(self) -> None:
        self._show_entries()
        self._pause.start()
        self._forget_file()

    def _forget_file(self) -> None:
        """The report that was written is no longer the one that is described."""
        self._written = None
        self._show_ready()

    def _show_entries(self) -> None:
        settings = self.choices.settings
        entries: list[Entry] = [(FLOW, msg("Flow diagram"), settings.flow, ())]
        for identity, analysis in self._computed.analyses.items() if self._computed else ():
            chosen, result = self._places[identity], analysis.result if isinstance(analysis.result, Result) else None
            noted = bool(analysis.note.strip())
            parts = parts_of(result, chosen, settings, noted=noted) if result else []
            shown = [part for part in parts if self.personal.isChecked() or not getattr(part.block, "personal", False)]
            entries.append((identity, analysis.title, whole_place(result, chosen), () if settings.full else shown))
        self.placement.show_entries(entries[settings.full :])

    def _chosen(self, computed: Computed) -> tuple[list[Reported], Study]:
        analyses = [replace(each, places=self._places[identity]) for identity, each in computed.analyses.items()]
        return analyses, replace(computed.study, settings=self.choices.settings)

    def _show_pages(self) -> None:
        if self._computed:
            analyses, study = self._chosen(self._computed)
            make = partial(outline, analyses, self.language.currentData(), study, personal=self.personal.isChecked())
            self.preview.show_outline(make)

    def _show_size(self) -> None:
        if pages := self.preview.pages:
            whole = plural("{n} page", "{n} pages", len(pages))
            main = [msg("main text: {n}", n=pages.main_text)] * (not self.choices.settings.full)
            self.size_label.setText(render(joined("  ·  ", [whole, *main])))

    def _show_ready(self) -> None:
        self._show_state("" if self._places else tr("This project has no analysis yet."))

    def _show_state(self, status: str, *, busy: bool = False) -> None:
        self.status.setText(status)
        self.status.setVisible(bool(status))
        self.progress.setVisible(busy)
        self.panel.setEnabled(not busy)
        self.export_button.setEnabled(
            not busy and any(each.get(WHOLE) != "out" or len(each) > 1 for each in self._places.values())
        )
        self.open_button.setVisible(self._written is not None and not busy)
        (self.open_button if self._written else self.export_button).setDefault(True)
        self.close_button.setText(tr("Cancel") if busy else tr("Close"))
        (self._poll.start if busy else self._poll.stop)()

    def _ask_where(self) -> None:
        suffix, project = self.format.currentData(), self._document.path
        name = self.choices.settings.title.strip() or (project.stem if project else tr("Statistical report"))
        # A workbook named after the project could be the ward's own file.
        name = tr("{name} - tables", name=name) if suffix == ".xlsx" else name
        formats = {suffix: render(FORMATS[suffix])}
        ask_where_to_save(self, self.windowTitle(), name, formats, self.export_to, project.parent if project else None)

    def export_to(self, path: Path) -> None:
        computed, compute = self._computed, self._work()
        language, personal = self.language.currentData(), self.personal.isChecked()

        def work() -> int:
            analyses, study = self._chosen(computed or compute())
            export_report(path, analyses, language, study, personal=personal)
            return sum(isinstance(each.result, Refusal) and each.places.get(WHOLE) != "out" for each in analyses)

        self._written = None
        self.progress.reset()
        self._runner.submit(self, work, partial(self._succeeded, path), self._failed, title="", vital=True)
        self._show_state(tr("Writing the report…"), busy=True)

    def _show_progress(self) -> None:
        for job in self._runner.jobs:
            if job.slot is self:
                self.progress.setValue(round(100 * (job.fraction or 0)))

    def _succeeded(self, path: Path, refused: int) -> None:
        self._written = path
        warning = plural(
            "{n} analysis could not be run; the report says why.",
            "{n} analyses could not be run; the report says why.",
            refused,
        )
        has_figures = bool(self.choices.settings.figure_files) and figure_folder(path).is_dir()
        figures = [msg("The figures are in “{name}”.", name=figure_folder(path).name)] * has_figures
        ready = msg("“{name}” is ready.", name=path.name)
        self._show_state(render(joined(" ", [ready, *figures, *[warning] * bool(refused)])))
        self.open_button.setFocus()
        self.exported.emit(path)

    def _failed(self, refusal: Refusal) -> None:
        self._show_state(render(refusal.message))

    def _abandoned(self, slot: Hashable) -> None:
        if slot is self:
            self._show_ready()

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written)))
        self.accept()

    def done(self, result: int) -> None:
        self._runner.cancel(self)
        self._pause.stop()
        self.preview.stop()
        analyses = self._document.project.analyses
        placed = tuple(structs.replace(each, places=self._places.get(each.id, each.places)) for each in analyses)
        change_report(self._document, placed, **structs.asdict(self.choices.settings))
        super().done(result)
