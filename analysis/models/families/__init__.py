"""The families of models, one line each. Importing this loads none of them."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.core.errors import Refusal
from analysis.core.text import msg

if TYPE_CHECKING:
    from analysis.models.family import Family

# By the value of `model` in analysis files: the module that defines the family, and its title in a list.
FAMILIES = {
    "linear": ("linear", msg("A measurement (linear)")),
    "logistic": ("logistic", msg("Yes/no (logistic)")),
    "count": ("count", msg("A count or a rate (Poisson, negative binomial)")),
    "ordinal": ("ordinal", msg("Ordered grades (ordinal)")),
    "multinomial": ("multinomial", msg("Categories without an order (multinomial)")),
    "mixed": ("mixed", msg("A measurement, in groups (mixed model)")),
    "repeated": ("repeated", msg("A measurement, at planned visits (MMRM)")),
    "mixed_logistic": ("mixed_logistic", msg("Yes/no, in groups (mixed model)")),
    "mixed_count": ("mixed_count", msg("A count, in groups (mixed model)")),
    "gee_linear": ("gee", msg("A measurement, in groups (GEE)")),
    "gee_logistic": ("gee", msg("Yes/no, in groups (GEE)")),
    "gee_count": ("gee", msg("A count, in groups (GEE)")),
    "conditional_logistic": ("conditional_logistic", msg("Yes/no, in matched sets")),
    "cox": ("cox", msg("A time to an event (Cox)")),
}


@cache
def load_family(key: str) -> "Family[Any]":
    """The module's constant of the same name, in capitals."""
    if key not in FAMILIES:
        raise Refusal(msg("There is no model named “{name}”. Choose among {names}.", name=key, names=list(FAMILIES)))
    return getattr(import_module(f"{__name__}.{FAMILIES[key][0]}"), key.upper())
