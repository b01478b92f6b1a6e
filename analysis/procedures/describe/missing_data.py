"""Missing values: how many, in which combinations, and how the rows that a model leaves out differ from the rest."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.describing.comparison import Presentation, comparison_table
from analysis.blocks.describing.groups import Groups, described, is_measured, limited_factor
from analysis.blocks.model.left_out import MissingDataOptions
from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import compose, msg, plural
from analysis.data.table import Column, Kind, Table
from analysis.design.sample import id_name, select_sample
from analysis.procedures.base import Procedure
from analysis.results.fields import VARIABLE
from analysis.results.figure import Axis, Figure, Points, Segments, category_axis
from analysis.results.result import Answer, Block, Result, Section, Sentences
from analysis.results.table import GRID_ROWS, Field, ResultTable

MOST_PATTERNS = 20
MOST_PLOTTED = 30
COUNT, SHARE = Field("n", msg("Rows"), "integer"), Field("share", "%", "percent")


def compute(table: Table, options: MissingDataOptions) -> Result:
    names = list(dict.fromkeys(options.names or table.names))
    sample = select_sample(table, options, (), [*names, *options.others])
    columns = [sample[name] for name in names]
    gapped = sorted((column for column in columns if not column.present.all()), key=lambda one: one.present.sum())
    complete = np.logical_and.reduce([column.present for column in columns])
    blocks: list[Block] = [
        _summary(complete),
        _counts([*gapped, *(each for each in columns if each not in gapped)], table),
    ]
    if gapped:
        blocks += [_chart(gapped[:MOST_PLOTTED]), _patterns(gapped, table)]
    sections = [Section(msg("What is missing"), tuple(blocks))]
    methods = [msg("Missing values were counted for each variable and each combination of variables.")]
    compared = [
        each
        for each in described(sample, options, [*names, *options.others])
        if _comparable(each, id_name(table, options))
    ]
    if gapped and complete.any() and compared:
        sections.append(
            Section(msg("Who is left out"), (_comparison(compared, complete, not sample.flow.repeats_patients),))
        )
        methods.append(msg("Complete and incomplete rows were compared by standardised mean differences."))
    return Result(
        msg("Missing values"), sample.flow, tuple(sections), methods=tuple(methods), answer=Answer(supporting=True)
    )


def _summary(complete: NDArray[np.bool_]) -> Sentences:
    left_out = int(np.count_nonzero(~complete))
    line = plural(
        "A model with all these variables would leave out {n} row of {total} ({share:percent}).",
        "A model with all these variables would leave out {n} rows of {total} ({share:percent}).",
        left_out,
        total=len(complete),
        share=left_out / len(complete),
    )
    return Sentences("summary", (line if left_out else msg("No value is missing."),))


def _counts(columns: list[Column], table: Table) -> ResultTable:
    gaps = np.add.reduce([~column.present for column in columns], dtype=np.int32)
    rows = []
    for column in columns:
        checkpoint()
        missing = np.flatnonzero(~column.present)
        counts = {"n": len(missing), "share": len(missing) / len(table), "alone": int((gaps[missing] == 1).sum())}
        rows.append({"variable": column.title, **counts, GRID_ROWS: table.rows[missing]})
    fields = (
        VARIABLE,
        Field("n", msg("Missing"), "integer"),
        SHARE,
        Field("alone", msg("Rows regained without it"), "integer"),
    )
    reading = msg("“Rows regained” counts the rows that lack this variable and no other. Click a line to see its rows.")
    return ResultTable("counts", msg("By variable"), fields, rows, help=reading)


def _chart(columns: list[Column]) -> Figure:
    shares, heights = np.array([1 - column.present.mean() for column in columns]), np.arange(len(columns), dtype=float)
    return Figure(
        "shares",
        msg("Share of values missing"),
        Axis(msg("Missing"), limits=(0, min(1.02, 1.1 * shares.max())), percent=True),
        category_axis("", [column.title for column in columns], reverse=True),
        (Segments(np.zeros_like(shares), heights, shares, heights), Points(shares, heights)),
        help=msg("The variables at the top cost a model the most rows."),
        wide=True,
        rows=len(columns),
    )


def _patterns(columns: list[Column], table: Table) -> ResultTable:
    packed = np.ascontiguousarray(np.packbits([~column.present for column in columns], axis=0).T)
    keys = packed.view(f"V{packed.shape[1]}").ravel() if packed.shape[1] > 1 else packed.ravel()
    checkpoint()
    _, examples, patterns, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")
    rows = []
    for pattern in commonest[:MOST_PATTERNS]:
        checkpoint()
        lacking = [column.title for column in columns if not column.present[examples[pattern]]]
        name = compose("{names}", names=lacking) if lacking else msg("Nothing (complete rows)")
        size = {"n": int(counts[pattern]), "share": counts[pattern] / len(table)}
        rows.append({"lacking": name, **size, GRID_ROWS: table.rows[patterns == pattern]})
    if rest := int(counts[commonest[MOST_PATTERNS:]].sum()):
        rows.append({"lacking": msg("Other combinations"), "n": rest, "share": rest / len(table)})
    reading = msg("Variables that go missing together often share a cause, such as one visit or one blood sample.")
    fields = (Field("lacking", msg("What is missing"), "text"), COUNT, SHARE)
    return ResultTable("patterns", msg("By combination"), fields, rows, help=reading)


def _comparable(column: Column, identity: str) -> bool:
    """Ids and free text have nothing to summarise."""
    if column.name == identity or column.kind is Kind.TEXT or column.identifying or not column.present.any():
        return False
    with suppress(Refusal):
        return is_measured(column) or bool(limited_factor(column).levels)
    return False


def _comparison(columns: list[Column], complete: NDArray[np.bool_], independent: bool) -> ResultTable:
    groups = Groups((~complete).astype(np.int32), (msg("Analysed"), msg("Left out")))
    reading = msg(
        "A standardised difference (SMD) above 0.1 or 0.2 suggests that the rows left out are not a random part of the "
        "sample. With few of them, large differences also arise by chance. No comparison can show whether the missing "
        "values themselves differ."
    )
    presentation = Presentation(overall=False, tests=independent, differences=True)
    return comparison_table(
        "comparison", msg("Rows analysed and rows left out"), columns, groups, presentation, reading
    )


PROCEDURE = Procedure(MissingDataOptions, compute, "lbw", MissingDataOptions(names=("low", "age", "lwt", "smoke")))
