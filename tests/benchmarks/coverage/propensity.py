"""Marginal effects after matching or weighting, and models with sampling weights."""

import numpy as np
from scipy.special import expit

from analysis.core.errors import Refusal
from tests.benchmarks.coverage.studies import NODES, analyse, describe, events, named, normal_mean, treatment

METHODS = "matching", "ate", "att", "overlap"


def cohort(random, count, odds=-1.0, strength=0.7):
    """`x` confounds, and `z` only predicts the outcome."""
    x, z = random.normal(size=(2, count))
    return {"x": x, "z": z, "treated": events(random, expit(odds + strength * x)).astype(int)}


def effects(method, model, columns, **keys):
    options = {"exposure": "treated", "confounders": ["x", "z"], "outcome": "y", "model": model, "method": method}
    try:
        return describe("propensity", options | keys, **columns)["effects"]
    except Refusal:
        return []


def row(rows, start):
    return named(rows, start) if rows else {}


def _means(random, count, label, **design):
    people = cohort(random, count, **design)
    people["y"] = people["x"] + 0.5 * people["z"] + 0.5 * people["treated"] + random.normal(size=count)
    for method in METHODS:
        yield f"{method}, {label}: difference in means", row(effects(method, "linear", people), "Difference"), 0.5


def propensity_means(random):
    yield from _means(random, 400, "400 patients")


def propensity_small(random):
    yield from _means(random, 80, "80 patients")


def propensity_poor_overlap(random):
    yield from _means(random, 400, "poor overlap", odds=-1.5, strength=1.6)


def propensity_few_treated(random):
    yield from _means(random, 400, "5% treated", odds=-3.2)


def _risks(random, count, baseline, label):
    """The treatment multiplies everyone's risk by 0.7, so that is the risk ratio in any population."""
    people = cohort(random, count)
    people["y"] = events(random, baseline * 2 * expit(people["x"]) * 0.7 ** people["treated"]).astype(int)
    score = expit(-1 + 0.7 * NODES)
    for method, tilt in zip(METHODS, (score, 1 + 0 * score, score, score * (1 - score)), strict=True):
        rows, untreated = (
            effects(method, "logistic", people),
            normal_mean(tilt * baseline * 2 * expit(NODES)) / normal_mean(tilt),
        )
        yield f"{method}, {label}: risk ratio", row(rows, "Risk ratio"), 0.7
        yield f"{method}, {label}: risk difference", row(rows, "Risk difference"), -0.3 * untreated


def propensity_risks(random):
    yield from _risks(random, 400, 0.35, "400 patients")


def propensity_rare_events(random):
    yield from _risks(random, 600, 0.05, "5% of events")


def propensity_times(random):
    """Without an effect, so that the marginal hazard ratio is known."""
    people = cohort(random, 300)
    time, end = random.exponential(np.exp(-0.7 * people["x"])), random.exponential(2, 300)
    people |= {"y": (time < end).astype(int), "time": np.minimum(time, end)}
    for method in METHODS:
        rows = effects(method, "cox", people, time="time", horizon=0.5)
        yield f"{method}: hazard ratio", row(rows, "Hazard ratio"), 1
        yield f"{method}: risk difference at a time", row(rows, "Risk difference"), 0


def propensity_counts(random):
    people = cohort(random, 300)
    people["y"] = random.poisson(np.exp(0.5 * people["x"]) * 0.7 ** people["treated"] * random.gamma(2, 0.5, 300))
    for method in METHODS:
        yield f"{method}: rate ratio", row(effects(method, "count", people), "Rate ratio"), 0.7


def propensity_imputed(random):
    people = cohort(random, 200)
    people["y"] = people["x"] + 0.5 * people["treated"] + random.normal(size=200)
    people["x"] = np.where(events(random, expit(people["y"] - 1.4)), np.nan, people["x"])
    for method in ("matching", "overlap"):
        rows = effects(method, "linear", people, imputations=10)
        yield f"{method}, 30% imputed: difference in means", row(rows, "Difference"), 0.5


def sampling_weights(random):
    """The chance of being sampled depends on the outcome, so the unweighted fit is biased."""
    x, treated = random.normal(size=1000), random.integers(0, 2, 1000)
    signal = 0.5 * x + 0.6 * treated
    for model, y in (
        ("linear", signal + random.normal(size=1000)),
        ("logistic", events(random, expit(signal - 1)) * 1),
    ):
        chance = 0.1 + 0.4 * (y > 0.5) * treated + 0.1 * (x > 0)
        kept = events(random, chance)
        tables = analyse(
            model, {"sampling_weights": "w"}, x=x[kept], treated=treated[kept], y=y[kept], w=1 / chance[kept]
        )
        yield f"{model} with sampling weights", treatment(tables), 0.6


SCENARIOS = (
    propensity_means,
    propensity_small,
    propensity_poor_overlap,
    propensity_few_treated,
    propensity_risks,
    propensity_rare_events,
    propensity_times,
    propensity_counts,
    propensity_imputed,
    sampling_weights,
)
