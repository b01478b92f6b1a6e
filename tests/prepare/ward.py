"""A small invented ward, and preparations of it."""

from dataclasses import fields, replace
from typing import get_args

import numpy as np

from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.cells import cells_of, read_iso_date
from analysis.data.identifying import identifies
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_table

NA = np.nan


def ids(*texts, name="id"):
    return Column(name, Kind.TEXT, np.array(texts, STRINGS))


def dates(name, *texts):
    return Column(name, Kind.DATE, np.array([read_iso_date(text) if text else NA for text in texts]))


def ward():
    measured = make_table(
        age=[34, 71, NA, 58, 65, 18],
        sex=["F", "M", "F", "", "M", "F"],
        weight_0=[60, 81, 55, 90, 72, 64],
        weight_6=[61, 79, NA, 88, 70, 66],
        height=[165, 180, 158, 175, NA, 170],
    )
    seen = dates("seen", "2024-02-29", "2025-01-15", "", "2025-03-01", "2024-12-31", "2025-06-30")
    return Table((ids("001", "002", "003", "004", "005", "006"), *measured.columns, seen))


def laboratory():
    return Table((ids("002", "001", "009", "004", name="patient"), *make_table(crp=[12.5, 3, 40, 7]).columns))


def every_step():
    return (
        s.EditCells(name="age", rows=(2, 3), values=(45.0, "<15")),
        s.ReplaceValues(name="age", pairs=(("<15", 14.0),)),
        s.AddRows(count=1),
        s.DeleteRows(rows=(5,)),
        s.AddColumn(name="note", kind=Kind.TEXT),
        s.AddColumn(name="spare", kind=Kind.DATE),
        s.DeleteColumns(names=("spare",)),
        s.SaveColumn(saved=s.Attached(make_table(risk=[0.1, 0.2, NA, 0.4, 0.5, NA]))),
        s.Describe(
            name="sex",
            changes=s.Description(
                label="Sexe", order=("M", "F"), labels=(Level("F", "Femme"),), reference="M", missing=("?",)
            ),
        ),
        s.Derive(name="bmi", rule=s.Formula(text="weight_0 / (height / 100)^2")),
        s.Rename(name="age", to="Âge (ans)"),
        s.Derive(name="old", rule=s.Cut(source="Âge (ans)", thresholds=(64.5,), language="fr")),
        s.Derive(name="half", rule=s.Cut(source="height", groups=2)),
        s.Derive(name="centred", rule=s.Rescale(source="height", center="mean", per=10.0)),
        s.Derive(name="man", rule=s.Recode(source="sex", names=(("F", "0"), ("M", "1")))),
        s.Join(other=s.Attached(laboratory()), key="id", other_key="patient"),
        s.SetFilter(name="gone", formula="height > 0", on=False),
        s.RemoveFilter(name="gone"),
        s.SetFilter(name="adults", formula="[Âge (ans)] >= 18"),
        s.Reshape(
            stacks=(s.Stack(name="weight", columns=("weight_0", "weight_6")),), time="month", occasions=(0.0, 6.0)
        ),
    )


def every_later_step():
    """Those that format 2 added, to follow `every_step`."""
    second = Table((ids("007", name="id"), *make_table(month=[0], weight=[70]).columns))
    return (
        s.SetId(name="id"),
        s.RecodeInPlace(name="sex", pairs=(("M", "Homme"),), reason="Spelling"),
        s.EditCells(name="weight", rows=(3,), values=(78.0,), reason="Pesé"),
        s.DeleteRows(rows=(4, 5), reason="Lost to follow-up"),
        s.SetRule(name="gone", formula="weight > 0"),
        s.RemoveRule(name="gone"),
        s.SetRule(name="light", formula="height < 175"),
        s.Confirm(check="empty", names=("note",), digest=1),
        s.Append(
            other=s.Attached(second),
            pairs=tuple((name, name) for name in second.names),
            origin="file",
            titles=("a", "b"),
        ),
        s.Collapse(
            id="id",
            time="month",
            kept=("Âge (ans)", "sex", "height", "file"),
            summaries=(
                s.Summary(name="last", source="weight", how="last"),
                s.Summary(name="w0", source="weight", how="only", at=0.0),
            ),
        ),
    )


def random_step(rng, table):
    """Any step on this table. Some are refused, as some of a user's are."""

    def pick(items):
        return items[rng.integers(len(items))]

    name, other, new = pick(table.names), pick(table.names), f"v{rng.integers(30)}"
    rows = tuple(rng.permutation(len(table))[: rng.integers(1, 3)].tolist())
    cell = pick([None, 999.0, 2.5, -3.0, "F", "<15", "=1+1"])
    makers = [
        lambda: s.EditCells(name=name, rows=rows, values=(cell,)),
        lambda: s.EditCells(name=name, rows=rows, values=(float(rng.integers(100)),)),
        lambda: s.ReplaceValues(name=name, pairs=(("<15", cell), (999.0, None))),
        lambda: s.AddRows(count=2),
        lambda: s.DeleteRows(rows=rows),
        lambda: s.AddColumn(name=new, kind=pick(list(Kind))),
        lambda: s.SaveColumn(saved=s.Attached(make_table(**{new: rng.random(len(table))}))),
        lambda: s.DeleteColumns(names=(name,)),
        lambda: s.Rename(name=name, to=pick([new, f"{new} é"])),
        lambda: s.Describe(name=name, changes=s.Description(kind=pick(list(Kind)), label="é")),
        lambda: s.Describe(name=name, changes=s.Description(missing=(999.0, "F"), order=("M",), reference=None)),
        lambda: s.Derive(name=pick([new, other]), rule=s.Formula(text=f"[{name}] {pick('+-/=<')} [{other}]")),
        lambda: s.Derive(name=new, rule=s.Formula(text=f"if(missing([{name}]); [{other}]; [{name}])")),
        lambda: s.Derive(name=new, rule=s.Cut(source=name, groups=3)),
        lambda: s.Derive(name=new, rule=s.Rescale(source=name, center="median", per="sd")),
        lambda: s.Derive(name=new, rule=s.Recode(source=name, names=(("F", "x"), ("M", "")))),
        lambda: s.SetFilter(name=pick("ab"), formula=f"present([{name}])", on=bool(rng.integers(2))),
        lambda: s.RemoveFilter(name=pick("ab")),
        lambda: s.Join(other=s.Attached(laboratory()), key=name, other_key="patient"),
        lambda: s.Reshape(stacks=(s.Stack(name=new, columns=(name, other)),), time=f"t{new}", occasions=(1.0, "b")),
        lambda: s.SetId(name=name),
        lambda: s.DeleteRows(rows=rows[:1], reason=pick(["Lost to follow-up", "é"])),
        lambda: s.RecodeInPlace(name=name, pairs=(("F", cell), (999.0, "M"))),
        lambda: s.SetRule(name=pick("ab"), formula=f"[{name}] <> [{other}]"),
        lambda: s.Derive(name=new, rule=s.Formula(text=f"{pick(['number', 'upper', 'weeks', 'minutes'])}([{name}])")),
        lambda: s.Append(other=s.Attached(laboratory()), pairs=(("patient", name), ("crp", other))[: pick([1, 2])]),
        lambda: s.Collapse(
            id=name,
            time=pick(["", other]),
            kept=tuple(each for each in table.names if each not in (name, other)),
            summaries=(s.Summary(name=new, source=other, how=pick(get_args(s.How))),),
        ),
    ]
    return pick(makers)()


def shown(column):
    return [render(column.cell(row)) for row in range(len(column))]


def contents(table):
    """Everything that a table holds, in a form that `==` compares."""
    described = [
        field.name for field in fields(Column) if field.name not in ("values", "unread", "blocked", "identifying")
    ]
    return table.rows.tolist(), [
        (cells_of(column), str(column.blocked), identifies(column), *(getattr(column, name) for name in described))
        for column in table.columns
    ]


def reordered(table, rows):
    return replace(table.take(np.array(rows)), grid_rows=None)
