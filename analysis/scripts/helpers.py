"""The R functions that scripts share. A script holds only those that it calls."""

import re
from collections.abc import Iterator

from analysis import RESOURCES
from analysis.core.text import msg, render
from analysis.scripts.syntax import comment

PURPOSES = {
    "compare": msg(
        "Sets R’s figures beside Clinistat’s. The tolerance is a share of the interval’s width for an estimate and its "
        "limits, and of the figure itself otherwise. Ratios and p-values are compared as logarithms."
    ),
    "wald": msg("Estimates of contrasts, with 95% intervals and p-values."),
    "pool": msg("Rubin’s rules, with Barnard and Rubin’s degrees of freedom."),
    "clustered": msg("The sandwich covariance, with Stata’s factor G / (G − 1)."),
    "cr2": msg(
        "Bell and McCaffrey’s bias-reduced sandwich (CR2 in clubSandwich), with Satterthwaite’s degrees of freedom. "
        "With a bread, x holds each row’s scores: R has no package for that case."
    ),
    "grid_logistic": msg(
        "Mixed logistic regression, each group’s likelihood being summed over a grid that follows its random effects. "
        "“free” marks the entries of their covariance’s Cholesky factor."
    ),
    "with_score": msg("What each patient adds to an estimate’s error, through the estimated score too."),
    "by_patient": msg("The same, corrected for leverage, with the bias that the remaining imbalance predicts."),
    "marginal": msg("The treatment’s coefficient, with a sandwich variance and Satterthwaite’s degrees of freedom."),
    "fine_gray": msg("Fine and Gray’s model as a weighted Cox model, since cmprsk takes no weights."),
    "effect": msg("Its interval and p, by Rubin’s rules if there are several data sets."),
    "hc3": msg("HC3. A row that alone sets a coefficient has no residual, so it takes the model’s variance."),
    "exact_ranks": msg("An exact rank test that allows for ties: twice the smaller tail."),
    "odds_ratio": msg("Woolf’s interval."),
    "risk_ratio": msg("Katz’s interval."),
    "risk_difference": msg("Newcombe’s interval."),
    "spearman_figures": msg("Bonett and Wright’s interval."),
    "koopman": msg("Koopman’s score interval, for a table with an empty cell."),
    "paired_shares": msg("Bonett and Price’s interval, and McNemar’s exact test."),
    "cohen_kappa": msg("Each limit is the kappa that lies 1.96 of its own standard errors away."),
    "judged": msg("The AUC, the Brier score, and the slope and intercept of calibration."),
    "area_interval": msg("The wider limits of DeLong’s interval on the logit scale and Newcombe’s score interval."),
}


def helpers_for(code: str, language: str) -> Iterator[str]:
    source = (RESOURCES / "scripts" / "helpers.R").read_text(encoding="utf-8")
    functions = {text.partition(" ")[0]: text for text in source.strip().split("\n\n")}
    called: set[str] = set()
    # A function comes after those that it calls.
    for name, text in reversed(functions.items()):
        if re.search(rf"(?<![\w:$.]){name}\(", code):
            called.add(name)
            code += text
    for name in (name for name in functions if name in called):
        yield from [comment(render(PURPOSES[name], language))] if name in PURPOSES else ()
        yield functions[name] + "\n"
