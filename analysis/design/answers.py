"""A variable with several answers enters an analysis as a yes/no variable for each answer."""

from collections.abc import Iterator
from itertools import product

from analysis.core.errors import Refusal
from analysis.core.options import Chosen, Role, Term, Terms, changed, controls, names_in
from analysis.core.text import msg
from analysis.data.questions import answered, require_settled
from analysis.data.several import means_none
from analysis.data.table import Table


def with_answers(table: Table, options: Chosen) -> Chosen:
    """The options with each such variable replaced by its answers, which the table finds by their names."""
    several = {column.name: column for column in table.columns if column.several}

    def names(name: str, *, as_terms: bool) -> list[str]:
        if name not in several:
            return [name]
        column = answered(several[name], options.variable(name))
        require_settled(column)
        # In a model, having none is what each answer is compared with, and an answer that nobody gave says nothing.
        return [
            answer.name
            for answer in column.answers
            if not as_terms or (not means_none(answer.word) and len(answer.without_unused_levels().levels) > 1)
        ] or [name]

    def expanded(term: Term, *, as_terms: bool) -> Iterator[Term]:
        for parts in product(*(names(name, as_terms=as_terms) for name in names_in(term))):
            yield parts[0] if isinstance(term, str) else parts

    changes = {}
    for field, control in controls(type(options)).items() if several else ():
        value = getattr(options, field)
        if not isinstance(control, Role) or not control.applies(options):
            continue
        if isinstance(value, tuple):
            terms = (each for term in value for each in expanded(term, as_terms=isinstance(control, Terms)))
            changes[field] = tuple(dict.fromkeys(terms))
        elif value in several and several[value].answers:
            message = msg(
                "“{name}” holds several answers, and “{role}” takes one. Choose one of its answers, such as {answer}.",
                name=several[value].title,
                role=control.label,
                answer=several[value].answers[0].name,
            )
            raise Refusal(message)
    return changed(options, **changes) if changes else options
