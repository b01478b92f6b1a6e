"""How often each verdict of linear and logistic regression and of model building is printed, true or not.

usage: python -m tests.benchmarks.regression_verdicts [STUDIES [START OF A NAME...]]
"""

import numpy as np

from analysis.core.text import render
from analysis.data.table import make_table
from analysis.results.result import Sentences
from tests.benchmarks.tally import print_shares
from tests.running import run

TERMS = ["x0", "x1", "x2", "x3", "x4"]
PHRASES = {"too extreme": "too extreme", "too timid": "too close together", "not a line": "line is not enough"}
TRIAL = {"model": "logistic", "exposure": "x4", "candidates": TERMS[:4]}
FORM = {"model": "logistic", "variable": "x0"}
# The analysis and its options, the patients, and what is true beyond a straight effect of x0 and x1.
STUDIES = {
    "linear, correct, 25": ("linear", {"terms": TERMS[:2]}, 25, {}),
    "linear, correct, 200": ("linear", {"terms": TERMS}, 200, {}),
    "linear, unequal spread": ("linear", {"terms": TERMS}, 200, {"spread": 0.5}),
    "linear, curved": ("linear", {"terms": TERMS}, 200, {"square": 0.3}),
    "logistic, correct, 16%": ("logistic", {"terms": TERMS, "test_share": 0.3}, 400, {"level": -2}),
    "logistic, correct, rare": ("logistic", {"terms": TERMS[:2]}, 500, {"level": -3.7}),
    "logistic, correct, categories": ("logistic", {"terms": TERMS[2:]}, 200, {"level": -2.5, "cut": True}),
    "logistic, curved": ("logistic", {"terms": TERMS}, 400, {"level": -1, "square": 0.8}),
    "selection, null trial, 200": ("selection", TRIAL, 200, {}),
    "selection, null trial, 1,000": ("selection", TRIAL, 1000, {}),
    "selection, confounded": ("selection", TRIAL | {"stay": 0}, 400, {"confounded": 1}),
    "form, straight": ("functional_form", FORM, 200, {}),
    "form, curved": ("functional_form", FORM, 200, {"square": 0.8}),
}


def verdicts(random, key, options, count, truth):
    x = random.normal(size=(5, count))
    x[4] = x[4] + truth.get("confounded", 0) * x[0] > 0
    x[2:4] = np.digitize(x[2:4], [-0.5, 0.5]) if truth.get("cut") else x[2:4]
    signal = truth.get("level", 0) + 0.8 * x[0] + 0.5 * x[1] + truth.get("square", 0) * x[0] ** 2
    noise = random.normal(size=count) * np.exp(truth.get("spread", 0) * x[0])
    y = signal + noise if key == "linear" else signal > random.logistic(size=count)
    result = run(key, make_table(y=y, **dict(zip(TERMS, x, strict=True))), outcome="y", **options)
    said = " ".join(
        render(line, "en") for block in result.blocks() if isinstance(block, Sentences) for line in block.lines
    )
    found = {notice.code for notice in result.notices if notice.level != "info" or notice.code == "unequal_variance"}
    decisions = [decision for step in getattr(result, "steps", ()) for decision in step.decisions if decision.kept]
    found |= {"a confounder" for decision in decisions if decision.ground == "confounder"}
    found |= {"an interaction" for decision in decisions if decision.stage == "interaction"}
    return found | {name for name, phrase in PHRASES.items() if phrase in said}


if __name__ == "__main__":
    print_shares(STUDIES, verdicts)
