"""What a procedure module provides, and how any of them is run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Chosen, Options, changed, validate
from analysis.core.text import Text, joined, msg
from analysis.data.shielding import not_analysed, shielded
from analysis.data.subgroup import subgroup
from analysis.data.table import Table
from analysis.design.answers import with_answers
from analysis.results.drawing import figures_wanted
from analysis.results.result import Notice, Result

Computed = TypeVar("Computed")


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
            except np.linalg.LinAlgError as error:
                raise Refusal(
                    msg("These data do not hold enough information for this model. Try fewer terms.")
                ) from error


_latest: WeakKeyDictionary[Table, dict[str, tuple[Any, Any]]] = WeakKeyDictionary()
_latest_lock = Lock()


def remembered(table: Table, slot: str, key: Any, compute: Callable[[], Computed]) -> Computed:
    """Reuse the slot's last value while the table and `key` stay the same, so that dragging a handle refits nothing.

    The value must not refer to `table` itself, or neither is ever freed.
    """
    key = key, figures_wanted()
    with _latest_lock:
        slots = _latest.setdefault(table, {})
        last = slots.get(slot)
        if last is not None and last[0] == key:
            return last[1]
        slots.pop(slot, None)
    del last
    value = compute()
    slots[slot] = key, value
    return value


@dataclass(frozen=True)
class Keep:
    """`remembered`, for a result in several parts: each depends on the options that shape the fit, and on its own."""

    table: Table
    options: Options
    procedure: str
    fitted: tuple[str, ...]

    def __call__(self, part: str, compute: Callable[[], Computed], *fields: str) -> Computed:
        key = [getattr(self.options, field) for field in (*self.fitted, *fields)]
        return remembered(self.table, f"{self.procedure} {part}", key, compute)
