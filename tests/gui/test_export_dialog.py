"""Exporting a report from the window."""

from threading import Event

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from analysis.core.progress import checkpoint
from gui.reports import ExportDialog, dialog
from tests.reports.reading import paragraphs_of, tables_of

SMOKING = {"outcome": "low", "terms": ["smoke"]}


def open_dialog(user, *analyses):
    user.open_example("lbw")
    for options in analyses:
        user.analyse("logistic", options)
    user.menu("File", "Export a report…")
    return user.window.findChild(ExportDialog)


def test_the_chosen_analyses_go_to_word_in_another_language(user, qtbot, tmp_path):
    export = open_dialog(user, {"outcome": "low", "terms": ["age"]}, SMOKING, {"outcome": "bwt", "terms": ["age"]})
    assert not export.personal.isChecked()
    export.analyses.setCurrentRow(0)
    QTest.keyClick(export.analyses, Qt.Key.Key_Space)
    QTest.keyClicks(export.title, "Thesis")
    user.choose(export.language, "Français")
    user.screenshot("export")
    QTest.keyClick(export.title, Qt.Key.Key_Return)
    chooser = export.findChild(QFileDialog)
    chooser.setDirectory(str(tmp_path))
    with qtbot.waitSignal(export.exported, timeout=60_000):
        chooser.accept()
    path = tmp_path / "Thesis.docx"
    assert tables_of(path)[0][-1][1] == "2,02"
    assert ("Heading 1", "Méthodes statistiques") in paragraphs_of(path)
    assert "1 analysis could not be run" in export.status.text() and export.open_button.isVisible()
    user.press("Close", export)


def test_progress_shows_and_cancel_stops_the_export(user, qtbot, tmp_path, monkeypatch):
    stopped = Event()

    def endless(*arguments, **options):
        try:
            while not stopped.wait(0.005):
                checkpoint(0.5)
        finally:
            stopped.set()

    monkeypatch.setattr(dialog, "export_report", endless)
    export = open_dialog(user, SMOKING)
    export.export_to(tmp_path / "report.pdf")
    qtbot.waitUntil(lambda: export.progress.value() == 75, timeout=20_000)
    assert not export.export_button.isEnabled()
    user.press("Cancel", export)
    assert stopped.wait(20)


def test_a_folder_that_is_gone_gives_a_message_and_another_try(user, tmp_path):
    export = open_dialog(user, SMOKING)
    export.export_to(tmp_path / "gone" / "report.pdf")
    user.wait()
    assert "could not be saved" in export.status.text() and export.export_button.isEnabled()
    user.press("Cancel", export)
