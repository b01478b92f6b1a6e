"""How a user describes the random part of a model."""

from typing import Annotated

from analysis.core.options import Names, Record, names_in


class RandomEffect(Record, frozen=True, kw_only=True):
    """One way of grouping the rows, and what may differ between its groups."""

    # A variable or, for nested groups, the variables from the outermost to the innermost.
    group: Annotated[str | tuple[str, ...], Names] = ""
    slopes: Annotated[tuple[str, ...], Names] = ()
    intercept: bool = True
    correlated: bool = True

    @property
    def path(self) -> tuple[str, ...]:
        """The grouping variables; empty until one is chosen."""
        return tuple(filter(None, names_in(self.group)))
