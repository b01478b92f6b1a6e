"""The scripts of a ROC analysis and of a yes/no test."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.describing.groups import read_event
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.roc.options import DiagnosticOptions
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.procedures.describe.biomarker import BiomarkerOptions, oriented
from analysis.procedures.describe.diagnostic import positives
from analysis.results.result import Result
from analysis.scripts.part import LIMITS, Part, labelled
from analysis.scripts.syntax import number, vector


def biomarker(table: Table, options: BiomarkerOptions, result: Result, language: str) -> Iterator[Part]:
    sample = one_row_each(table, options, [options.outcome, options.marker, *options.rivals]).sample
    (y, event), part = read_event(sample, options.outcome, options.event), Part(language, options.id)
    outcome = part.data.numbers(options.outcome, y, msg("1 for “{event}”", event=event))

    def signed(name: str, sign: int) -> str:
        return f"{'-' * (sign < 0)}d${part.data.measurement(sample[name])}"

    def curve(values: str) -> str:
        return f'pROC::roc(d${outcome}, {values}, levels = 0:1, direction = "<")'

    sign, _ = oriented(sample[options.marker], y, options.positive)
    part.run(f"marker <- {signed(options.marker, sign)}", f"curve <- {curve('marker')}")
    areas = zip(("area_interval(curve)", "pROC::ci.auc(curve)[c(2, 1, 3)]"), result["auc"].rows, strict=True)
    part.check("areas", result["auc"].title, [(row["measure"], code, row) for code, row in areas], LIMITS)
    suggested = result["suggested_cutoffs"]
    part.run(f"cutoffs <- suggested_cutoffs(curve, {number(options.target_sensitivity)})")
    part.compare(suggested.title, f"{'-' * (sign < 0)}cutoffs", labelled(suggested.rows, "rule"), ["cutoff"])
    cutoff = f"cutoffs[{1 + (options.rule != 'youden')}]" if options.cutoff is None else number(sign * options.cutoff)
    part.run(f"figures <- accuracy(fourfold(marker >= {cutoff}, d${outcome}))")
    rows = [row for row in result["accuracy"].rows if "low" in row]
    part.compare(result["accuracy"].title, "figures", labelled(rows, "measure"), LIMITS)
    if options.rivals:
        curves = (curve(signed(name, oriented(sample[name], y, "auto")[0])) for name in options.rivals)
        both = list(zip(curves, result["delong"].rows[1:], strict=True))
        title, rivals = result["delong"].title, [(row["name"], f"area_interval({each})", row) for each, row in both]
        part.check("rival_areas", title, rivals, ("auc", "auc_low", "auc_high"), names=LIMITS)
        rivals = [(row["name"], f"delong({each}, curve)", row) for each, row in both]
        part.check("rivals", title, rivals, ("difference", "low", "high", "p"), names=(*LIMITS, "p"))
    yield part


def diagnostic(table: Table, options: DiagnosticOptions, result: Result, language: str) -> Iterator[Part]:
    part = Part(language, options.id)
    if options.source == "counts":
        cells = options.true_positives, options.false_negatives, options.false_positives, options.true_negatives
        counts = [f"matrix({vector(map(str, cells))}, 2)"]
    else:
        counts = _tests(part, table, options, result)
    prevalence = "" if options.prevalence is None else f", prevalence = {number(options.prevalence)}"
    part.run("figures <- rbind(\n" + ",\n".join(f"  accuracy({each}{prevalence})" for each in counts) + "\n)")
    rows = [row for row in result["accuracy"].rows if "estimate" in row]
    part.compare(result["accuracy"].title, "figures", labelled(rows, "measure"), LIMITS)
    yield part


def _tests(part: Part, table: Table, options: DiagnosticOptions, result: Result) -> list[str]:
    """Each test's fourfold table. The tests are compared on the way."""
    part.data.require_no_id(options.outcome, *options.tests)
    sample = one_row_each(table, options, [options.outcome, *options.tests]).sample
    y, event = read_event(sample, options.outcome, options.event)
    ill = f"d${part.data.numbers(options.outcome, y, msg('1 for “{event}”', event=event))}"
    results = ((name, positives(sample[name], options)[0].astype(np.float64)) for name in options.tests)
    first, *others = (f"d${part.data.numbers(name, own, msg('1 for a positive test'))}" for name, own in results)
    if others:
        calls = (
            f"paired_shares({each}[{ill} == {truth}] == {truth}, {first}[{ill} == {truth}] == {truth})"
            for each in others
            for truth in (1, 0)
        )
        printed = zip(calls, (row for row in result["comparison"].rows if "estimate" in row), strict=True)
        rows = [(row["measure"], call, row) for call, row in printed]
        part.check("differences", result["comparison"].title, rows, (*LIMITS, "p"))
    return [f"fourfold({each}, {ill})" for each in (first, *others)]
