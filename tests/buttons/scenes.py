"""Analyses of the invented wards that, between them, offer every button. A new button needs a scene that offers it."""

from typing import NamedTuple

from analysis.data.steps import DeleteColumns, SetRule
from tests.buttons import wards
from tests.simulated_grips import people


class Scene(NamedTuple):
    ward: object
    # Without one, the buttons are the fixes of the check of the data.
    analysis: str = ""
    options: dict | None = None
    steps: tuple = ()


def _on(ward, analysis, *variants, **shared):
    return [Scene(ward, analysis, shared | variant) for variant in variants or [{}]]


def _by(group, *slopes):
    return {"random": [{"group": group, "slopes": slopes}]}


ID, DAYS = "patient id", "follow-up (days)"
CROSSED = {"random": [{"group": ID}, {"group": "eye"}]}
OVERRULE = {"stage": "retry", "variable": "age", "keep": True, "reason": "Known"}
NEW = [{"name": f"Zyx {k}", "squeezes": [{"values": row[-1].tolist()}]} for k, row in enumerate(people(2, 0, 41)[1])]
RULES = (
    SetRule(name="Adults", formula="age < 80"),
    SetRule(name="Small", formula="weight < 500"),
    DeleteColumns(names=("weight",)),
)

SCENES = [
    *_on(
        wards.cohort,
        "linear",
        {"terms": ["treatment", "sex", "centre", "age"], "exposure": "treatment"},
        {"terms": ["age", "months", "code", "ratio", "platelets"]},
        {"outcome": "crp", "terms": ["weight", "pounds", "age"]},
        {"outcome": "dose", "terms": ["treatment"], "errors": "model"},
        {"terms": ["year", "age"], "variables": {"year": {"form": "quadratic"}, "age": {"form": "quantiles"}}},
        {"terms": ["age"], "errors": "cluster", "cluster": "centre", "correction": "none"},
        {"terms": ["age", "albumin"]},
        {"outcome": "dose", "terms": ["albumin", "centre", "died", "sex"], "impute": True, "imputations": 2},
        {"terms": ["age"], "selected_by": {"candidates": ["age", "ratio"]}},
        {"outcome": "smear", "terms": ["age"]},
        outcome="weight",
    ),
    *_on(
        wards.cohort,
        "logistic",
        {"terms": ["age", "sex"]},
        {"terms": ["age", "ventilated"], "method": "ml"},
        {"terms": ["age", "albumin", "ratio", "platelets", "centre"], "impute": True, "imputations": 2},
        {"terms": ["stage", "sex", "smear"], "variables": {"stage": {"type": "continuous"}}},
        {"outcome": "decayed", "trials": "teeth", "terms": ["centre"]},
        {"outcome": "decayed", "trials": "teeth", "terms": ["centre"], "errors": "model"},
        {"outcome": "code", "terms": ["age"]},
        outcome="died",
    ),
    *_on(
        wards.cohort,
        "count",
        {"outcome": "falls", "distribution": "poisson"},
        {"outcome": "cigarettes", "errors": "model"},
        {"outcome": "falls", "person_time": "last_news"},
        terms=["age"],
    ),
    *_on(wards.cohort, "ordinal", {"outcome": "colour"}, {"outcome": "stage"}, terms=["treatment"]),
    *_on(wards.cohort, "any_outcome", outcome="code", terms=["age"]),
    *_on(wards.cohort, "crude_adjusted", outcome="weight", terms=["age", "sex"]),
    *_on(wards.cohort, "robustness", outcome="weight", exposure="treatment", terms=["age", "sex"]),
    *_on(
        wards.cohort,
        "propensity",
        {"exposure": "surgery", "confounders": ["age", "postoperative_pain"], "caliper": 1},
        {"exposure": "diet", "confounders": ["weight"], "method": "ate"},
        outcome="platelets",
    ),
    *_on(
        wards.cohort,
        "selection",
        {"candidates": ["age", "albumin", "sex"], "overrules": [OVERRULE]},
        {"candidates": ["age", "ratio", "sex", "platelets", "year"], "screen": 0.99, "steps": 2},
        {"outcome": "smear", "model": "linear", "candidates": ["age", "sex"]},
        outcome="weight",
    ),
    *_on(wards.cohort, "functional_form", outcome="crp", variable="age"),
    *_on(wards.cohort, "comparison", outcome="weight", terms=["age", "sex"]),
    *_on(wards.cohort, "penalised", outcome="weight", terms=["age", "sex", "ratio"], penalty=0.1),
    *_on(wards.cohort, "table_one", describe=["code"]),
    *_on(wards.cohort, "crosstab", rows="sex", columns="side"),
    *_on(wards.cohort, "compare_groups", outcome="crp", group="centre", filter="age > 68"),
    *_on(wards.cohort, "binary_relation", outcome="died", measurement="age"),
    *_on(
        wards.cohort,
        "biomarker",
        {"marker": "age", "positive": "low", "cutoff": 500},
        {"marker": "smear"},
        outcome="died",
    ),
    *_on(wards.cohort, "diagnostic", {"tests": ["scan"]}, {"tests": ["colour"]}, outcome="died"),
    *_on(
        wards.cohort,
        "agreement",
        {"raters": ["size_a", "size_b"]},
        {"raters": ["smear", "culture"]},
        {"raters": ["code", "stage"]},
    ),
    *_on(
        wards.follow_up,
        "cox",
        {"terms": ["treatment", "age"]},
        {"terms": ["graft"], "outcome": "status", "event": "relapse"},
        {"terms": ["treatment"], "outcome": "status", "event": "relapse", "competing": ["death"]},
        {"outcome": "status", "event": "relapse", "competing": ["death"], "hazard": "subdistribution"},
        outcome="relapse",
        time=DAYS,
        terms=["treatment"],
    ),
    *_on(
        wards.follow_up,
        "survival",
        {"group": "treatment"},
        {"group": "cured"},
        {"group": "sex", "horizon": 5000, "compare": "restricted_mean"},
        {"outcome": "infection"},
        outcome="relapse",
        time=DAYS,
    ),
    *_on(wards.follow_up, "logistic", outcome="relapse", terms=["age"]),
    *_on(wards.follow_up, "propensity", model="logistic", outcome="relapse", exposure="treatment", confounders=["age"]),
    *_on(wards.follow_up, "count", outcome="falls", terms=["age"]),
    *_on(
        wards.visits,
        "compare_groups",
        {"group": "week"},
        {"group": "sex", "per_patient": "rows"},
        {"group": "eye", "design": "paired_rows", "pair": "session"},
        outcome="weight",
    ),
    *_on(wards.visits, "summaries", describe=["weight"]),
    *_on(
        wards.visits,
        "linear",
        {"errors": "model"},
        {"errors": "cluster", "cluster": "week"},
        outcome="weight",
        terms=["age"],
    ),
    *_on(
        wards.visits,
        "mixed",
        {"outcome": "weight", **_by(ID)},
        {"outcome": "weight", "terms": ["age"], **_by(ID, "week")},
        {"outcome": "weight", **_by("centre")},
        {"outcome": "pulse", **_by(ID)},
        {"outcome": "pulse", **CROSSED},
        {"outcome": "pain", **_by(ID, "week")},
        {"outcome": "gain", "random": [{"group": ID, "slopes": ["week"], "correlated": False}]},
        terms=["week"],
    ),
    *_on(wards.visits, "mixed_logistic", outcome="wheeze", terms=["age"], **_by(ID)),
    *_on(wards.visits, "mixed_count", _by("centre"), outcome="seizures", terms=["age"], distribution="poisson"),
    *_on(
        wards.visits,
        "gee",
        {"outcome": "wheeze", "cluster": "centre", "correction": "none"},
        {"outcome": "first", "cluster": ID},
        terms=["age"],
    ),
    *_on(wards.visits, "conditional_logistic", outcome="wheeze", terms=["age", "pulse"], strata=ID),
    *_on(
        wards.visits,
        "repeated",
        {},
        {"covariance": "compound"},
        {"outcome": "load"},
        outcome="weight",
        subject=ID,
        visit="week",
        group="treatment",
    ),
    *_on(wards.beds, "mixed", outcome="weight", terms=["week"], **_by(ID)),
    *_on(wards.before_and_after, "repeated", layout="wide", visits=["after"], baseline="before", group="treatment"),
    *_on(wards.grips, "curve_alignment", id=ID, group="diagnosis"),
    *_on(wards.grips, "curve_classification", id=ID, group="diagnosis", event="A", repeats=1, new_curves=NEW),
    *_on(wards.two_hands, "curve_alignment", id=ID, group="diagnosis", hand="hand"),
    Scene(wards.slips),
    Scene(wards.slips, steps=RULES),
    Scene(wards.slips_between_visits),
    Scene(wards.beds),
]
