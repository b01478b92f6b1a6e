"""How often each verdict of the Describe menu is printed, where it should not be and where it should.

usage: python -m tests.benchmarks.describing_verdicts [STUDIES [WORDS IN A NAME...]]
"""

import sys

import numpy as np
from scipy.special import expit

from analysis.core.text import render
from analysis.data.table import make_table
from tests.running import notice, run


def says(words):
    return lambda result: any(
        words in render(line) for block in result.blocks() for line in getattr(block, "lines", ())
    )


def flags(code):
    return lambda result: notice(result, code) is not None


DIFFERS = says("would rarely give")


def groups(sizes, draw="normal", shift=0, spread=1, **options):
    def study(random):
        group = np.repeat(np.arange(len(sizes)), sizes)
        y = getattr(random, draw)(size=len(group)) * np.where(group == 0, spread, 1) + shift * (group == 1)
        return run("compare_groups", make_table(y=y, g=group), outcome="y", group="g", **options)

    return study


def pairs(n, draw, occasions=2):
    def study(random):
        table = make_table(**dict(zip("abc", getattr(random, draw)(size=(occasions, n)), strict=False)))
        later = list("c"[: occasions - 2])
        return run("compare_groups", table, design="paired_columns", baseline="a", outcome="b", later=later)

    return study


def strata(n, count, on_exposure=0.0, on_outcome=1.0, modifies=0.0):
    def study(random):
        level = np.linspace(-1, 1, count)[stratum := np.arange(n) % count]
        x = random.random(n) < expit(on_exposure * level)
        y = random.random(n) < expit(-1 + on_outcome * level + (0.7 + modifies * level) * x)
        return run("crosstab", make_table(x=x, y=y, s=stratum), rows="x", columns="y", strata="s")

    return study


def margin(risk):
    def study(random):
        arm = np.arange(300) % 2
        table = make_table(arm=arm, y=random.random(300) < np.where(arm, risk, 0.05))
        return run("crosstab", table, rows="arm", columns="y", margin=0.1)

    return study


def correlated(n, count, stray=0):
    def study(random):
        values = random.normal(size=(count, n))
        values[:, 0] += stray
        return run(
            "correlation", make_table(**dict(zip("abcde", values, strict=False))), measurements=list("abcde"[:count])
        )

    return study


def summarised(n, draw, factor=1):
    def study(random):
        values = 70 + 10 * random.normal(size=n) if draw == "normal" else random.lognormal(size=n)
        values[0] *= factor
        return run("summaries", make_table(x=values), describe=["x"], plots=False)

    return study


def relation(bend, count):
    def study(random):
        x = random.normal(size=300)
        table = make_table(x=x, y=random.random(300) < expit(-1 + x + bend * x**2), g=np.arange(300) % count)
        return run("binary_relation", table, outcome="y", measurement="x", group="g", lowess=False)

    return study


def marker(shift, **options):
    def study(random):
        y = np.arange(80) < 15
        return run(
            "biomarker", make_table(y=y, x=random.normal(size=80) + shift * y), outcome="y", marker="x", **options
        )

    return study


def methods(slope=1, relative=False, **options):
    def study(random):
        truth = random.uniform(10, 100, 60)
        a, b = truth + random.normal(size=(2, 60)) * (0.06 * truth if relative else 3)
        return run("agreement", make_table(a=a, b=slope * b), raters=["a", "b"], **options)

    return study


def items(sign):
    def study(random):
        values = random.normal(size=40) * np.array([[1], [1], [1], [sign]]) + random.normal(size=(4, 40))
        return run(
            "agreement", make_table(**dict(zip("abcd", values, strict=True))), raters=list("abcd"), scale="items"
        )

    return study


UNEVEN = 60, 40, 20, 4, 2
FALSE = {
    "Groups differ: 60, 40, 20, 4 and 2": (groups(UNEVEN), DIFFERS),
    "Groups differ: the same, means asked for": (groups(UNEVEN, summary="mean"), DIFFERS),
    "Groups differ: the same, skewed": (groups(UNEVEN, "lognormal"), DIFFERS),
    "Groups differ: 60, 40, 20, 14 and 14": (groups((60, 40, 20, 14, 14)), DIFFERS),
    "Groups differ: 8, 40 and 40": (groups((8, 40, 40)), DIFFERS),
    "Groups differ: eight of 8": (groups((8,) * 8), DIFFERS),
    "Groups differ: 3 and 3": (groups((3, 3)), DIFFERS),
    "Groups differ: 2 and 60": (groups((2, 60)), DIFFERS),
    "Groups differ: 5 and 60": (groups((5, 60)), DIFFERS),
    "Groups differ: 15 and 60, SD ratio 2": (groups((15, 60), spread=2), DIFFERS),
    "Groups differ: 10 and 60, skewed": (groups((10, 60), "exponential"), DIFFERS),
    "A pair differs: 60, 40, 20, 4 and 2": (groups(UNEVEN), says("After Holm")),
    "Pairs differ: 15, skewed": (pairs(15, "lognormal"), DIFFERS),
    "Occasions differ: 10 patients, 3 occasions": (pairs(10, "lognormal", 3), DIFFERS),
    "Unequal spreads: 10 and 30": (groups((10, 30)), flags("unequal_variances")),
    "Non-inferior, at the margin": (margin(0.15), says("was non-inferior")),
    "Confounding: trial of 100": (strata(100, 3), flags("confounding")),
    "Confounding: strata unrelated to the outcome": (strata(200, 3, 1, 0), flags("confounding")),
    "Strata differ: 100 in 3": (strata(100, 3), flags("heterogeneous_strata")),
    "Strata differ: 200 in 20": (strata(200, 20), flags("heterogeneous_strata")),
    "Correlations disagree: 10 patients": (correlated(10, 2), flags("not_linear")),
    "Correlations disagree: 20 patients, 5 variables": (correlated(20, 5), flags("not_linear")),
    "Far values: 15 normal": (summarised(15, "normal"), flags("far_values")),
    "Far values: 300 log-normal": (summarised(300, "lognormal"), flags("far_values")),
    "Curved logit: 4 groups": (relation(0, 4), flags("curved")),
    "Wrong direction: useless marker": (marker(0, positive="high"), flags("wrong_direction")),
    "Proportional bias": (methods(), flags("proportional_bias")),
    "Growing differences": (methods(), flags("growing_differences")),
    "Reversed item: an unrelated one": (items(0), flags("reversed_items")),
}
TRUE = {
    "Groups differ: 60, 40, 20, 4 and 2, by 0.8 SD": (groups(UNEVEN, shift=0.8), DIFFERS),
    "Unequal spreads: 30 and 30, SD ratio 2": (groups((30, 30), spread=2), flags("unequal_variances")),
    "Non-inferior, equal risks": (margin(0.05), says("was non-inferior")),
    "Confounding: 300 patients": (strata(300, 3, 1), flags("confounding")),
    "Strata differ: 400 in 3": (strata(400, 3, modifies=1), flags("heterogeneous_strata")),
    "Correlations disagree: one stray point in 30": (correlated(30, 2, 8), flags("not_linear")),
    "Far values: a weight typed ten times too high": (summarised(50, "normal", 10), flags("far_values")),
    "Curved logit": (relation(0.5, 1), flags("curved")),
    "No discrimination: useless marker": (marker(0), flags("no_discrimination")),
    "Wrong direction": (marker(-1, positive="high"), flags("wrong_direction")),
    "Proportional bias of 10%": (methods(1.1), flags("proportional_bias")),
    "Growing differences: errors of 6%": (methods(relative=True), flags("growing_differences")),
    "Reversed item": (items(-1), flags("reversed_items")),
}


def rate(study, is_printed, studies):
    return np.mean([is_printed(study(np.random.default_rng(seed))) for seed in range(studies)])


if __name__ == "__main__":
    studies, words = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, sys.argv[2:] or [""]
    for heading, cases in (("Where it is false", FALSE), ("Where it is true", TRUE)):
        print(heading)
        for name, case in cases.items():
            if any(word in name for word in words):
                print(f"  {name:55} {rate(*case, studies):.1%}", flush=True)
