"""The analyses on offer, one line each. Importing this loads none of them."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg

if TYPE_CHECKING:
    from analysis.procedures.base import Procedure


@dataclass(frozen=True)
class Entry:
    # Also the name of the module, in its menu's folder, that defines `PROCEDURE`.
    key: str
    menu: Message
    title: Message
    manual_page: str


DESCRIBE = msg("Describe")
REGRESSION = msg("Regression")
SURVIVAL = msg("Time to an event")
BUILD = msg("Build a model")
CORRELATED = msg("Grouped or repeated data")
CURVES = msg("Force curves")
PLAN = msg("Plan")
# Each menu, and the folder that holds its entries.
MENUS = {
    DESCRIBE: "describe",
    REGRESSION: "regression",
    SURVIVAL: "time_to_event",
    BUILD: "building",
    CORRELATED: "correlated",
    CURVES: "curves",
    PLAN: "planning",
}

ENTRIES = (
    Entry("summaries", DESCRIBE, msg("One variable at a time: summaries and plots"), "describing"),
    Entry("table_one", DESCRIBE, msg("Who was studied: Table 1"), "describing"),
    Entry("crosstab", DESCRIBE, msg("Two categorical variables: cross-table"), "describing"),
    Entry("compare_groups", DESCRIBE, msg("A measurement across groups: compare groups (t test, ANOVA)"), "describing"),
    Entry("binary_relation", DESCRIBE, msg("Yes/no outcome against a measurement: see the relation"), "describing"),
    Entry("biomarker", DESCRIBE, msg("A measurement as a test: ROC curve and cut-off"), "validation"),
    Entry("diagnostic", DESCRIBE, msg("A yes/no test against a reference: sensitivity and specificity"), "agreement"),
    Entry("agreement", DESCRIBE, msg("Raters or methods: agreement (kappa, ICC, Bland–Altman)"), "agreement"),
    Entry("correlation", DESCRIBE, msg("Two measurements: scatter plot and correlation"), "describing"),
    Entry("drawing", DESCRIBE, msg("Any variables: draw a figure"), "figures"),
    Entry("missing_data", DESCRIBE, msg("Who is left out: missing values"), "preparing-data"),
    Entry("any_outcome", REGRESSION, msg("Any outcome: let Clinistat propose the model"), "other-outcomes"),
    Entry("linear", REGRESSION, msg("Measured outcome: linear regression"), "linear-regression"),
    Entry("logistic", REGRESSION, msg("Yes/no outcome: logistic regression"), "logistic-regression"),
    Entry("count", REGRESSION, msg("Count or rate: Poisson and negative binomial regression"), "other-outcomes"),
    Entry("ordinal", REGRESSION, msg("Ordered grades: ordinal regression"), "other-outcomes"),
    Entry("multinomial", REGRESSION, msg("Several categories: multinomial regression"), "other-outcomes"),
    Entry(
        "propensity",
        REGRESSION,
        msg("Compare two treatments in observational data: propensity scores"),
        "propensity-scores",
    ),
    Entry("robustness", REGRESSION, msg("How robust is my result?"), "propensity-scores"),
    Entry("crude_adjusted", REGRESSION, msg("Crude and adjusted effects, side by side"), "building-a-model"),
    Entry("survival", SURVIVAL, msg("Survival curves: Kaplan–Meier, competing risks"), "survival"),
    Entry("cox", SURVIVAL, msg("Hazard ratios: Cox and Fine–Gray regression"), "survival"),
    Entry("selection", BUILD, msg("Which variables to keep: guided selection"), "building-a-model"),
    Entry("functional_form", BUILD, msg("Straight line or curve: functional form"), "building-a-model"),
    Entry("comparison", BUILD, msg("Which model fits best: compare models"), "building-a-model"),
    Entry("penalised", BUILD, msg("Many predictors: lasso and elastic net"), "building-a-model"),
    Entry("repeated", CORRELATED, msg("Groups over planned visits: repeated measures (MMRM)"), "repeated-visits"),
    Entry("mixed", CORRELATED, msg("Measured outcome: linear mixed model"), "mixed-models"),
    Entry("mixed_logistic", CORRELATED, msg("Yes/no outcome: mixed logistic regression"), "mixed-models"),
    Entry("mixed_count", CORRELATED, msg("Count or rate: random-intercept model"), "other-outcomes"),
    Entry("gee", CORRELATED, msg("Average effect in the population: GEE"), "mixed-models"),
    Entry("conditional_logistic", CORRELATED, msg("Matched sets: conditional logistic regression"), "mixed-models"),
    Entry("curve_alignment", CURVES, msg("Compare curves: elastic alignment"), "force-curves"),
    Entry("curve_classification", CURVES, msg("Diagnose from curves: kernel classification"), "force-curves"),
    Entry("study_size", PLAN, msg("How many patients: study size and power"), "study-size"),
)
REGISTRY = {entry.key: entry for entry in ENTRIES}


def load(key: str) -> "Procedure[Any]":
    if key not in REGISTRY:
        raise Refusal(msg("There is no analysis named “{name}”. Choose among {names}.", name=key, names=list(REGISTRY)))
    return import_module(f"{__package__}.{MENUS[REGISTRY[key].menu]}.{key}").PROCEDURE
