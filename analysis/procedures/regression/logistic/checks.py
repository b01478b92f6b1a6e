"""The checks of a logistic model."""

from collections.abc import Iterator

from analysis.blocks.building.data import size_notices
from analysis.blocks.model.checks import design_notices, not_converged
from analysis.blocks.model.options import Contrast
from analysis.blocks.model.separation import separation_notice
from analysis.core.options import Value, changed
from analysis.core.text import msg
from analysis.design.coding import Factor
from analysis.estimators.fit import Test
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.results.result import Action, Notice

COMMON_OUTCOME = 0.1
FEW_CLUSTERS = 30


def logistic_notices(
    analysed: Analysed, options: LogisticOptions, hosmer_lemeshow: Test | None, dispersion: Test | None
) -> Iterator[Notice]:
    model = analysed.model
    firth = use_firth(options)
    if (separated := model.separated) is not None:
        yield separation_notice(model, separated, (firth,))
    if not model.fit.converged:
        yield not_converged()
    yield from design_notices(model.design, options)
    yield from size_notices(model, () if analysed.firth else (firth,))
    if hosmer_lemeshow is not None and hosmer_lemeshow.p < 0.05:
        finding = msg("The Hosmer–Lemeshow test finds a lack of fit (p {p:p_is}).", p=hosmer_lemeshow.p)
        why = msg(
            "A variable may need another form, or an interaction. In a very large sample, a trivial gap is enough."
        )
        yield Notice("poor_fit", finding, why)
    if dispersion is not None and dispersion.p < 0.05 and options.errors == "model":
        finding = msg(
            "The counts vary {ratio:.1f} times as much as the model allows.", ratio=dispersion.statistic / dispersion.df
        )
        why = msg(
            "A term may be missing. If not, this is overdispersion: intervals are too narrow and p-values too small."
        )
        scaled = Action(msg("Scale the standard errors"), changed(options, errors="scaled", method="ml"))
        robust = Action(msg("Use robust standard errors"), changed(options, errors="robust", method="ml"))
        yield Notice("overdispersion", finding, why, actions=(scaled, robust) if options.trials else (scaled,))
    if (
        options.errors == "cluster"
        and (count := len(model.design.sample.factor(options.cluster).levels)) < FEW_CLUSTERS
    ):
        finding = msg("There are only {n} clusters.", n=count)
        yield Notice("few_clusters", finding, msg("With fewer than 30, robust standard errors tend to be too small."))
    yield from _common_outcome(analysed, options)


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
    yield Notice("common_outcome", finding, why, "info", (show,) * bool(contrasts))


def use_firth(options: LogisticOptions) -> Action:
    return Action(msg("Use Firth’s regression"), changed(options, method="firth", link="logit", errors="model"))
