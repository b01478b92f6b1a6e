"""`clinistat run`: one analysis of a data file, or every analysis of a project."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from analysis.commands.output import Output
from analysis.commands.remedy import with_remedy
from analysis.commands.request import read_request
from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json
from analysis.core.text import Message, joined, msg
from analysis.data.readers import load_reader, read_file
from analysis.data.readers.settings import Imported, NoSuchSheet, Settings, SeveralSheets
from analysis.data.table import Table
from analysis.procedures.registry import load
from analysis.reports.reported import Reported
from analysis.reports.study import Study

# Receives what the user should know beside the result, such as the cells read as missing.
Remark = Callable[[Message], None]


def run_analysis(data: Path, analysis: Path, output: Output, remark: Remark) -> None:
    request = read_request(analysis)
    # Imports hold the interpreter, and reading leaves it free: the procedure's are made while the file is read.
    load_reader(data)
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load, request.procedure)
        imported = read_file(data, request.settings)
    procedure, table = loading.result(), _prepared(imported)
    options = from_json(procedure.options, request.options)
    for name in (*request.settings.columns, *options.variables):
        _ = table[name]
    try:
        if output.is_script:
            output.write_script(table, [(request.procedure, request.options, "")])
        else:
            output.write_one(Reported(procedure.run(table, options), procedure=request.procedure))
    except Refusal as refusal:
        raise with_remedy(refusal, table, options) from refusal
    for note in imported.notes:
        remark(note.message)


def _prepared(imported: Imported) -> Table:
    if not imported.steps:
        return imported.table
    from analysis.data.sheet import Sheet

    return Sheet(imported.table).replayed(imported.steps).analysed


def run_project(path: Path, data: Path | None, output: Output, remark: Remark) -> None:
    from analysis.data import project_file
    from analysis.data.example_labels import in_language
    from analysis.data.project import replay
    from analysis.data.replace import failures, joins_read_again, replace_data
    from analysis.reports.project_results import ProjectResults

    project = project_file.load(path)
    if not project.analyses:
        raise Refusal(msg("“{name}” holds no analysis.", name=path.name))
    if data is None:
        project = in_language(project, output.language)
        sheet = replay(project)
        remarks = list(failures(sheet))
    else:
        imported = _read_again(data, from_json(Settings, project.settings))
        replacement = replace_data(project, imported.table, joins=joins_read_again(project, data))
        sheet = replacement.sheet
        remarks = [*replacement.problems, *replacement.remarks, *_still_true(imported, replacement.project.source)]
    if output.is_script:
        asked = ((each.procedure, each.options, each.name) for each in project.analyses)
        for message in (*output.write_script(sheet.analysed, asked), *remarks):
            remark(message)
        return
    results = ProjectResults(project.analyses, sheet.analysed, colours=project.colours)
    analyses = list(map(results.reported, project.analyses))
    output.write_all(analyses, Study.of(project, sheet, path.stem), remarks)
    for message in remarks:
        remark(message)
    refused = [
        msg("Analysis {number} could not be run. {cause}", number=number, cause=each.result.message)
        for number, each in enumerate(analyses, 1)
        if isinstance(each.result, Refusal)
    ]
    if refused:
        raise Refusal(joined("\n", refused))


def _still_true(imported: Imported, source: Table) -> list[Message]:
    """The reader's notes, less those on words that the project keeps as categories."""
    kept = {each.name for each in imported.table.columns if each.missing and not source[each.name].missing}
    return [note.message for note in imported.notes if not (note.switch == "missing_words" and note.column in kept)]


def _read_again(data: Path, settings: Settings) -> Imported:
    """A workbook without the project's sheet is still read if only one of its sheets holds data."""
    try:
        return read_file(data, settings)
    except NoSuchSheet as absent:
        try:
            return read_file(data, changed(settings, sheet=None))
        except SeveralSheets:
            raise absent from None
