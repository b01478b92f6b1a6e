"""The search for a fractional polynomial's powers, and Royston and Sauerbrei's closed test."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from analysis.blocks.model.outcome import Outcome
from analysis.core.options import Term, Variable, changed
from analysis.core.pieces import rowwise
from analysis.data.table import Kind
from analysis.design.curved import FractionalPolynomial
from analysis.design.forms import make_coding
from analysis.design.matrix import build_design, expand, term_variables
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats, gram, row_blocks
from analysis.estimators.fit import Fit, Test

POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
LINEAR = (1.0,)
CLOSED_TEST_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Candidate:
    # No powers: the variable is left out.
    powers: tuple[float, ...]
    fit: Fit
    # Each power that was searched for counts as a parameter.
    searched: int

    def against(self, simpler: "Candidate") -> Test:
        counted = [replace(one.fit, rank=one.fit.rank + one.searched) for one in (self, simpler)]
        return counted[0].against(counted[1])


@dataclass(frozen=True, eq=False)
class Search:
    omitted: Candidate
    linear: Candidate
    first_degree: Candidate
    second_degree: Candidate

    @property
    def chosen(self) -> Candidate:
        """The simplest form that the best second degree does not beat. The variable itself always stays."""
        simpler = (self.linear, self.first_degree)
        return next(
            (one for one in simpler if not self.second_degree.against(one).p < CLOSED_TEST_LEVEL), self.second_degree
        )


def search_powers(
    sample: Sample, terms: tuple[Term, ...], variables: Mapping[str, Variable], outcome: Outcome, name: str
) -> Search:
    """Fit all 44 fractional polynomials of a variable, beside the terms that do not contain it."""
    coding = make_coding(sample, name, changed(variables.get(name, Variable()), form="fp", center=None))
    assert isinstance(coding, FractionalPolynomial), "the variable must be continuous"
    others = build_design(sample, [term for term in expand(terms) if name not in term], variables).matrix
    width = others.shape[1]
    matrix = np.empty((len(sample), width + 2), order="F")
    for rows in row_blocks(others):
        matrix[rows, :width] = others[rows]
    omitted = Candidate((), outcome.fit(others, sample.weights), 0)

    def columns(powers: tuple[float, ...]) -> Floats:
        added = matrix[:, width : width + len(powers)]
        added[:] = rowwise(lambda x: np.transpose(replace(coding, powers=powers).basis(x)), coding.observed)
        added -= added.mean(axis=0)
        return added

    def best(choices: Iterable[tuple[float, ...]], searched: int, simpler: Candidate) -> Candidate:
        """Each fit starts as close as it can to the simpler one's curve, which saves steps."""
        shared, own = np.split(simpler.fit.coefficients, [width])
        curve = columns(simpler.powers) @ own if simpler.powers else np.zeros(len(sample))

        def candidate(powers: tuple[float, ...]) -> Candidate:
            added = columns(powers)
            start = np.append(shared, np.linalg.lstsq(gram(added), curve @ added)[0])
            return Candidate(powers, outcome.fit(matrix[:, : len(start)], sample.weights, start), searched)

        return max(map(candidate, choices), key=lambda one: round(one.fit.loglik, 8))

    linear = best([LINEAR], 0, omitted)
    first_degree = best(combinations_with_replacement(POWERS, 1), 1, linear)
    return Search(omitted, linear, first_degree, best(combinations_with_replacement(POWERS, 2), 2, first_degree))


def with_searched_powers(
    sample: Sample, terms: tuple[Term, ...], variables: Mapping[str, Variable], outcome: Outcome
) -> dict[str, Variable]:
    """Each variable is searched once, in the order of the terms, with the powers found so far."""
    settled = dict(variables)
    for name in term_variables(terms):
        variable = settled.get(name, Variable())
        if variable.form == "fp" and not variable.powers and sample[name].kind not in (Kind.CATEGORICAL, Kind.TEXT):
            powers = search_powers(sample, terms, settled, outcome, name).chosen.powers
            settled[name] = changed(variable, powers=powers)
    return settled
