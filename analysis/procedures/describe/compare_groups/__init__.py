"""A measurement compared across groups, or within pairs."""

from analysis.blocks.describing.groups import require_distinct
from analysis.data.table import Table
from analysis.procedures.base import Procedure
from analysis.procedures.describe.compare_groups.independent import compare_independent
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.procedures.describe.compare_groups.paired import compare_pairs
from analysis.procedures.describe.compare_groups.pairing import pairs_in_columns, pairs_in_rows
from analysis.results.result import Result


def compute(table: Table, options: CompareOptions) -> Result:
    if options.design == "paired_columns":
        require_distinct(options.outcome, options.baseline, *options.later)
        return compare_pairs(pairs_in_columns(table, options), options)
    if options.design == "paired_rows":
        require_distinct(options.outcome, options.group, options.pair)
        return compare_pairs(pairs_in_rows(table, options), options)
    require_distinct(options.outcome, options.group)
    return compare_independent(table, options)


PROCEDURE = Procedure(CompareOptions, compute, "lbw", CompareOptions(outcome="bwt", group="race"))
