"""The same effect, estimated in each way that these data allow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.crude import same_contrast
from analysis.blocks.model.effect_blocks import NO_ESTIMATE, effect_cells
from analysis.blocks.model.effects import Effect, effects_of
from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import Term, Value, changed, with_variable
from analysis.core.progress import nth_stage
from analysis.core.text import Text, msg, plural
from analysis.data.table import Table
from analysis.design.coding import Factor
from analysis.design.matrix import Basis, term_variables
from analysis.design.sample import Sample
from analysis.models.covariance import bread_and_scores, source_rows, with_errors_of
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model, fit_on_table, model_sample, refit_on
from analysis.models.propensity.balance import AFTER
from analysis.models.propensity.scores import Method, Scheme
from analysis.models.propensity.study import Study, compare_treatments
from analysis.models.spec import ModelSpec
from analysis.results.table import STYLE

# A patient is influential who alone moves the estimate by this many standard errors.
INFLUENTIAL = 0.5
# A standardised difference that spoils a comparison.
GROSS = 0.25
Kind = Literal["crude", "conditional", "marginal"]
_PROPENSITY: dict[Method, tuple[Text, Text]] = {
    "matching": (msg("Matched"), msg("The matched")),
    "ate": (msg("Weighted (ATE)"), msg("Everyone")),
    "overlap": (msg("Weighted (overlap)"), msg("Those open to either")),
}


@dataclass(frozen=True)
class Reanalysis:
    key: str
    kind: Kind
    title: Text
    whom: Text
    n: int
    # Those of `effect_cells`.
    cells: dict[str, Any]
    # The largest standardised difference that matching or weighting leaves.
    imbalance: float = np.nan
    # False where that is large, and beyond chance: the line is then still confounded.
    is_fair: bool = True

    @property
    def exists(self) -> bool:
        return isinstance(self.cells["p"], float) and not np.isnan(self.cells["p"])


@dataclass(eq=False)
class Variants:
    """`spec` is the user's model, in which the exposure is a term that enters no interaction."""

    spec: ModelSpec
    exposure: str
    level: Value | None
    # On the complete cases.
    model: FittedModel[Any]
    lines: list[Reanalysis] = field(default_factory=list)
    # What could not be done, and why.
    skipped: list[tuple[Text, Text]] = field(default_factory=list)
    imputed: Sample | None = None
    matched: Study | None = None
    influential: NDArray[np.intp] = field(default_factory=lambda: np.arange(0))
    any_is_influential: bool = False

    @property
    def confounders(self) -> tuple[Term, ...]:
        return tuple(term for term in self.spec.terms if term != self.exposure)

    @cached_property
    def effect(self) -> Effect:
        effects = [one for one in effects_of(self.model.design, [self.exposure]) if not one.is_reference]
        if self.level is None or not isinstance(coding := effects[0].coding, Factor):
            return effects[0]
        for effect in effects:
            if effect.change.end == coding.setting(self.level):
                return effect
        raise Refusal(msg("That category is the reference of “{name}”. Follow another.", name=coding.title))

    @property
    def main(self) -> Reanalysis:
        """That of the user's own model."""
        found = {line.key: line for line in self.lines}
        return found["imputed" if self.spec.impute and "imputed" in found else "adjusted"]

    @property
    def _complete(self) -> Text:
        return msg("Complete cases") if self.model.design.sample.flow.missing else msg("Everyone")

    def _line(self, key: str, kind: Kind, title: Text, whom: Text, model: FittedModel[Any]) -> Reanalysis:
        estimates = model.estimate(same_contrast(self.effect, self.model.design, model.design)[None])
        return Reanalysis(key, kind, title, whom, round(model.fit.n), effect_cells(model.outcome, estimates, 0))

    def crude(self, title: Text) -> Reanalysis:
        spec, design = with_errors_of(self.model).with_terms([self.exposure]).with_slopes_of_terms(), self.model.design
        alone = fit_model(spec, design.sample, Basis(design.codings))
        return self._line("crude", "crude", title, self._complete, alone)

    def adjusted(self, title: Text) -> Reanalysis:
        return self._line("adjusted", "conditional", title, self._complete, self.model)

    def with_imputation(self, table: Table, title: Text) -> Reanalysis:
        spec = changed(self.spec, impute=True)
        spec.check()
        sample = model_sample(table, spec)
        if self.effect.coding.column.levels:
            reference = self.effect.coding.column.levels[int(self.effect.change.start)].name
            spec = with_variable(spec, self.exposure, reference=reference)
        numeric = {name: coding for name, coding in self.model.design.codings.items() if not coding.column.levels}
        line = self._line("imputed", "conditional", title, msg("Everyone"), fit_model(spec, sample, Basis(numeric)))
        self.imputed = sample
        return line

    def without_influential(self, title: Text) -> Reanalysis:
        model, sample = self.model, self.model.design.sample
        if not model.spec.takes("errors") or sample.repeats is not None:
            raise Refusal(msg("This model does not measure the influence of single patients."))
        contrast = model.placed(self.effect.contrast[None])
        bread, scores = bread_and_scores(model)
        patients = source_rows(sample) if sample.patients is None else sample.patients
        x = model.design.matrix
        leverages = np.einsum("ij,ij->i", x @ np.linalg.pinv(x.T @ x), x).clip(max=0.99)
        moves = np.abs(np.bincount(patients, sample.frequencies * (scores @ (bread @ contrast[0])) / (1 - leverages)))
        before = model.wald(contrast)
        chosen = np.flatnonzero(moves > INFLUENTIAL * before.se[0])
        self.any_is_influential = len(chosen) > 0
        chosen = chosen if len(chosen) else np.array([moves.argmax()])
        dropped = np.isin(patients, chosen)
        self.influential = np.flatnonzero(dropped)
        whom = plural("All but {n} patient", "All but {n} patients", len(chosen))
        if sample.flow.missing:
            whom = msg("Complete cases, less {n}", n=len(chosen))
        refit = refit_on(model, ~dropped)
        # The moves are exact only in a linear model, and can understate that of a patient with extreme values.
        after = refit.values(same_contrast(self.effect, model.design, refit.design)[None])
        self.any_is_influential |= bool(abs(after[0] - before.value[0]) > INFLUENTIAL * before.se[0])
        return self._line("without_influential", "conditional", title, whom, refit)

    def by_propensity(self, method: Method, title: Text) -> Reanalysis:
        spec, coding = self.spec, self.effect.coding
        sample = self.imputed if spec.impute and self.imputed else self.model.design.sample
        if not coding.is_discrete or len(coding.steps()) != 2 or len(sample.factor(self.exposure).levels) != 2:
            raise Refusal(msg("A propensity score needs an exposure with two values."))
        if not spec.takes("errors") or spec.cluster or spec.strata or sample.weights is not None:
            raise Refusal(msg("A propensity score needs independent patients, without groups, strata or weights."))
        scheme = Scheme(self.exposure, self.confounders, method, seed=spec.seed)
        study = compare_treatments(sample, spec, scheme)
        found = study.first("effect")
        assert found is not None
        style = self.model.outcome.effect_style(found.low, found.high)
        cells = {"estimate": found.value, "low": found.low, "high": found.high, "p": found.p, STYLE: style}
        if np.isnan(found.p):
            cells = {"estimate": NO_ESTIMATE, "low": None, "high": None, "p": None}
        plain = [not feature.squared for feature in study.balance.features]
        sizes = np.abs(study.balance.differences[plain, AFTER])
        is_fair = not (study.unbalanced[plain] & (sizes > GROSS)).any()
        self.matched = study if method == "matching" else self.matched
        whom = self._complete if method == "ate" and sample.imputed is None else _PROPENSITY[method][1]
        return Reanalysis(method, "marginal", title, whom, sum(study.kept_sizes), cells, sizes.max(), is_fair)

    def ways(self, table: Table) -> Iterator[tuple[Text, Callable[[Text], Reanalysis]]]:
        yield msg("Crude"), self.crude
        yield msg("Adjusted"), self.adjusted
        gaps = {title for title, _ in self.model.design.sample.flow.missing}
        if any(self.model.design.sample[name].title in gaps for name in term_variables(self.spec.terms)):
            yield msg("After imputation"), partial(self.with_imputation, table)
        yield msg("Without the influential"), self.without_influential
        for method, (title, _) in _PROPENSITY.items():
            yield title, partial(self.by_propensity, method)


def variants_of(table: Table, spec: ModelSpec, exposure: str, level: Value | None) -> Variants:
    model = fit_on_table(table, spec.setting("impute", False).spec)
    if model.fit.equations > 1:
        raise Refusal(msg("This outcome has an effect for each category. Recode it as yes/no to follow one of them."))
    variants = Variants(spec, exposure, level, model)
    if np.isnan(model.values(variants.effect.contrast[None])[0]):
        raise Refusal(msg("The adjusted effect of “{name}” has no estimate.", name=variants.effect.coding.title))
    ways = list(variants.ways(table))
    for index, (title, way) in enumerate(ways):
        with nth_stage(index, len(ways)):
            try:
                variants.lines.append(way(title))
            except Refusal as refusal:
                variants.skipped.append((title, refusal.message))
            except np.linalg.LinAlgError:
                variants.skipped.append((title, msg("The data hold too little information.")))
    return variants
