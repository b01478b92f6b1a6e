"""Several measurements on each patient, read from as many columns or rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.describing.groups import limited_factor, standing_names
from analysis.blocks.describing.patients import PER_PATIENT, Counted, counted_rows, one_row_each
from analysis.blocks.describing.regressions import regression_on_all_rows
from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Action, changed
from analysis.core.text import Text, msg
from analysis.data.levels import NO, YES, reference_index
from analysis.data.table import Column, Kind, Table
from analysis.design.sample import Members, Sample, select_sample
from analysis.estimators.algebra import Floats
from analysis.estimators.ranks import tied_as_on_paper
from analysis.procedures.describe.compare_groups.options import CompareOptions

MOST_OCCASIONS = 50


@dataclass(frozen=True, eq=False)
class Pairs:
    # The measurement, in a sentence (empty where the names say it) and on an axis.
    what: Text
    axis: Text
    # The baseline first.
    names: tuple[Text, ...]
    # Patients by occasions.
    values: Floats
    members: Members
    counted: Counted

    def differences(self, later: int = 1, earlier: int = 0) -> Floats:
        return tied_as_on_paper(self.values[:, later] - self.values[:, earlier], self.values)

    @property
    def is_yes_no(self) -> bool:
        return bool(((self.values == 0) | (self.values == 1)).all())


def _values(column: Column) -> Floats:
    """A yes counts 1 and a no 0."""
    if column.kind is Kind.CATEGORICAL:
        words = [str(level.name).casefold() for level in column.levels]
        if set(words) <= {*YES, *NO}:
            return np.isin(words, YES).astype(np.float64)[column.codes]
    return column.numbers


def pairs_in_columns(table: Table, options: CompareOptions) -> Pairs:
    names = [options.baseline, options.outcome, *options.later]
    if len(names) > MOST_OCCASIONS:
        raise Refusal(msg("Compare {most} occasions at most.", most=MOST_OCCASIONS))
    counted = one_row_each(table, options, names)
    columns = [counted.sample[name] for name in names]
    unit = columns[0].unit if len({column.unit for column in columns}) == 1 else ""
    values = np.column_stack([_values(column) for column in columns])
    return Pairs(
        "",
        unit or msg("Value"),
        tuple(column.title_with_unit for column in columns),
        values,
        counted.sample.members,
        counted,
    )


def pairs_in_rows(table: Table, options: CompareOptions) -> Pairs:
    sample = select_sample(table, options, [options.outcome, options.group, options.pair])
    side, pair = limited_factor(sample[options.group], MOST_OCCASIONS), sample.factor(options.pair)
    if (count := len(side.levels)) < 2:
        raise never_varies(side.title)
    cells = count * pair.codes.astype(np.intp) + side.codes
    rows = np.bincount(cells, minlength=count * len(pair.levels)).reshape(-1, count)
    if rows.max() > 1:
        first, second = sample.table.rows[cells == rows.argmax()][:2] + 1
        raise Refusal(
            msg(
                "Rows {a} and {b} have the same “{name}” and the same group, so they cannot be paired.",
                a=first,
                b=second,
                name=pair.title,
            ),
            rows=(int(first) - 1, int(second) - 1),
        )
    complete = rows.sum(axis=1) == count
    if not complete.any():
        raise Refusal(msg("No value of “{name}” occurs in every group, so there is no pair.", name=pair.title))
    kept = complete[pair.codes]
    sample = sample.without(~kept, msg("no partner in another group"))
    owner, reference = (np.cumsum(complete) - 1)[pair.codes[kept]], reference_index(side, options.reference)
    order = [reference, *(index for index in range(count) if index != reference)]
    values = np.empty((complete.sum(), count))
    values[owner, np.argsort(order)[side.codes[kept]]] = _values(sample[options.outcome])
    names, members = standing_names(side), replace(sample.members, owner=owner)
    counted = _in_one_pair_each(sample, owner, options)
    what = sample[options.outcome].title_with_unit
    return Pairs(what, what, tuple(names[at] for at in order), values, members, counted)


def _in_one_pair_each(sample: Sample, pairs: NDArray[np.intp], options: CompareOptions) -> Counted:
    if sample.patients is None:
        return Counted(sample)
    pair_of = np.empty(sample.patients.max() + 1, np.intp)
    pair_of[sample.patients] = pairs
    if (pair_of[sample.patients] == pairs).all():
        return Counted(sample)
    if options.per_patient == "rows":
        return counted_rows(sample, options)
    replies = (
        *regression_on_all_rows("linear", options, options.outcome, options.group),
        Action(PER_PATIENT["rows"], changed(options, per_patient="rows")),
    )
    message = msg(
        "Some patients are in several pairs of “{name}”, and a paired test needs one each.",
        name=sample[options.pair].title,
    )
    raise Refusal(message, replies=replies)
