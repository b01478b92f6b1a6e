"""What could make the comparison unfair: imbalance, poor overlap, extreme weights, few events."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.model.checks import spline_actions
from analysis.blocks.model.propensity_wording import group_names
from analysis.core.options import Action, changed
from analysis.core.text import Text, compose, first_few, msg, plural
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LOGIT
from analysis.estimators.weighting import extreme
from analysis.models.propensity.balance import AFTER, LIMIT
from analysis.models.propensity.scores import CALIPERS
from analysis.models.propensity.study import LEVEL, Study
from analysis.procedures.regression.propensity.balance import listed_features
from analysis.procedures.regression.propensity.options import METHODS, PropensityOptions
from analysis.results.result import Notice

MOST_NAMED, MOST_SPLINES = 6, 2
LOOSE, MANY_UNMATCHED, MANY_OUTSIDE = 0.1, 0.1, 0.2
# Weights that are expected to multiply a group's variance by this much give intervals that are too narrow.
MOST_INFLATION = 4
FEW_EVENTS = 10


def study_notices(study: Study, options: PropensityOptions) -> Iterator[Notice]:
    overlap = (Action(METHODS["overlap"], changed(options, balancing="overlap")),) * (options.balancing != "overlap")
    yield from _imbalance(study, options, overlap)
    yield from _loose_matches(study, options, overlap)
    yield from _without_counterpart(study)
    yield from _poor_overlap(study, overlap)
    yield from _extreme_weights(study, overlap)
    yield from _few_events(study)


def _imbalance(study: Study, options: PropensityOptions, overlap: tuple[Action, ...]) -> Iterator[Notice]:
    """Even a small randomised trial has differences above 0.1, so only those beyond its reach are a warning."""
    balance, names = study.balance, dict(listed_features(study))
    sizes = np.abs(balance.differences[:, AFTER])
    spreads = {
        at: msg("the spread of {name}", name=study.sample[feature.name].title)
        for at, feature in enumerate(balance.features)
        if feature.squared
    }
    over = [at for at in names | spreads if sizes[at] > LIMIT and (at in names or study.unbalanced[at])]
    if not over:
        return
    over.sort(key=lambda at: -sizes[at])
    quoted = (compose("{name} ({size:.2f})", name=(names | spreads)[at], size=sizes[at]) for at in over)
    finding = msg("Standardised differences remain above 0.1: {names}.", names=first_few(quoted, MOST_NAMED))
    if not study.unbalanced[over].any():
        why = msg("Chance would give as much in a randomised trial of this size. Overlap weights make the means equal.")
        yield Notice("chance_imbalance", finding, why, "info", overlap)
        return
    splines = [
        Action(msg("Use a spline for {name}", name=study.sample[name].title), action.options)
        for name in dict.fromkeys(balance.features[at].name for at in over if balance.features[at].level is None)
        if name in study.design.codings and options.variable(name).form == "linear"
        for action in spline_actions(study.sample, options, name)
    ]
    why = msg(
        "The groups still differ, so the effect may still be confounded. Change the score’s model, or the method."
    )
    yield Notice("imbalance", finding, why, actions=(*splines[:MOST_SPLINES], *overlap))


def _loose_matches(study: Study, options: PropensityOptions, overlap: tuple[Action, ...]) -> Iterator[Notice]:
    """Where controls are scarce, nearly every match errs on the same side, which no interval allows for."""
    if study.scheme.method == "matching" and abs(study.score_gap) > LOOSE:
        finding = msg("The matched groups still differ in their scores (SMD {size:.2f}).", size=abs(study.score_gap))
        why = msg("The treated lacked close controls, so some confounding remains. Match more closely, or weight.")
        narrower = min(study.calipers[0] / 2, CALIPERS[0])
        closer = Action(msg("Narrow the caliper to {width:exact}", width=narrower), changed(options, caliper=narrower))
        yield Notice("loose_matches", finding, why, actions=(closer, *overlap))


def _without_counterpart(study: Study) -> Iterator[Notice]:
    rows = np.flatnonzero(np.isnan(study.logits))
    if not len(rows):
        return
    finding = plural(
        "{n} patient has confounders that occur with only one of the treatments.",
        "{n} patients have confounders that occur with only one of the treatments.",
        len(rows),
    )
    why = msg(
        "Nobody in the other group is comparable, so the effect leaves them out. Merge rare categories to keep them."
    )
    yield Notice("no_counterpart", finding, why, rows=tuple(study.sample.members.grid_rows[rows].tolist()))


def _poor_overlap(study: Study, overlap: tuple[Action, ...]) -> Iterator[Notice]:
    method, (treated, control) = study.scheme.method, group_names(study)
    if method == "matching":
        total, lost = study.sizes[0], study.sizes[0] - study.kept_sizes[0]
        if lost > MANY_UNMATCHED * total:
            said = {"n": lost, "share": lost / total, "group": treated}
            finding = msg("In the group “{group}”, {n} patients ({share:percent}) found no match.", **said)
            why = msg("The effect is about the others only, who may differ from them. Weighting keeps everyone.")
            yield Notice("unmatched", finding, why, "info", overlap)
        return
    if method == "overlap":
        return
    sides: list[tuple[np.ndarray, Text]] = [(study.treated, treated), *[(~study.treated, control)] * (method == "ate")]
    why = msg("Nobody shows how they would have fared with the other treatment, so this effect extrapolates.")
    for rows, name in sides:
        logits = study.logits if rows is study.treated else -study.logits
        own, other = logits[rows], logits[~rows]
        outside = int(((own > np.nanmax(other) + 1e-9) | (own < np.nanmin(other) - 1e-9)).sum())
        # Between groups that are alike, a run half this long at either end has a chance of under LEVEL / 10.
        by_chance = 2 * np.log(LEVEL / 20) / np.log(rows.mean())
        if outside > max(MANY_OUTSIDE * len(own), by_chance):
            finding = msg(
                "In the group “{group}”, {n} patients ({share:percent}) have a score beyond the other group’s range.",
                group=name,
                n=outside,
                share=outside / len(own),
            )
            yield Notice("poor_overlap", finding, why, actions=overlap)
        elif method == "ate" and _expected_inflation(logits) > MOST_INFLATION:
            finding = msg("Some patients had almost no chance of being in the group “{group}”.", group=name)
            yield Notice("poor_overlap", finding, why, actions=overlap)


def _expected_inflation(logits: Floats) -> float:
    """From everyone's chance of being in a group. Its own weights miss it whenever the rare heavy patient is absent."""
    chances = LOGIT.risk(logits)
    return float(np.nanmean(chances) * np.nanmean(1 / chances))


def _extreme_weights(study: Study, overlap: tuple[Action, ...]) -> Iterator[Notice]:
    if study.scheme.method not in ("ate", "att"):
        return
    for rows, name in zip(study.groups, group_names(study), strict=True):
        shares = study.weights * rows / study.weights[rows].sum()
        if len(heavy := extreme(shares)):
            finding = plural(
                "{n} patient carries {share:percent} of the weight of the group “{group}”.",
                "{n} patients carry {share:percent} of the weight of the group “{group}”.",
                len(heavy),
                share=shares[heavy].sum(),
                group=name,
            )
            why = msg(
                "The effect rests heavily on them, and its interval may be too narrow. Overlap weights stay small."
            )
            grid_rows = tuple(study.sample.members.grid_rows[heavy].tolist())
            yield Notice("extreme_weights", finding, why, actions=overlap, rows=grid_rows)


def _few_events(study: Study) -> Iterator[Notice]:
    if study.outcome is None or study.outcome.events is None:
        return
    counts = [round(float(study.outcome.events[rows] @ study.kept[rows])) for rows in study.groups]
    if min(counts) < FEW_EVENTS:
        name = group_names(study)[int(np.argmin(counts))]
        finding = msg("The number of events in the group “{group}” is only {n}.", group=name, n=min(counts))
        yield Notice("few_events", finding, msg("With fewer than ten, intervals and p-values are only rough."))
