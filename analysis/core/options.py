"""Options: frozen records whose annotations drive the dialog, validation, the project file and the command line."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar, get_type_hints

import msgspec

from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, msg

if TYPE_CHECKING:
    from analysis.data.table import Column, Table

# A cell's value or a level, as users and JSON write it.
Value = bool | float | str
# A variable, or the variables of an interaction.
Term = str | tuple[str, ...]
Form = Literal["linear", "log", "quadratic", "spline", "fp", "quantiles"]


class Record(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Subclasses repeat `frozen=True, kw_only=True`, which neither msgspec nor mypy inherits in full."""

    # The fields that the builder shows first, ahead of inherited ones.
    leading: ClassVar[tuple[str, ...]] = ()


@dataclass(frozen=True)
class Control:
    """How the builder shows a field. A field without a control is not shown."""

    label: Text
    hint: Message | None = field(default=None, kw_only=True)
    # A folded group of the builder; None keeps the field in view.
    group: Message | None = field(default=None, kw_only=True)
    # Shown, and required, only while this other field has one of these values, or this holds of the options.
    when: tuple[str, tuple[Any, ...]] | Callable[[Any], bool] | None = field(default=None, kw_only=True)

    def applies(self, options: Record) -> bool:
        if callable(self.when):
            return self.when(options)
        return self.when is None or getattr(options, self.when[0]) in self.when[1]


@dataclass(frozen=True)
class Role(Control):
    """One variable (`str`) or several (`tuple[str, ...]`). `wants` guides the user; the procedure decides."""

    wants: Literal["any", "continuous", "categorical", "binary"] = "any"
    required: bool = False
    # Optional, but filled in its turn until the required roles all are.
    usual: bool = False
    # A wrong variable would go unnoticed in it, so a double-click sends it only those whose names match this.
    named: str = ""


@dataclass(frozen=True)
class Terms(Role):
    """Variables that enter a model, each with its type, reference, unit and form."""

    interactions: bool = True


@dataclass(frozen=True)
class LevelOf(Control):
    """One level of the variable held by another field. None stands for the default."""

    role: str
    # Finds that default among the variable's levels, where it is not an outcome's usual event.
    default: "Callable[[Column], int | None] | None" = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Choice(Control):
    choices: Mapping[Any, Text] = field(hash=False)
    # Those that the other options leave open, the default first.
    offered: Callable[[Any], Iterable[Any]] | None = field(default=None, kw_only=True)

    def open_to(self, options: Record) -> dict[Any, Text]:
        return {key: self.choices[key] for key in (self.offered(options) if self.offered else self.choices)}


@dataclass(frozen=True)
class Number(Control):
    """An `int` or a `float`; where the type admits None, `automatic` says what None means."""

    minimum: float
    maximum: float
    automatic: Message | None = None


@dataclass(frozen=True)
class Percentage(Number):
    """Held as a proportion, and typed as a percentage."""


@dataclass(frozen=True)
class Duration(Number):
    """Held in the unit of the options' `time`, and shown in years where the results are."""


@dataclass(frozen=True)
class Switch(Control):
    pass


@dataclass(frozen=True)
class Custom(Control):
    """A field with a widget of its own: the class `Editor` of the module `gui.builder.<editor>`."""

    editor: str


MOST_TIMES = 20


class Names:
    """Marks a field that holds variables' names (itself, its items or its keys) without being shown as a role."""


class Variable(Record, frozen=True, kw_only=True):
    """What one analysis declares about a variable, over what the data say."""

    type: Literal["continuous", "categorical"] | None = None
    reference: Value | None = None
    # An empty list says that there are no codes at all; beside other codes, `real` clears a suspect value.
    missing: tuple[Value, ...] | None = None
    real: tuple[Value, ...] = ()
    center: float | Literal["mean"] | None = None
    per: Annotated[float, msgspec.Meta(gt=0)] | None = None
    form: Form = "linear"
    # A spline's knots: their positions, or how many to place at Harrell's quantiles.
    knots: Annotated[int, msgspec.Meta(ge=3, le=7)] | tuple[float, ...] = 4
    # A fractional polynomial's powers; empty lets the model search for them.
    powers: Annotated[tuple[float, ...], msgspec.Meta(max_length=2)] = ()
    groups: Annotated[int, msgspec.Meta(ge=2, le=20)] = 4
    # For grades named by words that nothing ranks: the user agrees with their order.
    ordered: bool = False
    # For an id, a cluster or a random group: the variable in which its values start again; "" says there is none.
    within: Annotated[str | None, Names] = None


MORE = msg("More options")
SEED = Number(msg("Random seed"), 0, 2**31 - 1, group=MORE)


class Options(Record, frozen=True, kw_only=True):
    """What every analysis accepts."""

    sheet: str | None = None
    # What tells patients apart, where it is not the project's id.
    id: Annotated[str, Names] = ""
    # A formula: this analysis alone keeps the rows where it is true.
    filter: str = ""
    variables: Annotated[dict[str, Variable], Names] = msgspec.field(default_factory=dict)

    def variable(self, name: str) -> Variable:
        return self.variables.get(name, Variable())

    def setting(self, field: str, value: Any) -> Self:
        """As the user sets one field, with whatever must follow in the others."""
        return changed(self, **{field: value})

    @classmethod
    def starting(cls, table: "Table") -> dict[str, Any]:
        """What a new analysis can tell from the data, and shows for the user to change."""
        return {}

    def given(self, field: str, terms: Iterable[Term], table: "Table") -> Self:
        """Once the user has put these in a role, with what their names or values then suggest."""
        return self

    def check(self) -> None:
        """Refuse options that do not go together."""

    def groupings(self) -> tuple[str, ...]:
        """Beside the id, the variables whose values each stand for one cluster or random group."""
        return ()


@dataclass(frozen=True)
class Action:
    """A button. It gives this analysis new options or, with `analysis` (a registry key), opens a new one."""

    label: Text
    options: Options
    analysis: str | None = None


R = TypeVar("R", bound=Record)
Chosen = TypeVar("Chosen", bound=Options)


@cache
def _annotations(record: type[Record]) -> dict[str, tuple[Any, ...]]:
    hints = get_type_hints(record, include_extras=True)
    return {name: getattr(hints[name], "__metadata__", ()) for name in (*record.leading, *record.__struct_fields__)}


def controls(record: type[Record]) -> dict[str, Control]:
    """The fields that the builder shows, in the order in which they were declared."""
    return {name: mark for name, marks in _annotations(record).items() for mark in marks if isinstance(mark, Control)}


def from_json(record: type[R], data: Any) -> R:
    try:
        return msgspec.convert(data, record)
    except msgspec.ValidationError as error:
        raise Refusal(msg("These options cannot be used: {cause}.", cause=str(error))) from error


def to_json(options: Record) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(options))


def changed(options: R, **changes: Any) -> R:
    return msgspec.structs.replace(options, **changes)


def with_variable(options: Chosen, name: str, **changes: Any) -> Chosen:
    """The options with these changes to what they declare about one variable."""
    return changed(options, variables={**options.variables, name: changed(options.variable(name), **changes)})


def names_in(term: Term) -> tuple[str, ...]:
    return (term,) if isinstance(term, str) else term


def validate(options: Options) -> None:
    """Refuse an empty role that is required, a number out of its range, and too many times."""
    options.check()
    for name, control in controls(type(options)).items():
        value = getattr(options, name)
        if not control.applies(options):
            continue
        if isinstance(control, Role) and control.required and not value:
            raise Refusal(msg("Choose a variable for “{role}”.", role=control.label))
        if isinstance(control, Custom) and control.editor == "times" and len(value) > MOST_TIMES:
            raise Refusal(msg("“{option}” takes {most} times at most.", option=control.label, most=MOST_TIMES))
        if isinstance(control, Number) and value is not None and not control.minimum <= value <= control.maximum:
            limits = {"low": control.minimum, "high": control.maximum}
            raise Refusal(
                msg("“{option}” must lie between {low:exact} and {high:exact}.", option=control.label, **limits)
            )


def map_variables(options: R, change: Callable[[str], str]) -> R:
    """The same options with each variable's name passed through `change`, in nested records too."""

    def visit(value: Any, holds_names: bool) -> Any:
        if isinstance(value, Record):
            return map_variables(value, change)
        if isinstance(value, tuple):
            return tuple(visit(item, holds_names) for item in value)
        if isinstance(value, dict):
            return {visit(key, holds_names): visit(item, False) for key, item in value.items()}
        return change(value) if holds_names and value and isinstance(value, str) else value

    fields = {
        name: visit(getattr(options, name), any(mark is Names or isinstance(mark, Role) for mark in marks))
        for name, marks in _annotations(type(options)).items()
    }
    return changed(options, **fields)


def variables_used(options: Options) -> list[str]:
    """The variables that have a role. One that is only declared under `variables` is not used."""
    used: dict[str, str] = {}
    map_variables(changed(options, variables={}), lambda name: used.setdefault(name, name))
    return list(used)
