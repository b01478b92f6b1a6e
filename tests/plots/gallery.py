"""Figures of every kind, from seeded data."""

import numpy as np

from analysis.blocks.charts.forest import POOLED, REFERENCE, TERM, forest_plot
from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.charts.violins import violin
from analysis.design.sample import Members
from analysis.results.fields import N
from analysis.results.figure import (
    Axis,
    AxisRow,
    AxisTable,
    Band,
    Bars,
    Bracket,
    Curves,
    Figure,
    Grouping,
    Handle,
    Line,
    Note,
    Panels,
    Points,
    Rule,
    Segments,
    Tags,
    category_axis,
    group_sizes,
)
from analysis.results.table import INDENT, STRONG, Absent


def scatter(n=200, flagged=25, **extra):
    random = np.random.default_rng(1)
    x, y = random.beta(2, 4, n), random.chisquare(1, n)
    members = Members(np.arange(n) + 100)
    points = Points(x, y, flagged=np.argsort(-y)[:flagged], members=members, **extra)
    layers = (Rule("y", 4, "Threshold 4", colour="muted"), points)
    return Figure("scatter", "Poorly fitted", Axis("Predicted probability", limits=(0, 1)), Axis("ΔX²"), layers)


def forest(names=("Age, per 10 years", "Smoked during the first trimester of pregnancy: yes against no", "Race")):
    rows, ratio = np.arange(len(names)), np.geomspace(0.7, 4, len(names))
    high = np.where(rows == len(names) - 1, np.inf, ratio * 2)
    layers = (Rule("x", 1, colour="muted"), Segments(ratio / 2, rows, high, rows), Points(ratio, rows, marker="square"))
    y = Axis(ticks=tuple(enumerate(names)), reverse=True)
    return Figure("forest", "Odds ratios", Axis("Odds ratio", log=True), y, layers, wide=True, rows=len(names))


def roc(cutoff=0.5):
    x = np.linspace(0, 1, 51)
    handle = Handle("cutoff", cutoff, "Cut-off", (x, x**0.35, 1 - x), colour="alert")
    layers = (Line(x, x, dash="dashed", colour="muted"), Line(x, x**0.35, name="Model"), handle)
    unit = {"limits": (0, 1), "percent": True}
    return Figure("roc", "ROC", Axis("1 − specificity", **unit), Axis("Sensitivity", **unit), layers, square=True)


def cutoffs(cutoff=0.5):
    x = np.linspace(0, 1, 51)
    lines = (Line(x, 1 - x**2, name="Sensitivity"), Line(x, x**0.5, name="Specificity", colour=1))
    layers = (*lines, Handle("cutoff", cutoff, "Cut-off", colour="alert"))
    return Figure("cutoffs", "By cut-off", Axis("Cut-off", limits=(0, 1)), Axis("Share"), layers)


def curves(n=1500, length=501):
    random, t = np.random.default_rng(2), np.linspace(0, 1, length)
    group = np.arange(n) % 2
    y = random.normal(30 - 8 * group, 4)[:, None] * np.sin(np.pi * t ** random.uniform(0.6, 1.5, (n, 1))) ** 2
    members = Members(np.arange(n), names=tuple(f"P{index:04}" for index in range(n)))
    many = Curves(t, y, series=group, series_names=("Healthy", "Arthritis"), members=members)
    mean = y.mean(axis=0)
    layers = (many, Band(t, mean - 3, mean + 3, colour="ink", name="Mean"), Line(t, mean, colour="ink", name="Mean"))
    return Figure("curves", "Curves", Axis("Time (s)"), Axis("Force (N)"), layers)


def caterpillar(n=5000):
    effect, rows = np.sort(np.random.default_rng(3).normal(size=n)), np.arange(n)
    members = Members(rows, names=tuple(f"Subject {index}" for index in rows))
    layers = (Segments(effect - 0.6, rows, effect + 0.6, rows, members=members), Points(effect, rows, members=members))
    y = Axis("Subject", ticks=tuple(enumerate(members.names)), personal=True)
    return Figure("caterpillar", "Intercepts", Axis("Effect"), y, layers, rows=n)


def bars(names=("None", "One previous premature labour", "Two or more")):
    x = np.arange(len(names))
    layers = (Bars(x, 10.0 + 7 * x, 0.7),)
    return Figure("bars", "Counts", Axis("History", ticks=tuple(enumerate(names))), Axis("Count"), layers)


def panels(n=10):
    random, x = np.random.default_rng(4), np.arange(10.0)
    figures = tuple(
        Figure(
            f"panel{index}",
            f"Subject {index}",
            Axis("Days"),
            Axis("Reaction (ms)"),
            (Points(x, random.normal(250 + index * x, 9), colour="ink"), Line(x, 250 + index * x, name="Mixed")),
        )
        for index in range(n)
    )
    return Panels("panels", "By subject", figures, 4, personal=True)


def numbered_forest():
    def effect(estimate, low, high, p):
        return {"estimate": estimate, "low": low, "high": high, "p": p}

    rows = [
        {"term": "Age, per 10 years", "n": 189, **effect(0.83, 0.41, 1.66, 0.61)},
        {"term": "Smoked during the first trimester", STRONG: True},
        {"term": "No", "n": 115, INDENT: True, REFERENCE: True, "estimate": Absent("reference")},
        {"term": "Yes", "n": 74, INDENT: True, **effect(2.52, 1.15, 5.52, 0.021)},
        {"term": "Hypertension", "n": 12, **effect(6.25, 0.9, 2400, 0.0004)},
        {"term": "Overall", "n": 189, POOLED: True, **effect(1.8, 1.2, 2.7, 0.004)},
    ]
    return forest_plot("forest", "Odds ratios", "Odds ratio", rows, ratios=True, left=(TERM, N))


def survival():
    layers, rows = [], []
    for colour, (name, scale) in enumerate((("Placebo", 25), ("D-penicillamine", 50))):
        time = np.sort(np.append(0, np.random.default_rng(colour).exponential(scale, 40).clip(0, 60)))
        alive = np.linspace(1, 0.1 + 0.25 * colour, len(time))
        look = {"colour": colour, "steps": True, "name": name}
        layers += [
            Band(time, alive**1.4, alive**0.7, **look),
            Line(time, alive, hover=lambda step: (f"{40 - step} at risk",), **look),
            Points(time[3::5], alive[3::5], marker="tick", colour=colour),
        ]
        rows.append(AxisRow(name, lambda at, time=time: str(np.sum(time[1:] >= at)), colour))
    layers.append(Note(("Log-rank p = 0.012", "HR 0.52 (0.31 to 0.87)")))
    axes = Axis("Months", limits=(0, 60), step=12), Axis("Survival", limits=(0, 1), percent=True)
    return Figure("survival", "Survival", *axes, tuple(layers), below=AxisTable(tuple(rows), "Number at risk"))


def grades():
    levels = Grouping("rankin", tuple("0123456"), tuple("0123456"))
    counts = np.array([[1, 16, 35, 43, 81, 32, 59], [7, 21, 49, 43, 51, 14, 48]], float)
    return stacked_bars("grades", "Rankin score", ("Control", "Thrombectomy"), levels, counts, ordered=True)


def violins():
    random, sizes, x = np.random.default_rng(5), (40, 55, 31), np.arange(3.0)
    shapes = [each for at, n in enumerate(sizes) for each in violin(at, random.gamma(3 + at, 2, n), 0.7, at)]
    means = Segments(x, 5 + 2 * x, x, 7 + 2 * x, capped=True, colour="ink"), Tags(x, 7 + 2 * x, ("6", "8", "10"))
    brackets = Bracket(0, 2, "p < 0.001"), Bracket(0, 1, "p = 0.04"), Bracket(1, 2, "p = 0.21")
    axis = category_axis("Stage", ("I", "II", "III"))
    return Figure("violins", "CRP", axis, Axis("CRP (mg/L)"), (*shapes, *means, *brackets), below=group_sizes(sizes))
