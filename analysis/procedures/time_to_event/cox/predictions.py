"""Absolute risks: adjusted curves, one patient's, and their calibration at a horizon."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.blocks.model.profiles import CURVE_ROWS, MOST_CURVES, coding_of, extrapolation_notes, settings_of
from analysis.blocks.survival.curves import GROUP, CurveScale
from analysis.blocks.survival.times import time_axis
from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import Value, changed
from analysis.core.quantiles import quantile_cuts
from analysis.core.text import Text, compose, msg
from analysis.design.groups import read_groups
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats, determined
from analysis.estimators.distributions import Z95, two_sided_p
from analysis.estimators.survival.accuracy import area_limits, at_horizon
from analysis.estimators.survival.curves import Incidence
from analysis.estimators.survival.forecast import Baseline, Forecasts, last_risks, mean_risks, pooled_risks
from analysis.estimators.survival.risk_sets import Codes
from analysis.models.covariance import with_errors_of
from analysis.models.families.cox import CoxModel, hazard_of, spells_of
from analysis.models.fitting import fit_outcome
from analysis.models.pooling import imputed_models
from analysis.results.fields import P, figures_table, interval
from analysis.results.figure import Axis, Band, Figure, Layer, Line, Points, Segments, grouping
from analysis.results.result import Block, Savable
from analysis.results.table import STYLE, Field, ResultTable

MOST_STEPS, MOST_STRATA, SETS_POOLED = 200, 50, 20
EVENTS_IN_A_GROUP, MOST_GROUPS = 20, 10


@dataclass(frozen=True, eq=False)
class Forecast:
    model: CoxModel
    horizon: float

    def __post_init__(self) -> None:
        outcome = hazard_of(self.model)
        if self.horizon > outcome.time.max():
            raise Refusal(
                msg(
                    "The horizon lies beyond the follow-up, which ends at {time}.",
                    time=outcome.duration(outcome.time.max()),
                )
            )
        if self.model.fit.diverging.any():
            raise Refusal(msg("The model has no finite estimate."))
        if self.strata.max() >= MOST_STRATA:
            raise Refusal(msg("Risks are predicted for {n} strata at most.", n=MOST_STRATA))

    @property
    def reading(self) -> CurveScale:
        return CurveScale(hazard_of(self.model), hazard_of(self.model).competing is not None)

    @property
    def when(self) -> Text:
        return hazard_of(self.model).duration(self.horizon)

    @cached_property
    def strata(self) -> Codes:
        outcome = hazard_of(self.model)
        return np.zeros(len(outcome.time), np.intp) if outcome.strata is None else outcome.strata

    @cached_property
    def times(self) -> Floats:
        spells = spells_of(self.model)
        ends = np.unique(spells.time[spells.ended & (spells.time < self.horizon)])
        return np.append(ends[:: len(ends) // MOST_STEPS + 1], self.horizon)

    @cached_property
    def causes(self) -> list[Baseline]:
        """A cause-specific hazard gives a risk only with that of the competing events, modelled on the same terms."""
        model, outcome = self.model, hazard_of(self.model)
        models = [model]
        for rival in outcome.rivals():
            models.append(fit_outcome(with_errors_of(model), model.design, rival))
            if models[1].fit.diverging.any():
                models[1] = fit_outcome(changed(with_errors_of(model), method="firth"), model.design, rival)
        baselines = [Baseline(each.fit, each.errors.covariance, self.times) for each in models]
        if not model.design.sample.is_sampled:
            return baselines
        units = model.errors.clusters.codes if model.errors.clusters else outcome.owners
        units = np.arange(len(outcome.time)) if units is None else units
        return [own.by_sandwich(each.fit, units) for own, each in zip(baselines, models, strict=True)]

    @cached_property
    def copies(self) -> list["Forecast"]:
        """One for each imputed data set."""
        settled = with_errors_of(self.model)
        refits = (fit_outcome(settled, one.design, one.outcome) for one in imputed_models(self.model, SETS_POOLED))
        return [Forecast(refit, self.horizon) for refit in refits]

    def _risks(self, matrix: Callable[[Design], Floats], strata: Codes, shares: Floats) -> Forecasts:
        if self.model.pooling:
            return pooled_risks([copy._risks(matrix, strata, shares) for copy in self.copies])
        x = matrix(self.model.design)
        null = self.model.fit.undetermined
        # What differs only between strata is in their baselines, and cannot be set at will.
        is_known = null is None or determined(x - self.model.design.matrix[_first_of(self.strata, strata)], null).all()
        return mean_risks(self.causes, x if is_known else x * np.nan, strata, shares / shares.sum())

    def _figure(self, key: str, title: Text, curves: list[tuple[Text | None, Forecasts]], reading: Any) -> Figure:
        outcome, bands, lines = hazard_of(self.model), list[Layer](), list[Layer]()
        x = np.append(0 if outcome.entry is None else outcome.entry.min(), self.times)
        for colour, (name, risks) in enumerate(curves):
            y, low, high = self.reading.of(
                *(np.append(0, np.nan_to_num(each)) for each in (risks.values, *risks.limits))
            )
            if not np.isnan(risks.values).any():
                bands.append(Band(x, low, high, steps=True, colour=colour))
                lines.append(Line(x, y, steps=True, colour=colour, name=name))
        top = max(np.nan_to_num(risks.limits[1]).max() for _, risks in curves)
        axes = time_axis(outcome, x[0], self.horizon), self.reading.axis(top)
        return Figure(key, title, *axes, (*bands, *lines), reading, wide=True)

    def adjusted(self, name: str) -> tuple[Block, ...]:
        design, coding = self.model.design, coding_of(self.model.design, name)
        settings = coding.steps()[:MOST_CURVES]
        everyone = np.flatnonzero(hazard_of(self.model).is_last)
        # From a large sample, patients at evenly spaced quantiles of the prediction.
        order = everyone[np.argsort(self.model.fit.point.predictors[everyone], stable=True)]
        stride = (len(order) - 1) // CURVE_ROWS + 1
        rows = order[stride // 2 :: stride]

        def everyone_at(setting: float, own: Design) -> Floats:
            others = {key: values[rows] for key, values in own.observed.items()}
            return own.rows({**others, name: np.full(len(rows), setting)})

        curves: list[tuple[Any, Forecasts]] = [
            (
                design.describe({name: setting}),
                self._risks(
                    partial(everyone_at, setting),
                    self.strata[rows],
                    design.sample.frequencies[rows],
                ),
            )
            for setting in settings
        ]
        lines = [{"group": title, **self._cells(risks)} for title, risks in curves]
        base, sign = int(np.abs(np.subtract(settings, coding.typical)).argmin()), 1 if self.reading.rising else -1
        for title, risks in (curve for index, curve in enumerate(curves) if index != base):
            gap = risks - curves[base][1]
            value, se = sign * gap.values[-1], gap.se[-1]
            limits = {"low": value - Z95 * se, "high": value + Z95 * se, "p": two_sided_p(value / se)}
            pair = compose("({a}) − ({b})", a=title, b=curves[base][0])
            lines.append({"group": pair, "estimate": value, **limits, STYLE: "points"})
        reading = msg(
            "What the model predicts if every patient had this value from the start, their other variables unchanged. "
            "The curves are averages over the sample, so they compare like with like."
        )
        measure = self.reading.title
        figure = self._figure(
            "adjusted_curves",
            msg("{measure}, adjusted, by {name}", measure=measure, name=coding.title),
            curves,
            reading,
        )
        fields = GROUP, Field("estimate", measure, "percent"), interval("percent"), P
        title = msg("{measure} at {time}, adjusted", measure=measure, time=self.when)
        colours = grouping(coding.column) if len(coding.column.levels) == len(curves) else None
        return replace(figure, coloured_by=colours), ResultTable("adjusted", title, fields, lines, reading)

    def _cells(self, risks: Forecasts) -> dict[str, Any]:
        return self.reading.cells(*(each[-1] for each in (risks.values, *risks.limits)))

    def patient(self, values: Mapping[str, Value]) -> tuple[Block, ...]:
        design, spec = self.model.design, self.model.spec
        profile = design.typical | settings_of(design, values)
        names: tuple[Any, ...] = read_groups(design.sample, (spec.strata,)).names if spec.strata else (None,)
        curves = [
            (name, self._risks(lambda own: own.rows(profile), np.array([at]), np.ones(1)))
            for at, name in enumerate(names)
        ]
        rising = CurveScale(hazard_of(self.model), rising=True)
        rows = [
            {
                "profile": design.describe(profile),
                "stratum": name or "",
                **rising.cells(*(each[-1] for each in (risks.values, *risks.limits))),
            }
            for name, risks in curves
        ]
        fields = (
            Field("profile", msg("Profile"), "text"),
            *([Field("stratum", design.sample[spec.strata].title, "text")] if spec.strata else []),
            Field("estimate", msg("Risk at {time}", time=self.when), "risk"),
            interval("risk"),
        )
        reading = msg(
            "The prediction for patients with these values throughout follow-up. A variable that you do not set is at "
            "its reference, its centre or its median."
        )
        title = msg("Prediction for one patient")
        table = ResultTable("patient", title, fields, rows, reading, extrapolation_notes(design, profile))
        return table, self._figure("patient_curve", title, curves[:MOST_CURVES], reading)

    @cached_property
    def risks(self) -> Floats:
        return last_risks(self.causes, self.model.design.matrix, self.strata)

    def savable(self) -> Savable:
        return Savable("risk", msg("Risk at {time}", time=self.when), self.risks, self.model.design.sample.members)

    def calibration(self) -> tuple[Block, ...]:
        spells, risks, errors = spells_of(self.model), self.risks, self.model.errors
        if spells.entry is not None:
            raise Refusal(msg("Calibration at a horizon needs one row for each patient, followed from the origin."))
        area, brier, plain = at_horizon(risks, spells, self.horizon)
        low, high = area_limits(risks, spells, self.horizon, errors.clusters.codes if errors.clusters else None)
        figures: list[tuple[Text, float, str]] = [
            (msg("Brier score"), brier, ".3f"),
            (msg("Brier score with one risk for all"), plain, ".3f"),
            (msg("Observed risk"), Incidence(spells).risk_at(self.horizon)[0], "percent"),
            (msg("Mean predicted risk"), float(np.average(risks, weights=spells.counts)), "percent"),
        ]
        reading = msg(
            "The AUC is the chance that a patient who had the event by then was given a higher risk than one who had "
            "not. Patients are weighted to stand for those censored earlier."
        )
        table = figures_table(
            "at_horizon", msg("Accuracy at {time}, on the patients of the fit", time=self.when), figures, reading
        )
        first = {
            "measure": msg("Area under the ROC curve (AUC)"),
            "value": area,
            "low": low,
            "high": high,
            STYLE: ".3f",
        }
        table = replace(table, fields=(*table.fields, interval()), rows=[first, *table.rows])
        events = spells.counts @ (spells.event & (spells.time <= self.horizon))
        codes = quantile_cuts(risks, int(np.clip(events // EVENTS_IN_A_GROUP, 3, MOST_GROUPS))).searchsorted(risks)
        found = []
        for rows in (codes == code for code in np.unique(codes)):
            if (curve := Incidence(spells.take(rows))).is_known(self.horizon):
                observed = (each[curve.step(self.horizon)] for each in (curve.risk, *curve.limits))
                found.append([np.average(risks[rows], weights=spells.counts[rows]), *observed])
        predicted, seen, low, high = np.reshape(found, (-1, 4)).T
        top = np.array([0, min(1.0, 1.05 * np.nanmax([0.01, *predicted, *seen, *high]))])
        return table, Figure(
            "calibration_plot",
            msg("Calibration at {time}", time=self.when),
            Axis(msg("Predicted risk"), limits=(0, top[1]), percent=True),
            Axis(msg("Observed risk"), limits=(0, top[1]), percent=True),
            (
                Line(top, top, "dashed", colour="muted"),
                Segments(predicted, low, predicted, high),
                Points(predicted, seen, marker="square"),
            ),
            msg(
                "Patients are grouped by predicted risk. Each square is a group’s observed risk, allowing for "
                "censoring, with its 95% interval. Above the diagonal, the predictions are too low."
            ),
            square=True,
        )


def _first_of(strata: Codes, wanted: Codes) -> Codes:
    """A row of each wanted stratum."""
    return np.unique(strata, return_index=True)[1][wanted]
