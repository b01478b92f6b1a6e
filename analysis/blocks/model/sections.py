"""The parts of a result that every model shares, in reading order."""

from collections.abc import Callable, Mapping

from analysis.blocks.model.contrasts import contrast_blocks
from analysis.blocks.model.crude import crude_section
from analysis.blocks.model.curves import term_curves
from analysis.blocks.model.effect_blocks import effect_blocks
from analysis.blocks.model.fitted import FittedModel
from analysis.blocks.model.options import INTERPRET, Modelled, ModelOptions
from analysis.blocks.model.predictions import patient_table, predicted_blocks
from analysis.blocks.model.regression import testable_terms
from analysis.blocks.model.tables import chosen_test_table, coefficient_table, joint_test_table
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.matrix import Product
from analysis.estimators.fit import Test
from analysis.results.result import Block, Section

# The options that `interpretation_section` reads.
INTERPRETING = ("contrasts", "against", "by", "patient", "test")


def opening_sections(
    table: Table, options: Modelled, model: FittedModel, fit_model: Callable[[Table, Modelled], FittedModel]
) -> tuple[Section, ...]:
    """All that comes before the coefficients. `fit_model` serves for the crude effects."""
    crude = crude_section(table, options, model, fit_model)
    return *crude, *effects_section(model), *interpretation_section(model, options)


def effects_section(model: FittedModel) -> tuple[Section, ...]:
    """Empty for a model without terms."""
    blocks = (*effect_blocks(model), *term_curves(model))
    return (Section(msg("Effects"), blocks),) if blocks else ()


def coefficients_section(
    model: FittedModel, ratio_tests: Mapping[Product, Test] | None = None, more: tuple[Block, ...] = ()
) -> Section:
    tests = (joint_test_table(model, ratio_tests),) if testable_terms(model.design) else ()
    return Section(msg("Coefficients and tests"), (coefficient_table(model), *tests, *more))


def interpretation_section(
    model: FittedModel, options: ModelOptions, ratio_test: Test | None = None
) -> tuple[Section, ...]:
    """What the user asked for under "Contrasts and predictions"; `ratio_test` goes with `options.test`."""
    blocks = list(contrast_blocks(model, options.contrasts, options.against, options.by))
    if options.against and model.has_intercept:
        blocks += predicted_blocks(model, options.against, options.by)
    if options.patient is not None and model.has_intercept:
        blocks.append(patient_table(model, options.patient))
    if options.test:
        blocks.append(chosen_test_table(model, options.test, ratio_test))
    return (Section(INTERPRET, tuple(blocks)),) if blocks else ()
