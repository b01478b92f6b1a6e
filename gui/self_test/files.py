"""The checks that read and write files. Each imports its libraries itself, so that one that is absent fails alone."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from analysis import RESOURCES
from analysis.core.text import msg, render
from analysis.data.examples import EXAMPLES
from analysis.procedures import registry
from gui.self_test.check import Check, expect

if TYPE_CHECKING:
    from analysis.results.result import Result

SAMPLES = RESOURCES / "self_test"
READ = (".csv", ".xlsx", ".xls", ".ods", ".dta", ".sav", ".zsav", ".por", ".xpt", ".rds", ".rdata", ".parquet")
EXPORTED = (".csv", ".xlsx", ".dta", ".sav")
REPORTS = {".docx": b"PK\x03\x04", ".pdf": b"%PDF", ".html": b"<!doctype html", ".xlsx": b"PK\x03\x04"}
FIGURES = (".png", ".tif", ".svg")
# What every sample holds.
WEIGHTS = [61.5, 72.25, 80.5, 55.75]
GROUPS = ["traité", "témoin", "témoin", "traité"]
# These formats cannot hold accents; and these hold an instant with its time zone, which takes a database of zones.
ASCII_ONLY, ZONED = (".por", ".xpt"), (".rds", ".parquet")
LOCAL_TIME = "2024-07-01 10:30"


def checks(scratch: Path) -> Iterator[Check]:
    for suffix in READ:
        yield Check(msg("Data are read from {suffix}", suffix=suffix), partial(_reads, SAMPLES / f"sample{suffix}"))
    for suffix in EXPORTED:
        yield Check(msg("Data are exported to {suffix}", suffix=suffix), partial(_exports, scratch / f"data{suffix}"))
    for suffix in REPORTS:
        title = msg("A report is exported to {suffix}", suffix=suffix)
        yield Check(title, partial(_reports, scratch / f"report{suffix}"))
    for suffix in FIGURES:
        title = msg("A figure is exported to {suffix}", suffix=suffix)
        yield Check(title, partial(_saves_figure, scratch / f"figure{suffix}"))
    yield Check(msg("Logistic regression gives the textbook’s figures"), _is_right)


def _reads(path: Path) -> None:
    from analysis.data.readers import read_table

    weight, group, *others = read_table(path).columns
    expect(weight.numbers.tolist(), WEIGHTS)
    groups = [name.replace("é", "e") for name in GROUPS] if path.suffix in ASCII_ONLY else GROUPS
    expect([render(group.cell(row)) for row in range(len(group))], groups)
    if path.suffix in ZONED:
        expect(render(others[0].cell(0), "en")[: len(LOCAL_TIME)], LOCAL_TIME)


def _exports(path: Path) -> None:
    from analysis.data.export import export_table
    from analysis.data.table import make_table

    export_table(make_table(weight=WEIGHTS, arm=GROUPS), path)
    _reads(path)


@cache
def _result() -> "Result":
    procedure = registry.load("logistic")
    return procedure.run(EXAMPLES[procedure.example].read(), procedure.example_options)


def _reports(path: Path) -> None:
    from analysis.reports.reported import Reported
    from gui.reports import export_report

    export_report(path, [Reported(_result())], "fr")
    signature = REPORTS[path.suffix]
    expect(path.read_bytes()[: len(signature)].lower(), signature.lower())


def _saves_figure(path: Path) -> None:
    from analysis.reports.figure_edits import Print
    from analysis.results.figure import Figure
    from gui.plots.printing import save_figure

    figure = next(block for block in _result().blocks() if isinstance(block, Figure))
    save_figure(Print(figure), path, "fr")
    expect(QImage(str(path)).isNull(), False)


def _is_right() -> None:
    """Hosmer and Lemeshow's model of low birth weight by smoking: a library that computes wrongly would show here."""
    from analysis.core.options import from_json

    procedure = registry.load("logistic")
    result = procedure.run(EXAMPLES["lbw"].read(), from_json(procedure.options, {"outcome": "low", "terms": ["smoke"]}))
    slope = result["coefficients"].rows[-1]
    expect((round(slope["estimate"], 4), round(slope["se"], 4)), (0.7041, 0.3196))
