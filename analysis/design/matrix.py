"""Terms to model matrix, for the analysed rows and for any patient profile."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations, product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import Term, Variable, names_in
from analysis.core.pieces import rowwise
from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, joined, msg
from analysis.design.coding import Coding, Factor
from analysis.design.conditioning import carrying_back, straightened, straightenings
from analysis.design.forms import make_coding
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats, determined, gram, independent_columns

MOST_COLUMNS = 2_000
MOST_CELLS = 500_000_000
HIGHEST_INTERACTION = 6

# A term's variables. The intercept is the term without any.
Product = tuple[str, ...]
# A setting, or an array of settings, for each variable of a model.
Profile = Mapping[str, Any]


@dataclass(frozen=True)
class Coefficient:
    term: Product
    title: Text


def expand(terms: Iterable[Term]) -> tuple[Product, ...]:
    """Main effects first, then interactions by order. An interaction brings the terms that it contains."""
    given = [tuple(dict.fromkeys(names_in(term))) for term in terms]
    if any(len(term) > HIGHEST_INTERACTION for term in given):
        raise Refusal(msg("An interaction can hold {n} variables at most.", n=HIGHEST_INTERACTION))
    implied = [part for term in given for order in range(1, len(term)) for part in combinations(term, order)]
    distinct: dict[frozenset[str], Product] = {}
    for term in filter(None, given + implied):
        distinct.setdefault(frozenset(term), term)
    return tuple(sorted(distinct.values(), key=len))


def term_variables(terms: Iterable[Term]) -> list[str]:
    return [term[0] for term in expand(terms) if len(term) == 1]


@dataclass(frozen=True, eq=False)
class Basis:
    """Codings, knots and centres, fixed once and applied to other rows: imputations, resamples, new patients."""

    codings: dict[str, Coding]
    # A model of these very terms also gets the same columns, so that its coefficients mean the same.
    terms: tuple[Product, ...] = ()
    means: Floats = field(default_factory=lambda: np.zeros(1))
    straightenings: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Design:
    """`matrix` has full rank, ones in its first column, and every other column centred.

    Centring and `straightenings` keep a year and its square accurate. The coefficients on the user's scale are
    `reported @ coefficients`; `rows` and `difference` return rows like those of `matrix`.
    """

    sample: Sample
    codings: dict[str, Coding]
    terms: tuple[Product, ...]
    matrix: Floats
    known_gram: Floats | None
    # Over every column, those dropped as duplicates included:
    all_coefficients: tuple[Coefficient, ...]
    means: Floats
    kept: NDArray[np.bool_]
    # One vector for each dropped column: the combination of columns that is zero in every row.
    aliases: Floats
    straightenings: dict[str, Floats]

    @cached_property
    def gram(self) -> Floats:
        """X'WX, with the sample's frequency weights."""
        return gram(self.matrix, self.sample.weights) if self.known_gram is None else self.known_gram

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """One for each column of `matrix`."""
        return tuple(coefficient for coefficient, kept in zip(self.all_coefficients, self.kept, strict=True) if kept)

    @cached_property
    def columns(self) -> dict[Product, NDArray[np.intp]]:
        """Each term's columns in `matrix`; none where the whole term was dropped."""
        positions: dict[Product, list[int]] = {term: [] for term in self.terms}
        for index, coefficient in enumerate(self.coefficients[1:], 1):
            positions[coefficient.term].append(index)
        return {term: np.array(indices, np.intp) for term, indices in positions.items()}

    @cached_property
    def reported(self) -> Floats:
        """One contrast for each coefficient of the equation as the user wrote it, the intercept first."""
        kept, result = self.kept, np.eye(len(self.kept))
        result[0, 1:] = -self.means[1:]
        if self.straightenings:
            result = carrying_back(self.codings, self.terms, self.straightenings) @ result
            # What is carried back to a dropped column passes to those that it duplicates.
            aliases = result @ self.aliases
            result -= aliases @ np.linalg.solve(aliases[~kept], result[~kept])
        return result if kept.all() else result[np.ix_(kept, kept)]

    @property
    def origin(self) -> Floats:
        return self.reported[0]

    @cached_property
    def entangled(self) -> NDArray[np.bool_]:
        """For each dropped column, whether its term is still in the model, or is an interaction with an empty cell.

        A variable dropped whole is simply ignored. Otherwise the remaining coefficients no longer mean what their
        names say, and only the contrasts that the data can estimate are given.
        """
        terms = (one.term for one, kept in zip(self.all_coefficients, self.kept, strict=True) if not kept)
        return np.array([len(term) > 1 or len(self.columns[term]) > 0 for term in terms], bool)

    @property
    def observed(self) -> dict[str, NDArray[Any]]:
        return {name: coding.observed for name, coding in self.codings.items()}

    @cached_property
    def typical(self) -> dict[str, float]:
        return {name: coding.typical for name, coding in self.codings.items()}

    def on_rows(self, rows: NDArray[Any]) -> "Design":
        """The same columns on fewer rows, so that centres and knots do not move and coefficients can be compared."""
        return replace(self, sample=self.sample.take(rows), matrix=self.matrix[rows], known_gram=None)

    def extended(self, name: str, coding: Coding) -> "Design":
        """With one more main effect, at less cost than building anew: for fitting and testing, not for profiles."""
        added = rowwise(lambda settings: np.transpose(coding.basis(settings)), coding.observed)
        means = np.average(added, axis=0, weights=self.sample.weights)
        matrix = np.empty((len(added), len(self.gram) + coding.width), order="F")
        matrix[:, : len(self.gram)], matrix[:, len(self.gram) :] = self.matrix, added - means
        coefficients = (*self.coefficients, *(Coefficient((name,), title) for title in coding.column_titles))
        basis = Basis(
            self.codings | {name: coding},
            (*self.terms, (name,)),
            np.append(self.means[self.kept], means),
            self.straightenings,
        )
        return _design(self.sample, basis, coefficients, matrix, drop_duplicates=True)

    @property
    def basis(self) -> Basis:
        return Basis(self.codings, self.terms, self.means, self.straightenings)

    def columns_of(self, term: Term) -> NDArray[np.intp]:
        """However the variables of an interaction are ordered."""
        return next(own for product, own in self.columns.items() if set(product) == set(names_in(term)))

    def terms_of(self, columns: Iterable[int]) -> list[Product]:
        return list(dict.fromkeys(self.coefficients[index].term for index in columns if index))

    def describe(self, settings: Mapping[str, float]) -> Text:
        """For example: Age = 30, Smoking = yes."""
        chosen = ((self.codings[name], setting) for name, setting in settings.items())
        parts = (
            msg("{name} = {level}", name=coding.title, level=coding.describe(setting))
            if isinstance(coding, Factor)
            else compose("{name} = {value}", name=coding.title, value=coding.describe(setting))
            for coding, setting in chosen
        )
        return joined(", ", parts)

    def term_title(self, term: Product) -> Text:
        return joined(" × ", (self.codings[name].title for name in term))

    def containing(self, term: Product) -> list[Product]:
        """The interactions that a term is part of. While there are any, it is neither tested nor removed."""
        return [other for other in self._terms_with.get(term[0], ()) if set(term) < set(other)]

    @cached_property
    def _terms_with(self) -> dict[str, list[Product]]:
        """Searching all the terms for each variable would take the square of their number."""
        found: dict[str, list[Product]] = {}
        for term in self.terms:
            for name in term:
                found.setdefault(name, []).append(term)
        return found

    def modifiers(self, name: str) -> list[str]:
        """The variables on which this one's effect depends."""
        return list(dict.fromkeys(other for term in self.containing((name,)) for other in term if other != name))

    def rows(self, profile: Profile) -> Floats:
        """The matrix of a profile that sets every variable. A row that the data cannot estimate is NaN."""
        return self._restrict(self._all_columns(profile, self.terms) - self.means, intercept=1)

    def difference(self, first: Profile, second: Profile) -> Floats:
        """The contrast between two profiles, which need set only the variables that differ and their modifiers."""
        terms = {term for name in first for term in self._terms_with.get(name, ()) if first.keys() >= set(term)}
        return self._restrict(self._all_columns(first, terms) - self._all_columns(second, terms), intercept=0)

    def contributions(self, terms: Iterable[Product], profile: Profile, coefficients: Floats, count: int) -> Floats:
        """What these terms add to `count` predictors, up to a constant, for each row of coefficients."""
        spread, total = np.zeros((len(coefficients), len(self.kept))), np.zeros((len(coefficients), count))
        spread[:, self.kept] = coefficients
        for term in terms:
            columns = _term_columns(term, self.codings, self.straightenings, profile)
            for index, column in enumerate(columns, self._starts[term]):
                total += spread[:, index, None] * column
        return total

    @cached_property
    def _starts(self) -> dict[Product, int]:
        return {coefficient.term: index for index, coefficient in reversed(list(enumerate(self.all_coefficients)))}

    def _all_columns(self, profile: Profile, terms: Iterable[Product]) -> Floats:
        settings = {name: np.atleast_1d(setting) for name, setting in profile.items()}
        result = np.zeros((max(map(len, settings.values()), default=1), len(self.kept)), order="F")
        for term in terms:
            columns = _term_columns(term, self.codings, self.straightenings, settings)
            for index, column in enumerate(columns, self._starts[term]):
                checkpoint()
                result[:, index] = column
        return result

    def _restrict(self, rows: Floats, intercept: int) -> Floats:
        rows[:, 0] = intercept
        if self.kept.all():
            return rows
        return np.where(determined(rows, self.aliases[:, self.entangled])[:, None], rows[:, self.kept], np.nan)


def _term_columns(
    term: Product, codings: Mapping[str, Coding], triangles: Mapping[str, Floats], profile: Profile
) -> Iterator[NDArray[Any]]:
    for parts in product(*(straightened(codings[name].basis(profile[name]), triangles.get(name)) for name in term)):
        yield reduce(np.multiply, parts)


def build_design(
    sample: Sample,
    terms: Iterable[Term],
    variables: Mapping[str, Variable],
    *,
    basis: Basis | None = None,
    drop_duplicates: bool = True,
) -> Design:
    """Without `drop_duplicates`, which only searches and penalised fits do without, the rank need not be full."""
    products, known = expand(terms), basis.codings if basis else {}
    codings = {
        name: known[name].on(sample) if name in known else make_coding(sample, name, variables.get(name, Variable()))
        for name in term_variables(products)
    }
    _require_within_limits(len(sample), products, codings)
    coefficients = [Coefficient((), msg("Intercept"))]
    for term in products:
        titles = product(*(codings[name].column_titles for name in term))
        coefficients += (Coefficient(term, joined(" × ", parts)) for parts in titles)
    matrix, means = np.empty((len(sample), len(coefficients)), order="F"), np.zeros(len(coefficients))
    matrix[:, 0] = 1
    observed = {name: coding.observed for name, coding in codings.items()}
    same = basis if basis and basis.terms == products else None
    # A penalty applies to the columns as they are written.
    triangles = same.straightenings if same else straightenings(codings, products) if drop_duplicates else {}
    columns = (column for term in products for column in _term_columns(term, codings, triangles, observed))
    for index, column in enumerate(columns, 1):
        checkpoint()
        means[index] = same.means[index] if same else np.average(column, weights=sample.weights)
        np.subtract(column, means[index], out=matrix[:, index])
    return _design(sample, Basis(codings, products, means, triangles), coefficients, matrix, drop_duplicates)


def _design(
    sample: Sample, basis: Basis, coefficients: Sequence[Coefficient], matrix: Floats, drop_duplicates: bool
) -> Design:
    cross = gram(matrix, sample.weights) if drop_duplicates else None
    finite = np.isfinite(np.vecdot(matrix.T, matrix.T) if cross is None else cross.diagonal())
    if not finite.all():
        name = coefficients[int(finite.argmin())].title
        raise Refusal(msg("“{name}” cannot be computed for these values.", name=name))
    kept, aliases = (finite, np.empty((len(finite), 0))) if cross is None else independent_columns(cross)
    for target, source in enumerate(np.flatnonzero(kept)):
        if target != source:
            matrix[:, target] = matrix[:, source]
    return Design(
        sample,
        basis.codings,
        basis.terms,
        matrix[:, : kept.sum()],
        None if cross is None else cross[np.ix_(kept, kept)],
        tuple(coefficients),
        basis.means,
        kept,
        aliases,
        basis.straightenings,
    )


def _require_within_limits(rows: int, terms: tuple[Product, ...], codings: Mapping[str, Coding]) -> None:
    widths = {term: prod(codings[name].width for name in term) for term in terms}
    columns = 1 + sum(widths.values())
    if columns > MOST_COLUMNS or columns * rows > MOST_CELLS:
        widest = max(widths, key=widths.__getitem__)
        raise Refusal(
            msg(
                "This model needs {columns} coefficients, {width} of them for “{name}”; with {rows} rows the limit is "
                "{limit}. If that variable is an id or a measurement, it should not be a categorical term.",
                columns=columns,
                width=widths[widest],
                name=joined(" × ", (codings[name].title for name in widest)),
                rows=rows,
                limit=min(MOST_COLUMNS, MOST_CELLS // rows),
            )
        )
