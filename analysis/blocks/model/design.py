"""A model's design, where building it needs the outcome."""

from collections.abc import Iterable, Mapping

from analysis.blocks.model.fractional import with_searched_powers
from analysis.blocks.model.outcome import Outcome
from analysis.core.errors import Refusal
from analysis.core.options import Term, Variable
from analysis.core.text import msg
from analysis.design.matrix import Design, build_design, term_variables
from analysis.design.sample import Sample


def model_design(
    sample: Sample,
    terms: Iterable[Term],
    variables: Mapping[str, Variable],
    outcome: Outcome,
    *,
    drop_duplicates: bool = True,
) -> Design:
    """The design, once the powers of any fractional polynomial that has none have been searched for."""
    terms = tuple(terms)
    if outcome.name in term_variables(terms):
        raise Refusal(msg("“{name}” is the outcome, so it cannot explain itself.", name=sample[outcome.name].title))
    settled = with_searched_powers(sample, terms, variables, outcome)
    return build_design(sample, terms, settled, drop_duplicates=drop_duplicates)
