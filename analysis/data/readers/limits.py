"""Sizes beyond which a file is refused, before memory is taken for it."""

from analysis.core.errors import Refusal
from analysis.core.text import msg

MOST_BYTES = 4 * 10**9
MOST_CELLS = 300_000_000
MOST_COLUMNS = 20_000
# python-calamine enforces this one itself.
MOST_SHEET_CELLS = 100_000_000


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise Refusal(msg("This file holds more than {limit} GB, which is the limit.", limit=MOST_BYTES // 10**9))


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise Refusal(msg("This table has {n} columns; the limit is {limit}.", n=columns, limit=MOST_COLUMNS))
    if rows * columns > MOST_CELLS:
        raise Refusal(
            msg(
                "This table has at least {rows} rows and {columns} columns; the limit is {limit} cells.",
                rows=rows,
                columns=columns,
                limit=MOST_CELLS,
            )
        )
