"""The script of a logistic model's validation and of its points score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.validation.parts import validation_part
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.coding import QuantileGroups
from analysis.estimators.performance import AUC, BRIER, INTERCEPT, SLOPE
from analysis.models.fitted import FittedModel
from analysis.models.resampling import independent_units
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.procedures.regression.logistic.points import Item, score_items
from analysis.procedures.regression.logistic.score import EXTERNAL_AUC, EXTERNAL_SLOPE
from analysis.results.table import ResultTable
from analysis.scripts.part import LIMITS, Part, labelled
from analysis.scripts.syntax import number, quoted, vector
from analysis.scripts.terms import Formula

# Over the root of events times resamples: about five errors of the gap between two bootstraps of an AUC.
RESAMPLING_GAP = 2.5


def validation_parts(
    table: Table, options: Any, model: FittedModel[Any], formula: Formula, part: Part, tables: dict[str, ResultTable]
) -> Iterator[Part]:
    """It adds to the model's `part`, and yields that of the other patients, which must follow it."""
    if not isinstance(options, LogisticOptions) or not _is_plain(model):
        return
    if not tables.keys() & {"bootstrap", "external", "score"}:
        return
    part.check(
        "area", tables["auc"].title, [(msg("AUC"), "judged(predict(fit), fit$y)[1, ]", tables["auc"].rows[0])], LIMITS
    )
    # Any further note says that refits failed, or did more than fit. With one column, rms can stop on a flat refit.
    if "bootstrap" in tables and len(tables["bootstrap"].notes) == 1 and len(model.coefficients) > 2:
        _bootstrap(part, tables["bootstrap"], options.bootstrap or 1, model)
    if "score" in tables:
        _score(part, formula, score_items(model), tables)
    external = validation_part(table, model, options, invite=False).external
    if external and external.tested.clusters is None:
        other = Part(part.language, options.id)
        for name, coding in model.design.codings.items():
            held = part.data[formula.variable(coding)]
            values = external.settings[name] + bool(held.labels)
            other.data.categories(held.name, values, held.labels, held.title, held.reference)
        y = other.data.numbers(formula.response, external.tested.outcome.values)
        yield _external(other, f"d${y}", tables)


def _is_plain(model: FittedModel[Any]) -> bool:
    """One patient a row, fitted by glm."""
    spec, design = model.spec, model.design
    is_glm = spec.link == "logit" and spec.method != "firth" and not model.pooling and model.fit.separated is None
    are_independent = design.sample.weights is None and independent_units(design.sample, model) is None
    return is_glm and are_independent and bool(design.terms)


def _bootstrap(part: Part, table: ResultTable, count: int, model: FittedModel[Any]) -> None:
    part.say(msg("R draws other resamples, so its corrected figures are compared more loosely."))
    part.run(
        "set.seed(1)",
        "x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE][, -1, drop = FALSE]",
        f"resampled <- rms::validate(rms::lrm(fit$y ~ x, x = TRUE, y = TRUE), B = {count})",
        'corrected <- resampled[c("Dxy", "B"), "index.corrected"] / c(2, 1) + c(0.5, 0)',
        "print(resampled)",
    )
    rarer = min(model.outcome.values.sum(), (1 - model.outcome.values).sum())
    rows, tolerance = labelled([table.rows[AUC], table.rows[BRIER]], "measure"), RESAMPLING_GAP / np.sqrt(rarer * count)
    part.compare(table.title, "corrected", rows, ["corrected"], float(f"{tolerance:.2g}"), unit=1)


def _score(part: Part, formula: Formula, items: dict[str, Item], tables: dict[str, ResultTable]) -> None:
    risks = tables["score_risks"]
    part.say(msg("The points are Clinistat’s."))
    part.run(
        "points_of <- function(d) {\n  " + " +\n  ".join(_points(formula, item) for item in items.values()) + "\n}",
        f"totals <- 0:{len(risks.rows) - 1}",
        "own <- data.frame(total = points_of(d), ill = fit$y)",
        "by_total <- glm(ill ~ total, binomial, own, epsilon = 1e-13)",
        "risks <- t(sapply(totals, function(at) with(own, c(",
        '  predict(by_total, list(total = at), "response"), sum(total == at), sum(ill[total == at]),',
        "  mean(total[ill == 1] >= at), mean(total[ill == 0] < at)",
        "))))",
    )
    keys = "risk", "patients", "events", "sensitivity", "specificity"
    part.compare(risks.title, "risks", [(str(row["total"]), row) for row in risks.rows], keys)
    row = tables["score_performance"].rows[0]
    area = "judged(predict(by_total), own$ill)[1, ]"
    part.check("score_area", tables["score_performance"].title, [(row["measure"], area, row)], LIMITS)


def _points(formula: Formula, item: Item) -> str:
    x = formula.variable(item.coding)
    if item.cuts is not None:
        place = f"1 + findInterval(d${x}, {vector(map(number, item.cuts))})" if len(item.cuts) else f"1 + 0 * d${x}"
    elif isinstance(item.coding, QuantileGroups):
        place = f"as.integer(with(d, {formula.term(item.coding)}))"
    elif not formula.data[x].labels:
        place = f"1 + d${x}"
    else:
        place = f"match(d${x}, {vector(map(quoted, formula.data[x].labels))})"
    return f"{vector(map(str, item.points))}[{place}]"


def _external(part: Part, y: str, tables: dict[str, ResultTable]) -> Part:
    part.run(f"external <- judged(predict(fit, d), {y})")
    rows = [tables["external"].rows[at] for at in (AUC, BRIER, SLOPE, INTERCEPT)]
    part.compare(tables["external"].title, "external", labelled(rows, "measure"), LIMITS, 1e-4)
    if score := tables.get("score_performance"):
        part.run(f"external_score <- judged(predict(by_total, list(total = points_of(d))), {y})[c(1, 3), ]")
        rows = [row for row in score.rows if row["measure"] in (EXTERNAL_AUC, EXTERNAL_SLOPE)]
        part.compare(score.title, "external_score", labelled(rows, "measure"), LIMITS, 1e-4)
    return part
