"""A fourfold table that is typed in, as from an article, in place of data."""

from analysis.core.options import Choice, Number
from analysis.core.text import Message, msg
from analysis.design.sample import Flow

SOURCE = Choice(msg("From"), {"data": msg("The data"), "counts": msg("Four typed counts")})
FROM_DATA = ("source", ("data",))
LARGEST_COUNT = 10**8


def typed_count(label: Message) -> Number:
    return Number(label, 0, LARGEST_COUNT, when=("source", ("counts",)))


def typed_flow(total: int) -> Flow:
    return Flow((), total, total, patients=Flow((), total, total))
