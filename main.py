"""The command line. Without a command, it opens the window."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from analysis import version
from analysis.core import interpreter
from analysis.core.errors import Refusal
from analysis.core.text import LANGUAGES, Text, msg, render, set_language

if TYPE_CHECKING:
    from analysis.reports.reported import Reported
    from analysis.reports.study import Study

USAGE = """clinistat [FILE]
       clinistat run DATA ANALYSIS.json [--out FILE] [--lang en|fr] [REPORT OPTIONS]
       clinistat run PROJECT [--data NEW_DATA] [--out FILE] [--lang en|fr] [REPORT OPTIONS]
       clinistat self-test [--lang en|fr]"""
REFUSED, INTERRUPTED = 2, 130


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(msg("The command was not understood ({cause}). See clinistat --help.", cause=message))


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Fits work on cache-sized blocks, where BLAS's other threads only spin, and take cores from the window.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, or under the C locale, the streams would use a code page that lacks − and χ.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if not arguments:
            return _open_window(None)
        if arguments[:1] == ["run"]:
            return _run(_run_parser().parse_intermixed_args(arguments[1:]))
        return _self_test(arguments[1:]) if arguments[:1] == ["self-test"] else _window(arguments)
    except Refusal as refusal:
        _say(refusal.message)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED


def _window(arguments: list[str]) -> int:
    parser = Parser(prog="clinistat", usage=USAGE, epilog="See also: clinistat run --help")
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a data or project file to open")
    parser.add_argument("--version", action="store_true", help="print the version")
    asked = parser.parse_args(arguments)
    if asked.version:
        print("Clinistat", version())
        return 0
    return _open_window(asked.file)


def _open_window(file: Path | None) -> int:
    if _lacks_libraries():
        return 1
    # Already now, since collections while Qt loads would delay the start page.
    interpreter.set_for_the_window()
    from gui.startup.application import Application

    application = Application()
    application.start(file)
    return application.exec()


def _self_test(arguments: list[str]) -> int:
    parser = Parser(prog="clinistat self-test", description="Check that this installation is whole.")
    parser.add_argument("--lang", choices=list(LANGUAGES), default="en", help="the language of the summary")
    asked = parser.parse_args(arguments)
    if _lacks_libraries():
        return 1
    from gui.self_test import run_checks

    return run_checks(asked.lang)


def _lacks_libraries() -> bool:
    """Qt is imported only once it is known to load."""
    if sys.platform == "linux":
        from gui.startup.linux_libraries import obstacle

        if message := obstacle():
            _say(message)
            return True
    return False


def _run_parser() -> Parser:
    parser = Parser(prog="clinistat run", usage=USAGE)
    parser.add_argument("file", type=Path, metavar="DATA or PROJECT")
    parser.add_argument("analysis", nargs="?", type=Path, metavar="ANALYSIS.json", help="the analysis and its options")
    parser.add_argument("--data", type=Path, metavar="NEW_DATA", help="run the project on this file instead")
    parser.add_argument("--out", type=Path, metavar="FILE", help=".json, .html, .docx, .pdf or .R; by default, text")
    parser.add_argument("--lang", choices=list(LANGUAGES), default="en", help="the language of results and messages")
    report = parser.add_argument_group("report options")
    report.add_argument("--ids", action="store_true", help="let a report name individual patients")
    report.add_argument("--full", action="store_true", help="every table and figure, in place of the manuscript")
    report.add_argument("--appendix", action="store_true", help="add diagnostics, the cleaning log and a checklist")
    report.add_argument("--figures", choices=["png", "tif", "pdf", "svg"], help="also save figures as numbered files")
    report.add_argument("--paper", choices=["a4", "letter"], help="by default, the project's, or A4")
    return parser


def _run(asked: Namespace) -> int:
    interpreter.set_for_one_run()
    from analysis.commands.output import Output
    from analysis.commands.run import run_analysis, run_project

    set_language(asked.lang)
    is_project = asked.file.suffix.lower() == ".clinistat"
    if is_project == bool(asked.analysis) or (asked.data and not is_project):
        raise Refusal(
            msg("Give a data file and an analysis file, or else a .clinistat project with or without --data.")
        )
    output = Output(asked.out, asked.lang, partial(_export_report, asked))
    try:
        output.check([path for path in (asked.file, asked.analysis, asked.data) if path])
        if is_project:
            run_project(asked.file, asked.data, output, _say)
        else:
            run_analysis(asked.file, asked.analysis, output, _say)
    except MemoryError as error:
        raise Refusal(msg("This computer does not have enough free memory for that.")) from error
    except BrokenPipeError:
        pass  # As with `| head`: the reader has all that it wanted.
    except OSError as error:
        raise Refusal(msg("The result could not be written ({cause}).", cause=error.strerror or str(error))) from error
    return 0


def _export_report(asked: Namespace, path: Path, analyses: "list[Reported]", language: str, study: "Study") -> None:
    from gui.reports import export_report

    chosen = study.with_options(full=asked.full, appendix=asked.appendix, figures=asked.figures, paper=asked.paper)
    export_report(path, analyses, language, chosen, personal=asked.ids)


def _say(text: Text) -> None:
    print(render(text), file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
