"""Buttons that make something of a result: a new variable or data set, or a sheet to hand to someone."""

from collections.abc import Callable
from dataclasses import dataclass, field

from analysis.core.options import Action
from analysis.core.text import Text
from analysis.data.steps import Derive
from analysis.data.table import Table
from analysis.results.result import Block


@dataclass(frozen=True)
class Prepare(Action):
    """It adds a variable to the data, and gives it the `role` in its options. `derive` names it in a language."""

    derive: Callable[[str], Derive] = field(kw_only=True)
    role: str = field(kw_only=True)


@dataclass(frozen=True)
class OpenData(Action):
    """It opens as a project of its own. `make` gets the grid's table, so that variables carry over as they are."""

    make: Callable[[Table], Table] = field(kw_only=True)
    name: Text = field(kw_only=True)
    # The options that have no bearing on the table.
    regardless_of: tuple[str, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class Handout:
    """One page about one patient, whom its title names."""

    title: Text
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class SaveHandouts(Action):
    make: Callable[[], list[Handout]] = field(kw_only=True)
    name: Text = field(kw_only=True)
