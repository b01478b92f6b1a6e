"""Other patients for a model to be tested on: taking them from a file, and predicting their outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import msgspec
import numpy as np

from analysis.blocks.model.options import ExternalData
from analysis.blocks.validation.calibration import Tested
from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import Text, msg
from analysis.data import steps
from analysis.data.comparing import worded_as
from analysis.data.levels import event_index
from analysis.data.matching import group_rows
from analysis.data.patients import patient_numbers
from analysis.data.project import Project
from analysis.data.replace import names_rows
from analysis.data.sheet import Sheet
from analysis.data.stored_table import StoredColumn, read_cells, stored_columns, write_cells
from analysis.data.table import Table
from analysis.design.sample import Flow, Sample, id_name, select_sample
from analysis.estimators.algebra import Floats
from analysis.models.fitted import FittedModel
from analysis.models.fitting import model_sample
from analysis.models.relearning import predictors_of
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

MOST_BYTES = 20_000_000
# The share of new patients outside the range that the model saw, beyond which another unit or coding is likely.
MOSTLY_OUTSIDE = 0.1


@dataclass(frozen=True, eq=False)
class External:
    tested: Tested
    flow: Flow
    # The settings of the model's variables, in the patients tested.
    settings: dict[str, Floats]
    notices: tuple[Notice, ...]


def take_external(origin: str, imported: Table, project: Project, options: ModelSpec) -> ExternalData:
    """The model's variables alone, after the project's renamings, recodings and formulas but not its filters."""
    repeated = [step for step in project.steps if not names_rows(step) and not isinstance(step, steps.AddRows)]
    table = Sheet(worded_as(project.source, imported)).replayed(repeated).table
    names = _needed(options)
    _require(names, table, origin)
    _require_own_row_only([name for name in names if name not in imported], project.source, repeated)
    counting = [name for name in (options.trials, options.weights) if name in table and name not in names]
    kept, cells = Table(tuple(table[name] for name in (*names, *counting))), BytesIO()
    for column in kept.columns:
        column.require_unblocked()
    write_cells(kept, cells)
    if cells.tell() > MOST_BYTES:
        raise Refusal(
            msg(
                "“{file}” is too large to keep with an analysis: the limit is {n} MB.",
                file=origin,
                n=MOST_BYTES // 10**6,
            )
        )
    columns = msgspec.json.encode(stored_columns(kept))
    cluster, identity = options.spec.cluster, id_name(table, options)
    patients, clusters = (
        patient_numbers(table[name]).astype("<i4").tobytes() if name in table else b"" for name in (identity, cluster)
    )
    return ExternalData(
        origin=origin,
        names=tuple(kept.names),
        columns=columns,
        cells=cells.getvalue(),
        patients=patients,
        clusters=clusters,
        clustered_by=cluster,
    )


def _needed(spec: ModelSpec) -> list[str]:
    """New patients belong to no group that the model knows, and their weights are their own."""
    return list(filter(None, changed(spec, cluster="", random=(), weights="", trials="").model_variables()))


def _require(names: list[str], table: Table, origin: str) -> None:
    if absent := [name for name in names if name not in table]:
        raise Refusal(
            msg(
                "The data taken from “{file}” lack {names}. Choose a file that has all of the model’s variables.",
                file=origin,
                names=absent,
            )
        )


def _require_own_row_only(names: list[str], source: Table, repeated: Sequence[steps.Step]) -> None:
    """A centred or quantile variable, computed anew on other patients, would not mean what the model learnt."""
    whole, half = (Sheet(rows).replayed(repeated).table for rows in (source, source.take(np.arange(len(source) // 2))))
    for name in (name for name in names if name in whole and name in half):
        same = group_rows([(whole[name].take(slice(len(half))), half[name])], (len(half), len(half)))
        if (same.left != same.right).any():
            raise Refusal(
                msg(
                    "“{name}” is computed from the whole sample, so it would mean something else in another file. "
                    "Compute it from fixed numbers, or give that file its own column “{name}”.",
                    name=name,
                )
            )


def _stored(data: ExternalData) -> Table:
    try:
        columns = read_cells(data.cells, msgspec.json.decode(data.columns, type=list[StoredColumn])).columns
        return Table(tuple(replace(column, name=name) for column, name in zip(columns, data.names, strict=True)))
    except (ValueError, KeyError, OSError, msgspec.DecodeError) as error:
        raise Refusal(
            msg("The data taken from “{file}” are damaged. Choose the file again.", file=data.origin)
        ) from error


def predict_external(data: ExternalData, model: FittedModel[Any]) -> External:
    table = _stored(data)
    _require([*_needed(model.spec), *filter(None, [model.spec.trials])], table, data.origin)
    try:
        return _predicted(table, model, data)
    except Refusal as refusal:
        # The project's own data have columns of the same names.
        why = msg(
            "In “{file}”: {cause} Amend that file, then choose it again.", file=data.origin, cause=refusal.message
        )
        raise Refusal(why) from refusal


def _predicted(table: Table, model: FittedModel[Any], data: ExternalData) -> External:
    design, options = model.design, model.spec
    own = changed(options, id="", cluster="", random=(), weights=options.weights if options.weights in table else "")
    own = _with_same_event(own, table, design.sample) if own.takes("event") and not own.trials else own
    sample = model_sample(table, own)
    outcome, predictors = own.family.outcome(sample, own), predictors_of(model, sample)
    unknown = np.isnan(predictors)
    tested = Tested(predictors[~unknown], outcome.take(~unknown), sample.frequencies[~unknown])
    tested = _with_units(tested, sample.table.rows[~unknown], len(table), model, data)
    unpredicted = msg("a category or a value that the model cannot predict for")
    settings = {name: coding.settings_in(sample[name]) for name, coding in design.codings.items()}
    if foreign := [design.codings[name].title for name, each in settings.items() if np.isnan(each).all()]:
        raise Refusal(msg("The categories of {names} are not those that the model knows.", names=foreign))
    flow = sample.without(unknown & ~_repeats(sample), unpredicted).flow
    kept = {name: each[~unknown] for name, each in settings.items()}
    return External(tested, flow, kept, tuple(_outside(model, settings, data.origin)))


def _with_units(tested: Tested, rows: np.ndarray, count: int, model: FittedModel[Any], data: ExternalData) -> Tested:
    """What is independent among these rows of the file. Where the model's rows are not, the file must say."""
    spec = model.spec
    if spec.cluster and not (data.clusters and data.clustered_by == spec.cluster):
        return replace(tested, has_intervals=False)
    for stored in filter(None, (data.clusters if spec.cluster else b"", data.patients)):
        if len(stored) != 4 * count:
            raise Refusal(msg("The data taken from “{file}” are damaged. Choose the file again.", file=data.origin))
        # Within one centre, the intervals are those of its patients.
        if 1 < len(np.unique(units := np.frombuffer(stored, "<i4")[rows])) < len(np.unique(rows)):
            return replace(tested, clusters=units)
    if spec.trials and model.errors.kind != "model":
        return replace(tested, clusters=rows)
    return replace(tested, has_intervals=bool(data.patients) or not model.design.sample.flow.repeats_patients)


def _repeats(sample: Sample) -> np.ndarray:
    """A row of grouped data is analysed as two, and must be counted once."""
    repeats = np.ones(len(sample), bool)
    repeats[np.unique(sample.table.rows, return_index=True)[1]] = False
    return repeats


def _with_same_event(options: ModelSpec, table: Table, sample: Sample) -> ModelSpec:
    """An outcome coded otherwise is refused: 1 and 2 in place of 0 and 1 would silently swap the event."""
    known = sample.factor(options.outcome)
    found = select_sample(table, options, [options.outcome]).factor(options.outcome)
    for level in found.levels:
        known.level_index(level.name)
    event = known.levels[event_index(known, options.event)]
    return changed(options, event=event.name)


def _outside(model: FittedModel[Any], settings: dict[str, Floats], origin: str) -> Iterator[Notice]:
    names: list[Text] = []
    for name, coding in model.design.codings.items():
        low, high = coding.span
        if np.mean(~((settings[name] >= low) & (settings[name] <= high))) > MOSTLY_OUTSIDE:
            names.append(coding.title)
    if names:
        yield Notice(
            "external_range",
            msg(
                "In “{file}”, many values of {names} lie outside those that the model was fitted on.",
                file=origin,
                names=names,
            ),
            msg("Check that both files use the same units and codes. If they do, these risks are extrapolations."),
        )
