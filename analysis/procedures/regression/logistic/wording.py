"""What a logistic result says of itself: its facts, and its methods for a report."""

from collections.abc import Iterator

from analysis.blocks.model.wording import term_methods
from analysis.core.text import Text, msg, plural
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.procedures.regression.logistic.options import LogisticOptions


def events_per_parameter(analysed: Analysed) -> float:
    """Counted on the rarer outcome, the intercept aside."""
    roc = analysed.roc
    return min(roc.true_positives[0], roc.false_positives[0]) / (len(analysed.model.coefficients) - 1)


def title(analysed: Analysed, options: LogisticOptions) -> Text:
    outcome = analysed.model.design.sample[options.outcome].title
    if options.link == "probit":
        return msg("Probit regression: {outcome}", outcome=outcome)
    return msg("Logistic regression: {outcome}", outcome=outcome)


def facts(analysed: Analysed) -> Iterator[Text]:
    model, events = analysed.model, round(analysed.roc.true_positives[0])
    if model.design.sample.weights is not None:
        yield msg("The rows stand for {n} patients.", n=round(model.fit.n))
    yield plural(
        "{n} event ({share:percent}): “{event}”.",
        "{n} events ({share:percent}): “{event}”.",
        events,
        share=events / model.fit.n,
        event=model.outcome.title,
    )
    if len(model.coefficients) > 1:
        yield msg("{ratio:.1f} events for each parameter.", ratio=events_per_parameter(analysed))


def methods(analysed: Analysed, options: LogisticOptions) -> Iterator[Text]:
    model, event = analysed.model, analysed.model.outcome.title
    if analysed.firth:
        yield msg(
            "“{event}” was modelled by Firth’s penalised logistic regression, with profile-likelihood 95% intervals "
            "and penalised likelihood-ratio tests.",
            event=event,
        )
    elif options.link == "probit":
        yield msg("“{event}” was modelled by probit regression, with Wald 95% intervals.", event=event)
    else:
        yield msg("“{event}” was modelled by logistic regression, with Wald 95% intervals.", event=event)
    yield from term_methods(model.design)
    sample = model.design.sample
    if counted := options.trials or options.weights:
        yield msg("Each row counted for as many patients as “{name}” gave.", name=sample[counted].title)
    if options.errors == "cluster":
        yield msg("Standard errors were robust to clustering by {name}.", name=sample[options.cluster].title)
    elif options.errors == "robust":
        yield msg("Standard errors were Huber and White’s robust ones.")
    elif options.errors == "scaled":
        yield msg("Standard errors were scaled by Pearson’s dispersion.")
    elif model.design.terms and not analysed.firth:
        yield msg("Each term was tested as a whole by Wald and likelihood-ratio tests.")
    if model.separated is not None:
        yield msg("Estimates that did not exist because of separation are not reported.")
    yield msg(
        "Fit was assessed by the Hosmer–Lemeshow test ({groups} groups) and by diagnostics over covariate patterns, "
        "and discrimination by the area under the ROC curve with DeLong’s interval; the cut-off was {cutoff:short}.",
        groups=options.risk_groups,
        cutoff=options.cutoff,
    )
