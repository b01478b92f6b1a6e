"""Keeps products and powers of a variable far from zero, such as a year, distinct from the terms that they contain.

The model is fitted on that variable's columns made orthogonal, and its coefficients are then carried back.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from analysis.design.coding import Coding, Factor
from analysis.estimators.algebra import Floats

# In standard deviations. Nearer than this, a square times another variable still keeps eight digits.
FAR_FROM_ZERO = 100
# A column that the others explain to within rounding is a true duplicate, which must stay one.
ROUNDING = 1e-13


def straightenings(codings: Mapping[str, Coding], terms: tuple[tuple[str, ...], ...]) -> dict[str, Floats]:
    """For each variable that needs one, the unit triangle M that makes the columns of [1, basis] @ M orthogonal."""
    interacting = {name for term in terms if len(term) > 1 for name in term}
    found = {}
    for name, coding in codings.items():
        if isinstance(coding, Factor) or (coding.width == 1 and name not in interacting):
            continue
        basis = coding.basis(coding.observed)
        if len(basis[0]) > len(basis) and abs(basis[0].mean()) > FAR_FROM_ZERO * basis[0].std():
            triangle = np.asarray(np.linalg.qr(np.column_stack([np.ones(len(basis[0])), *basis]), mode="r"))
            if (np.abs(triangle.diagonal()) > ROUNDING * np.linalg.norm(triangle, axis=0)).all():
                found[name] = np.linalg.inv(triangle / triangle.diagonal()[:, None])
    return found


def straightened(basis: list[Floats], triangle: Floats | None) -> list[Floats]:
    return basis if triangle is None else list(triangle[:1, 1:].T + triangle[1:, 1:].T @ basis)


def carrying_back(
    codings: Mapping[str, Coding], terms: tuple[tuple[str, ...], ...], triangles: Mapping[str, Floats]
) -> Floats:
    """The matrix from the coefficients of every straightened column, the intercept first, to those of the originals."""
    columns = [
        dict(zip(term, places, strict=True))
        for term in ((), *terms)
        for places in product(*(range(1, codings[name].width + 1) for name in term))
    ]
    result = np.ones((len(columns), len(columns)))
    for name in codings:
        places = np.array([column.get(name, 0) for column in columns])
        result *= triangles[name][np.ix_(places, places)] if name in triangles else places[:, None] == places
    return result
