"""Two measurements on each patient, held in two columns or in two rows."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.groups import limited_factor, named
from analysis.core.errors import Refusal
from analysis.core.text import Text, msg, plural
from analysis.data.levels import reference_index
from analysis.data.table import Table
from analysis.design.sample import Flow, Members, select_sample
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, one_sample
from analysis.estimators.ranks import signed_rank
from analysis.procedures.describe.compare_groups import shared
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.results.figure import Axis, Curves, Figure, Line, category_axis
from analysis.results.result import Result, Section, Sentences

MOST_LINES = 500
PAIRED_T = msg("Paired t test")
DIFFERENCE = msg("Difference")


@dataclass(frozen=True, eq=False)
class Pairs:
    what: Text
    # The baseline first.
    names: tuple[Text, Text]
    values: Floats
    members: Members
    flow: Flow

    @property
    def differences(self) -> Floats:
        """Rounded, so that 0.3 − 0.2 and 0.4 − 0.3 tie as they do on paper."""
        largest = np.abs(self.values).max() or 1
        return np.round(self.values[:, 1] - self.values[:, 0], 13 - int(np.ceil(np.log10(largest))))


def pairs_in_columns(table: Table, options: CompareOptions) -> Pairs:
    sample = select_sample(table, options, [options.baseline, options.outcome])
    before, after = sample[options.baseline], sample[options.outcome]
    values = np.column_stack([before.numbers, after.numbers])
    return Pairs(after.title_with_unit, (before.title, after.title), values, sample.members, sample.flow)


def pairs_in_rows(table: Table, options: CompareOptions) -> Pairs:
    sample = select_sample(table, options, [options.outcome, options.group, options.pair])
    side, pair = limited_factor(sample[options.group]), sample.factor(options.pair)
    if len(side.levels) != 2:
        raise Refusal(
            msg(
                "A paired test compares two groups, and “{name}” has {n}. For more, use a mixed model.",
                name=side.title,
                n=len(side.levels),
            )
        )
    cells = 2 * pair.codes + side.codes
    rows = np.bincount(cells, minlength=2 * len(pair.levels)).reshape(-1, 2)
    if rows.max() > 1:
        first, second = sample.table.rows[cells == rows.argmax()][:2] + 1
        raise Refusal(
            msg(
                "Rows {a} and {b} have the same “{name}” and the same group, so they cannot be paired.",
                a=first,
                b=second,
                name=pair.title,
            )
        )
    complete = rows.sum(axis=1) == 2
    if not complete.any():
        raise Refusal(msg("No value of “{name}” occurs in both groups, so there is no pair.", name=pair.title))
    kept = complete[pair.codes]
    sample = sample.without(~kept, msg("no partner in the other group"))
    owner, reference = (np.cumsum(complete) - 1)[pair.codes[kept]], reference_index(side, options.reference)
    values = np.empty((complete.sum(), 2))
    values[owner, (side.codes[kept] != reference).astype(int)] = sample[options.outcome].numbers
    before, after = named(side, reference), named(side, 1 - reference)
    members = replace(sample.members, owner=owner)
    return Pairs(sample[options.outcome].title_with_unit, (before, after), values, members, sample.flow)


def compare_pairs(pairs: Pairs) -> Result:
    differences, (before, after) = pairs.differences, pairs.names
    moments = Moments.of(differences)
    test, title = one_sample(moments), msg("{a} against {b}", a=after, b=before)
    rows = [
        {"test": PAIRED_T, **shared.difference_row(test)},
        shared.rank_row(msg("Wilcoxon’s signed-rank test"), signed_rank(differences)),
    ]
    help = msg(
        "Both tests work on the difference within each pair. The t test compares its mean with zero. Wilcoxon’s ranks "
        "its size, leaves out the pairs that do not differ, and resists extreme values."
    )
    blocks = (
        shared.groups_table(pairs.what, "", (before, after, DIFFERENCE), (*pairs.values.T, differences)),
        shared.t_table(title, rows, help),
        Sentences(
            "reading", (shared.difference_sentence(pairs.what, after, before, test), wording.verdict(PAIRED_T, test.p))
        ),
    )
    return Result(
        msg("Paired comparison: {comparison}", comparison=title),
        pairs.flow,
        (Section(msg("Comparison"), blocks), Section(msg("Plots"), (_lines(pairs), _histogram(differences)))),
        tuple(shared.skew_check([DIFFERENCE], [moments])),
        facts=(plural("{n} pair.", "{n} pairs.", len(differences)),),
        methods=(msg("Paired values were compared with two-sided paired t and Wilcoxon signed-rank tests."),),
    )


def _lines(pairs: Pairs) -> Figure:
    sides, all_shown = np.arange(2.0), len(pairs.values) <= MOST_LINES
    shown = pairs.values[:: -(-len(pairs.values) // MOST_LINES)]
    return Figure(
        "pairs",
        msg("Each pair") if all_shown else msg("{n} of the pairs", n=len(shown)),
        category_axis("", pairs.names),
        Axis(pairs.what),
        (
            Curves(sides, shown, colour="muted", members=pairs.members if all_shown else None),
            Line(sides, pairs.values.mean(axis=0), name=msg("Mean")),
        ),
        msg("Each thin line joins the two values of a pair. Lines that slope the same way show a steady change."),
    )


def _histogram(differences: Floats) -> Figure:
    bars = plots.histogram_bars(differences, plots.bin_edges(differences, None))
    return Figure(
        "differences",
        msg("Differences within pairs"),
        Axis(DIFFERENCE),
        Axis(msg("Count")),
        (bars,),
        plots.HISTOGRAM_HELP,
    )
