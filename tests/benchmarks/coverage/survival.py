"""Times to an event: curves, hazard ratios and predictions."""

import numpy as np

from tests.benchmarks.coverage.studies import NODES, describe, normal_mean, patients, treatment

FOLLOWED = {"time": "time", "outcome": "status", "event": 1}
TREATMENT, SLOPE = -0.5, 0.5
GRID = np.linspace(-6, 6, 2001)


def ended(random, event, rival=np.inf, longest=3):
    """Censoring is uniform."""
    ends = np.array(np.broadcast_arrays(random.uniform(0, longest, len(event)), event, rival))
    return {"time": ends.min(axis=0), "status": ends.argmin(axis=0)}


def curves(random):
    tables = describe("survival", {**FOLLOWED, "at": [0.5], "horizon": 1}, **ended(random, random.exponential(size=60)))
    yield "Kaplan–Meier, 60 patients: survival", tables["at_times"][0], np.exp(-0.5)
    median = tables["groups"][0]
    yield (
        "Kaplan–Meier, 60 patients: median",
        {"low": median["median_low"], "high": median["median_high"] or np.inf},
        np.log(2),
    )
    yield "Kaplan–Meier, 60 patients: restricted mean", tables["restricted_mean"][0], 1 - np.exp(-1)
    yield "Kaplan–Meier, 60 patients: rate", tables["rates"][0], 100


def restricted_means(random):
    for sizes, rate in (((10, 90), 1), ((10, 90), 0.3), ((20, 20), 1)):
        group = np.repeat([0, 1], sizes)
        columns = ended(random, random.exponential(1 / rate, len(group)))
        # Each group is followed to the horizon.
        if min(columns["time"][group == each].max() for each in (0, 1)) >= 1:
            rows = describe("survival", {**FOLLOWED, "group": "group", "horizon": 1}, group=group, **columns)
            name = f"{sizes[0]} against {sizes[1]} at a rate of {rate}: restricted mean"
            yield name, rows["restricted_mean"][0], -np.expm1(-rate) / rate
            yield f"{name} difference", rows["restricted_mean"][2], 0


def incidence(random):
    columns = ended(random, random.exponential(4, 80), random.exponential(1, 80))
    tables = describe("survival", {**FOLLOWED, "competing": [2], "at": [1]}, **columns)
    yield "Aalen–Johansen, 80 patients, 11 events", tables["at_times"][0], 0.2 * (1 - np.exp(-1.25))


def cox(random):
    own = patients(random, 80)
    columns = ended(random, random.exponential(np.exp(-SLOPE * own["x"] - TREATMENT * own["treated"])))
    options = {**FOLLOWED, "terms": ["x", "treated"], "horizon": 1, "by": "treated", "patient": {"x": 1, "treated": 0}}
    tables = describe("cox", options, **own, **columns)
    yield "Cox, 80 patients: log hazard ratio", treatment(tables), TREATMENT
    yield "Cox, 80 patients: one patient's risk", tables["patient"][0], 1 - np.exp(-np.exp(SLOPE))
    free = [normal_mean(np.exp(-np.exp(SLOPE * NODES + TREATMENT * arm))) for arm in (0, 1)]
    yield "Cox, 80 patients: adjusted survival", tables["adjusted"][0], free[0]
    yield "Cox, 80 patients: adjusted difference", tables["adjusted"][2], free[1] - free[0]


def horizon_area(random):
    cases = 1 - np.exp(-np.exp(GRID) * np.array([[1], [0.1]]))
    for risks, count, rate in zip(cases, (60, 200), (1, 0.1), strict=True):
        x, (ill, well) = random.normal(size=count), np.exp(-(GRID**2) / 2) * [risks, 1 - risks]
        columns = ended(random, random.exponential(np.exp(-x) / rate))
        row = describe("cox", {**FOLLOWED, "terms": ["x"], "horizon": 1}, x=x, **columns)["at_horizon"][0]
        yield f"AUC at a horizon, {count} patients", row, ill @ (well.cumsum() - well / 2) / (ill.sum() * well.sum())


def firth_cox(random):
    treated = np.arange(100) < 20
    columns = ended(random, random.exponential(10 * np.exp(-TREATMENT * treated)))
    options = {**FOLLOWED, "terms": ["treated"], "method": "firth"}
    yield (
        "Cox with Firth's penalty, 13 events, 20% exposed",
        treatment(describe("cox", options, treated=treated * 1, **columns)),
        TREATMENT,
    )


def fine_gray(random):
    """The risk by time t is 1 − (1 − 0.4 (1 − exp(−t))) to the power of the subdistribution hazard ratio."""
    own = patients(random, 150)
    ratio = np.exp(SLOPE * own["x"] + TREATMENT * own["treated"])
    reached = (1 - random.random(150) ** (1 / ratio)) / 0.4
    event = np.where(reached < 1, -np.log1p(-reached.clip(max=1 - 1e-12)), np.inf)
    columns = ended(random, event, np.where(reached < 1, np.inf, random.exponential(size=150)), longest=4)
    options = {**FOLLOWED, "competing": [2], "hazard": "subdistribution", "terms": ["x", "treated"], "horizon": 1}
    tables = describe("cox", options | {"patient": {"x": 0, "treated": 0}}, **own, **columns)
    yield "Fine–Gray, 150 patients: log hazard ratio", treatment(tables), TREATMENT
    yield "Fine–Gray, 150 patients: one patient's risk", tables["patient"][0], 0.4 * (1 - np.exp(-1))


SCENARIOS = curves, restricted_means, incidence, cox, horizon_area, firth_cox, fine_gray
