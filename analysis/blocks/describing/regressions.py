"""The way from a simple comparison to the regression that can use every row of each patient."""

from collections.abc import Iterator

from analysis.core.options import Action, Options, Term, Value, with_variable
from analysis.core.text import msg


class _Regression(Options, frozen=True, kw_only=True):
    """The keys that every regression reads."""

    outcome: str = ""
    event: Value | None = None
    terms: tuple[Term, ...] = ()


def regression_on_all_rows(
    analysis: str, options: Options, outcome: str, term: str, event: Value | None = None, *, grouping: bool = True
) -> Iterator[Action]:
    declared = with_variable(options, term, type="categorical") if grouping else options
    shared = {name: getattr(declared, name) for name in Options.__struct_fields__}
    model = _Regression(outcome=outcome, event=event, terms=(term,), **shared)
    yield Action(msg("Use every row, in a regression that allows for patients"), model, analysis)
