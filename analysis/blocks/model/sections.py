"""The result of any model: what they all share, around what one family's analysis adds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from analysis.blocks.building.links import (
    building_actions,
    exposure_actions,
    robustness_actions,
    selection_methods,
    selection_notices,
)
from analysis.blocks.model.checks import design_notices, fit_notices
from analysis.blocks.model.conclusion import conclusion
from analysis.blocks.model.contrasts import contrast_blocks
from analysis.blocks.model.crude import crude_actions, crude_table
from analysis.blocks.model.curves import term_curves
from analysis.blocks.model.effect_blocks import effect_blocks
from analysis.blocks.model.errors import error_facts, error_methods
from analysis.blocks.model.imputed import (
    complete_cases,
    imputation_blocks,
    imputation_facts,
    imputation_methods,
    imputation_notices,
)
from analysis.blocks.model.inflation import inflation_notices
from analysis.blocks.model.multiplicity import Adjustment, adjustment_methods
from analysis.blocks.model.options import INTERPRET, Modelled
from analysis.blocks.model.pairs import pair_actions, pairs_table
from analysis.blocks.model.predictions import patient_table, predicted_blocks
from analysis.blocks.model.sampled import beside_unweighted, unweighted
from analysis.blocks.model.shifts import shift_actions, shift_blocks
from analysis.blocks.model.subgroups import subgroup_blocks, subgroup_methods
from analysis.blocks.model.tables import chosen_test_table, coefficient_table, joint_test_table
from analysis.blocks.model.wording import term_methods
from analysis.blocks.survival.checks import censoring_notices
from analysis.blocks.validation.parts import validation_part
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action
from analysis.core.progress import stage
from analysis.core.text import Message, Text, joined, msg
from analysis.data.table import Table
from analysis.models.comparing import term_ratio_tests, testable_terms
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_on_table
from analysis.models.person_time import require_duration, unused_time_notices
from analysis.results.evidence import shown_in, where_shown
from analysis.results.result import Answer, Block, Notice, Result, Savable, Section, Sentences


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
    coefficients: Sequence[Block] = ()
    # Asked of the model that is reported: the pooled or weighted one, where the rest is of another.
    predictions: Callable[[FittedModel[Any]], Sequence[Block]] = lambda _: ()
    # Measured on the patients of the fit; any validation follows them.
    calibration: Sequence[Block] = ()
    # The key of the figure to lead with, in place of the forest plot.
    figure: str | None = "forest"
    table: str = ""
    sentence: str = ""
    # That sentence has an exact test where the model has no estimate, so the model's own would contradict it.
    is_exact: bool = False
    # The keys of the blocks that a manuscript prints after the answer.
    also: tuple[str, ...] = ()

    @property
    def apart(self) -> tuple[Section, ...]:
        """All in sections of their own, for details that are not those of the result's main model."""
        return Section(msg("Fit"), (*self.effects, *self.coefficients)), *self.sections


Describe = Callable[[Table, Modelled, FittedModel[Any]], Details]


def model_result(table: Table, options: Modelled, describe: Describe[Modelled]) -> Result:
    kept = partial(remembered, table)
    require_duration(table, options)
    with stage(0, 0.5):
        model = kept(fit_on_table, table, options.spec)
    design, family = model.design, model.family
    with stage(0.5, 0.7):
        effects: list[Block] = []
        subgroups: tuple[Block, ...] = ()
        if options.subgroups:
            subgroups = kept(subgroup_blocks, table, model, options.exposure, options.subgroups, options.adjustment)
        if design.terms:
            effects.append(kept(_conclusion, model, options.exposure, subgroups[:1]))
            if options.crude:
                effects.append(kept(crude_table, table, model, options.candidates, options.same_rows))
            effects += kept(_effects, model, options.adjustment)
        asked = list(kept(contrast_blocks, model, options.contrasts, options.against, options.by, options.adjustment))
        if options.pairs:
            asked.append(kept(pairs_table, model, options.pairs, options.adjustment))
        if options.against and family.has_intercept:
            asked += kept(predicted_blocks, model, options.against, options.by, options.on_predictor)
        if options.patient is not None and family.has_intercept:
            asked.append(patient_table(model, options.patient))
        if options.test:
            asked.append(kept(chosen_test_table, model, options.test))
        coefficients = kept(_coefficients, model)
    with stage(0.7, 1):
        detail = _with_imputation if model.pooling else _with_sampling if design.sample.is_sampled else _with_validation
        own = detail(table, options, model, describe)
    if own.is_exact:
        effects = [block for block in effects if not isinstance(block, Sentences)]
    sections = (
        Section(msg("Effects"), (*effects, *own.effects)),
        Section(msg("Subgroups"), subgroups[1:]),
        Section(INTERPRET, (*asked, *own.predictions(model))),
        Section(msg("Coefficients and tests"), (*coefficients, *own.coefficients)),
        *own.sections,
    )
    notices = (
        *fit_notices(model, options),
        *censoring_notices(table, design.sample, model.outcome, options),
        *unused_time_notices(table, options),
        *own.notices,
        *design_notices(design, options),
        *inflation_notices(design, options),
        *selection_notices(table, options),
    )
    methods = (
        *family.methods(model),
        *term_methods(design, model.outcome),
        *error_methods(model),
        *(
            [msg("Estimates that did not exist because of separation are not reported.")]
            if model.fit.separated is not None
            else []
        ),
        *selection_methods(table, options.selected_by, model.outcome),
        *subgroup_methods(subgroups),
        *adjustment_methods((*subgroups, *effects, *asked), options.adjustment),
        *own.methods,
    )
    return Result(
        family.title(model),
        design.sample.flow,
        tuple(section for section in sections if section.blocks),
        notices,
        (*family.facts(model), *own.facts, *error_facts(model)),
        methods,
        tuple(own.savable),
        (
            *crude_actions(options),
            *own.actions,
            *pair_actions(options, design),
            *exposure_actions(options, model),
            *robustness_actions(options, model),
            *building_actions(options, design),
        ),
        answer=Answer(
            sentence=own.sentence, table=own.table, figure="subgroup_forest" if subgroups else own.figure, also=own.also
        ),
    )


def _with_validation(table: Table, options: Modelled, model: FittedModel[Any], describe: Describe[Modelled]) -> Details:
    with stage(0, 0.3):
        own = describe(table, options, model)
    with stage(0.3, 1):
        validation = validation_part(table, model, options, invite=bool(own.calibration))
    return replace(
        own,
        sections=(*own.sections, Section(msg("Calibration and validation"), (*own.calibration, *validation.blocks))),
        notices=(*own.notices, *validation.notices),
        methods=(*own.methods, *validation.methods),
        actions=(*own.actions, *validation.actions),
        also=(*own.also, *validation.reported),
    )


def _with_imputation(table: Table, options: Modelled, model: FittedModel[Any], describe: Describe[Modelled]) -> Details:
    """Residuals and saved columns belong to real values, so the family's details are those of the complete cases."""
    complete = remembered(table, complete_cases, table, options.spec)
    blocks = remembered(table, imputation_blocks, model, complete)
    shifts = remembered(table, shift_blocks, model, options.shifted, options.exposure) if options.shifted else ()
    own = Details()
    with suppress(Refusal):
        detail = _with_sampling if model.design.sample.is_sampled else _with_validation
        own = own if complete is None else detail(table, options, complete, describe)
    flow = None if complete is None else complete.design.sample.flow
    on_complete = [replace(one, title=msg("{title} (complete cases)", title=one.title), flow=flow) for one in own.apart]
    where = msg("This was found in the complete cases.")
    checked = _methods_apart(own, msg("Diagnostics and any validation used the complete cases."))
    return Details(
        sections=(Section(msg("Imputation"), (*shifts, *blocks)), *on_complete),
        notices=(*imputation_notices(model, options), *_notices_apart(own, where)),
        facts=imputation_facts(model.design.sample),
        methods=(*imputation_methods(model.design.sample, model.spec), *checked),
        savable=own.savable,
        predictions=own.predictions,
        actions=(*shift_actions(model, options), *own.actions),
        also=own.also,
    )


def _with_sampling(table: Table, options: Modelled, model: FittedModel[Any], describe: Describe[Modelled]) -> Details:
    """Residuals, leverages and tests of fit assume rows of equal weight, so they are those of the unweighted model."""
    plain = remembered(table, unweighted, model)
    own = describe(table, options, plain)
    apart = (replace(one, title=msg("{title} (unweighted)", title=one.title)) for one in own.apart)
    return Details(
        sections=(Section(msg("Sampling weights"), beside_unweighted(model, plain)), *apart),
        notices=_notices_apart(own, msg("This was found without the weights.")),
        methods=_methods_apart(own, msg("Diagnostics used the unweighted model.")),
        predictions=own.predictions,
    )


def _notices_apart(own: Details, where: Text) -> list[Notice]:
    return [replace(one, finding=joined(" ", (one.finding, where))) for one in own.notices]


def _methods_apart(own: Details, caveat: Message) -> list[Text]:
    """Those of details that come from another fit than the result's, whose terms have their own tests."""
    methods = [line for line in own.methods if "term_tests" not in where_shown(line).keys]
    keys = [block.key for section in own.apart for block in section.blocks]
    is_always_said = any(where_shown(line).finding for line in methods)
    return [*methods, caveat if is_always_said else shown_in(caveat, *keys)] if keys else []


def _conclusion(model: FittedModel[Any], exposure: str, of_subgroups: tuple[Sentences, ...]) -> Sentences:
    """Subgroups qualify the main result, and never stand in its place."""
    own = conclusion(model, exposure)
    return replace(own, lines=(*own.lines, *(line for each in of_subgroups for line in each.lines)))


def _effects(model: FittedModel[Any], adjustment: Adjustment) -> tuple[Block, ...]:
    table, forest, sentences = effect_blocks(model, adjustment)
    is_drawn = any(
        isinstance(cell, float) for row in table.rows for key, cell in row.items() if key.endswith("estimate")
    )
    return table, *[forest] * is_drawn, *term_curves(model), sentences


def _coefficients(model: FittedModel[Any]) -> tuple[Block, ...]:
    tests = (joint_test_table(model, term_ratio_tests(model)),) if testable_terms(model.design) else ()
    return coefficient_table(model), *tests
