"""A result as plain text, for the terminal."""

from collections.abc import Iterator

from analysis.reports.written import WrittenTable, one_line, write_table
from analysis.results.result import Result, Sentences, flow_sentences
from analysis.results.table import ResultTable


def result_text(result: Result, language: str) -> str:
    return "\n\n".join("\n".join(lines) for lines in _paragraphs(result, language)) + "\n"


def _paragraphs(result: Result, language: str) -> Iterator[list[str]]:
    title = one_line(result.title, language)
    yield [title, "=" * len(title)]
    yield [one_line(line, language) for line in (*flow_sentences(result.flow), *result.facts)]
    for notice in result.notices:
        mark = "i" if notice.level == "info" else "!"
        why = [f"    {one_line(notice.why, language)}"] if notice.why else []
        yield [f"[{mark}] {one_line(notice.finding, language)}", *why]
    for block in result.blocks():
        if isinstance(block, ResultTable):
            yield _table_lines(write_table(block, language))
        elif isinstance(block, Sentences) and block.lines:
            yield [one_line(line, language) for line in block.lines]


def _table_lines(table: WrittenTable) -> list[str]:
    rows = [table.header, *(("  " * row.indent + row.cells[0], *row.cells[1:]) for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = (
        "  ".join(
            text.ljust(width) if left else text.rjust(width)
            for text, width, left in zip(row, widths, table.words, strict=True)
        ).rstrip()
        for row in rows
    )
    rule = "-" * (sum(widths) + 2 * (len(widths) - 1))
    return [table.title, rule, header, rule, *body, rule, *table.notes]
