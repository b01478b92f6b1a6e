"""Seeded random studies, small and unbalanced ones among them, each with an analysis and its options."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from analysis.data.table import make_table

FORMS = [
    {},
    {"per": 10},
    {"center": "mean"},
    {"form": "log"},
    {"form": "log", "center": 50},
    {"form": "quadratic", "center": 50, "per": 10},
    {"form": "spline", "knots": 3},
    {"form": "fp", "powers": [0.5, 0.5]},
    {"form": "quantiles", "groups": 3},
]
TERMS = [
    ["arm"],
    ["âge", "arm"],
    ["âge", "arm", "stage", "smoker"],
    ["âge", "arm", "crp", ["arm", "âge"]],
    [["stage", "arm"], "âge"],
]
ERRORS = [
    {},
    {"errors": "model"},
    {"errors": "robust"},
    {"errors": "cluster", "cluster": "ward"},
    {"errors": "cluster", "cluster": "ward", "correction": "none"},
]
FOLLOWED = {"outcome": "ended", "event": 1, "time": "months"}


def study(random):
    wards = int(random.integers(12, 40))
    sizes = random.integers(2, random.choice([6, 9]), wards)
    ward, n = np.repeat(np.arange(wards), sizes), int(sizes.sum())
    visit = np.concatenate([np.arange(size) for size in sizes])
    age, arm = random.uniform(20, 85, n).round(), random.random(n) < random.choice([0.25, 0.5])
    stage, crp = random.choice(3, n, p=[0.5, 0.3, 0.2]), random.lognormal(1, 1, n).round(1)
    level = random.normal(0, random.choice([0.3, 1]), wards)[ward] + random.normal(0, 0.3, wards)[ward] * visit
    signal = 0.02 * (age - 50) + 0.5 * arm + 0.3 * stage + level
    score = (20 + 2 * signal + random.normal(0, 2, n) * (1 + arm * random.integers(2))).round(random.integers(4))
    times = np.array([random.exponential(np.exp(-signal)), random.exponential(2, n), random.uniform(0, 3, n)])
    months, years = (12 * times.min(axis=0) + 0.51).round(random.integers(3)), random.uniform(0.5, 3, n).round(2)
    size = random.integers(1, 12, n)
    columns = {
        "ward": [f"W{each}" for each in ward],
        "visit": visit,
        "âge": age,
        "arm": np.where(arm, 'Drug "A"', "Placebo"),
        "ward arm": np.where(ward % 2, "Drug", "Placebo"),
        "stage": np.array(["I", "II", "III\\"])[stage],
        "smoker": 1.0 * (random.random(n) < 0.3),
        "crp": np.where(random.random(n) < 0.15, np.nan, crp),
        "score": np.maximum(score, 1),
        "before": (20 + signal + random.normal(0, 2, n)).round(1),
        "later": (21 + signal + random.normal(0, 2, n)).round(1),
        "event": 1.0 * (random.random(n) < expit(signal + random.choice([-2, -0.5]))),
        "months": months,
        "joined": (months * random.uniform(0, 0.4, n)).round(2),
        "ended": (times.argmin(axis=0) + 1) % 3,
        "years": years,
        "falls": random.poisson(years * np.exp(signal / 2)),
        "grade": np.digitize(signal + random.logistic(size=n), [-0.5, 0.7, 2]),
        "size": size,
        "cases": random.binomial(size, expit(signal - 1)),
    }
    columns["second grade"] = np.clip(columns["grade"] + random.choice([-1, 0, 0, 0, 1], n), 0, 3)
    columns["sign"] = np.where(random.random(n) < np.where(columns["event"], 0.95, 0.1), "pos", "neg")
    table = make_table(**columns)
    return replace(table, columns=tuple(replace(each, identifying=False) for each in table.columns))


def _analyses(pick):
    """By kind: the analysis and its options."""
    model = {"terms": pick(TERMS), "variables": {"âge": pick(FORMS), "stage": {"reference": pick(["I", "II"])}}}
    plain = {"terms": pick(TERMS[:3]), "variables": {"âge": {"per": 10}}}
    errors = model | pick(ERRORS)
    slope = {"group": "ward", "slopes": ["visit"], "correlated": pick([True, False])}
    random = plain | {"terms": [*plain["terms"], "visit"], "random": [pick([{"group": "ward"}, slope])]}
    gee = {"cluster": "ward", "correction": pick(["small_sample", "none"])}
    gee |= pick([{}, {"correlation": "independence"}, {"correlation": "ar1", "time": "visit"}])
    group, summary = pick(["arm", "stage"]), pick(["auto", "mean", "median"])
    outcome = pick(
        [
            {"model": "linear", "outcome": "score"},
            {"model": "logistic", "outcome": "event"},
            {"model": "cox", **FOLLOWED},
        ]
    )
    counted = pick([{"outcome": "cases", "trials": "size"}, {"outcome": "event", "weights": "size"}])
    few = {"filter": f"visit < {pick([1, 2, 9])}"}
    return {
        "linear": ("linear", errors | {"outcome": "score", "log_outcome": pick([False, True])}),
        "logistic": ("logistic", errors | {"outcome": "event"}),
        "links": ("logistic", errors | {"outcome": "event", "link": pick(["probit", "log"])}),
        "firth": ("logistic", model | {"outcome": "event", "method": "firth"}),
        "counted": ("logistic", errors | counted),
        "cox": (
            "cox",
            errors
            | FOLLOWED
            | pick([{}, {"ties": "breslow"}, {"strata": "smoker", "terms": ["âge", "arm"]}, {"entry": "joined"}]),
        ),
        "hazards": (
            "cox",
            plain | FOLLOWED | pick([{"method": "firth"}, {"competing": [2], "hazard": "subdistribution"}]),
        ),
        "count": (
            "count",
            errors | {"outcome": "falls", "person_time": pick(["", "years"]), "distribution": pick([None, "poisson"])},
        ),
        "ordinal": ("ordinal", errors | {"outcome": "grade"}),
        "multinomial": ("multinomial", plain | pick(ERRORS) | {"outcome": "grade"}),
        "mixed": ("mixed", random | {"outcome": "score", "method": pick(["reml", "ml"])}),
        "mixed_logistic": ("mixed_logistic", random | {"outcome": "event"}),
        "gee": (
            "gee",
            plain | gee | pick([{"model": "linear", "outcome": "score"}, {"model": "logistic", "outcome": "event"}]),
        ),
        "conditional": ("conditional_logistic", model | {"outcome": "event", "strata": "ward"}),
        "repeated": (
            "repeated",
            {"outcome": "score", "subject": "ward", "visit": "visit", "group": "ward arm", "filter": "visit < 3"}
            | {"covariance": pick(["unstructured", "ar1", "compound"]), "terms": pick([[], ["âge"]])},
        ),
        "crude": ("crude_adjusted", model | outcome),
        "imputed": (outcome["model"], outcome | {"terms": ["âge", "arm", "crp"], "imputations": 20}),
        "table_one": (
            "table_one",
            few
            | {"describe": ["âge", "crp", "score", "smoker", "event", "stage", "arm"], "group": group, "tests": True},
        ),
        "crosstab": (
            "crosstab",
            few
            | {"rows": group, "columns": "event"}
            | pick(
                [{}, {"strata": "smoker"}, {"trend": True}, {"columns": "grade"}, {"rows": "smoker", "paired": True}]
            ),
        ),
        "groups": (
            "compare_groups",
            few | {"outcome": pick(["score", "crp"]), "group": group, "summary": summary, "trend": True},
        ),
        "paired": (
            "compare_groups",
            few
            | {"design": "paired_columns", "outcome": "score", "baseline": "before"}
            | pick([{}, {"later": ["later"]}, {"outcome": "event", "baseline": "smoker"}]),
        ),
        "correlation": ("correlation", few | {"measurements": ["score", "crp", "âge"], "group": pick(["", "arm"])}),
        "survival": (
            "survival",
            FOLLOWED
            | {"group": pick(["", "arm", "stage"])}
            | pick([{}, {"competing": [2]}, {"strata": "smoker", "show": "incidence"}, {"entry": "joined"}]),
        ),
        "serial": (
            "mixed",
            plain | {"outcome": "score", "random": [{"group": "ward"}], "residuals": "ar1", "time": "visit"},
        ),
        "grouped_counts": pick(
            [
                ("mixed_count", plain | {"outcome": "falls", "person_time": "years", "random": [{"group": "ward"}]}),
                ("gee", plain | gee | {"model": "count", "outcome": "falls", "person_time": "years"}),
            ]
        ),
        "propensity": (
            "propensity",
            outcome
            | {
                "exposure": "arm",
                "confounders": ["âge", "stage", "before"],
                "method": pick(["matching", "ate", "att", "overlap"]),
            },
        ),
        "agreement": (
            "agreement",
            few
            | pick(
                [
                    {"raters": ["event", "smoker"]},
                    {"raters": ["grade", "second grade"]},
                    {"raters": ["grade", "second grade", "visit"], "scale": pick(["nominal", "ordered"])},
                    {"raters": ["before", "later"], "differences": pick(["absolute", "ratio"])},
                    {"raters": ["before", "later", "score"], "scale": pick(["auto", "items"])},
                ]
            ),
        ),
        "diagnostic": (
            "diagnostic",
            few
            | {"outcome": "event", "tests": pick([["smoker"], ["sign", "smoker"]]), "prevalence": pick([None, 0.1])},
        ),
        "summaries": (
            "summaries",
            few
            | {"describe": ["âge", "crp", "stage", "smoker", "grade"], "group": pick(["", "arm"]), "centiles": True}
            | pick([{}, {"expected_value": 3, "expected_proportion": 0.3}]),
        ),
        "score": ("logistic", model | {"outcome": "event", "score": True, "bootstrap": 200}),
        "roc": (
            "biomarker",
            few
            | {"outcome": "event", "marker": pick(["score", "crp"]), "rivals": pick([[], ["âge"]])}
            | pick([{}, {"rule": "sensitivity"}, {"cutoff": 20}]),
        ),
    }


def random_analysis(seed):
    random = np.random.default_rng(seed)
    analyses = _analyses(lambda choices: choices[random.integers(len(choices))])
    kind = list(analyses)[seed % len(analyses)]
    return kind, study(random), *analyses[kind]


def random_project(seed):
    """One analysis of each kind, on the same study."""
    random = np.random.default_rng(seed)
    return study(random), _analyses(lambda choices: choices[random.integers(len(choices))]).values()
