"""Table 1 before and after, and the Love plot."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import event_name, written
from analysis.blocks.describing.statistics import mean_style
from analysis.blocks.model.propensity_wording import after, level_names
from analysis.core.text import Message, Text, compose, msg
from analysis.data.levels import default_event
from analysis.models.propensity.balance import AFTER, BEFORE, CONTROL, LIMIT, TREATED, Feature
from analysis.models.propensity.study import Study
from analysis.results.figure import Axis, Figure, Points, Rule, Segments, category_axis
from analysis.results.table import INDENT, Field, ResultTable

MOST_DRAWN = 40
_STAGES = {"before": BEFORE, "after": AFTER}
_GROUPS = {"treated": TREATED, "control": CONTROL}


def listed_features(study: Study, *, both_levels: bool = False) -> Iterator[tuple[int, Text]]:
    """The position and the name of each measurement and each level. Of two levels one is enough: the yes, if any."""
    places = {feature: at for at, feature in enumerate(study.balance.features)}
    for column in study.columns:
        if not column.levels:
            yield places[Feature(column.name)], column.title
        elif (event := default_event(column)) is not None:
            yield places[Feature(column.name, event)], event_name(column, event)
        else:
            levels = range(len(column.levels) == 2 and not both_levels, len(column.levels))
            yield from ((places[Feature(column.name, at)], event_name(column, at)) for at in levels)


def largest_differences(study: Study) -> np.ndarray:
    """Before and after."""
    return np.abs(study.balance.differences[[at for at, _ in listed_features(study)]]).max(axis=0)


def balance_table(study: Study) -> ResultTable:
    balance, columns = study.balance, {column.name: column for column in study.columns}
    rows: list[dict[str, Any]] = []
    for at, name in listed_features(study, both_levels=True):
        feature = balance.features[at]
        column = columns[feature.name]
        row: dict[str, Any] = {f"{key}_smd": abs(balance.differences[at, stage]) for key, stage in _STAGES.items()}
        sds = np.sqrt(balance.variances[at])
        style = "percent" if column.levels else mean_style(column.numbers, float(sds[BEFORE].mean()))
        for key, cell in ((f"{a}_{b}", (_STAGES[a], _GROUPS[b])) for a in _STAGES for b in _GROUPS):
            mean = row[f"{key}_mean"] = balance.means[at][cell]
            spread = compose(f"{{mean}} ({{sd:{style}}})", mean=written(column, mean, style), sd=sds[cell])
            row[key] = compose("{share:percent}", share=mean) if column.levels else spread
        if feature.level is None:
            row["variable"] = msg("{name}, mean (SD)", name=column.title_with_unit)
        elif default_event(column) is not None:
            row["variable"] = name
        else:
            rows += [{"variable": column.title}] * (feature.level == 0)
            row |= {"variable": column.levels[feature.level].title, INDENT: True}
        rows.append(row)
    fields = [Field("variable", msg("Characteristic"), "text")]
    for key, sizes, smd in (("before", study.sizes, msg("SMD before")), ("after", study.kept_sizes, msg("SMD after"))):
        for group, name, n in zip(_GROUPS, level_names(study), sizes, strict=True):
            said = {"group": name, "n": n}
            before = msg("Before: {group} (n\u00a0=\u00a0{n})", **said)
            title = before if key == "before" else msg("After: {group} (n\u00a0=\u00a0{n})", **said)
            fields.append(Field(f"{key}_{group}", title))
        fields.append(Field(f"{key}_smd", smd, "statistic"))
    notes = [msg("SMD: absolute standardised mean difference, on the pooled standard deviation before adjustment.")]
    if study.sample.imputed is not None:
        notes.append(msg("These figures are means over the imputed data sets."))
    reading = msg(
        "After adjustment the groups should look alike, with each SMD under 0.1. There is no p-value, since it would "
        "improve merely because patients are left out."
    )
    title = (
        msg("Characteristics by {name}, before and after matching", name=study.factor.title)
        if study.scheme.method == "matching"
        else msg("Characteristics by {name}, before and after weighting", name=study.factor.title)
    )
    return ResultTable("balance", _with_sizes(title, study), tuple(fields), rows, reading, tuple(notes))


def _with_sizes(title: Message, study: Study) -> Message:
    """For its caption, which would otherwise count only those who were kept."""
    return title if sum(study.sizes) == sum(study.kept_sizes) else title.given(at_first=sum(study.sizes))


def love_plot(study: Study) -> Figure:
    differences = np.abs(study.balance.differences)
    worst = sorted(listed_features(study), key=lambda one: -differences[one[0]].max())[:MOST_DRAWN]
    places, names = zip(*sorted(worst, key=lambda one: -differences[one[0], BEFORE]), strict=True)
    (before, adjusted), y = differences[list(places)].T, np.arange(len(places), dtype=np.float64)

    def hover(item: int) -> tuple[Text, ...]:
        return names[item], msg("SMD {before:.2f} before, {after:.2f} after", before=before[item], after=adjusted[item])

    layers = (
        Rule("x", 0, colour="muted"),
        Rule("x", LIMIT, colour="alert"),
        Segments(before, y, adjusted, y, colour="muted"),
        Points(before, y, marker="ring", colour="ink", name=msg("Before"), hover=hover),
        Points(adjusted, y, name=after(study), hover=hover),
    )
    reading = msg(
        "Each confounder’s difference between the groups. The filled dots should lie left of the line at 0.1."
    )
    x, rows = Axis(msg("Absolute standardised difference")), category_axis("", names, reverse=True)
    return Figure(
        "love",
        _with_sizes(msg("Love plot: balance of the confounders by {name}", name=study.factor.title), study),
        x,
        rows,
        layers,
        reading,
        rows=len(names),
    )
