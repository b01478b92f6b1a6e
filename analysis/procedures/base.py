"""What a procedure module provides, and how any of them is run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Action, Chosen, Options, changed, validate
from analysis.core.text import Text, joined, msg
from analysis.data.shielding import not_analysed, shielded
from analysis.data.subgroup import subgroup
from analysis.data.table import Table
from analysis.design.answers import with_answers
from analysis.results.result import Notice, Result


@dataclass(frozen=True)
class Procedure(Generic[Chosen]):
    options: type[Chosen]
    compute: Callable[[Table, Chosen], Result]
    # A key of `analysis.examples.EXAMPLES`, and options that suit it: the standard tests and the self-test run them.
    example: str
    example_options: Chosen
    # The model as the builder shows it while it is built. It runs on the GUI thread, on options that may be incomplete.
    equation: Callable[[Table, Chosen], Text] | None = None

    def run(self, table: Table, options: Chosen) -> Result:
        options = changed(options, id=options.id or table.id)
        validate(options)
        shield = shielded(subgroup(table, options.filter), options)
        if not shield.unread:
            return self._computed(shield.table, options)
        why = not_analysed(shield.unread)
        try:
            result = self._computed(shield.table, options)
        except Refusal as refusal:
            raise Refusal(joined(" ", (why, refusal.message)), question_on=refusal.question_on) from refusal
        return replace(result, notices=(*result.notices, Notice("identifying", why, level="info")))

    def _computed(self, table: Table, options: Chosen) -> Result:
        # An undefined figure is NaN, which results print as such; numpy need not warn about each.
        with np.errstate(all="ignore"):
            try:
                return self.compute(table, with_answers(table, options))
            except Refusal as refusal:
                refusal.replies = tuple(_for_analysis(reply, options) for reply in refusal.replies)
                raise
            except np.linalg.LinAlgError as error:
                raise Refusal(
                    msg("These data do not hold enough information for this model. Try fewer terms.")
                ) from error


def _for_analysis(reply: Action, options: Options) -> Action:
    """A model is fitted from its spec alone, so the reply to a question about a variable lacks the other options."""
    if reply.analysis or isinstance(reply.options, type(options)):
        return reply
    return replace(reply, options=changed(options, variables={**options.variables, **reply.options.variables}))
