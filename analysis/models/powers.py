"""The search for a fractional polynomial's powers, and Royston and Sauerbrei's closed test."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from analysis.core.errors import explains_itself
from analysis.core.memory import cached_property
from analysis.core.options import changed, with_variable
from analysis.design.curved import FractionalPolynomial
from analysis.design.forms import make_coding
from analysis.design.matrix import Basis, Design, build_design, expand, term_variables
from analysis.design.sample import Sample, is_categorical
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit, Test
from analysis.models.comparing import Grouped, for_few_groups
from analysis.models.covariance import fit_design, without_switch
from analysis.models.fitted import with_own_errors
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec

POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
STRAIGHT_LINE = (1.0,)
CLOSED_TEST_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Candidate:
    # No powers: the variable is left out.
    powers: tuple[float, ...]
    fit: Fit
    # Each power that was searched for counts as a parameter.
    searched: int
    # Higher is better: the log-likelihood, a working one or else half of Wald's statistic for the variable.
    merit: float


class PowerSearch:
    """All 44 fractional polynomials of a variable, beside the terms that do not contain it."""

    def __init__(self, spec: ModelSpec, sample: Sample, outcome: Outcome, name: str) -> None:
        # Restricted and penalised likelihoods depend on the scale of the columns, so they cannot rank powers.
        spec = changed(spec, method="ml") if spec.takes("method") else spec
        self._spec, self._outcome, self._name = without_switch(spec), outcome, name
        coding = make_coding(sample, name, changed(spec.variable(name), form="fp", center=None))
        assert isinstance(coding, FractionalPolynomial), "the variable must be continuous"
        self._coding = coding
        whole = spec.family.with_own_terms(spec)
        self._others = build_design(sample, [term for term in expand(whole.terms) if name not in term], whole.variables)
        omitted = fit_design(self._spec, self._others, outcome)
        self._by_likelihood = omitted.is_comparable
        self.omitted = Candidate((), omitted.fit, 0, np.nan_to_num(omitted.fit.loglik))
        self.linear = self._best([STRAIGHT_LINE], 0, self.omitted)
        self.first_degree = self._best(combinations_with_replacement(POWERS, 1), 1, self.linear)
        self.second_degree = self._best(combinations_with_replacement(POWERS, 2), 2, self.first_degree)

    def fit(self, design: Design, start: Floats | None = None) -> Fit:
        """As the candidates are, so that deviances compare."""
        return self._spec.family.fit(design, self._outcome, self._spec, start)

    def _design(self, powers: tuple[float, ...]) -> Design:
        return self._others.extended(self._name, replace(self._coding, powers=powers))

    def _best(self, choices: Iterable[tuple[float, ...]], searched: int, simpler: Candidate) -> Candidate:
        """Each fit starts as close as it can to the simpler one's curve, which saves steps."""
        matrix = (self._design(simpler.powers) if simpler.powers else self._others).matrix
        predictor = matrix @ simpler.fit.coefficients[: matrix.shape[1]]

        def candidate(powers: tuple[float, ...]) -> Candidate:
            design = self._design(powers)
            start = np.linalg.lstsq(design.gram, (predictor * design.sample.frequencies) @ design.matrix)[0]
            fit = self.fit(design, start.astype(np.float64))
            if not np.isnan(merit := np.fmax(fit.loglik, fit.working_loglik)):
                return Candidate(powers, fit, searched, merit)
            model = with_own_errors(self._spec, design, self._outcome, replace(fit, degrees=None))
            return Candidate(powers, fit, searched, model.joint_test(design.columns[self._name,]).statistic / 2)

        return max(map(candidate, choices), key=lambda one: round(np.nan_to_num(one.merit, nan=-np.inf), 8))

    def test(self, better: Candidate, simpler: Candidate) -> Test:
        """By likelihood or else, so that the model's errors count, by Wald's test of the powers that `better` adds."""
        counted = [replace(one.fit, rank=one.fit.rank + one.searched) for one in (better, simpler)]
        if self._by_likelihood and not isinstance(better.fit, Grouped):
            return counted[0].against(counted[1])
        if self._by_likelihood:
            design = self._design(better.powers)
            model = with_own_errors(self._spec, design, self._outcome, better.fit)
            return for_few_groups(counted[0].against(counted[1]), model, design.columns[self._name,])
        design = self._design(simpler.powers) if simpler.powers else self._others
        both = design.extended("", replace(self._coding, powers=better.powers))
        df = counted[0].rank - counted[1].rank
        if not len(both.columns["",]):
            return Test(0.0, df)
        wald = fit_design(self._spec, both, self._outcome).joint_test(both.columns["",])
        # With several equations, a power that is added brings more coefficients than one that is searched for.
        df = max(df, wald.df)
        return Test(wald.statistic * (1 if np.isinf(wald.denominator_df) else wald.df / df), df, wald.denominator_df)

    @cached_property
    def chosen(self) -> Candidate:
        """The simplest form that the best second degree does not beat. The variable itself always stays."""
        best = self.second_degree
        return next(
            (one for one in (self.linear, self.first_degree) if not self.test(best, one).p < CLOSED_TEST_LEVEL), best
        )


def with_searched_powers(spec: ModelSpec, sample: Sample, outcome: Outcome, basis: Basis | None = None) -> ModelSpec:
    """Each variable is searched once, in the order of the terms, with the powers found so far."""
    if outcome.name in term_variables(spec.terms):
        raise explains_itself(sample[outcome.name].title)
    for name in term_variables(spec.terms):
        variable = spec.variable(name)
        if variable.form == "fp" and not variable.powers and not is_categorical(sample[name], variable):
            known = basis and basis.codings.get(name)
            found = (
                known if isinstance(known, FractionalPolynomial) else PowerSearch(spec, sample, outcome, name).chosen
            )
            spec = with_variable(spec, name, powers=found.powers)
    return spec
