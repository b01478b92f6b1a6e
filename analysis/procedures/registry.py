"""The analyses on offer, one line each. Importing this loads none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg

if TYPE_CHECKING:
    from analysis.core.options import Options
    from analysis.procedures.base import Procedure


class Holds(Flag):
    YES_NO = auto()
    CATEGORIES = auto()
    MEASUREMENT = auto()
    COUNT = auto()
    DURATION = auto()


YES_NO, MEASUREMENT, GROUPS = Holds.YES_NO, Holds.MEASUREMENT, Holds.YES_NO | Holds.CATEGORIES
ANY = GROUPS | MEASUREMENT
FOLLOW_UP = {"time": Holds.DURATION, "outcome": GROUPS}


@dataclass(frozen=True, eq=False)
class Entry:
    # Also the name of the module, in its menu's folder, that defines `PROCEDURE`.
    key: str
    menu: Message
    title: Message
    manual_page: str
    # The rest is for New analysis, where its picture is `resources/icons/analyses/<key>.svg`.
    # The questions that it answers, if not its menu's usual one.
    asks: tuple[Message, ...] = ()
    # What users call it, in either language.
    names: str = ""
    # For the main variable and for the other: the fields of its options that take them, and of what kinds.
    outcome: Mapping[str, Holds] = field(default_factory=dict)
    against: Mapping[str, Holds] = field(default_factory=dict)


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

DESCRIBING = msg("Describe my patients")
COMPARING = msg("Compare groups or treatments")
RELATING = msg("Find what goes with an outcome")
PREDICTING = msg("Predict, or choose a model")
TESTING = msg("Judge a test, or agreement")
FOLLOWING = msg("Follow patients over time")
SHAPES = msg("Analyse force curves")
PLANNING = msg("Plan a study")
QUESTIONS = DESCRIBING, COMPARING, RELATING, PREDICTING, TESTING, FOLLOWING, SHAPES, PLANNING
USUAL_QUESTIONS = {
    DESCRIBE: DESCRIBING,
    REGRESSION: RELATING,
    SURVIVAL: FOLLOWING,
    BUILD: PREDICTING,
    CORRELATED: FOLLOWING,
    CURVES: SHAPES,
    PLAN: PLANNING,
}

ENTRIES = (
    Entry(
        "summaries",
        DESCRIBE,
        msg("One variable at a time: summaries and plots"),
        "describing",
        asks=(DESCRIBING,),
        names="mean median percentage histogram normality one-sample descriptive moyenne médiane pourcentage "
        "histogramme normalité descriptif tri à plat prévalence prevalence binomial Shapiro",
        outcome={"describe": ANY},
        against={"group": GROUPS},
    ),
    Entry(
        "table_one",
        DESCRIBE,
        msg("Who was studied: Table 1"),
        "describing",
        asks=(DESCRIBING, COMPARING),
        names="table 1 baseline characteristics tableau 1 caractéristiques population",
        outcome={"describe": ANY},
        against={"group": GROUPS},
    ),
    Entry(
        "crosstab",
        DESCRIBE,
        msg("Two categorical variables: cross-table"),
        "describing",
        asks=(COMPARING, RELATING),
        names="chi-square chi2 χ2 khi-deux khi2 khi-carré chi-deux Fisher McNemar Mantel–Haenszel "
        "Cochran–Armitage odds ratio relative risk risque relatif NNT NST contingency contingence tableau "
        "croisé proportions pourcentages trend tendance number needed to treat traiter non-inferiority "
        "non-infériorité",
        outcome={"columns": GROUPS},
        against={"rows": GROUPS},
    ),
    Entry(
        "compare_groups",
        DESCRIBE,
        msg("A measurement across groups: compare groups (t test, ANOVA)"),
        "describing",
        asks=(COMPARING,),
        names="t Student Welch ANOVA Mann–Whitney Wilcoxon Kruskal–Wallis Friedman Hodges–Lehmann paired apparié "
        "means moyennes before after avant après non-inferiority non-infériorité Jonckheere trend tendance Cochran Q "
        "post-hoc",
        outcome={"outcome": MEASUREMENT},
        against={"group": GROUPS},
    ),
    Entry(
        "binary_relation",
        DESCRIBE,
        msg("Yes/no outcome against a measurement: see the relation"),
        "describing",
        asks=(RELATING,),
        names="lowess dose–response dose-réponse",
        outcome={"outcome": YES_NO},
        against={"measurement": MEASUREMENT},
    ),
    Entry(
        "biomarker",
        DESCRIBE,
        msg("A measurement as a test: ROC curve and cut-off"),
        "validation",
        asks=(TESTING,),
        names="ROC AUC Youden DeLong threshold seuil aire sous la courbe biomarker biomarqueur",
        outcome={"outcome": YES_NO},
        against={"marker": MEASUREMENT},
    ),
    Entry(
        "diagnostic",
        DESCRIBE,
        msg("A yes/no test against a reference: sensitivity and specificity"),
        "agreement",
        asks=(TESTING,),
        names="sensitivity specificity PPV NPV likelihood ratio sensibilité spécificité VPP VPN valeur prédictive "
        "vraisemblance diagnostic gold standard",
        outcome={"outcome": YES_NO},
        against={"tests": YES_NO},
    ),
    Entry(
        "agreement",
        DESCRIBE,
        msg("Raters or methods: agreement (kappa, ICC, Bland–Altman)"),
        "agreement",
        asks=(TESTING,),
        names="kappa Cohen Fleiss ICC CCI intraclass Bland–Altman Cronbach alpha concordance accord reliability "
        "reproductibilité inter-observateur",
        outcome={"raters": ANY},
        against={"raters": ANY},
    ),
    Entry(
        "correlation",
        DESCRIBE,
        msg("Two measurements: scatter plot and correlation"),
        "describing",
        asks=(RELATING,),
        names="correlation Pearson Spearman nuage de points",
        outcome={"measurements": MEASUREMENT},
        against={"measurements": MEASUREMENT},
    ),
    Entry(
        "drawing",
        DESCRIBE,
        msg("Any variables: draw a figure"),
        "figures",
        asks=(DESCRIBING,),
        names="chart graph box plot boxplot violin bar graphique diagramme boîte à moustaches barres",
        outcome={"y": ANY},
        against={"x": ANY},
    ),
    Entry(
        "missing_data",
        DESCRIBE,
        msg("Who is left out: missing values"),
        "preparing-data",
        asks=(DESCRIBING,),
        names="missing data données manquantes NA",
        outcome={"names": ANY},
    ),
    Entry(
        "any_outcome",
        REGRESSION,
        msg("Any outcome: let Clinistat propose the model"),
        "other-outcomes",
        asks=(RELATING, PREDICTING),
        names="regression régression multivariable multivariée GLM model modèle subgroups sous-groupes "
        "interaction forest plot",
        outcome={"outcome": ANY},
        against={"terms": ANY},
    ),
    Entry(
        "linear",
        REGRESSION,
        msg("Measured outcome: linear regression"),
        "linear-regression",
        asks=(RELATING, PREDICTING),
        names="linear linéaire multiple multivariable multivariée ANCOVA least squares moindres carrés imputation",
        outcome={"outcome": MEASUREMENT},
        against={"terms": ANY},
    ),
    Entry(
        "logistic",
        REGRESSION,
        msg("Yes/no outcome: logistic regression"),
        "logistic-regression",
        asks=(RELATING, PREDICTING),
        names="logistic logistique multivariable multivariée odds ratio OR probit Firth Hosmer–Lemeshow risk "
        "factors facteurs de risque score calibration imputation",
        outcome={"outcome": YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "count",
        REGRESSION,
        msg("Count or rate: Poisson and negative binomial regression"),
        "other-outcomes",
        asks=(RELATING,),
        names="Poisson negative binomial binomiale négative incidence IRR taux comptage",
        outcome={"outcome": Holds.COUNT},
        against={"terms": ANY},
    ),
    Entry(
        "ordinal",
        REGRESSION,
        msg("Ordered grades: ordinal regression"),
        "other-outcomes",
        asks=(RELATING,),
        names="ordinale proportional odds cotes proportionnelles Likert Rankin shift",
        outcome={"outcome": Holds.CATEGORIES},
        against={"terms": ANY},
    ),
    Entry(
        "multinomial",
        REGRESSION,
        msg("Several categories: multinomial regression"),
        "other-outcomes",
        asks=(RELATING,),
        names="multinomiale polytomous polytomique",
        outcome={"outcome": Holds.CATEGORIES},
        against={"terms": ANY},
    ),
    Entry(
        "propensity",
        REGRESSION,
        msg("Compare two treatments in observational data: propensity scores"),
        "propensity-scores",
        asks=(COMPARING,),
        names="propensity score propension IPTW matching appariement weighting pondération causal",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"exposure": YES_NO},
    ),
    Entry(
        "robustness",
        REGRESSION,
        msg("How robust is my result?"),
        "propensity-scores",
        asks=(RELATING,),
        names="sensitivity analysis analyse de sensibilité robustesse E-value valeur E",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"exposure": ANY},
    ),
    Entry(
        "crude_adjusted",
        REGRESSION,
        msg("Crude and adjusted effects, side by side"),
        "models",
        asks=(RELATING,),
        names="univariate multivariate univariable multivariable univariée multivariée brut ajusté",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "survival",
        SURVIVAL,
        msg("Survival curves: Kaplan–Meier, competing risks"),
        "survival",
        asks=(FOLLOWING, COMPARING),
        names="Kaplan–Meier KM log-rank logrank survival survie Gray cumulative incidence cumulée risques "
        "compétitifs RMST",
        outcome=FOLLOW_UP,
        against={"group": GROUPS},
    ),
    Entry(
        "cox",
        SURVIVAL,
        msg("Hazard ratios: Cox and Fine–Gray regression"),
        "survival",
        asks=(FOLLOWING, RELATING, PREDICTING),
        names="Cox hazard ratio HR proportional hazards risques proportionnels survival survie Schoenfeld",
        outcome=FOLLOW_UP,
        against={"terms": ANY},
    ),
    Entry(
        "selection",
        BUILD,
        msg("Which variables to keep: guided selection"),
        "building-a-model",
        asks=(PREDICTING,),
        names="stepwise backward purposeful pas à pas descendante confounding confusion",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"candidates": ANY},
    ),
    Entry(
        "functional_form",
        BUILD,
        msg("Straight line or curve: functional form"),
        "building-a-model",
        asks=(PREDICTING,),
        names="spline fractional polynomial polynômes fractionnaires linearity log-linéarité",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"studied": MEASUREMENT},
    ),
    Entry(
        "comparison",
        BUILD,
        msg("Which model fits best: compare models"),
        "building-a-model",
        asks=(PREDICTING,),
        names="AIC BIC nested emboîtés likelihood ratio vraisemblance",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "penalised",
        BUILD,
        msg("Many predictors: lasso and elastic net"),
        "building-a-model",
        asks=(PREDICTING,),
        names="lasso ridge glmnet penalised penalized pénalisée",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "repeated",
        CORRELATED,
        msg("Groups over planned visits: repeated measures (MMRM)"),
        "repeated-visits",
        asks=(FOLLOWING, COMPARING),
        names="MMRM repeated measures ANOVA mesures répétées longitudinal visites",
        outcome={"outcome": MEASUREMENT},
        against={"group": GROUPS},
    ),
    Entry(
        "mixed",
        CORRELATED,
        msg("Measured outcome: linear mixed model"),
        "mixed-models",
        asks=(FOLLOWING,),
        names="mixed mixte LMM random effects effets aléatoires multilevel multiniveau hierarchical longitudinal "
        "centre",
        outcome={"outcome": MEASUREMENT},
        against={"terms": ANY},
    ),
    Entry(
        "mixed_logistic",
        CORRELATED,
        msg("Yes/no outcome: mixed logistic regression"),
        "mixed-models",
        asks=(FOLLOWING,),
        names="mixed mixte GLMM random effects effets aléatoires multilevel multiniveau",
        outcome={"outcome": YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "mixed_count",
        CORRELATED,
        msg("Count or rate: random-intercept model"),
        "other-outcomes",
        names="mixed mixte GLMM Poisson",
        outcome={"outcome": Holds.COUNT},
        against={"terms": ANY},
    ),
    Entry(
        "gee",
        CORRELATED,
        msg("Average effect in the population: GEE"),
        "mixed-models",
        asks=(FOLLOWING,),
        names="GEE estimating equations équations estimation généralisées marginal cluster grappes",
        outcome={"outcome": MEASUREMENT | YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "conditional_logistic",
        CORRELATED,
        msg("Matched sets: conditional logistic regression"),
        "mixed-models",
        asks=(RELATING,),
        names="matched case–control cas-témoins appariés conditionnelle",
        outcome={"outcome": YES_NO},
        against={"terms": ANY},
    ),
    Entry(
        "curve_alignment",
        CURVES,
        msg("Compare curves: elastic alignment"),
        "force-curves",
        names="registration warping recalage grip préhension myasthenia myasthénie",
    ),
    Entry(
        "curve_classification",
        CURVES,
        msg("Diagnose from curves: kernel classification"),
        "force-curves",
        names="noyau grip préhension myasthenia myasthénie",
    ),
    Entry(
        "study_size",
        PLAN,
        msg("How many patients: study size and power"),
        "study-size",
        names="sample size power NSN nombre de sujets nécessaires effectif taille échantillon puissance Riley "
        "calcul calculation",
    ),
)
REGISTRY = {entry.key: entry for entry in ENTRIES}


def load(key: str) -> "Procedure[Any]":
    if key not in REGISTRY:
        raise Refusal(msg("There is no analysis named “{name}”. Choose among {names}.", name=key, names=list(REGISTRY)))
    return import_module(f"{__package__}.{MENUS[REGISTRY[key].menu]}.{key}").PROCEDURE


def read_options(key: str, stored: Mapping[str, Any]) -> "Options":
    from analysis.core.options import from_json

    return from_json(load(key).options, stored)
