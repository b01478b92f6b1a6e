"""For propensity scores: the names of the groups, whom the effect is about, and the methods."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.describing.groups import standing_names
from analysis.blocks.model.imputed import imputation_methods
from analysis.blocks.model.wording import coding_methods
from analysis.core.text import Text, listed, msg, plural
from analysis.models.propensity.scores import CALIPERS
from analysis.models.propensity.study import Study
from analysis.models.spec import ModelSpec
from analysis.models.time_to_event import Hazard, SubdistributionHazard
from analysis.results.evidence import shown_in

_WEIGHTS = {
    "ate": msg(
        "Patients were weighted by the inverse of the probability of the treatment that they received, to estimate "
        "the average effect in all patients (ATE)."
    ),
    "att": msg(
        "Controls were weighted by the odds of being treated, to estimate the average effect in the treated (ATT)."
    ),
    "overlap": msg(
        "Patients were weighted by the probability of the treatment that they did not receive (overlap weights), to "
        "estimate the average effect in those who could have had either."
    ),
}


def group_names(study: Study) -> tuple[Text, Text]:
    """The treated, then the controls."""
    names = standing_names(study.factor)
    return names[study.level], names[1 - study.level]


def level_names(study: Study) -> tuple[Text, Text]:
    return study.factor.level_titles[study.level], study.factor.level_titles[1 - study.level]


def after(study: Study) -> Text:
    return msg("After matching") if study.scheme.method == "matching" else msg("After weighting")


def whom(study: Study) -> Text:
    treated, method = group_names(study)[0], study.scheme.method
    if method == "matching":
        said = {"group": treated, "n": study.kept_sizes[0]}
        return msg("The effect is about the {n} patients of the group “{group}” who found a match.", **said)
    if method == "att":
        return msg("The effect is about patients like those of the group “{group}”.", group=treated)
    if method == "ate":
        return msg("The effect is about everyone: as if all had had one treatment, rather than all the other.")
    return msg("The effect is about the patients who could well have had either treatment.")


def methods(study: Study, spec: ModelSpec) -> Iterator[Text]:
    scheme, design = study.scheme, study.design
    yield msg(
        "The propensity score, the probability of being in the group “{group}”, was estimated by logistic regression.",
        group=group_names(study)[0],
    )
    if design.terms:
        yield msg("The propensity model included {terms}.", terms=listed(map(design.term_title, design.terms)))
    yield from coding_methods(coding for coding in design.codings.values() if not coding.column.levels)
    yield from _matching(study) if scheme.method == "matching" else [_WEIGHTS[scheme.method]]
    if np.isnan(study.logits).any():
        yield msg("Patients whose confounders occurred with only one of the treatments were left out.")
    yield shown_in(
        msg(
            "Balance was judged by standardised differences, on the pooled standard deviation before adjustment, with "
            "0.1 as the limit."
        ),
        "balance",
        "love",
        "conclusion",
    )
    if study.outcome is not None:
        yield from _effects(study)
    if study.sample.imputed is not None:
        yield from imputation_methods(study.sample, spec)
        yield msg("The score and its matches or weights were found anew within each imputed data set.")


def _matching(study: Study) -> Iterator[Text]:
    scheme = study.scheme
    yield msg(
        "Treated patients were matched 1:{ratio} with their nearest controls on the logit of the score, from the "
        "highest score down and without replacement; ties were broken at random (seed {seed:exact}).",
        ratio=scheme.ratio,
        seed=scheme.seed,
    )
    yield from caliper_methods(study)
    if scheme.exact:
        yield msg("Matching was exact on {names}.", names=listed(study.sample[name].title for name in scheme.exact))
    if scheme.ratio > 1:
        yield msg("Sets with fewer controls were kept, and the controls of a set shared a weight of one.")


def caliper_methods(study: Study) -> Iterator[Text]:
    narrowest, widest = study.calipers
    if narrowest == widest:
        yield msg("The caliper was {width:exact} times the standard deviation of that logit.", width=widest)
    else:
        yield msg(
            "The caliper was {low:exact} to {high:exact} times the standard deviation of that logit, depending on the "
            "imputed data set.",
            low=narrowest,
            high=widest,
        )
    if study.scheme.caliper is None and narrowest < CALIPERS[0]:
        yield msg("It was narrowed from 0.2 to bring the two groups’ scores together, without regard to the effect.")


def _effects(study: Study) -> Iterator[Text]:
    outcome = study.outcome
    yield msg("Effects were marginal: the two groups were compared as wholes, with no further adjustment.")
    if isinstance(outcome, SubdistributionHazard):
        yield msg("The subdistribution hazard ratio came from Fine and Gray’s model, with the treatment alone.")
    elif isinstance(outcome, Hazard):
        yield msg("The hazard ratio came from a Cox model with the treatment alone.")
    if isinstance(outcome, Hazard) and outcome.competing is not None:
        yield plural(
            "Risks over time were Aalen–Johansen estimates in the same groups, with “{others}” as a competing event.",
            "Risks over time were Aalen–Johansen estimates in the same groups, with {others} as competing events.",
            len(outcome.competing_titles),
            others=outcome.competing_titles,
        )
    elif isinstance(outcome, Hazard):
        yield msg("Risks over time were Kaplan–Meier estimates in the same groups.")
    if study.scheme.method == "matching":
        yield msg("Standard errors were clustered by matched set, with Satterthwaite’s degrees of freedom.")
    else:
        yield msg(
            "Standard errors came from a sandwich that allows for the estimation of the score, with Satterthwaite’s "
            "degrees of freedom."
        )
        yield msg(
            "Intervals and tests were corrected for the leverage of heavy weights, and widened by the bias that a "
            "linear regression in each group predicted from the remaining imbalance."
        )
