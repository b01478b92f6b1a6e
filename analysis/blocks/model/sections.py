"""The result of any model: what they all share, around what one family's analysis adds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from analysis.blocks.building.links import building_actions, selection_methods, selection_notices
from analysis.blocks.model.checks import design_notices, fit_notices
from analysis.blocks.model.conclusion import conclusion
from analysis.blocks.model.contrasts import contrast_blocks
from analysis.blocks.model.crude import crude_actions, crude_table
from analysis.blocks.model.curves import term_curves
from analysis.blocks.model.effect_blocks import effect_blocks
from analysis.blocks.model.errors import error_facts, error_methods
from analysis.blocks.model.inflation import inflation_notices
from analysis.blocks.model.options import INTERPRET, Modelled
from analysis.blocks.model.predictions import patient_table, predicted_blocks
from analysis.blocks.model.tables import chosen_test_table, coefficient_table, joint_test_table
from analysis.blocks.model.wording import term_methods
from analysis.blocks.validation.parts import validation_part
from analysis.core.memory import remembered
from analysis.core.options import Action
from analysis.core.progress import stage
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.models.comparing import term_ratio_tests, testable_terms
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_on_table
from analysis.results.result import Answer, Block, Notice, Result, Savable, Section


@dataclass(frozen=True)
class Details:
    """What only one family has."""

    sections: Sequence[Section] = ()
    notices: Sequence[Notice] = ()
    facts: Sequence[Text] = ()
    methods: Sequence[Text] = ()
    savable: Sequence[Savable] = ()
    actions: Sequence[Action] = ()
    # These end the shared sections.
    effects: Sequence[Block] = ()
    predictions: Sequence[Block] = ()
    coefficients: Sequence[Block] = ()
    # Measured on the patients of the fit; any validation follows them.
    calibration: Sequence[Block] = ()
    # The key of the figure to lead with, in place of the forest plot.
    figure: str = "forest"


def model_result(
    table: Table, options: Modelled, describe: Callable[[Table, Modelled, FittedModel[Any]], Details]
) -> Result:
    kept = partial(remembered, table)
    with stage(0, 0.5):
        model = kept(fit_on_table, table, options.spec)
    design, family = model.design, model.family
    with stage(0.5, 0.7):
        effects: list[Block] = []
        if design.terms:
            effects.append(kept(conclusion, model, options.exposure))
            if options.crude:
                effects.append(kept(crude_table, table, model, options.candidates, options.same_rows))
            effects += kept(_effects, model)
        asked = list(kept(contrast_blocks, model, options.contrasts, options.against, options.by))
        if options.against and family.has_intercept:
            asked += kept(predicted_blocks, model, options.against, options.by, options.on_predictor)
        if options.patient is not None and family.has_intercept:
            asked.append(patient_table(model, options.patient))
        if options.test:
            asked.append(kept(chosen_test_table, model, options.test))
        coefficients = kept(_coefficients, model)
    with stage(0.7, 0.8):
        own = describe(table, options, model)
    with stage(0.8, 1):
        validation = validation_part(table, model, options, invite=bool(own.calibration))
    sections = (
        Section(msg("Effects"), (*effects, *own.effects)),
        Section(INTERPRET, (*asked, *own.predictions)),
        Section(msg("Coefficients and tests"), (*coefficients, *own.coefficients)),
        *own.sections,
        Section(msg("Calibration and validation"), (*own.calibration, *validation.blocks)),
    )
    notices = (
        *fit_notices(model, options),
        *own.notices,
        *design_notices(design, options),
        *inflation_notices(design, options),
        *selection_notices(table, options),
        *validation.notices,
    )
    methods = (
        *family.methods(model),
        *term_methods(design),
        *error_methods(model),
        *(
            [msg("Estimates that did not exist because of separation are not reported.")]
            if model.fit.separated is not None
            else []
        ),
        *selection_methods(table, options.selected_by, model.outcome),
        *own.methods,
        *validation.methods,
    )
    return Result(
        family.title(model),
        design.sample.flow,
        tuple(section for section in sections if section.blocks),
        notices,
        (*family.facts(model), *own.facts, *error_facts(model)),
        methods,
        tuple(own.savable),
        (*crude_actions(options), *own.actions, *building_actions(options, design)),
        answer=Answer(figure=own.figure),
    )


def _effects(model: FittedModel[Any]) -> tuple[Block, ...]:
    table, forest, sentences = effect_blocks(model)
    is_drawn = any(isinstance(row.get("p"), float) for row in table.rows)
    return table, *[forest] * is_drawn, *term_curves(model), sentences


def _coefficients(model: FittedModel[Any]) -> tuple[Block, ...]:
    tests = (joint_test_table(model, term_ratio_tests(model)),) if testable_terms(model.design) else ()
    return coefficient_table(model), *tests
