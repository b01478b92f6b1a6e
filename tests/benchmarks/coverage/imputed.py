"""Imputation of grouped and weighted rows. A third of `x` is missing, depending on the outcome."""

import numpy as np
from scipy.special import expit

from analysis.core.options import from_json
from analysis.data.table import make_table
from analysis.models.fitting import fit_on_table
from analysis.models.spec import ModelSpec
from tests.benchmarks.coverage.studies import events


def pooled(name, truths, keys, **columns):
    spec = from_json(ModelSpec, {"outcome": "y", "terms": ["x", "treated"], "imputations": 8, **keys})
    model = fit_on_table(make_table(**columns), spec)
    found = model.wald(model.design.reported[1:3])
    for at, term in enumerate(("x", "treated")):
        yield f"{name}: {term}", {"estimate": found.value[at], "low": found.low[at], "high": found.high[at]}, truths[at]


def gaps(random, values, outcome):
    return np.where(events(random, expit(0.8 * (outcome - outcome.mean()) / outcome.std() - 0.8)), np.nan, values)


def grouped(random, count, size):
    """`x` and the noise have a variance of 1, half of it between groups."""
    group = np.repeat(np.arange(count), size)
    x, noise = (random.normal(size=(2, count))[:, group] + random.normal(size=(2, len(group)))) / np.sqrt(2)
    return {"group": group, "treated": group % 2}, x + 0.5 * (group % 2), noise


def imputed_visits(random):
    rows, x, noise = grouped(random, 60, 4)
    y, keys = 0.7 * x + 0.5 * rows["treated"] + noise, {"model": "mixed", "random": [{"group": "group"}]}
    yield from pooled("Mixed, 60 patients of 4 visits", (0.7, 0.5), keys, y=y, x=gaps(random, x, y), **rows)


def imputed_baseline(random):
    rows, _, noise = grouped(random, 80, 4)
    x = 1.0 * events(random, 0.3 + 0.4 * (np.arange(80) % 2))
    y = x.repeat(4) + 0.5 * rows["treated"] + noise
    x = gaps(random, x, y.reshape(80, 4).mean(axis=1)).repeat(4)
    yield from pooled("Linear, a yes/no for each of 80 patients", (1, 0.5), {"id": "group"}, y=y, x=x, **rows)


def imputed_wards(random):
    rows, x, _ = grouped(random, 12, 30)
    level = 0.7 * random.normal(size=12)[rows["group"]]
    y = 1 * events(random, expit(0.7 * x + 0.5 * rows["treated"] + level - 1))
    keys = {"model": "mixed_logistic", "random": [{"group": "group"}]}
    yield from pooled("Mixed logistic, 12 wards", (0.7, 0.5), keys, y=y, x=gaps(random, x, y), **rows)


def imputed_weights(random):
    treated = random.integers(0, 2, 1500)
    x = random.normal(0.5 * treated)
    y = 1 * events(random, expit(0.7 * x + 0.5 * treated - 1.5))
    chance = 0.15 + 0.4 * y * treated + 0.15 * y
    kept, keys = events(random, chance), {"model": "logistic", "sampling_weights": "w"}
    rows = {"y": y[kept], "x": gaps(random, x, y)[kept], "treated": treated[kept], "w": 1 / chance[kept]}
    yield from pooled("Logistic, sampling weights", (0.7, 0.5), keys, **rows)


def imputed_competing(random):
    treated = random.integers(0, 2, 300)
    x = random.normal(0.5 * treated)
    ends = random.exponential([np.full(300, 2), np.exp(-0.7 * x - 0.5 * treated), np.exp(x)])
    rows = {"y": ends.argmin(axis=0), "time": ends.min(axis=0), "treated": treated}
    keys = {"model": "cox", "time": "time", "event": 1, "competing": [2]}
    yield from pooled("Cox, a competing event", (0.7, 0.5), keys, x=gaps(random, x, treated), **rows)


SCENARIOS = imputed_visits, imputed_baseline, imputed_wards, imputed_weights, imputed_competing
