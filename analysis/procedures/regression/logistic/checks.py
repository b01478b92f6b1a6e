"""The checks of a logistic model."""

from collections.abc import Iterator
from typing import Any

from analysis.blocks.model.options import Contrast
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action, Value, changed
from analysis.core.text import msg, plural
from analysis.design.coding import Factor
from analysis.estimators.fit import Test
from analysis.estimators.patterns import RiskGroups
from analysis.models.fitted import FittedModel
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.results.result import Notice

COMMON_OUTCOME = 0.1


def logistic_notices(
    analysed: Analysed, options: LogisticOptions, groups: RiskGroups | None, dispersion: Test | None
) -> Iterator[Notice]:
    if groups is not None and (hosmer_lemeshow := groups.hosmer_lemeshow).p < SIGNIFICANCE:
        finding = msg("The Hosmer–Lemeshow test finds a lack of fit (p {p:p_is}).", p=hosmer_lemeshow.p)
        why = msg(
            "A variable may need another form, or an interaction. In a very large sample, a trivial gap is enough."
        )
        yield Notice("poor_fit", finding, why)
    if dispersion is not None and dispersion.p < SIGNIFICANCE:
        yield from _overdispersion(analysed, options, dispersion.statistic / dispersion.df)
    yield from _common_outcome(analysed, options)


def _overdispersion(analysed: Analysed, options: LogisticOptions, ratio: float) -> Iterator[Notice]:
    errors = analysed.model.errors
    finding = msg("The counts vary {ratio:.1f} times as much as the model allows.", ratio=ratio)
    if errors.kind == "scaled" and errors.automatic:
        why = msg(
            "The standard errors were widened for that. If the rows only tabulate independent patients, by variables "
            "that the model leaves out, there is no need."
        )
        plain = Action(msg("Do not widen them"), changed(options, errors="model"))
        yield Notice("overdispersion", finding, why, "info", (plain,))
    elif errors.kind == "model":
        why = msg(
            "A term may be missing. If not, this is overdispersion: intervals are too narrow and p-values too small."
        )
        scaled = Action(msg("Scale the standard errors"), changed(options, errors="scaled"))
        robust = Action(msg("Use robust standard errors"), changed(options, errors="robust"))
        yield Notice("overdispersion", finding, why, actions=(scaled, robust) if options.trials else (scaled,))


def _common_outcome(analysed: Analysed, options: LogisticOptions) -> Iterator[Notice]:
    model = analysed.model
    share = analysed.roc.true_positives[0] / model.fit.n
    if share <= COMMON_OUTCOME or options.link != "logit" or not model.design.terms or options.contrasts:
        return
    contrasts = []
    for name, coding in model.design.codings.items():
        if coding.is_indicator and not coding.column.levels:
            contrasts.append(Contrast(compare={name: 1}, with_={name: 0}))
        elif isinstance(coding, Factor) and 0 < len(coding.column.levels) <= 5:
            values: list[Value] = [level.name for level in coding.column.levels]
            contrasts += (
                Contrast(compare={name: values[other]}, with_={name: values[coding.reference]})
                for other in coding.others
            )
        elif not coding.column.levels:
            contrasts.append(Contrast(increase={name: options.variable(name).per or 1}))
    finding = msg(
        "The event is common ({share:percent}), so odds ratios are further from 1 than risk ratios.", share=share
    )
    why = msg("An odds ratio can be read as “times the risk” only when the event is rare, under about 10%.")
    show = Action(msg("Show risk ratios"), changed(options, contrasts=tuple(contrasts[:8])))
    model_them = Action(msg("Model risk ratios instead"), changed(options, link="log", method=None))
    yield Notice("common_outcome", finding, why, "info", (*[show] * bool(contrasts), model_them))


def risk_ratio_notices(model: FittedModel[Any]) -> Iterator[Notice]:
    if beyond := round(float(model.design.sample.frequencies @ (model.fit.means > 1 + 1e-6))):
        finding = plural(
            "The predicted risk is above 100% for {n} patient.",
            "The predicted risk is above 100% for {n} patients.",
            beyond,
        )
        why = msg("The risk ratios still sum up the effects. To predict for one patient, use the logit link.")
        yield Notice("risk_above_one", finding, why, "info")
