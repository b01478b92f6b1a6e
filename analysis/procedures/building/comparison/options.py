"""The options of a comparison: a pool of terms, and what each model leaves out of it."""

from typing import Annotated

import msgspec

from analysis.core.options import Custom, Form, Names, Record, Term, Terms, names_in
from analysis.core.text import msg
from analysis.design.matrix import Product, expand
from analysis.models.spec import ModelSpec

MOST_MODELS = 6


class Compared(Record, frozen=True, kw_only=True):
    name: str = ""
    # A term takes with it the interactions that it is part of.
    without: Annotated[tuple[Term, ...], Names] = ()
    # Forms that differ from those of the pool.
    forms: Annotated[dict[str, Form], Names] = msgspec.field(default_factory=dict)

    def holds(self, term: Product) -> bool:
        if len(term) == 1:
            return term[0] not in self.without and term not in self.without
        return not any(set(names_in(gone)) <= set(term) for gone in self.without)


class ComparisonOptions(ModelSpec, frozen=True, kw_only=True):
    terms: Annotated[tuple[Term, ...], Terms(msg("Terms to choose from"), required=True)] = ()
    models: Annotated[
        tuple[Compared, ...], msgspec.Meta(max_length=MOST_MODELS), Custom(msg("Models"), "compared_models")
    ] = ()

    @property
    def compared(self) -> tuple[Compared, ...]:
        """Until the user says otherwise, the first term alone (or none, if it is the only one) against them all."""
        terms = expand(self.terms)
        return self.models or (Compared(without=terms[1:] or terms), Compared())
