"""Badly fitted and influential covariate patterns: the course's plots, and the table of the most extreme."""

import numpy as np

from analysis.core.options import Action, changed
from analysis.core.text import Message, Text, compose, msg, plural, render
from analysis.estimators.algebra import Floats, largest
from analysis.estimators.patterns import Patterns
from analysis.procedures.regression.logistic.analysed import POOR_FIT, Analysed
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.results.figure import Axis, Figure, Points, Rule
from analysis.results.result import Sentences
from analysis.results.table import GRID_ROWS, Field, ResultTable

INFLUENTIAL = 1.0
LISTED = 10
NAMED = 5
CHI2_FALL = msg("Fall in Pearson’s χ² (ΔX²)")
DEVIANCE_FALL = msg("Fall in the deviance (ΔD)")
SHIFT = msg("Shift of the coefficients (Δβ)")
RISK_AXIS = Axis(msg("Predicted probability"))


def poorly_fitted(patterns: Patterns) -> np.ndarray:
    return (patterns.delta_chi2 > POOR_FIT) | (patterns.delta_deviance > POOR_FIT)


def influential(patterns: Patterns) -> np.ndarray:
    return patterns.delta_beta > INFLUENTIAL


def beyond(values: Floats, threshold: float) -> np.ndarray:
    """The positions of the values above a threshold, the largest first."""
    positions = np.flatnonzero(values > threshold)
    return positions[np.argsort(-values[positions])]


def influence_figures(analysed: Analysed) -> tuple[Figure, ...]:
    patterns, members = analysed.patterns, analysed.members

    def hover(point: int) -> tuple[Text, ...]:
        counts = {"events": patterns.events[point], "n": patterns.trials[point], "risk": patterns.risk[point]}
        measures = {"fit": patterns.delta_chi2, "deviance": patterns.delta_deviance, "beta": patterns.delta_beta}
        return (
            msg("Events: {events:integer}/{n:integer}, for a predicted risk of {risk:percent}", **counts),
            compose(
                "ΔX² = {fit:statistic} · ΔD = {deviance:statistic} · Δβ = {beta:.3f}",
                **{name: values[point] for name, values in measures.items()},
            ),
        )

    def figure(key: str, title: Text, label: Text, values: Floats, threshold: float, reading: Message) -> Figure:
        flagged, reason = beyond(values, threshold), msg("the covariate patterns above the line")
        # Δβ seldom reaches its line, and its largest values are worth a look all the same.
        named = largest(values, NAMED) if key == "delta_beta" and len(flagged) < NAMED else None
        points = Points(patterns.risk, values, flagged, flagged_for=reason, named=named, members=members, hover=hover)
        layers = Rule("y", threshold, colour="alert"), points
        return Figure(key, title, RISK_AXIS, Axis(label), layers, reading, wide=key == "delta_chi2")

    lack_of_fit = msg(
        "Each point is a covariate pattern; its height is how much the statistic falls without it. Above the line at "
        "4, the pattern is badly fitted: check its data, though even a correct model puts some there. "
        "Click a point to select its rows."
    )
    influence = msg(
        "Each point is a covariate pattern; its height is how far the coefficients move without it. Above the line "
        "at 1, it has a marked influence on the model."
    )
    standing_out = beyond(np.maximum(patterns.delta_chi2 / POOR_FIT, patterns.delta_beta / INFLUENTIAL), 1)
    why = msg(
        "the covariate patterns with ΔX² above {fit:exact} or Δβ above {influence:exact}",
        fit=POOR_FIT,
        influence=INFLUENTIAL,
    )
    bubbles = Points(
        patterns.risk,
        patterns.delta_chi2,
        standing_out,
        patterns.delta_beta,
        flagged_for=why,
        marker="ring",
        members=members,
        hover=hover,
    )
    return (
        figure("delta_chi2", msg("Poor fit: ΔX²"), CHI2_FALL, patterns.delta_chi2, POOR_FIT, lack_of_fit),
        figure("delta_deviance", msg("Poor fit: ΔD"), DEVIANCE_FALL, patterns.delta_deviance, POOR_FIT, lack_of_fit),
        figure("delta_beta", msg("Influence: Δβ"), SHIFT, patterns.delta_beta, INFLUENTIAL, influence),
        Figure(
            "bubbles",
            msg("Poor fit and influence: ΔX², sized by Δβ"),
            RISK_AXIS,
            Axis(CHI2_FALL),
            (Rule("y", POOR_FIT, colour="alert"), bubbles),
            msg("High bubbles are badly fitted, and large ones are influential. Look first at those that are both."),
        ),
    )


def influence_sentences(analysed: Analysed, options: LogisticOptions) -> Sentences:
    patterns = analysed.patterns
    poor, strong = int(poorly_fitted(patterns).sum()), int(influential(patterns).sum())
    highest = np.nan_to_num(patterns.delta_beta).max()
    lines = (
        msg(
            "A covariate pattern is the patients who share every explanatory value. Without it, Pearson’s χ² would "
            "fall by ΔX², the deviance by ΔD, and the coefficients would move by Δβ."
        ),
        msg(
            "Covariate patterns with ΔX² or ΔD above 4: {n} of {total} ({share:percent}). A correct model would give "
            "about {expected:integer} on these patients.",
            n=poor,
            total=len(patterns),
            share=poor / len(patterns),
            expected=round(analysed.expected_poor),
        ),
        plural("{n} pattern has Δβ above 1.", "{n} patterns have Δβ above 1.", strong)
        if strong
        else msg(
            "No pattern has Δβ above 1. Without the highest ({beta:.2f}), a coefficient could still move by about "
            "{errors:.1f} standard errors.",
            beta=highest,
            errors=np.sqrt(highest),
        ),
    )
    actions = [Action(msg("Refit without the badly fitted patterns"), changed(options, refit="poorly_fitted"))] * bool(
        poor
    )
    if strong:
        actions.append(Action(msg("Refit without the influential patterns"), changed(options, refit="influential")))
    elif len(worst := largest(patterns.delta_beta, 1)):
        ids = (render(analysed.members.first_id(int(worst[0])), "en"),)
        actions.append(
            Action(msg("Refit without the most influential pattern"), changed(options, refit="ids", refit_ids=ids))
        )
    return Sentences("influence_sentences", lines, tuple(actions))


def _measures(patterns: Patterns) -> dict[str, Floats]:
    return {key: getattr(patterns, key) for key in ("leverage", "delta_chi2", "delta_deviance", "delta_beta")}


def extremes_table(analysed: Analysed) -> ResultTable:
    patterns = analysed.patterns
    chosen = np.unique(np.concatenate([largest(values, LISTED) for values in _measures(patterns).values()]))
    worst_first = chosen[np.argsort(-patterns.delta_chi2[chosen], kind="stable")]
    reading = msg("The ten highest patterns on each measure. Click a row to select its patients in the grid.")
    return patterns_table(analysed, worst_first, "extreme_patterns", msg("Most extreme covariate patterns"), reading)


def patterns_table(analysed: Analysed, points: np.ndarray, key: str, title: Text, reading: Message) -> ResultTable:
    patterns, members = analysed.patterns, analysed.members
    columns = {"patients": patterns.trials, "events": patterns.events, "risk": patterns.risk, **_measures(patterns)}
    rows = [
        {
            "ids": members.label(point),
            **{name: values[point] for name, values in columns.items()},
            GRID_ROWS: members.rows_of(point),
        }
        for point in points
    ]
    fields = (
        Field("ids", msg("Ids"), "text"),
        Field("patients", msg("Patients"), "integer"),
        Field("events", msg("Events"), "integer"),
        Field("risk", msg("Predicted risk"), "risk"),
        Field("leverage", msg("Leverage"), ".3f"),
        Field("delta_chi2", "ΔX²", "statistic"),
        Field("delta_deviance", "ΔD", "statistic"),
        Field("delta_beta", "Δβ", ".3f"),
    )
    return ResultTable(key, title, fields, rows, reading, personal=True)
