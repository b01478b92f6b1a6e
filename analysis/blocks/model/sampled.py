"""What a model with sampling weights adds to its result: the same model without them, and a check of the weights."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from analysis.blocks.building.side_by_side import model_column, side_by_side
from analysis.core.options import changed
from analysis.core.text import Text, msg, plural
from analysis.estimators.weighting import effective_size, extreme
from analysis.models.covariance import with_errors_of
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model
from analysis.results.result import Block, Notice


def unweighted(model: FittedModel[Any]) -> FittedModel[Any]:
    sample = replace(model.design.sample, weights=None, is_sampled=False)
    return fit_model(changed(with_errors_of(model), sampling_weights=""), sample)


def beside_unweighted(model: FittedModel[Any], plain: FittedModel[Any]) -> tuple[Block, ...]:
    columns = [model_column(msg("Weighted"), model), model_column(msg("Unweighted"), plain)]
    return side_by_side("unweighted", msg("With and without the weights"), columns)[:1] if model.design.terms else ()


def sampling_facts(model: FittedModel[Any]) -> Iterator[Text]:
    sample = model.design.sample
    if sample.is_sampled:
        yield msg(
            "Estimates are weighted by “{name}” (effective size {n:integer}). Counts are those of the sample.",
            name=sample[model.spec.sampling_weights].title,
            n=effective_size(sample.frequencies),
        )


def sampling_notices(model: FittedModel[Any]) -> Iterator[Notice]:
    sample = model.design.sample
    if sample.is_sampled and len(heavy := extreme(sample.frequencies)):
        finding = plural(
            "{n} row carries {share:percent} of the weight.",
            "{n} rows carry {share:percent} of the weight.",
            len(heavy),
            share=sample.frequencies[heavy].sum() / sample.frequencies.sum(),
        )
        why = msg("The estimates rest heavily on them, and their intervals may be too narrow. Check these weights.")
        yield Notice("extreme_weights", finding, why, rows=tuple(sample.members.grid_rows[heavy].tolist()))
