"""A model in words: its equation for the builder, and its terms for a report's methods."""

from collections.abc import Iterable, Iterator

from analysis.core.options import Variable
from analysis.core.text import Text, compose, joined, listed, msg, plural
from analysis.data.table import Table
from analysis.design.coding import Coding, Factor, Linear, QuantileGroups
from analysis.design.curved import FractionalPolynomial, Logarithm, Spline
from analysis.design.matrix import Design, expand
from analysis.design.sample import is_categorical
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec

# The builder has room for fewer still, and ends a long equation with an ellipsis.
MOST_TERMS_WRITTEN = 50
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPTS)


def equation(table: Table, options: ModelSpec) -> Text:
    left = compose(options.family.scale(options).formula, y=options.outcome or "y")
    return compose("{left} = {right}", left=left, right=linear_predictor(table, options))


def linear_predictor(table: Table, options: ModelSpec) -> Text:
    """Reads no values, so it costs nothing on a million rows. A term in brackets has several coefficients."""
    parts: list[Text] = ["β₀"]
    for number, term in enumerate(expand(options.terms)[:MOST_TERMS_WRITTEN], 1):
        product = joined(" × ", (_symbol(table, name, options.variable(name)) for name in term))
        parts.append(compose("β{number}\u00a0{product}", number=subscript(number), product=product))
    return joined(" + ", parts)


def _symbol(table: Table, name: str, variable: Variable) -> Text:
    if name in table and is_categorical(table[name], variable):
        return f"[{name}]"
    if variable.form == "log":
        return f"ln({name})"
    symbol: Text = name
    if variable.center:
        center = msg("mean") if variable.center == "mean" else compose("{x:exact}", x=variable.center)
        symbol = compose("({name} − {center})", name=name, center=center)
    if variable.per not in (None, 1):
        symbol = compose("{symbol}/{per:exact}", symbol=symbol, per=variable.per)
    forms = {
        "linear": symbol,
        "quadratic": compose("[{x}, {x}²]", x=symbol),
        "spline": msg("[spline of {name}]", name=name),
        "fp": msg("[powers of {name}]", name=name),
        "quantiles": msg("[groups of {name}]", name=name),
    }
    return forms[variable.form]


def term_methods(design: Design, outcome: Outcome) -> tuple[Text, ...]:
    """The outcome is named, since a manuscript's Methods tell of several models."""
    if not design.terms:
        return ()
    said = {"outcome": outcome.subject, "terms": listed(map(design.term_title, design.terms))}
    included = plural(
        "The model of {outcome} had {terms} as its only term.",
        "The model of {outcome} included {terms}.",
        len(design.terms),
        **said,
    )
    return included, *coding_methods(design.codings.values())


def coding_methods(codings: Iterable[Coding]) -> Iterator[Text]:
    """Variables that have the same reference are named together, in one sentence for all."""
    by_reference: dict[Text, list[str]] = {}
    for coding in codings:
        if isinstance(coding, Factor) and not isinstance(coding, QuantileGroups):
            by_reference.setdefault(coding.describe(coding.typical), []).append(coding.title)
        else:
            yield from _form_methods(coding)
    if references := [msg("“{level}” ({names})", level=level, names=names) for level, names in by_reference.items()]:
        yield plural(
            "The reference category was {references}.",
            "The reference categories were {references}.",
            len(references),
            references=references,
        )


def _form_methods(coding: Coding) -> Iterator[Text]:
    name = coding.title
    if isinstance(coding, QuantileGroups):
        yield msg("{name} was cut at its quantiles ({cuts:short}).", name=name, cuts=coding.cuts.tolist())
    elif isinstance(coding, Linear):
        if coding.center or coding.per != 1:
            yield msg("{name} entered as {form}.", name=name, form=coding.scaled_title)
    elif isinstance(coding, Logarithm):
        yield msg("{name} entered as its natural logarithm.", name=name)
    elif isinstance(coding, Spline):
        yield msg(
            "{name} entered as a restricted cubic spline with knots at {knots:short}.",
            name=name,
            knots=coding.knots.tolist(),
        )
    elif isinstance(coding, FractionalPolynomial):
        yield msg(
            "{name} entered as a fractional polynomial with powers {powers:exact}, "
            "of x = (value + {shift:short}) / {scale:exact}.",
            name=name,
            powers=coding.powers,
            shift=coding.shift,
            scale=coding.scale,
        )
    else:
        yield msg("{name} entered with its square.", name=name)
