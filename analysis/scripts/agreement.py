"""The script of an analysis of agreement."""

from collections.abc import Iterator
from itertools import combinations

from analysis.blocks.describing.patients import one_row_each
from analysis.core.text import msg
from analysis.data.table import Column, Table
from analysis.models.r_command import EXACT
from analysis.procedures.describe.agreement import scale_of
from analysis.procedures.describe.agreement.categories import common_levels
from analysis.procedures.describe.agreement.items import item_scores
from analysis.procedures.describe.agreement.measurements import FORMS
from analysis.procedures.describe.agreement.options import AgreementOptions
from analysis.results.result import Result
from analysis.scripts.part import LIMITS, Part, labelled
from analysis.scripts.syntax import quoted

# The power of the gap between two grades that their disagreement counts for.
POWERS = {"none": 0, "linear": 1, "quadratic": 2}
# A standard error of zero comes out of a square root as 1e-8, so small figures are compared against this size.
ROUNDED_ZERO = 0.01
# With more patients, R's non-central t distribution is an approximation.
MOST_FOR_EXACT_LIMITS, APPROXIMATE = 368, 0.02


def agreement(table: Table, options: AgreementOptions, result: Result, language: str) -> Iterator[Part]:
    names, part = list(dict.fromkeys(options.raters)), Part(language, options.id)
    sample = one_row_each(table, options, names).sample
    columns = [sample[name] for name in names]
    part.data.require_no_id(*names)
    match scale_of(columns, options):
        case "continuous":
            _measurements(part, columns, options, result)
        case "items":
            _items(part, columns, result)
        case scale:
            _categories(part, columns, options.weighting if scale == "ordered" else "none", result)
    yield part


def _categories(part: Part, columns: list[Column], weighting: str, result: Result) -> None:
    levels, codes = common_levels(columns, weighting != "none")
    for column, own in zip(columns, codes.T, strict=True):
        part.data.categories(column.name, own + 1.0, [level.title for level in levels], column.title)
    *kappas, identical = result["kappa"].rows
    title, by_power = result["kappa"].title, list(enumerate(kappas))
    if len(columns) == 2:
        part.run("print(table(d))")
        rows = [(row["measure"], f"cohen_kappa(table(d), {power})", row) for power, row in by_power]
        part.check("kappas", title, rows, (*LIMITS, "se"), unit=ROUNDED_ZERO)
    else:
        part.say(msg("R has no equal to the interval of Fleiss’s kappa, so only its estimate is compared."))
        calls = ("irr::kappam.fleiss(d)$value", "weighted_fleiss(d, 1)", "weighted_fleiss(d, 2)")
        part.check("kappas", title, [(row["measure"], calls[power], row) for power, row in by_power], ["estimate"])
    same = "share(apply(d, 1, function(readings) all(readings == readings[1])))"
    part.check("identical", title, [(identical["measure"], same, identical)], LIMITS)
    if any(block.key == "pairs" for block in result.blocks()):
        pairs = zip(combinations(range(1, len(columns) + 1), 2), result["pairs"].rows, strict=True)
        rows = [(row["measure"], f"cohen_kappa(table(d[c{pair}]), {POWERS[weighting]})", row) for pair, row in pairs]
        part.check("pairs", result["pairs"].title, rows, (*LIMITS, "se"), unit=ROUNDED_ZERO)


def _measurements(part: Part, columns: list[Column], options: AgreementOptions, result: Result) -> None:
    first, second, *others = (part.data.measurement(column) for column in columns)
    calls = (
        f"intraclass(d, {quoted(form)}, averaged = {averaged})" for averaged in ("FALSE", "TRUE") for form in FORMS
    )
    rows = [(row["measure"], call, row) for call, row in zip(calls, result["icc"].rows, strict=True)]
    part.check("forms", result["icc"].title, rows, LIMITS)
    title, (_, *printed) = result["agreement"].title, result["agreement"].rows
    if others:
        part.run("errors <- sqrt(mean(apply(d, 1, var))) * c(1, qnorm(0.975) * sqrt(2))")
        part.compare(title, "errors", labelled(printed, "measure"), ["estimate"])
        return
    if options.differences == "ratio":
        part.run(f"limits <- exp(bland_altman(log(d${second} / d${first})))")
    else:
        part.run(f"limits <- bland_altman(d${second} - d${first})")
    tolerance = EXACT if len(columns[0]) <= MOST_FOR_EXACT_LIMITS else APPROXIMATE
    part.compare(title, "limits", labelled(printed, "measure"), LIMITS, tolerance)


def _items(part: Part, columns: list[Column], result: Result) -> None:
    for column, scores in zip(columns, item_scores(columns).T, strict=True):
        part.data.numbers(column.name, scores, column.title)
    (row,) = result["alpha"].rows
    part.say(msg("Alpha is the consistency of the mean of the items."))
    part.check("alpha", row["measure"], [(row["measure"], 'intraclass(d, "consistency", TRUE)', row)], LIMITS)
    part.run(
        "items <- t(sapply(seq_along(d), function(at) c(",
        "  mean(d[[at]]), sd(d[[at]]), pearson_figures(d[[at]], rowSums(d[-at])),",
        '  if (ncol(d) > 2) intraclass(d[-at], "consistency", TRUE)[1] else NA',
        ")))",
    )
    keys = "mean", "sd", *LIMITS, "p", "alpha_without"
    part.compare(result["items"].title, "items", labelled(result["items"].rows, "item"), keys)
