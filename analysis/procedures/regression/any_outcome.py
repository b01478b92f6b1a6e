"""One door to every model: the outcome's kind proposes the family, and the others are a click away."""

from dataclasses import replace
from typing import Annotated, Any

from analysis.blocks.building.links import family_procedure
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.wording import equation
from analysis.core.errors import Refusal
from analysis.core.options import Action, Choice, changed, to_json, validate
from analysis.core.text import Text, msg
from analysis.data.table import Kind, Table
from analysis.models.families import FAMILIES
from analysis.models.family import ORDINARY
from analysis.models.kinds import OutcomeKind, outcome_kind, with_proposed_model
from analysis.procedures.base import Procedure
from analysis.results.figure import Figure, Handle, Panels
from analysis.results.result import Block, Notice, Result, Sentences

READINGS: dict[OutcomeKind, Text] = {
    "binary": msg("yes or no"),
    "continuous": msg("a measurement"),
    "count": msg("a count"),
    "ordered": msg("ordered grades"),
    "categories": msg("categories without an order"),
}
# What else an outcome of each kind may be.
ALTERNATIVES: dict[OutcomeKind, tuple[OutcomeKind, ...]] = {
    "binary": (),
    "continuous": ("ordered", "count"),
    "count": ("ordered", "continuous"),
    "ordered": ("count", "categories", "continuous"),
    "categories": ("ordered",),
}


class AnyOutcomeOptions(ModelOptions, frozen=True, kw_only=True):
    # Empty until the outcome proposes one.
    model: Annotated[
        str,
        Choice(
            msg("Kind of outcome"),
            {"": msg("Chosen from the data"), **{key: title for key, (_, title) in FAMILIES.items()}},
        ),
    ] = ""

    @property
    def family_key(self) -> str:
        return self.model or "linear"

    def check(self) -> None:
        if self.model:
            super().check()


def compute(table: Table, options: AnyOutcomeOptions) -> Result:
    options = with_proposed_model(options, table)
    kind = outcome_kind(table[options.outcome], options.variable(options.outcome))
    options.check()
    procedure = family_procedure(options)
    shared = {name: getattr(options, name) for name in ModelOptions.__struct_fields__ if name != "model"}
    own = changed(procedure.options.of(options), **shared)
    others = _alternatives(table, options, kind)
    try:
        validate(own)
        result = procedure.compute(table, own)
    except Refusal as refusal:
        refusal.replies = (*(_here(reply, options) for reply in refusal.replies), *others * bool(refusal.replies))
        raise
    notices = [replace(notice, actions=_all_here(notice.actions, options)) for notice in result.notices]
    if others and (read_as := next((key for key, model in ORDINARY.items() if model == options.model), None)):
        finding = msg("“{name}” is analysed as {kind}.", name=table[options.outcome].title, kind=READINGS[read_as])
        notices.insert(0, Notice("outcome_kind", finding, level="info", actions=others))
    sections = (replace(one, blocks=tuple(_shown(block, options) for block in one.blocks)) for one in result.sections)
    in_full = Action(msg("Open with all this model’s options"), own, options.family.analysis)
    actions = *_all_here(result.actions, options), in_full
    return replace(result, sections=tuple(sections), notices=tuple(notices), actions=actions)


def _alternatives(table: Table, options: AnyOutcomeOptions, kind: OutcomeKind) -> tuple[Action, ...]:
    """Those that the values allow."""
    column = table[options.outcome]
    if options.model not in ORDINARY.values() or options.person_time:
        return ()
    kinds = [kind, *ALTERNATIVES[kind]]
    if column.has_worded_levels or column.kind is Kind.TEXT:
        kinds = [one for one in kinds if one not in ("count", "continuous")]
    elif kind == "continuous" and ((values := column.numbers[column.present]) % 1 + (values < 0)).any():
        kinds = [kind]
    return tuple(
        Action(msg("Analyse as {kind}", kind=READINGS[one]), options.setting("model", ORDINARY[one]))
        for one in kinds
        if ORDINARY[one] != options.model
    )


def _here(action: Action, options: AnyOutcomeOptions) -> Action:
    """A button of the family's own analysis acts on this one, unless it sets an option that only the other has."""
    if action.analysis or not isinstance(action.options, ModelOptions):
        return action
    if to_json(action.options).keys() - set(ModelOptions.__struct_encode_fields__):
        return replace(action, analysis=options.family.analysis)
    fields = {name: getattr(action.options, name) for name in ModelOptions.__struct_fields__}
    return replace(action, options=changed(AnyOutcomeOptions(**fields), model=action.options.family_key))


def _all_here(actions: tuple[Action, ...], options: AnyOutcomeOptions) -> tuple[Action, ...]:
    return tuple(_here(action, options) for action in actions)


def _shown(block: Block, options: AnyOutcomeOptions) -> Any:
    """Handles drag options that this analysis lacks."""
    if isinstance(block, Sentences) and block.actions:
        return replace(block, actions=_all_here(block.actions, options))
    if isinstance(block, Panels) and (figures := tuple(_shown(one, options) for one in block.figures)) != block.figures:
        return replace(block, figures=figures)
    if isinstance(block, Figure) and any(isinstance(layer, Handle) for layer in block.layers):
        return replace(block, layers=tuple(layer for layer in block.layers if not isinstance(layer, Handle)))
    return block


PROCEDURE = Procedure(
    AnyOutcomeOptions, compute, "admissions", AnyOutcomeOptions(outcome="nyha", terms=("programme", "age")), equation
)
