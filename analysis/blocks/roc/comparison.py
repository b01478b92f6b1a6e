"""ROC curves of several markers or models on the same patients, each compared with the first."""

from collections.abc import Sequence

from analysis.blocks.describing.wording import tested, with_interval
from analysis.blocks.roc.figures import area_of, roc_plot, thinned
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.delong import difference_se, placements
from analysis.estimators.distributions import Z95, two_sided_p
from analysis.estimators.roc import Roc, roc_curve
from analysis.results.evidence import shown_in
from analysis.results.fields import P, interval
from analysis.results.figure import Figure, Line
from analysis.results.result import Block, Sentences
from analysis.results.table import Field, ResultTable

DELONG = msg("DeLong’s test")
DELONG_METHOD = shown_in(
    msg("Areas under ROC curves were compared by DeLong’s test for paired curves."),
    "delong",
    "roc_sentences",
    "delong_reading",
)
FIELDS = (
    Field("name", "", "text"),
    Field("auc", msg("AUC"), ".3f"),
    interval(".3f", "auc_"),
    Field("difference", msg("Difference"), "z.3f"),
    interval("z.3f"),
    P,
)


def delong_blocks(names: Sequence[Text], scores: Sequence[Floats], y: Floats) -> tuple[Block, ...]:
    curves = [roc_curve(each, y, 1 - y) for each in scores]
    places = [placements(roc, each, y) for roc, each in zip(curves, scores, strict=True)]
    rows, lines = [], []
    for name, roc, own in zip(names, curves, places, strict=True):
        row = dict(zip(("name", "auc", "auc_low", "auc_high"), (name, roc.area, *roc.area_interval()), strict=True))
        if roc is not curves[0]:
            gap, se = roc.area - curves[0].area, difference_se(own, places[0], y)
            p = two_sided_p(gap / se)
            row |= {"difference": gap, "se": se, "low": gap - Z95 * se, "high": gap + Z95 * se, "p": p}
            lines.append(
                msg(
                    "The AUC was {area} for {a} and {other} for {b} ({test}).",
                    area=with_interval(area_of(curves[0]), ".3f"),
                    a=names[0],
                    other=with_interval(area_of(roc), ".3f"),
                    b=name,
                    test=tested(DELONG, p),
                )
            )
        rows.append(row)
    help = msg(
        "Each area is compared with the first, allowing for their being measured on the same patients. Between nested "
        "models fitted on these very patients, the test is too cautious: read the likelihood-ratio test instead."
    )
    title = msg("Areas under the ROC curves: {names}", names=list(names))
    note = msg("Each difference is from the first area, and p from DeLong’s test.")
    table = ResultTable("delong", title, FIELDS, rows, help, (note,))
    return table, Sentences("delong_reading", tuple(lines)), _overlay(names, curves)


def _with_area(name: Text, roc: Roc) -> Text:
    low, high = roc.area_interval()
    return msg("{name}: AUC {area:.2f} ({low:.2f} to {high:.2f})", name=name, area=roc.area, low=low, high=high)


def _overlay(names: Sequence[Text], curves: list[Roc]) -> Figure:
    points = map(thinned, curves)
    lines = (
        Line(1 - roc.specificity[shown], roc.sensitivity[shown], colour=index, name=_with_area(name, roc))
        for index, (name, roc, shown) in enumerate(zip(names, curves, points, strict=True))
    )
    return roc_plot(
        "roc_curves",
        msg("ROC curves: {names}", names=list(names)),
        lines,
        msg(
            "The curve nearer the top left corner discriminates better. Where curves cross, it depends on the cut-off."
        ),
    )
