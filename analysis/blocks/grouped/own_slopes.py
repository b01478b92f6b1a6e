"""Each group's own slope beside the mixed model's."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.blocks.grouped.variation import mean_effects
from analysis.blocks.model.profiles import sweep
from analysis.blocks.model.wording import subscript
from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, msg
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.results.decimals import fixed
from analysis.results.table import Columnar, Field, ResultTable

# Of a group's cross-products, with each column scaled to a mean square of 1 over all rows.
NO_SPREAD = 1e-10
# The table is for reading. Beyond this, that of the BLUPs holds the figures.
MOST_LISTED = 10_000


def own_departures(part: RandomPart, residuals: np.ndarray) -> np.ndarray:
    """Groups by effects: each group's least-squares fit of its residuals, NaN where its rows do not determine it."""
    codes, sizes, z = part.groups.codes, part.groups.sizes, part.grouping.z.T.copy()
    means = np.zeros((len(sizes), len(z)))
    for index in range(1, len(z) * part.intercept):
        means[:, index] = np.bincount(codes, z[index]) / sizes
        z[index] -= means[codes, index]
    scale = np.sqrt(np.mean(z**2, axis=1))
    z /= scale[:, None]
    checkpoint()
    cross = np.array([[np.bincount(codes, first * second) for second in z] for first in z]).T
    sums = np.array([np.bincount(codes, column * residuals) for column in z]).T
    determined = np.linalg.eigvalsh(cross)[:, 0] > NO_SPREAD
    fitted = np.full(sums.shape, np.nan)
    fitted[determined] = np.linalg.solve(cross[determined], sums[determined, :, None])[..., 0] / scale
    fitted[:, 0] -= (means * fitted).sum(axis=1)
    return fitted


def modified_slopes(model: FittedModel[MixedFit], part: RandomPart) -> list[str]:
    """The random slopes whose variable is in an interaction, so that β₁ is not every group's average."""
    return [name for name in part.slopes if any(len(term) > 1 and name in term for term in model.design.terms)]


def _expected_effects(model: FittedModel[MixedFit], part: RandomPart) -> np.ndarray:
    """Groups by effects. Under an interaction, a group's slope is the model's at that group's other variables."""
    design, groups = model.design, part.groups
    effects = np.tile(mean_effects(model, part), (len(groups), 1))
    for name in modified_slopes(model, part):
        coding = part.slopes[name]
        settings = sweep(coding)[[0, -1]] if coding.width == 1 else sweep(coding)
        heights = []
        for setting in settings:
            checkpoint()
            rows = design.rows({**design.observed, name: np.full(len(groups.codes), setting)})
            heights.append(np.bincount(groups.codes, model.values(rows)) / groups.sizes)
        basis = np.array(coding.basis(settings), np.float64).T
        slopes = np.linalg.pinv(basis - basis.mean(axis=0)) @ np.array(heights)
        effects[:, [each == name for each in part.effect_variables]] = slopes.T
    return effects


def slope_tables(model: FittedModel[MixedFit], departures: Sequence[np.ndarray]) -> Iterator[ResultTable]:
    """`departures` are the `own_departures` of each grouping."""
    reading = msg(
        "A group’s own slope is that of a least-squares line through its rows alone, once the model’s other terms are "
        "allowed for. The mixed model’s, β₁ + u₁, leans towards the average, and the more so where the group is small. "
        "A dash marks a group whose rows cannot give a slope."
    )
    for position, (part, component) in enumerate(model.fit.random()):
        if not part.slopes or len(part.groups) > MOST_LISTED:
            continue
        groups, order = part.groups, np.argsort(part.groups.sizes, kind="stable")
        mixed = (_expected_effects(model, part) + component.predictions)[order]
        own = mixed + departures[position][order]
        fields = [Field("group", groups.title, "text"), Field("rows", "n", "integer")]
        columns = {"group": [groups.names[group] for group in order], "rows": groups.sizes[order]}
        for number, name in enumerate(part.columns, 1):
            index, symbols = number - 1 + part.intercept, "β{0} + u{0}".format(subscript(number))
            titles: list[Text] = [msg("Own slope"), msg("Mixed model, {symbols}", symbols=symbols)]
            if len(part.columns) > 1:
                titles = [compose("{title} ({name})", title=title, name=name) for title in titles]
            # Three digits of the larger slopes, and as many decimals for all.
            style = fixed(max(0, 2 - int(np.floor(np.log10(np.nanmax(np.abs(mixed[:, index]), initial=1e-9))))))
            fields += Field(f"own_{number}", titles[0], style), Field(f"mixed_{number}", titles[1], style)
            columns |= {f"own_{number}": own[:, index], f"mixed_{number}": mixed[:, index]}
        title = msg("Each group’s slope: {group}", group=groups.title)
        notes = (msg("Both slopes include the interactions, at each group’s own values."),) * bool(
            modified_slopes(model, part)
        )
        yield ResultTable(
            f"slopes_{position}", title, tuple(fields), Columnar(**columns), reading, notes, personal=True
        )
