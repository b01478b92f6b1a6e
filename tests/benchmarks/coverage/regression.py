"""Linear and logistic regression."""

import numpy as np
from scipy.special import expit, ndtr

from tests.benchmarks.coverage.studies import NODES, analyse, events, named, normal_mean, patients, treatment


def linear(random):
    rows = patients(random, 30)
    y = rows["x"] + 0.5 * rows["treated"] + random.normal(size=30)
    yield "Linear: coefficient", treatment(analyse("linear", {}, y=y, **rows)), 0.5


def unequal_variances(random):
    rows = patients(random, 100)
    y = rows["x"] + random.normal(size=100) * (0.5 + abs(rows["x"]))
    for name, robust in (("default", None), ("HC3", True), ("ordinary errors, as a control", False)):
        tables = analyse("linear", {"robust": robust}, y=y, **rows)
        yield f"Linear, unequal variances: {name}", named(tables["coefficients"], "x"), 1


def unequal_groups(random):
    for count, treated in ((75, 15), (24, 6)):
        rows = {"x": random.normal(size=count), "treated": np.arange(count) < treated}
        y = rows["x"] + random.normal(size=count) * (1 + rows["treated"])
        yield f"Linear, {treated} of {count} with twice the SD", treatment(analyse("linear", {}, y=y, **rows)), 0


def repeated_patients(random):
    for count, treated, level in ((12, 6, 0), (60, 10, 0), (80, 40, -3)):
        patient = np.repeat(np.arange(count), random.integers(1, 8, count))
        rows = {"patient": patient, "x": random.normal(size=len(patient)), "treated": patient < treated}
        signal, name = level + 0.5 * rows["x"] + random.normal(size=count)[patient], f"{treated} of {count} patients"
        y = signal + random.normal(size=len(patient))
        yield f"Linear, repeated rows, {name}", treatment(analyse("linear", {"id": "patient"}, y=y, **rows)), 0
        tables = analyse("logistic", {"id": "patient"}, y=events(random, expit(signal)), **rows)
        yield f"Logistic, repeated rows, {name}{', rare events' * (level < 0)}", treatment(tables), 0


def logistic(random):
    rows = patients(random, 300)
    y = events(random, expit(-1 + 0.8 * rows["x"] + 0.7 * rows["treated"]))
    tables = analyse("logistic", {"contrasts": [{"compare": {"treated": 1}, "with": {"treated": 0}}]}, y=y, **rows)
    treated, untreated = (normal_mean(expit(level + 0.8 * NODES)) for level in (-0.3, -1))
    yield "Logistic: coefficient", treatment(tables), 0.7
    yield "Logistic: standardised risk ratio", named(tables["contrast_1"], "Risk ratio"), treated / untreated
    yield "Logistic: standardised risk difference", named(tables["contrast_1"], "Risk diff"), treated - untreated


def few_exposed(random):
    for count, exposed, level in ((200, 20, -2.5), (60, 30, -1.5)):
        rows = {"x": random.normal(size=count), "treated": 1 * (np.arange(count) < exposed)}
        y = events(random, expit(level + 0.7 * rows["x"] + rows["treated"]))
        tables = analyse("logistic", {"contrasts": [{"compare": {"treated": 1}, "with": {"treated": 0}}]}, y=y, **rows)
        truth = normal_mean(expit(level + 1 + 0.7 * NODES) - expit(level + 0.7 * NODES))
        yield f"Standardised risk difference, {exposed} of {count}", named(tables["contrast_1"], "Risk diff"), truth


def auc(random):
    y = np.arange(200) < 60
    tables = analyse("logistic", {"terms": ["x"]}, y=y, x=y + random.normal(size=200))
    yield "AUC", tables["auc"][0], ndtr(1 / np.sqrt(2))


def split_clusters(random):
    """Half of the clusters are tested. Given one term, the AUC does not depend on the fit."""
    for count, size in ((100, 4), (16, 40)):
        group = np.arange(count).repeat(size)
        y, noise = (random.normal(size=(2, count))[:, group] + 1.5 * random.normal(size=(2, len(group)))) / np.hypot(
            1, 1.5
        )
        options = {"terms": ["x"], "errors": "cluster", "cluster": "group", "test_share": 0.5}
        tables = analyse("logistic", options, y=y > 0.5, x=(y > 0.5) + noise, group=group)
        yield f"AUC, {count} clusters of {size}", tables["auc"][0], ndtr(1 / np.sqrt(2))
        yield f"AUC, half of {count} clusters of {size}", tables.get("split_sample", [{}])[0], ndtr(1 / np.sqrt(2))


def overdispersed_trials(random):
    for count in (12, 40):
        rows = {"n": random.integers(20, 80, count), "treated": np.arange(count) % 2}
        y = random.binomial(rows["n"], expit(0.5 * random.normal(size=count) - 1))
        tables = analyse("logistic", {"terms": ["treated"], "trials": "n"}, y=y, **rows)
        yield f"Logistic, {count} overdispersed rows of counted events", treatment(tables), 0


def probit(random):
    rows = patients(random, 300)
    y = events(random, ndtr(-0.5 + 0.5 * rows["x"] + 0.4 * rows["treated"]))
    yield "Probit: coefficient", treatment(analyse("logistic", {"link": "probit"}, y=y, **rows)), 0.4


def firth(random):
    rows = patients(random, 50)
    y = events(random, expit(-2.5 + 0.8 * rows["x"] + 2 * rows["treated"]))
    yield "Firth: coefficient", treatment(analyse("logistic", {"method": "firth"}, y=y, **rows)), 2


SCENARIOS = (
    linear,
    unequal_variances,
    unequal_groups,
    repeated_patients,
    logistic,
    few_exposed,
    auc,
    split_clusters,
    overdispersed_trials,
    probit,
    firth,
)
