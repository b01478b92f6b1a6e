"""Logistic, probit and modified Poisson regression, by maximum likelihood or with Firth's penalty."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import Term
from analysis.core.pieces import rowwise
from analysis.core.text import Text, msg
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import fit_risk_ratios
from analysis.estimators.elastic_net.folds import assign_folds
from analysis.estimators.elastic_net.path import Path, fit_path
from analysis.estimators.firth import Firth
from analysis.estimators.fit import Fit, Test
from analysis.estimators.links import LINKS
from analysis.estimators.logistic import Likelihood, fit_binary, logliks_without
from analysis.estimators.patterns import find_patterns
from analysis.estimators.subsets import Subsets
from analysis.estimators.validation import FixedModel, Learner
from analysis.models.covariance import source_rows
from analysis.models.families.responses import RiskFamily
from analysis.models.family import ERROR_KEYS, ORDINARY
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, RCommand, RNames, glm_command
from analysis.models.separation import limit_notice, pure_cells
from analysis.models.spec import ModelSpec
from analysis.models.yes_no import YesNo
from analysis.results.result import Notice

# A cross-validation needs this many patients with the event, and as many without.
FEWEST_OF_A_KIND = 3


class LogisticFamily(RiskFamily[Fit]):
    analysis = "logistic"
    keys = ERROR_KEYS | {"event", "link", "method", "trials", "weights"}
    choices = MappingProxyType({"method": ("ml", "firth")})
    penalised_name = msg("logistic regression")
    twins = ORDINARY

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> Fit:
        data = design.matrix, outcome.values, design.sample.weights
        if spec.method != "firth" and spec.link == "log":
            return fit_risk_ratios(design.matrix, outcome.values, design.sample.frequencies)
        if spec.method != "firth":
            return fit_binary(*data, LINKS[spec.link], start)
        if spec.link != "logit":
            raise Refusal(msg("Firth’s method needs the logit link."))
        firth = Firth(*data)
        return replace(firth.fit, comparable=False, profiled=firth)

    def working(self, design: Design, outcome: Outcome, fit: Fit) -> tuple[Floats, Floats]:
        assert isinstance(outcome, YesNo)
        _, scores, curvatures = outcome.link.derivatives(design.matrix @ fit.coefficients, outcome.values)
        return (scores, curvatures) if fit.separated is None else (scores * ~fit.separated, curvatures * ~fit.separated)

    def bread(self, fit: Fit) -> Floats:
        return fit.inverse_information

    def risks(self, model: FittedModel[Fit]) -> Floats:
        """A separated row's risk is its own outcome. Rounding keeps ties that are exact in theory, in any row order."""
        risks = rowwise(lambda x: model.outcome.natural(np.round(x @ model.coefficients, 11)), model.design.matrix)
        return risks if model.fit.separated is None else np.where(model.fit.separated, model.outcome.values, risks)

    def dispersion(self, model: FittedModel[Fit]) -> Test | None:
        """Over the rows of grouped data, or else over covariate patterns, where those are large."""
        sample, weights, risks = model.design.sample, model.design.sample.frequencies, self.risks(model)
        if model.spec.link == "log":
            return None
        if model.spec.trials:
            unit = source_rows(sample)
        elif patterns := find_patterns(model.design.matrix):
            unit = patterns[1]
        else:
            return None
        gaps = np.bincount(unit, weights * (model.outcome.values - risks))
        variances = np.bincount(unit, weights * risks * (1 - risks))
        informative = variances > 0
        df = int(informative.sum()) - estimated_parameters(model.fit)
        if df < 1 or model.fit.n < (2 if model.spec.trials else 5) * len(gaps):
            return None
        return Test(float((gaps[informative] ** 2 / variances[informative]).sum()), df)

    def ratio_tests(self, model: FittedModel[Fit], dropped: Sequence[NDArray[np.intp]]) -> list[Test] | None:
        if model.spec.link == "log":
            return None
        design = model.design
        likelihood = Likelihood(design.matrix, model.outcome.values, design.sample.weights, LINKS[model.spec.link])
        statistics = np.maximum(2 * (model.fit.loglik - logliks_without(likelihood, model.fit, dropped)), 0)
        return [Test(float(chi2), len(columns)) for chi2, columns in zip(statistics, dropped, strict=True)]

    def row_likelihood(
        self, model: FittedModel[Fit], parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        link, y = LINKS[model.spec.link], model.outcome.values
        return lambda rows, predictors: link.derivatives(predictors[0], y[rows])[0]

    def subsets(self, design: Design, outcome: Outcome, spec: ModelSpec, columns: Mapping[Term, Any]) -> Subsets | None:
        if spec.method == "firth" or spec.link == "log":
            return None
        return Subsets(design.matrix, outcome.values, design.sample.weights, columns, LINKS[spec.link])

    def learner(self, model: FittedModel[Any]) -> Learner | None:
        if model.spec.method == "firth" or model.spec.link == "log":
            return None
        design = model.design
        return FixedModel(
            design.matrix, model.outcome.values, LINKS[model.spec.link], model.fit, design.sample.frequencies
        )

    def path(
        self, design: Design, outcome: Outcome, penalised: NDArray[np.bool_], mix: float, folds: int, seed: int
    ) -> Path:
        x, y = design.matrix[:, 1:], outcome.values
        if min(y.sum(), len(y) - y.sum()) < FEWEST_OF_A_KIND:
            raise Refusal(msg("Cross-validation needs three patients with the event at least, and three without."))
        if not penalised.all() and fit_binary(design.matrix[:, np.append(True, ~penalised)], y).separated is not None:
            exempt = dict.fromkeys(one.term for one in compress(design.coefficients[1:], ~penalised))
            raise Refusal(
                msg(
                    "The terms exempt from the penalty ({terms}) predict some rows without error (separation), so "
                    "their odds ratios have no estimate. Penalise them too.",
                    terms=list(map(design.term_title, exempt)),
                )
            )
        fold = assign_folds(x, y, folds, seed, stratified=True)
        return fit_path(x, y, fold, binary=True, mix=mix, penalised=penalised)

    def notices(self, model: FittedModel[Fit]) -> Iterator[Notice]:
        if model.spec.link == "log" and model.fit.separated is not None:
            yield limit_notice(
                model.design, model.fit, list(pure_cells(model.design, model.outcome.values, full=False))
            )
        else:
            yield from super().notices(model)

    def r_command(self, model: FittedModel[Fit], r: RNames) -> RCommand:
        spec, formula = model.spec, f"{r.response} ~ {r.terms}"
        if spec.method == "firth":
            controls = (
                "control = logistf::logistf.control(maxit = 500), plcontrol = logistf::logistpl.control(maxit = 500)"
            )
            profile = "low = fit$ci.lower, high = fit$ci.upper, p = fit$prob"
            fit = f"fit <- logistf::logistf({formula}, data = d,\n  {controls})"
            return RCommand(fit, covariance=None, profile=profile, tolerance=CLOSE)
        if spec.link == "log":
            own = 'sandwich::vcovCL(fit, type = "HC0")'
            return replace(glm_command(formula, "poisson"), covariance=own, term_test=None)
        if spec.link == "logit":
            return glm_command(formula, "binomial")
        probit = glm_command(formula, 'binomial("probit")')
        observed = (
            "x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]",
            "side <- 2 * fit$y - 1",
            "slope <- side * exp(dnorm(predict(fit), log = TRUE) - pnorm(side * predict(fit), log.p = TRUE))",
            "root <- sqrt(pmax(slope * (slope + predict(fit)), 1e-300))",
        )
        return replace(
            probit,
            fit="\n".join((probit.fit, *observed)),
            covariance="chol2inv(qr.R(qr(root * x, tol = 0)))",
            scores="slope * x",
            working="root * x, slope / root",
            caveat=msg("glm takes the expected information. As Stata does, Clinistat takes the observed one."),
        )

    def title(self, model: FittedModel[Fit]) -> Text:
        outcome = model.design.sample[model.spec.outcome].title
        if model.spec.link == "log":
            return msg("Risk ratios (modified Poisson regression): {outcome}", outcome=outcome)
        if model.spec.link == "probit":
            return msg("Probit regression: {outcome}", outcome=outcome)
        return msg("Logistic regression: {outcome}", outcome=outcome)

    def methods(self, model: FittedModel[Fit]) -> Iterator[Text]:
        spec, event = model.spec, model.outcome.title
        if spec.method == "firth" and model.errors.kind == "model":
            yield msg(
                "“{event}” was modelled by Firth’s penalised logistic regression, with profile-likelihood 95% "
                "intervals and penalised likelihood-ratio tests.",
                event=event,
            )
        elif spec.method == "firth":
            yield msg("“{event}” was modelled by Firth’s penalised logistic regression.", event=event)
        elif spec.link == "log":
            yield msg(
                "Risk ratios of “{event}” were estimated by Zou’s modified Poisson regression, with robust "
                "standard errors.",
                event=event,
            )
        elif spec.link == "probit":
            yield msg("“{event}” was modelled by probit regression, with Wald 95% intervals.", event=event)
        else:
            yield msg("“{event}” was modelled by logistic regression, with Wald 95% intervals.", event=event)
        if counted := spec.trials or spec.weights:
            yield msg(
                "Each row counted for as many patients as “{name}” gave.", name=model.design.sample[counted].title
            )


def estimated_parameters(fit: Fit) -> int:
    return int(np.count_nonzero(np.diag(fit.covariance)))


LOGISTIC = LogisticFamily()
