"""Table 1: the characteristics of the patients, by group."""

from collections.abc import Iterator
from typing import Annotated

from analysis.blocks.describing.comparison import Presentation, comparison_table
from analysis.blocks.describing.groups import Groups, described, few_whole_numbers, groups_of
from analysis.blocks.describing.patients import PatientOptions, one_row_each
from analysis.blocks.describing.testing import SKEWNESS_METHOD, Summary
from analysis.blocks.describing.wording import GROUP_ROLE, test_method
from analysis.core.options import MORE, SEED, Action, Choice, Role, Switch, with_variable
from analysis.core.text import Text, msg, plural
from analysis.data.table import Column, Table
from analysis.procedures.base import Procedure
from analysis.results.result import Notice, Result, Section, Sentences
from analysis.results.table import ResultTable

MOST_COLUMNS = 12
SUMMARIES = {
    "auto": msg("Mean (SD), or median [IQR] if skewed"),
    "mean": msg("Mean (SD)"),
    "median": msg("Median [IQR]"),
}
HELP = msg(
    "Each column describes one group. IQR gives the first and third quartiles. A standardised difference (SMD) above "
    "0.1 is usually read as an imbalance; unlike p, it does not shrink or grow with the number of patients."
)


class TableOneOptions(PatientOptions, frozen=True, kw_only=True):
    describe: Annotated[tuple[str, ...], Role(msg("Characteristics"), required=True)] = ()
    group: Annotated[str, GROUP_ROLE] = ""
    summary: Annotated[Summary, Choice(msg("Measurements as"), SUMMARIES)] = "auto"
    tests: Annotated[bool, Switch(msg("Test the differences (p)"))] = False
    differences: Annotated[bool, Switch(msg("Standardised differences"))] = False
    overall: Annotated[bool, Switch(msg("Column for all patients"))] = True
    medians: Annotated[tuple[str, ...], Role(msg("Always as median [IQR]"), wants="continuous", group=MORE)] = ()
    seed: Annotated[int, SEED] = 1


def compute(table: Table, options: TableOneOptions) -> Result:
    names = [name for name in options.describe if name != options.group]
    counted = one_row_each(table, options, [options.group], names)
    sample = counted.sample
    columns, groups = described(sample, options, names), groups_of(sample, options.group, MOST_COLUMNS)
    presentation = Presentation(
        options.summary, options.medians, options.overall, options.tests, options.differences, options.seed
    )
    title = (
        msg("Characteristics by {name}", name=groups.name) if options.group else msg("Characteristics of the patients")
    )
    shown = comparison_table("table_one", title, columns, groups, presentation, HELP)
    return Result(
        msg("Table 1"),
        sample.flow,
        (Section(msg("Characteristics"), (_reading(groups), shown)),),
        (*counted.notices, *_possible_codes(columns, options)),
        methods=(*counted.methods, *_methods(shown, options)),
    )


def _reading(groups: Groups) -> Sentences:
    total = len(groups.codes)
    if len(groups) == 1:
        return Sentences("reading", (plural("{n} patient was described.", "{n} patients were described.", total),))
    parts = [
        msg("{n} ({share:percent}) in the group “{name}”", n=int(n), share=n / total, name=name)
        for n, name in zip(groups.sizes, groups.full_titles, strict=True)
    ]
    return Sentences("reading", (msg("There were {n} patients: {groups}.", n=total, groups=parts),))


def _possible_codes(columns: list[Column], options: TableOneOptions) -> Iterator[Notice]:
    for column in columns:
        variable = options.variable(column.name)
        if variable.type is None and (count := few_whole_numbers(column)) > 2:
            as_categories, as_numbers = (
                with_variable(options, column.name, type=kind) for kind in ("categorical", "continuous")
            )
            yield Notice(
                "few_values",
                msg(
                    "“{name}” holds only {n} whole numbers, and is described as a measurement.",
                    name=column.title,
                    n=count,
                ),
                msg("If they are codes for categories, their mean or median means nothing."),
                actions=(
                    Action(msg("Treat as categories"), as_categories),
                    Action(msg("Keep as a number"), as_numbers),
                ),
            )


def _methods(shown: ResultTable, options: TableOneOptions) -> Iterator[Text]:
    yield msg("Categories were described by counts and percentages of the known values.")
    means, medians = (any(key in row for row in shown.rows) for key in ("all_mean", "all_median"))
    if means and medians and options.summary == "auto" and not options.medians:
        yield SKEWNESS_METHOD
    elif means and medians:
        yield msg("Measurements were described by mean and SD, or by median and quartiles.")
    elif means:
        yield msg("Measurements were described by mean and SD.")
    elif medians:
        yield msg("Measurements were described by median and quartiles.")
    if tests := list(dict.fromkeys(row["test"] for row in shown.rows if "test" in row)):
        yield test_method(*tests)
    if any("smd" in row for row in shown.rows):
        yield msg(
            "Standardised differences used the mean of the groups’ variances, after Yang and Dalton for categories."
        )


PROCEDURE = Procedure(
    TableOneOptions,
    compute,
    "lbw",
    TableOneOptions(describe=("age", "lwt", "smoke", "ht", "ui"), group="low", tests=True, differences=True),
)
