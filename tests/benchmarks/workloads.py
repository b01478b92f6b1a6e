"""Simulated patients in several shapes, and the jobs that are timed on them: at least one for each menu entry."""

import tests.benchmarks.threads  # noqa: F401  # isort: skip

import numpy as np

from analysis.data.table import make_table
from analysis.procedures.registry import REGISTRY
from tests.simulated_grips import wide_table

SHAPES = {
    "wide": {"rows": 5_000, "measurements": 150},
    "widest": {"rows": 10_000, "measurements": 294},
    "levels": {"rows": 20_000, "levels": 200},
    "pairs": {"rows": 50_000, "group_size": 2},
    "centres": {"rows": 50_000, "group_size": 10_000},
    "ties": {"rows": 50_000, "decimals": 0},
    "distinct": {"rows": 50_000, "decimals": 12},
    "rare": {"rows": 50_000, "baseline": -8.0},
}
ROWS_A_CURVE, FEWEST_CURVES = 500, 40


def shape_named(name):
    return SHAPES.get(name) or {"rows": int(name)}


def patients(rows, measurements=6, levels=5, baseline=-1.0, group_size=5, decimals=3):
    """The table, and the terms of its models."""
    chance = np.random.default_rng(rows)
    columns = {f"x{number}": chance.normal(20, 4, rows).round(decimals) for number in range(measurements)}
    (group, visit), site = np.divmod(np.arange(rows), group_size), chance.integers(0, levels, rows)
    treated = chance.random(rows) < 1 / (1 + np.exp(1 - (columns["x0"] - 20) / 8))
    signal = (columns["x0"] - columns["x1"]) / 8 + treated / 2 + chance.normal(0, 0.7, group[-1] + 1)[group]

    def graded(*cuts):
        return np.digitize(signal + chance.logistic(size=rows), cuts)

    event = graded(-baseline)
    table = make_table(
        **columns,
        group=group,
        visit=visit,
        arm=group % 2,
        site=site,
        treated=treated,
        event=event,
        score=(3 * (signal + chance.normal(size=rows))).round(decimals),
        time=(0.5 + 5 * chance.exponential(np.exp(-signal / 2))).round(decimals) + 1,
        status=np.where(event, 1, 2 * (chance.random(rows) < 0.3)),
        count=chance.negative_binomial(2, 2 / (2 + np.exp(1 + baseline + signal / 2))),
        grade=graded(-1, 0, 1, -baseline + 1),
        **{f"rater{number}": graded(-1, 0, 1) for number in range(3)},
        **{f"test{number}": graded(0) for number in range(3)},
        gappy=np.where(chance.random(rows) < 0.2, np.nan, (signal + chance.normal(size=rows)).round(decimals)),
    )
    categories = "site", "grade", "rater0", "rater1", "rater2"
    return table.with_columns([table[name].as_categorical() for name in categories]), [*columns, "treated", "site"]


def _describing(terms):
    measurements = [term for term in terms if term.startswith("x")]
    occasions = {"design": "paired_columns", "baseline": "x0", "outcome": "x1"}
    return {
        "summaries": ("summaries", {"describe": terms, "group": "event", "centiles": True}),
        "table_one": ("table_one", {"describe": terms, "group": "event", "tests": True, "differences": True}),
        "crosstab": ("crosstab", {"rows": "site", "columns": "grade", "trend": True}),
        "mantel_haenszel": ("crosstab", {"rows": "treated", "columns": "event", "strata": "group"}),
        "mcnemar": ("crosstab", {"rows": "test0", "columns": "test1", "paired": True}),
        "two_groups": ("compare_groups", {"outcome": "score", "group": "event", "summary": "median"}),
        "compare_groups": ("compare_groups", {"outcome": "score", "group": "site", "trend": True}),
        "wilcoxon": ("compare_groups", {**occasions, "summary": "median"}),
        "friedman": ("compare_groups", {**occasions, "later": ["x2", "x3"], "summary": "median"}),
        "paired_rows": (
            "compare_groups",
            {"design": "paired_rows", "outcome": "x0", "group": "visit", "pair": "group"},
        ),
        "binary_relation": ("binary_relation", {"outcome": "event", "measurement": "x0", "probit": True}),
        "biomarker": ("biomarker", {"outcome": "event", "marker": "x0", "rivals": ["x1"]}),
        "diagnostic": ("diagnostic", {"outcome": "event", "tests": ["test0", "test1", "test2"]}),
        "cohen": ("agreement", {"raters": ["rater0", "rater1"], "scale": "ordered"}),
        "fleiss": ("agreement", {"raters": ["rater0", "rater1", "rater2"], "scale": "nominal"}),
        "bland_altman": ("agreement", {"raters": ["x0", "x1"]}),
        "cronbach": ("agreement", {"raters": measurements[:100], "scale": "items"}),
        "correlation": ("correlation", {"measurements": ["score", *measurements[:29]], "line": "lowess"}),
        "violins": ("drawing", {"y": "score", "x": "site", "colour": "treated", "plot": "violin"}),
        "scatter": ("drawing", {"y": "score", "x": "x0", "panels": "grade", "trend": "smooth"}),
        "missing_data": ("missing_data", {"names": ["gappy", "x0"], "others": terms[1:]}),
        "study_size": ("study_size", {"design": "means", "solve": "effect"}),
    }


def _modelling(terms):
    measured, counted = {"outcome": "score", "terms": terms}, {"outcome": "count", "terms": terms}
    binary, graded = {"outcome": "event", "terms": terms}, {"outcome": "grade", "terms": terms}
    logistic = {"model": "logistic", **binary}
    followed = {"outcome": "status", "event": 1, "time": "time", "competing": [2]}
    cox, others = {**followed, "terms": terms}, [term for term in terms if term != "treated"]
    contrast = {"contrasts": [{"compare": {"treated": 1}, "with": {"treated": 0}}], "against": "x0"}
    propensity = {"exposure": "treated", "confounders": others}
    intercepts = {"random": [{"group": "group"}]}
    return {
        "any_outcome": ("any_outcome", counted),
        "linear": ("linear", measured),
        "cluster_errors": ("linear", {**measured, "errors": "cluster", "cluster": "group"}),
        "logistic": ("logistic", binary),
        "probit": ("logistic", {**binary, "link": "probit"}),
        "firth": ("logistic", {**binary, "method": "firth"}),
        "contrast": ("logistic", {**binary, **contrast}),
        "cross_validation": ("logistic", {**binary, "folds": 10}),
        "score": ("logistic", {**binary, "score": True}),
        "subgroups": ("logistic", {**binary, "exposure": "treated", "subgroups": ["arm", "rater0"]}),
        "imputation": ("logistic", {**binary, "terms": [*terms, "gappy"], "imputations": 5}),
        "count": ("count", {**counted, "person_time": "time"}),
        "ordinal": ("ordinal", graded),
        "multinomial": ("multinomial", graded),
        "matching": ("propensity", {**propensity, "model": "logistic", "outcome": "event"}),
        "weighting": ("propensity", {**propensity, "model": "cox", **followed, "method": "overlap"}),
        "robustness": ("robustness", {**logistic, "terms": others, "exposure": "treated"}),
        "crude_adjusted": ("crude_adjusted", logistic),
        "kaplan_meier": ("survival", {"outcome": "event", "time": "time", "group": "rater0"}),
        "gray": ("survival", {**followed, "group": "treated", "strata": "site"}),
        "cox": ("cox", cox),
        "cox_strata": ("cox", {**cox, "strata": "group"}),
        "fine_gray": ("cox", {**cox, "hazard": "subdistribution"}),
        "selection": ("selection", {**logistic, "terms": [], "exposure": "treated", "candidates": others}),
        "functional_form": ("functional_form", {**logistic, "terms": terms[1:], "variable": "x0"}),
        "comparison": ("comparison", logistic),
        "lasso": ("penalised", logistic),
        "cox_lasso": ("penalised", {"model": "cox", **cox}),
        "repeated": ("repeated", {**measured, "subject": "group", "visit": "visit", "group": "arm"}),
        "mixed": ("mixed", {**measured, "random": [{"group": "group", "slopes": ["x0"]}]}),
        "mixed_logistic": ("mixed_logistic", binary | intercepts),
        "mixed_count": ("mixed_count", counted | intercepts),
        "gee": ("gee", {**logistic, "cluster": "group"}),
        "conditional": ("conditional_logistic", {**binary, "strata": "group"}),
    }


def workloads(**shape):
    """For each job's name: its table, its menu entry and its options."""
    table, terms = patients(**shape)
    curves = wide_table(max(len(table) // ROWS_A_CURVE, FEWEST_CURVES), points=ROWS_A_CURVE)
    jobs = {name: (table, *job) for name, job in (_describing(terms) | _modelling(terms)).items()}
    for key in ("curve_alignment", "curve_classification"):
        jobs[key] = curves, key, {"id": "id", "group": "diagnosis"}
    untimed = set(REGISTRY) - {key for _, key, _ in jobs.values()}
    assert not untimed, f"these analyses need a job: {untimed}"
    return jobs


def chosen(jobs, only):
    """`only` is empty, or names with commas between them."""
    return {name: jobs[name] for name in only.split(",")} if only else jobs
