"""Composing and exporting a manuscript, and editing a table, from the window."""

from threading import Event

import openpyxl
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from analysis.core.progress import checkpoint
from analysis.data import project_file
from analysis.reports.items import TableItem
from gui.reports import ExportDialog, FlowDialog, dialog
from gui.results.table_dialog import NAME, TableDialog
from tests.reports.reading import paragraphs_of, tables_of
from tests.reports.thesis import ANALYSES, thesis

SMOKING = {"outcome": "low", "terms": ["smoke"]}
MAIN, APPENDIX, OUT = 1, 2, 3


def open_dialog(user, *analyses):
    user.open_example("lbw")
    for options in analyses:
        user.analyse("logistic", options)
    user.menu("File", "Export a report…")
    user.wait()
    return user.window.findChild(ExportDialog)


def place(tree, item, column):
    tree.scrollToItem(item)
    area = tree.visualRect(tree.indexFromItem(item, column))
    QTest.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=area.center())


def choose_in(qtbot, *titles):
    """Click through the menu that has popped up."""
    menu = QApplication.activePopupWidget()
    for title in titles:
        action = next(each for each in menu.actions() if each.text().startswith(title))
        QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
        if title != titles[-1]:
            qtbot.waitUntil(lambda shown=menu: QApplication.activePopupWidget() is not shown)
            menu = QApplication.activePopupWidget()


def test_the_chosen_analyses_go_to_word_in_another_language(user, qtbot, tmp_path):
    export = open_dialog(user, {"outcome": "low", "terms": ["age"]}, SMOKING, {"outcome": "bwt", "terms": ["age"]})
    assert not export.personal.isChecked()
    place(export.placement, export.placement.topLevelItem(1), OUT)
    title = export.choices.fields["title"]
    QTest.keyClicks(title, "Thesis")
    user.choose(export.language, "Français")
    user.wait()
    QTest.keyClick(title, Qt.Key.Key_Return)
    chooser = export.findChild(QFileDialog)
    chooser.setDirectory(str(tmp_path))
    with qtbot.waitSignal(export.exported, timeout=60_000):
        chooser.accept()
    path = tmp_path / "Thesis.docx"
    assert "2,02" in tables_of(path)[0][-1] and len(tables_of(path)) == 1
    assert tables_of(path)[0][-1][0] == "Oui" and user.window.document.table["smoke"].title == "Smoking"
    assert ("Heading 1", "Méthodes") in paragraphs_of(path)
    assert "1 analysis could not be run" in export.status.text() and export.open_button.isVisible()
    user.choose(export.format, export.format.itemText(1))
    assert export.export_button.isDefault() and not export.open_button.isVisible()
    user.press("Close", export)


def test_the_preview_follows_the_switches_which_the_project_keeps(user, qtbot, tmp_path):
    user.window.document.reset(thesis(ANALYSES[:4]))
    user.wait()
    user.menu("File", "Export a report…")
    user.wait()
    export = user.window.findChild(ExportDialog)
    tree, preview = export.placement, export.preview

    def tables():
        return [each.caption.label for each in preview.pages.outline.items if isinstance(each, TableItem)]

    assert tables() == ["1", "2", "3", "4"] and "main text" in export.size_label.text()
    tree.topLevelItem(2).setExpanded(True)
    with qtbot.waitSignal(preview.laid_out):
        place(tree, tree.topLevelItem(2).child(1), APPENDIX)
    assert tables() == ["1", "2", "3", "A1"]
    preview.verticalScrollBar().setValue(preview.verticalScrollBar().maximum())
    qtbot.waitUntil(lambda: len(preview.pages) - 1 in preview.images)
    tree.setCurrentItem(tree.topLevelItem(3))
    with qtbot.waitSignal(preview.laid_out):
        QTest.keyClick(tree, Qt.Key.Key_Space)
    assert tables() == ["1", "2", "A1", "A2"]
    export.tabs.setCurrentIndex(3)
    user.choose(export.choices.fields["paper"], "Letter")
    user.press("Close", export)
    project_file.save(user.window.document.project, tmp_path / "kept.clinistat")
    kept = project_file.load(tmp_path / "kept.clinistat")
    assert kept.report == {"paper": "letter"} and kept.analyses[2].places == {"": "appendix"}
    user.window.document.undo_stack.undo()
    assert user.window.document.project.report == {}


def test_the_flow_of_patients_shows_in_the_window_before_any_analysis(user, tmp_path):
    user.window.document.reset(thesis(()))
    user.wait()
    user.menu("View", "Flow of patients…")
    user.wait()
    flow = user.window.findChild(FlowDialog)
    assert flow.charts[0].trunk[-1].remaining == ("Study population: 182 patients",) and not flow.charts[0].arms
    user.choose(flow.arms, "Smoking")
    user.wait()
    assert [arm[0] for arm in flow.charts[0].arms] == ["112 patients", "70 patients"]
    flow.save_to(tmp_path / "flow.svg")
    user.wait()
    assert "consent withdrawn" in (tmp_path / "flow.svg").read_text("utf-8")
    user.press("Close", flow)


def test_a_table_is_edited_styled_placed_and_sent_to_excel_from_its_menu(user, qtbot, tmp_path):
    user.open_example("lbw")
    key = user.analyse("logistic", SMOKING).main_table.key

    def pick(*titles):
        user.click(user.block(key).menu_button)
        choose_in(qtbot, *titles)
        user.wait()

    def last_row():
        cells = user.block(key).table.cells
        return [cells.text(cells.rowCount() - 1, column) for column in range(cells.columnCount())]

    pick("Rename, group or hide…")
    editor = user.window.findChild(TableDialog)
    editor.rows.setFocus()
    editor.rows.setCurrentCell(editor.rows.rowCount() - 1, NAME)
    QTest.keyClick(editor.rows, Qt.Key.Key_F2)
    QTest.keyClicks(editor.rows.focusWidget(), "Smokers")
    QTest.keyClick(editor.rows.focusWidget(), Qt.Key.Key_Return)
    QApplication.processEvents()
    editor.rows.selectAll()
    QTest.keyClicks(editor.heading, "Habits")
    user.click(editor.group_button)
    QTest.keyClick(editor.columns["p"], Qt.Key.Key_Space)
    user.screenshot("table-editor")
    user.press("OK", editor)
    pick("Journal style", "Lancet")
    assert last_row()[0] == "Smokers" and last_row()[-2:] == ["2·02", "1·08–3·78"]
    assert user.block(key).table.cells.text(0, 0) == "Habits"
    pick("In the manuscript", "Appendix")
    figure = user.wait().main_figure.key
    user.click(user.block(figure).figure.menu_button)
    choose_in(qtbot, "In the manuscript", "Out")
    assert user.page.analysis.places == {key: "appendix", figure: "out"}
    pick("Copy as numbers")
    assert QApplication.clipboard().text().splitlines()[-1].split("\t")[-3].replace(",", ".").startswith("2.0219")
    pick("Save as an Excel")
    chooser = user.window.findChild(QFileDialog)
    chooser.setDirectory(str(tmp_path))
    chooser.accept()
    user.wait()
    rows = openpyxl.load_workbook(next(tmp_path.glob("*.xlsx"))).active.iter_rows(values_only=True)
    assert abs(next(row for row in rows if row[0] == "Smokers")[-3] - 30 * 86 / (44 * 29)) < 1e-6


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
    qtbot.waitUntil(lambda: export.progress.value() == 50, timeout=20_000)
    assert not export.export_button.isEnabled()
    user.press("Cancel", export)
    assert stopped.wait(20)


def test_a_folder_that_is_gone_gives_a_message_and_another_try(user, tmp_path):
    export = open_dialog(user, SMOKING)
    export.export_to(tmp_path / "gone" / "report.pdf")
    user.wait()
    assert "could not be saved" in export.status.text() and export.export_button.isEnabled()
    user.press("Close", export)
