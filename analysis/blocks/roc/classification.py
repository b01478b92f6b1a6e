"""How a cut-off classifies the patients, and the cut-offs that usual rules suggest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

from analysis.blocks.roc.accuracy import ACCURACY_FIELDS, ACCURACY_HELP, SENSITIVITY, SPECIFICITY, Fourfold
from analysis.core.options import Action, Options
from analysis.core.text import Text, compose, msg
from analysis.estimators.cutoffs import Rule, chosen_position, corrected_accuracy, reaching, youden
from analysis.estimators.roc import Roc
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, STYLE, Field, ResultTable

CUTOFF, YOUDEN = msg("Cut-off"), msg("Youden’s index")
CORRECTED = msg("Corrected for optimism")
TARGET = msg("Target sensitivity (%)")

CutoffRule = Literal["youden", "sensitivity"]
# The options that a button gives, from its rule and the cut-off that this finds.
Using = Callable[[CutoffRule, float], Options]


@dataclass(frozen=True)
class Marker:
    """What is classified on. With a sign of −1, low values are positive and the curve's scores are their negatives."""

    title: Text
    event: Text
    sign: int = 1
    limits: tuple[float, float] | None = None
    unit: str = ""

    @property
    def title_with_unit(self) -> Text:
        return compose("{a} ({b})", a=self.title, b=self.unit) if self.unit else self.title

    def positive_from(self, cutoff: float) -> Text:
        sign, unit = "≥" if self.sign > 0 else "≤", self.unit and f"\u00a0{self.unit}"
        return compose("{sign}\u00a0{cutoff:short}{unit}", sign=sign, cutoff=cutoff, unit=unit)


@dataclass(frozen=True)
class Suggestion:
    key: CutoffRule
    rule: Text
    position: int
    # The sensitivity and the specificity to expect in new patients.
    corrected: tuple[float, float]


_suggested: WeakKeyDictionary[Roc, tuple[tuple[float, int], list[Suggestion]]] = WeakKeyDictionary()


def suggested(roc: Roc, target: float, seed: int) -> list[Suggestion]:
    """Kept with the curve, since dragging the cut-off does not change them."""
    if roc not in _suggested or _suggested[roc][0] != (target, seed):
        at_least = msg("Sensitivity of at least {target:short}%", target=100 * target)
        rules: dict[CutoffRule, tuple[Text, Rule]] = {
            "youden": (YOUDEN, youden),
            "sensitivity": (at_least, reaching(target)),
        }
        found = [
            Suggestion(key, name, chosen_position(roc, rule), corrected_accuracy(roc, rule, seed))
            for key, (name, rule) in rules.items()
        ]
        _suggested[roc] = (target, seed), found
    return _suggested[roc][1]


def suggestion_at(roc: Roc, score: float, suggestions: list[Suggestion]) -> Suggestion | None:
    """The rule that gives this very cut-off, if one does."""
    return next((each for each in suggestions if roc.scores[each.position] == score), None)


def counts_table(counts: Fourfold, marker: Marker, cutoff: float) -> ResultTable:
    above, below = ("≥", "<") if marker.sign > 0 else ("≤", ">")
    return counts.table(
        "classification",
        msg("Classification table"),
        msg("Positive ({sign} {cutoff:short})", sign=above, cutoff=cutoff),
        msg("Negative ({sign} {cutoff:short})", sign=below, cutoff=cutoff),
    )


def accuracy_table(counts: Fourfold, marker: Marker, cutoff: float, chosen: Suggestion | None) -> ResultTable:
    rows = counts.rows()
    for at, value in enumerate(chosen.corrected if chosen else ()):
        rows.insert(2 * at + 1, {"measure": CORRECTED, "estimate": value, STYLE: "percent", INDENT: True})
    title = msg(
        "Accuracy of {marker} {cutoff} for “{event}”",
        marker=marker.title,
        cutoff=marker.positive_from(cutoff),
        event=marker.event,
    )
    note = msg("The cut-off was chosen on these patients. Corrected figures are those to expect in new ones.")
    return ResultTable("accuracy", title, ACCURACY_FIELDS, rows, ACCURACY_HELP, (note,) if chosen else ())


def suggestion_blocks(roc: Roc, marker: Marker, suggestions: list[Suggestion], using: Using) -> tuple[Block, ...]:
    cutoffs = [marker.sign * float(roc.scores[each.position]) for each in suggestions]
    rows = [
        {
            "rule": each.rule,
            "cutoff": cutoff,
            "sensitivity_reached": roc.sensitivity[each.position],
            "specificity_reached": roc.specificity[each.position],
            "sensitivity_corrected": each.corrected[0],
            "specificity_corrected": each.corrected[1],
        }
        for each, cutoff in zip(suggestions, cutoffs, strict=True)
    ]
    fields = (
        Field("rule", msg("Rule"), "text"),
        Field("cutoff", CUTOFF, "short"),
        Field("sensitivity_reached", SENSITIVITY, "percent"),
        Field("sensitivity_corrected", msg("Corrected"), "percent"),
        Field("specificity_reached", SPECIFICITY, "percent"),
        Field("specificity_corrected", msg("Corrected"), "percent"),
    )
    reading = msg(
        "Youden’s index picks the highest sum of sensitivity and specificity. A cut-off chosen on the data does worse "
        "on new patients: the corrected figures take off what is lost when it is chosen on nine tenths of them and "
        "tried on the rest. They allow for the choice of the cut-off, not for the fitting of a model."
    )
    buttons = tuple(
        Action(msg("Use this cut-off: {rule}", rule=each.rule), using(each.key, cutoff))
        for each, cutoff in zip(suggestions, cutoffs, strict=True)
    )
    table = ResultTable("suggested_cutoffs", msg("Suggested cut-offs"), fields, rows, reading)
    return table, Sentences("cutoff_buttons", (), buttons)
