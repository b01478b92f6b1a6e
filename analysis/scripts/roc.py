"""The script of a ROC analysis."""

from collections.abc import Iterator

from analysis.blocks.describing.groups import read_event
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.roc.accuracy import NPV, PPV
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.procedures.describe.biomarker import BiomarkerOptions, oriented
from analysis.results.result import Result
from analysis.scripts.part import LIMITS, Part
from analysis.scripts.syntax import number

SHARES = {
    msg("Sensitivity"): "share(positive[ill])",
    msg("Specificity"): "share(!positive[!ill])",
    PPV: "share(ill[positive])",
    NPV: "share(!ill[!positive])",
}


def biomarker(table: Table, options: BiomarkerOptions, result: Result, language: str) -> Iterator[Part]:
    sample = one_row_each(table, options, [options.outcome, options.marker, *options.rivals]).sample
    (y, event), part = read_event(sample, options.outcome, options.event), Part(language, options.id)
    outcome = part.data.numbers(options.outcome, y, msg("1 for “{event}”", event=event))

    def curve(name: str, sign: int) -> str:
        values = part.data.measurement(sample[name])
        return f'pROC::roc(d${outcome}, {"-" * (sign < 0)}d${values}, levels = 0:1, direction = "<")'

    sign, _ = oriented(sample[options.marker], y, options.positive)
    part.run(f"curve <- {curve(options.marker, sign)}")
    areas = zip(("area_interval(curve)", "pROC::ci.auc(curve)[c(2, 1, 3)]"), result["auc"].rows, strict=True)
    part.check("areas", result["auc"].title, [(row["measure"], code, row) for code, row in areas], LIMITS)
    by_rule = result["suggested_cutoffs"].rows[options.rule != "youden"]["cutoff"]
    cutoff = by_rule if options.cutoff is None else options.cutoff
    part.say(msg("The cut-off is Clinistat’s."))
    marker = part.data.measurement(sample[options.marker])
    part.run(f"positive <- d${marker} {'>=' if sign > 0 else '<='} {number(cutoff)}", f"ill <- d${outcome} == 1")
    rows = [
        (row["measure"], SHARES[row["measure"]], row) for row in result["accuracy"].rows if row["measure"] in SHARES
    ]
    part.check("accuracy", result["accuracy"].title, rows, LIMITS)
    if options.rivals:
        curves = (curve(name, oriented(sample[name], y, "auto")[0]) for name in options.rivals)
        both = zip(curves, result["delong"].rows[1:], strict=True)
        rows = [(row["name"], f"delong({rival}, curve)", row) for rival, row in both]
        part.check("rivals", result["delong"].title, rows, ("difference", "low", "high", "p"), names=(*LIMITS, "p"))
    yield part
