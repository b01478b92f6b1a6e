"""Cross-tables: counts, tests of association, and the risks of a yes/no outcome."""

from collections.abc import Iterator

from analysis.blocks.describing.groups import require_distinct
from analysis.blocks.describing.patients import Counted, one_row_each
from analysis.blocks.describing.regressions import regression_on_all_rows
from analysis.blocks.describing.typed import typed_flow
from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Action
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.sample import Sample, id_name, select_sample
from analysis.procedures.base import Procedure
from analysis.procedures.describe.crosstab.counts import Counts, count, typed_counts
from analysis.procedures.describe.crosstab.independent import association_result
from analysis.procedures.describe.crosstab.options import CrosstabOptions
from analysis.procedures.describe.crosstab.paired import paired_result
from analysis.results.result import Result


def read_counts(table: Table, options: CrosstabOptions) -> tuple[Result, Counts]:
    """With the beginning of their result."""
    if options.source == "data":
        return _from_data(table, options)
    counts = typed_counts(options)
    return Result(msg("Cross-table of typed counts"), typed_flow(int(counts.pooled.sum())), ()), counts


def compute(table: Table, options: CrosstabOptions) -> Result:
    shown, counts = read_counts(table, options)
    if options.margin is not None and counts.event is None:
        raise Refusal(msg("A non-inferiority margin needs an outcome with two values, one of which is the event."))
    return (paired_result if options.paired else association_result)(shown, counts, options)


def _from_data(table: Table, options: CrosstabOptions) -> tuple[Result, Counts]:
    strata = "" if options.paired else options.strata
    names = [name for name in (options.rows, options.columns, strata, options.weights) if name]
    require_distinct(*names)

    def regression(rows: Sample, changing: list[str]) -> Iterator[Action]:
        if len(rows.factor(options.columns).levels) == 2 and not options.paired:
            yield from regression_on_all_rows("logistic", options, options.columns, options.rows, options.event)

    if options.weights:
        counted = Counted(select_sample(table, options, names).weighted_by(options.weights))
    elif strata and strata == id_name(table, options):
        # Each patient is compared with themselves.
        counted = Counted(select_sample(table, options, names))
    else:
        counted = one_row_each(table, options, names, alternatives=regression)
    counts = count(counted.sample, options, strata)
    if min(counts.pooled.shape) < 2:
        raise never_varies((counts.rows if len(counts.pooled) < 2 else counts.columns).name)
    shown = Result(
        msg("Cross-table: {a} by {b}", a=counts.columns.name, b=counts.rows.name),
        counted.sample.flow,
        (),
        (*counted.notices, *counts.event_question(options)),
        (msg("These rows stand for {n} patients.", n=int(counts.pooled.sum())),) if options.weights else (),
        counted.methods,
    )
    return shown, counts


PROCEDURE = Procedure(CrosstabOptions, compute, "lbw", CrosstabOptions(rows="smoke", columns="low", strata="race"))
