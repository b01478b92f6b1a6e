"""Near collinearity: generalised variance inflation factors, and the check that reads them."""

import numpy as np

from analysis.blocks.model.checks import MOST_NAMED, without_term
from analysis.core.options import Action, with_variable
from analysis.core.text import compose, msg
from analysis.design.coding import Coding
from analysis.design.curved import Quadratic
from analysis.design.matrix import Design, Product
from analysis.estimators.influence import generalised_vifs
from analysis.models.spec import ModelSpec
from analysis.results.fields import DF, TERM
from analysis.results.result import Notice
from analysis.results.table import Field, ResultTable

HIGH_INFLATION = 10
# Age and its square reach 50 or so, harmlessly; a year and its square reach millions.
HIGH_INFLATION_BY_SQUARE = 1000


def _inflation(design: Design) -> dict[Product, float]:
    slopes = {term: columns - 1 for term, columns in design.columns.items() if len(columns)}
    if not slopes:
        return {}
    vifs = generalised_vifs(design.gram[1:, 1:], slopes.values(), design.reported[1:, 1:])
    return dict(zip(slopes, vifs, strict=True))


def inflation_table(design: Design) -> ResultTable:
    rows = [
        {"term": design.term_title(term), "gvif": gvif, "df": df, "se_factor": gvif ** (1 / (2 * df))}
        for term, gvif in _inflation(design).items()
        for df in [len(design.columns[term])]
    ]
    fields = (
        TERM,
        Field("gvif", msg("Generalised VIF"), "statistic"),
        DF,
        Field("se_factor", msg("SE multiplied by"), "statistic"),
    )
    reading = msg(
        "How much each term's variance grows because the other terms carry the same information: 1 means not at all. "
        "The last column, GVIF^(1/(2·df)), can be compared between terms; above 3 is high. High values are expected "
        "in an interaction and its parts."
    )
    return ResultTable("inflation", msg("Variance inflation"), fields, rows, reading)


def inflation_notices(design: Design, options: ModelSpec) -> tuple[Notice, ...]:
    squares = (_square_notice(design, options, name, coding) for name, coding in design.codings.items())
    return tuple(filter(None, (_overlap_notice(design, options), *squares)))


def _overlap_notice(design: Design, options: ModelSpec) -> Notice | None:
    """Among main effects only: an interaction overlaps with its parts by construction."""
    mains = {term: columns for term, columns in design.columns.items() if len(term) == 1 and len(columns)}
    if len(mains) < 2:
        return None
    slopes = slice(1, 1 + sum(map(len, mains.values())))
    gvifs = generalised_vifs(
        design.gram[slopes, slopes], (columns - 1 for columns in mains.values()), design.reported[slopes, slopes]
    )
    scaled = {term: gvif ** (1 / len(mains[term])) for term, gvif in zip(mains, gvifs, strict=True)}
    high = sorted((term for term in mains if scaled[term] > HIGH_INFLATION), key=lambda term: -scaled[term])
    if not high:
        return None
    named = [compose("{name} ({vif})", name=design.term_title(term), vif=scaled[term]) for term in high[:MOST_NAMED]]
    why = msg(
        "The fit is accurate and so are its predictions, but these coefficients are unstable and their intervals "
        "wide. Keep the variable that matters most, or combine them."
    )
    return Notice(
        "near_collinear",
        msg("These terms carry nearly the same information as others (variance inflation): {terms}.", terms=named),
        why,
        actions=tuple(
            Action(msg("Remove {term}", term=design.term_title(term)), without_term(options, term)) for term in high[:2]
        ),
    )


def _square_notice(design: Design, options: ModelSpec, name: str, coding: Coding) -> Notice | None:
    if not isinstance(coding, Quadratic) or len(design.columns[name,]) < 2:
        return None
    (first, both), (_, second) = np.cov(coding.basis(coding.observed), aweights=coding.weights)
    if 1 - both**2 / (first * second) > 1 / HIGH_INFLATION_BY_SQUARE:
        return None
    return Notice(
        "near_collinear",
        msg("{name} and its square carry nearly the same information.", name=coding.title),
        msg("The curve and its test are accurate, but the first coefficient cannot be read until you centre it."),
        "info",
        (Action(msg("Centre it at its mean"), with_variable(options, name, center="mean")),),
    )
