"""The publications behind the methods. A method is known by its name in the English of its sentence."""

import re
from collections.abc import Iterator
from typing import Any

from analysis.core.text import Message

_SOURCES = {
    r"Bartlett’s method": "Bartlett JW, Seaman SR, White IR, Carpenter JR. Multiple imputation of covariates by fully "
    "conditional specification: accommodating the substantive model. Stat Methods Med Res. 2015;24(4):462-487.",
    r"Bland.*Altman": "Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of "
    "clinical measurement. Lancet. 1986;327(8476):307-310.",
    r"Bell and McCaffrey|\bCR2\b": "Bell RM, McCaffrey DF. Bias reduction in standard errors for linear regression "
    "with multi-stage samples. Surv Methodol. 2002;28(2):169-181.",
    r"Cohen’s kappa": "Cohen J. A coefficient of agreement for nominal scales. Educ Psychol Meas. 1960;20(1):37-46.",
    r"\{kappa\} with (linear|quadratic) weights": "Cohen J. Weighted kappa: nominal scale agreement with provision for "
    "scaled disagreement or partial credit. Psychol Bull. 1968;70(4):213-220.",
    r"Fleiss’s kappa": "Fleiss JL. Measuring nominal scale agreement among many raters. Psychol Bull. "
    "1971;76(5):378-382.",
    r"McGraw and Wong": "McGraw KO, Wong SP. Forming inferences about some intraclass correlation coefficients. "
    "Psychol Methods. 1996;1(1):30-46.",
    r"Cronbach": "Cronbach LJ. Coefficient alpha and the internal structure of tests. Psychometrika. "
    "1951;16(3):297-334.",
    r"Youden": "Youden WJ. Index for rating diagnostic tests. Cancer. 1950;3(1):32-35.",
    r"\bCox\b(?! and Snell)": "Cox DR. Regression models and life-tables. J R Stat Soc Series B. 1972;34:187-220.",
    r"DeLong": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated receiver "
    "operating characteristic curves: a nonparametric approach. Biometrics. 1988;44(3):837-845.",
    r"Fine(–| and )Gray": "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing "
    "risk. J Am Stat Assoc. 1999;94(446):496-509.",
    r"Aalen": "Aalen OO, Johansen S. An empirical transition matrix for non-homogeneous Markov chains based on "
    "censored observations. Scand J Stat. 1978;5(3):141-150.",
    r"Gray’s test": "Gray RJ. A class of K-sample tests for comparing the cumulative incidence of a competing risk. "
    "Ann Stat. 1988;16(3):1141-1154.",
    r"Grambsch": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika. 1994;81(3):515-526.",
    r"Firth": "Firth D. Bias reduction of maximum likelihood estimates. Biometrika. 1993;80(1):27-38.",
    r"elastic.net|\blasso\b": "Friedman J, Hastie T, Tibshirani R. Regularization paths for generalized linear models "
    "via coordinate descent. J Stat Softw. 2010;33(1):1-22.",
    r"\bHolm\b": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat. 1979;6(2):65-70.",
    r"Hosmer": "Hosmer DW, Lemeshow S. Goodness of fit tests for the multiple logistic regression model. Commun Stat "
    "Theory Methods. 1980;9(10):1043-1069.",
    r"Kaplan": "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. J Am Stat Assoc. "
    "1958;53(282):457-481.",
    r"estimating equations": "Liang KY, Zeger SL. Longitudinal data analysis using generalized linear models. "
    "Biometrika. 1986;73(1):13-22.",
    r"Haenszel": "Mantel N, Haenszel W. Statistical aspects of the analysis of data from retrospective studies of "
    "disease. J Natl Cancer Inst. 1959;22(4):719-748.",
    r"Nakagawa": "Nakagawa S, Schielzeth H. A general and simple method for obtaining R² from generalized linear "
    "mixed-effects models. Methods Ecol Evol. 2013;4(2):133-142.",
    r"Kenward": "Kenward MG, Roger JH. Small sample inference for fixed effects from restricted maximum likelihood. "
    "Biometrics. 1997;53(3):983-997.",
    r"proportional-odds": "McCullagh P. Regression models for ordinal data. J R Stat Soc Series B. 1980;42(2):109-142.",
    r"\bBrant": "Brant R. Assessing proportionality in the proportional odds model for ordinal logistic regression. "
    "Biometrics. 1990;46(4):1171-1178.",
    r"Riley": "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing a clinical "
    "prediction model. BMJ. 2020;368:m441.",
    r"Schoenfeld’s formula": "Schoenfeld DA. Sample-size formula for the proportional-hazards regression model. "
    "Biometrics. 1983;39(2):499-503.",
    r"propensity score": "Rosenbaum PR, Rubin DB. The central role of the propensity score in observational studies "
    "for causal effects. Biometrika. 1983;70(1):41-55.",
    r"fractional polynomial": "Royston P, Altman DG. Regression using fractional polynomials of continuous covariates: "
    "parsimonious parametric modelling. Appl Stat. 1994;43(3):429-467.",
    r"Rubin[’']s rules|multiple imputation": "Rubin DB. Multiple imputation for nonresponse in surveys. New York: "
    "Wiley; 1987.",
    r"\bcaliper\b": "Austin PC. Optimal caliper widths for propensity-score matching when estimating differences in "
    "means and differences in proportions in observational studies. Pharm Stat. 2011;10(2):150-161.",
    r"overlap weights": "Li F, Morgan KL, Zaslavsky AM. Balancing covariates via propensity score weighting. J Am Stat "
    "Assoc. 2018;113(521):390-400.",
    r"\bE-value": "VanderWeele TJ, Ding P. Sensitivity analysis in observational research: introducing the E-value. "
    "Ann Intern Med. 2017;167(4):268-274.",
    r"modified Poisson": "Zou G. A modified Poisson regression approach to prospective studies with binary data. Am J "
    "Epidemiol. 2004;159(7):702-706.",
}


def wording(value: Any) -> str:
    """The product's own English in a message. The user's labels, which could be any name, are left out."""
    if isinstance(value, Message):
        return " ".join([value.template, *map(wording, value.arguments.values())])
    return " ".join(map(wording, value)) if isinstance(value, list | tuple) else ""


def mentions(value: Any, pattern: str) -> bool:
    return re.search(pattern, wording(value), re.IGNORECASE) is not None


class References:
    """Numbered in the order in which they are first cited."""

    def __init__(self) -> None:
        self._cited: list[str] = []

    def marks(self, sentence: Any) -> str:
        """What follows a sentence that is the first to name a method."""
        words, known = wording(sentence), len(self._cited)
        found = ((re.search(pattern, words, re.IGNORECASE), source) for pattern, source in _SOURCES.items())
        named = sorted((match.start(), source) for match, source in found if match and source not in self._cited)
        self._cited += [source for _, source in named]
        return f"\u00a0[{', '.join(map(str, range(known + 1, len(self._cited) + 1)))}]" if named else ""

    def __iter__(self) -> Iterator[str]:
        return (f"{number}.\u00a0{source}" for number, source in enumerate(self._cited, 1))
