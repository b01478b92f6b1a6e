"""A de-identified copy of a project, whose analyses still run."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.options import Custom, Options, changed, controls, to_json
from analysis.data.deidentifying import SharingPlan, deidentified, plan
from analysis.data.project import Analysis, Project
from analysis.data.sheet import Sheet
from analysis.data.shielding import used_singly
from analysis.data.table import Table
from analysis.design.sample import Members, id_name
from analysis.procedures import registry


def copy_plan(project: Project, table: Table, patient_id: str) -> SharingPlan:
    every = [options for analysis in project.analyses for options in _options(analysis)]
    chosen = plan(table, patient_id, {name for options in every for name in used_singly(options)})
    # Whatever an analysis takes for the id is one, though it may look like any number.
    ids = [each.id for each in every if each.id in table and each.id not in chosen.renumbered]
    others = (tuple(name for name in names if name not in ids) for names in (chosen.removed, chosen.shifted))
    return SharingPlan(patient_id, next(others), (*chosen.renumbered, *dict.fromkeys(ids)), next(others))


def shared_copy(project: Project, sheet: Sheet, chosen: SharingPlan) -> Project:
    return deidentified(project, sheet, chosen, partial(_reworded, sheet.table, chosen))


def _options(analysis: Analysis) -> Iterator[Options]:
    """None where they cannot be read."""
    with suppress(Refusal):
        yield registry.read_options(analysis.procedure, analysis.options)


def _reworded(table: Table, chosen: SharingPlan, analysis: Analysis, copy: Table) -> Analysis:
    """Lists of variables lose those that are removed, and lists of patients take their new ids."""
    for options in _options(analysis):
        changes = {}
        for field, control in controls(type(options)).items():
            listed = getattr(options, field)
            if isinstance(control, Custom) and control.editor == "id_list":
                changes[field] = tuple(_new_ids(listed, id_name(table, options), table, copy))
            elif isinstance(listed, tuple) and not used_singly(options).intersection(chosen.removed):
                changes[field] = tuple(name for name in listed if name not in chosen.removed)
        return structs.replace(analysis, options=to_json(changed(options, **changes)))
    return structs.replace(analysis, options={})


def _new_ids(listed: tuple[str, ...], name: str, table: Table, copy: Table) -> Iterator[str]:
    members = Members(table.rows, ids=table.get(name))
    for each in listed:
        if each.startswith("#"):
            yield each
        else:
            yield from (str(copy[name].values[row]) for row in members.points_named(each)[:1])
