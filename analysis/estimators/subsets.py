"""Many models on subsets of one matrix's columns, as variable selection needs them."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.estimators.algebra import Floats, determined, gram
from analysis.estimators.fit import Fit
from analysis.estimators.least_squares import fit_least_squares
from analysis.estimators.links import Link
from analysis.estimators.logistic import Likelihood, fit_binary, logliks_without

Terms = tuple[Hashable, ...]


def equivalent_rows(cross: Floats) -> Floats:
    """A square matrix with these cross-products. Least squares cannot tell it from the rows that gave them."""
    scale = np.sqrt(np.diag(cross))
    divisor = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(cross / np.outer(divisor, divisor))
    return (vectors * np.sqrt(np.maximum(values, 0))).T * scale


class Subsets:
    """Each model is fitted once. Column 0 of `x` is the intercept, and other columns may duplicate one another."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        columns: Mapping[Any, NDArray[np.intp]],
        link: Link | None = None,
    ) -> None:
        """Without a link, by least squares."""
        self.x, self.y, self.weights = (x, y, weights) if link else _compressed(x, y, weights)
        self.columns, self.link = columns, link
        self._fits: dict[Terms, Fit] = {}
        # Fits of which only the log-likelihood and the rank are meaningful.
        self._scores: dict[Terms, Fit] = {}

    def _matrix(self, model: Terms) -> Floats:
        return self.x.T[np.concatenate([[0], *(self.columns[term] for term in model)])].T

    def _positions(self, model: Terms) -> dict[Hashable, NDArray[np.intp]]:
        edges = np.cumsum([1, *(len(self.columns[term]) for term in model)])
        return {term: np.arange(edges[index], edges[index + 1]) for index, term in enumerate(model)}

    def fit(self, model: Terms) -> Fit:
        if model not in self._fits:
            data = self._matrix(model), self.y, self.weights
            self._fits[model] = fit_binary(*data, self.link) if self.link else fit_least_squares(*data)
        return self._fits[model]

    def compare(self, smaller: Terms, larger: Terms) -> tuple[float, float]:
        full = self.fit(larger)
        if smaller not in self._fits and smaller not in self._scores and full.undetermined is None:
            self._score_without_each(larger, full)
        reduced = self._scores.get(smaller) or self.fit(smaller)
        return full.against(reduced).p, full.aic - reduced.aic

    def _score_without_each(self, model: Terms, full: Fit) -> None:
        """A backward step asks for all of these, and they come much faster together."""
        positions = self._positions(model)
        if self.link:
            likelihood = Likelihood(self._matrix(model), self.y, self.weights, self.link)
            logliks = logliks_without(likelihood, full, list(positions.values()))
        else:
            walds = np.array([_wald(full, columns) for columns in positions.values()])
            logliks = full.loglik - full.n / 2 * np.log1p(walds / full.residual_df)
        for (term, columns), loglik in zip(positions.items(), logliks, strict=True):
            rest = tuple(other for other in model if other != term)
            self._scores[rest] = replace(full, loglik=loglik, rank=full.rank - len(columns))

    def estimates(self, model: Terms, term: Hashable, contrasts: Floats) -> Floats:
        """Of contrasts over one term's columns; NaN where separation leaves none."""
        fit = self.fit(model)
        placed = contrasts @ np.eye(len(fit.coefficients))[self._positions(model)[term]]
        if fit.separated is None or fit.undetermined is None:
            return placed @ fit.coefficients
        return np.where(determined(placed, fit.undetermined), placed @ fit.coefficients, np.nan)


def _wald(fit: Fit, columns: NDArray[np.intp]) -> float:
    errors = np.sqrt(np.diag(fit.covariance)[columns])
    z = fit.coefficients[columns] / errors
    return float(z @ np.linalg.solve(fit.covariance[np.ix_(columns, columns)] / np.outer(errors, errors), z))


def _compressed(x: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats | None]:
    """The same least-squares problem, but for its intercept, in as many rows as there are columns."""
    n, size = len(y) if weights is None else weights.sum(), x.shape[1] + 1
    if len(y) <= 2 * size:
        return x, y, weights
    y = y - np.average(y, weights=weights)
    weighted = y if weights is None else weights * y
    products = (weighted @ x)[None]
    rows = equivalent_rows(np.block([[gram(x, weights), products.T], [products, weighted @ y]]))
    # One row carries the count of those that are gone.
    counts = np.append(np.ones(size - 1), n - size + 1)
    rows /= np.sqrt(counts)[:, None]
    return np.asfortranarray(rows[:, :-1]), rows[:, -1], counts
