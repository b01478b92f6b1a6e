"""Bias and coverage after imputation, with 30% of a marker missing at random, depending on the outcome.

usage: python -m tests.benchmarks.imputation [STUDIES [MODEL...]]
"""

import sys

import numpy as np
from scipy.special import expit

from analysis.data.table import make_table
from analysis.models.fitting import fit_on_table
from analysis.models.spec import ModelSpec

PATIENTS, MARKER, TREATED, INTERACTION = 500, 0.7, -0.6, 0.6


def study(random, model, interaction):
    age, treated = random.normal(size=PATIENTS), random.integers(2, size=PATIENTS)
    marker = 0.5 * age + random.normal(size=PATIENTS)
    signal = 0.3 * age + MARKER * marker + TREATED * treated + interaction * marker * treated
    time, follow_up = random.exponential(np.exp(-signal)), random.exponential(2, PATIENTS)
    y = {
        "linear": signal + random.normal(size=PATIENTS),
        "logistic": signal > random.logistic(size=PATIENTS),
        "cox": time < follow_up,
    }[model]
    gaps = random.random(PATIENTS) < expit(-1 + 0.8 * (y - y.mean()) / y.std() + 0.4 * age)
    table = make_table(
        y=y, time=np.minimum(time, follow_up), age=age, treated=treated, marker=np.where(gaps, np.nan, marker)
    )
    terms = ("age", "marker", "treated", *[("marker", "treated")] * bool(interaction))
    fit = fit_on_table(
        table, ModelSpec(model=model, outcome="y", time="time" * (model == "cox"), terms=terms, imputations=12)
    )
    estimates = fit.wald(fit.design.reported[2:])
    return estimates.value, estimates.low, estimates.high


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    for model in sys.argv[2:] or ("linear", "logistic", "cox"):
        for interaction in (0, INTERACTION):
            truth = np.array([MARKER, TREATED, interaction][: 2 + bool(interaction)])
            found = np.array([study(np.random.default_rng(seed), model, interaction) for seed in range(count)])
            values, low, high = found.swapaxes(0, 1)
            biases, covered = values.mean(axis=0) / truth - 1, ((low < truth) & (truth < high)).mean(axis=0)
            names = "marker", "treated", "interaction"
            figures = (
                f"{name} {bias:+.1%}, {share:.1%}" for name, bias, share in zip(names, biases, covered, strict=False)
            )
            print(f"{model}:", "; ".join(figures), flush=True)
