"""The whole comparison. Scores, weights and effects are found within each imputed data set, and then pooled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtri

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import changed
from analysis.core.progress import nth_stage
from analysis.core.text import msg
from analysis.data.table import Column, Kind
from analysis.design.matrix import Design, build_design, term_variables
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import critical_value, two_sided_p
from analysis.estimators.links import LOGIT
from analysis.estimators.matching import Rows
from analysis.estimators.rubin import Pooling
from analysis.estimators.weighting import Mask, Matched, sandwich_variance
from analysis.models.outcome import Outcome
from analysis.models.propensity.balance import AFTER, LIMIT, Balance, averaged, balance_of, compared_columns
from analysis.models.propensity.measures import Measure, measures
from analysis.models.propensity.scores import Scheme, read_treatment, scored
from analysis.models.spec import ModelSpec

LEVEL = 0.05


@dataclass(frozen=True)
class Found:
    """A measure as it is read. NaN where it has no estimate. The `se` of a ratio is that of its logarithm.

    It is the plain sandwich's, as other programs print it. The limits and p allow for more: see `Weighted.error`.
    """

    measure: Measure
    value: float
    se: float
    df: float
    low: float
    high: float
    p: float
    missing_information: float = np.nan


@dataclass(frozen=True, eq=False)
class Study:
    """Under imputation, the arrays and the balance are means over the data sets."""

    scheme: Scheme
    # Of the score's model, with every patient who could be compared.
    design: Design
    factor: Column
    # The treated level's position in `factor`.
    level: int
    treated: Mask
    # NaN for those whose confounders decide the treatment.
    logits: Floats
    weights: Floats
    # 1 for those who have a weight.
    kept: Floats
    # None unless one data set was matched.
    sets: Rows | None
    columns: list[Column]
    balance: Balance
    score_gap: float
    # The narrowest and the widest used in matching.
    calipers: tuple[float, float]
    outcome: Outcome | None
    horizon: float | None
    found: tuple[Found, ...]

    @property
    def sample(self) -> Sample:
        return self.design.sample

    @property
    def groups(self) -> tuple[Mask, Mask]:
        return self.treated, ~self.treated

    @property
    def sizes(self) -> list[int]:
        return [int(rows.sum()) for rows in self.groups]

    @property
    def kept_sizes(self) -> list[int]:
        return [round(self.kept[rows].sum()) for rows in self.groups]

    @cached_property
    def unbalanced(self) -> Mask:
        """The features that differ by over the limit, and by more than chance would explain."""
        features, sizes = self.balance.features, np.abs(self.balance.differences[:, AFTER])
        two_levels = sum(len(column.levels) == 2 and column.kind is Kind.CATEGORICAL for column in self.columns)
        critical = -ndtri(LEVEL / 2 / (len(features) - two_levels))
        found = sizes > critical * self.balance.chance(self.kept_sizes)
        # Matching on a measurement makes its spreads far closer than a trial would, so that bound is too lenient.
        for at in np.flatnonzero((sizes > LIMIT) & ~found):
            found[at] = features[at].squared and abs(self._curvature(features[at].name)) > critical
        return found & (sizes > LIMIT)

    def _curvature(self, name: str) -> float:
        """Rao's z for adding the square of a measurement to the score's model."""
        rows = ~np.isnan(self.logits)
        values, scores = self.sample[name].numbers[rows], LOGIT.risk(self.logits[rows])
        weights = scores * (1 - scores)
        x, square, roots = self.design.matrix[rows], (values - values.mean()) ** 2, np.sqrt(weights)
        new = square - x @ np.linalg.lstsq(x * roots[:, None], square * roots)[0]
        if new @ new <= 1e-12 * (square @ square):
            return 0
        return float(new @ (self.treated[rows] - scores) / np.sqrt(weights @ new**2))

    def first(self, role: str) -> Found | None:
        return next((one for one in self.found if one.measure.role == role), None)


def compare_treatments(
    sample: Sample, spec: ModelSpec, scheme: Scheme, *, with_outcome: bool = True, horizon: float | None = None
) -> Study:
    """`spec` gives the outcome, and what is declared about the variables."""
    if spec.delayed and spec.landmark is None:
        raise Refusal(msg("A propensity score needs groups that are fixed when follow-up starts. Set a landmark."))
    if sample.flow.repeats_patients:
        message = msg(
            "Some patients have several rows, and a propensity score needs one for each. Make it with Data ▸ Reshape, "
            "or analyse the subgroup of one visit."
        )
        raise Refusal(message)
    sample = _with_known_treatment(sample, scheme.exposure)
    factor, level = read_treatment(sample, scheme)
    treated, alone = factor.codes == level, _marginal(spec, scheme.exposure)
    outcome = spec.family.outcome(sample, spec) if with_outcome else None
    design = build_design(sample, scheme.confounders, spec.variables)
    columns = compared_columns(sample, dict.fromkeys([*term_variables(scheme.confounders), *scheme.exact]))
    count = 1 if sample.imputed is None else len(sample.imputed)
    totals, balances, estimates = np.zeros((3, len(sample))), [], dict[int, list[tuple[float, ...]]]()
    listed, gaps, calipers = dict[int, Measure](), list[float](), list[float]()
    for index, copy in enumerate(sample.copies()):
        with nth_stage(index, count):
            own = design if count == 1 else build_design(copy, design.terms, spec.variables, basis=design.basis)
            scores = scored(own, treated, scheme)
            weighing, weights = scores.weighing, scores.weighing.weights
            totals += scores.logits, weights, weights > 0
            gaps.append(scores.gap(treated))
            calipers.append(scores.caliper)
            filled = columns if count == 1 else [copy[column.name] for column in columns]
            balances.append(balance_of(columns, filled, treated, weights))
            measured = measures(alone, copy, outcome, treated, weights, horizon) if outcome else ()
            for at, (listed[at], value, slopes) in enumerate(measured):
                plain = sandwich_variance(weighing.influences(slopes))[0]
                estimates.setdefault(at, []).append((value, plain, *weighing.error(slopes)))
    logits, weights, kept = totals / count
    sets = weighing.sets if isinstance(weighing, Matched) and count == 1 else None
    found = tuple(_pooled(listed[at], np.array(each)) for at, each in estimates.items())
    return Study(
        scheme,
        design,
        factor,
        level,
        treated,
        logits,
        weights,
        kept,
        sets,
        columns,
        averaged(balances),
        float(np.mean(gaps)),
        (min(calipers), max(calipers)),
        outcome,
        horizon,
        found,
    )


def _with_known_treatment(sample: Sample, exposure: str) -> Sample:
    """A treatment is never guessed."""
    if sample.imputed is None or exposure not in sample.imputed.gaps:
        return sample
    unknown = np.zeros(len(sample), bool)
    unknown[sample.imputed.gaps[exposure]] = True
    known = sample.without(unknown, msg("an unknown treatment"))
    assert known.imputed is not None
    gaps = {name: rows for name, rows in known.imputed.gaps.items() if len(rows)}
    return replace(known, imputed=replace(known.imputed, gaps=gaps) if gaps else None)


def _marginal(spec: ModelSpec, exposure: str) -> ModelSpec:
    """Poisson's rate ratio is the ratio of the two groups' rates, and the sandwich bears any overdispersion."""
    distribution = "poisson" if spec.takes("distribution") else None
    return changed(spec, terms=(exposure,), method=None, distribution=distribution)


def _pooled(measure: Measure, estimates: Floats) -> Found:
    """From each data set's value, plain variance, squared error and degrees of freedom."""
    (value, plain, variance, df), information = estimates.mean(axis=0), np.nan
    if len(estimates) > 1:
        pooling, unit = Pooling(estimates[:, :1], np.array([[variance]]), df), np.ones((1, 1))
        plain += pooling.total[0, 0] - variance
        variance, df, information = pooling.total[0, 0], pooling.df(unit)[0], pooling.missing_information(unit)[0]
    value = value if np.isfinite(value) else np.nan
    se = np.sqrt(variance) if variance > 0 and np.isfinite(value) else np.nan
    steps = np.array([0, -1, 1]) * critical_value(df) * se
    if measure.scale == "share":
        # Korn and Graubard's: the exact interval of a sample that would have this variance.
        events, others = np.array([value, 1 - value]) * value * (1 - value) / se**2
        low, high = betaincinv(events, others + 1, 0.025), betaincinv(events + 1, others, 0.975)
    elif measure.scale == "rate":
        _, low, high = value * np.exp(steps / value)
    else:
        _, low, high = value + steps
    read = np.exp if measure.scale == "log" else float
    p, se = float(two_sided_p(value / se, df)), np.nan if np.isnan(se) else np.sqrt(plain)
    return Found(measure, read(value), se, df, read(low), read(high), p, information)
