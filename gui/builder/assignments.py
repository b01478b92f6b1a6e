"""How options change when variables are given a role, or lose it."""

from collections.abc import Sequence
from typing import Any

from analysis.blocks.model.options import ModelOptions
from analysis.core.options import (
    LevelOf,
    Options,
    Term,
    Terms,
    Variable,
    changed,
    controls,
    names_in,
    with_variable,
)
from analysis.data.table import Table
from analysis.models.kinds import as_followed, outcome_kind
from analysis.models.spec import ModelSpec


def takes_several(options: Options, field: str) -> bool:
    return isinstance(getattr(options, field), tuple)


def takes_interactions(options: Options, field: str) -> bool:
    control = controls(type(options))[field]
    return isinstance(control, Terms) and control.interactions and takes_several(options, field)


def held(options: Options, field: str) -> tuple[Term, ...]:
    value = getattr(options, field)
    return value if isinstance(value, tuple) else (value,) if value else ()


def assign(options: Options, field: str, terms: Sequence[Term], position: int | None = None) -> Options:
    """Add terms to a role or, with `position`, put them there. An interaction brings its variables with it."""
    terms = [term for term in terms if isinstance(term, str) or takes_interactions(options, field)]
    if not takes_several(options, field):
        return _holding(options, field, terms[:1]) if terms else options
    before = held(options, field)
    if position is None:
        ordered = [*before, *(name for term in terms for name in names_in(term)), *terms]
    else:
        others = [term for term in before[:position] if term not in terms]
        ordered = [*others, *terms, *before[position:]]
    distinct: dict[frozenset[str], Term] = {}
    for term in ordered:
        distinct.setdefault(frozenset(names_in(term)), term)
    return _holding(options, field, list(distinct.values()))


def suited_to_outcome(options: Options, table: Table) -> Options:
    if followed := as_followed(options, table):
        return followed
    if not isinstance(options, ModelSpec) or options.outcome not in table:
        return options
    return options.suited_to(outcome_kind(table[options.outcome], options.variable(options.outcome)))


def unassign(options: Options, field: str, terms: Sequence[Term]) -> Options:
    """A term takes with it the interactions that it is part of."""
    gone = [set(names_in(term)) for term in terms]
    kept = [term for term in held(options, field) if not any(names <= set(names_in(term)) for names in gone)]
    remaining = _holding(options, field, kept)
    return remaining.within_terms() if field == "terms" and isinstance(remaining, ModelOptions) else remaining


def _holding(options: Options, field: str, terms: Sequence[Term]) -> Options:
    if tuple(terms) == held(options, field):
        return options
    value = tuple(terms) if takes_several(options, field) else terms[0] if terms else ""
    # The level chosen for one variable means nothing for the next.
    levels = {
        name: None
        for name, control in controls(type(options)).items()
        if isinstance(control, LevelOf) and control.role == field
    }
    return changed(options, **{field: value}, **levels)


def declare(options: Options, name: str, **settings: Any) -> Options:
    variables = with_variable(options, name, **settings).variables
    return changed(options, variables={key: each for key, each in variables.items() if each != Variable()})
