"""A de-identified copy of a project, whose analyses still run."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.options import Custom, Options, changed, controls, from_json, to_json
from analysis.data.deidentifying import Plan, deidentified, plan
from analysis.data.project import Analysis, Project
from analysis.data.sheet import Sheet
from analysis.data.shielding import used_singly
from analysis.data.table import Table
from analysis.design.sample import Members, id_name
from analysis.procedures import registry


def copy_plan(project: Project, table: Table, patient_id: str) -> Plan:
    every = [options for analysis in project.analyses for options in _options(analysis)]
    chosen = plan(table, patient_id, {name for options in every for name in used_singly(options)})
    # Whatever an analysis takes for the id is one, though it may look like any number.
    ids = [each.id for each in every if each.id in table and each.id not in chosen.renumbered]
    others = (tuple(name for name in names if name not in ids) for names in (chosen.removed, chosen.shifted))
    return Plan(patient_id, next(others), (*chosen.renumbered, *dict.fromkeys(ids)), next(others))


def shared_copy(project: Project, sheet: Sheet, chosen: Plan) -> Project:
    return deidentified(project, sheet, chosen, partial(_reworded, sheet.table, chosen))


def _options(analysis: Analysis) -> Iterator[Options]:
    """None where they cannot be read."""
    with suppress(Refusal):
        yield from_json(registry.load(analysis.procedure).options, analysis.options)


def _reworded(table: Table, chosen: Plan, analysis: Analysis) -> Analysis:
    """Lists of variables lose those that are removed, and lists of patients go by row number."""
    for options in _options(analysis):
        changes = {}
        for field, control in controls(type(options)).items():
            listed = getattr(options, field)
            if isinstance(control, Custom) and control.editor == "id_list":
                members = Members(table.rows, ids=table.get(id_name(table, options)))
                rows = (np.asarray(members.points_named(name)).tolist() for name in listed)
                changes[field] = tuple(f"#{row + 1}" for each in rows for row in each)
            elif isinstance(listed, tuple) and not used_singly(options).intersection(chosen.removed):
                changes[field] = tuple(name for name in listed if name not in chosen.removed)
        return structs.replace(analysis, options=to_json(changed(options, **changes)))
    return structs.replace(analysis, options={})
