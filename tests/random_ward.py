"""An invented ward's file with every kind of column, and analyses of it chosen at random."""

import re

import numpy as np
import pandas as pd

from analysis.core.options import Choice, LevelOf, Role, Switch, Terms, changed, controls
from analysis.data.project import replay
from analysis.data.table import Kind
from analysis.design.random_effects import RandomEffect
from analysis.procedures import registry
from analysis.reports.outline import outline
from analysis.reports.project_results import ProjectResults
from analysis.reports.study import Study

# Every name and telephone number holds one of these.
IDENTIFIERS = re.compile(r"Zyx|06 99 88")
SIZES = (8, 25, 60, 60, 150, 150, 400)
LIKELY = {
    "time": ("days", "days", "visit"),
    "entry": ("entry",),
    "subject": ("patient id", "name"),
    "cluster": ("centre", "patient id", "name"),
    "visit": ("visit",),
    "weights": ("admissions", "weight"),
    "outcome": ("died", "died", "status", "weight", "crp", "admissions", "grade", "blood group", "rare"),
}


def write_ward(path, seed):
    """One row for each patient or, one time in three, for each visit."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice(SIZES))
    age, treated = rng.normal(62, 12, n).round(), rng.random(n) < 0.4
    risk = (age - 62) / 15 - 0.6 * treated + rng.logistic(size=n)
    days = np.ceil(rng.exponential(400 * np.exp(-risk / 3)))
    admitted = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 700, n), "D")
    ward = pd.DataFrame(
        {
            "patient id": np.arange(1, n + 1),
            "name": [f"Zyx{''.join(rng.choice(list('aeiouklmn'), 6))} Jo" for _ in range(n)],
            "telephone": [f"06 99 88 {number // 100:02} {number % 100:02}" for number in rng.permutation(9999)[:n]],
            "admission": admitted,
            "last news": admitted + pd.to_timedelta(days, "D"),
            "age": age,
            "sex": rng.choice(["F", "M"], n),
            "treatment": np.where(treated, "Drug", "Placebo"),
            "centre": rng.choice(["Lyon", "Lille", "Brest", "Pau", "R&D"], n, p=[0.4, 0.3, 0.2, 0.07, 0.03]),
            "blood group": rng.choice(["A", "B", "O", "AB"], n, p=[0.45, 0.1, 0.42, 0.03]),
            "grade": np.array(["mild", "moderate", "severe"])[np.digitize(risk, [-0.7, 1])],
            "history": rng.choice(["asthma; diabetes", "asthma", "diabetes; gout", "gout", "none"], n),
            "days": days,
            "entry": np.floor(days * rng.random(n) / 2),
            "died": np.where(risk > 0.4, "yes", "no"),
            "status": np.where(risk > 0.4, 1, rng.choice([0, 2], n, p=[0.8, 0.2])),
            "rare": (rng.random(n) < 0.03).astype(int),
            "admissions": rng.negative_binomial(1.5, 1 / (1 + np.exp(risk / 4))),
            "constant": 1,
            "empty": np.nan,
            "visit": 1,
        }
    )
    if rng.random() < 1 / 3:
        ward = pd.concat([ward.assign(visit=visit) for visit in (1, 2, 3)]).sample(frac=0.9, random_state=seed)
    ward["weight"] = (rng.normal(60, 5, len(ward)) + ward["patient id"] % 7 * 4).round(1)
    ward["crp"] = rng.lognormal(2, 1.2, len(ward)).round(1)
    for name in ("crp", "grade", "blood group", "weight"):
        ward[name] = ward[name].mask(rng.random(len(ward)) < rng.choice([0, 0.05, 0.3]))
    if rng.random() < 0.2:
        ward["crp"] = ward["crp"].astype(object).mask(ward["crp"] < 2, "<2")
    ward.to_csv(path, index=False)
    return path


def _variable(random, table, field, role):
    """Mostly one that suits the role."""
    fitting = {
        "binary": lambda column: len(np.unique(column.values)) == 2,
        "continuous": lambda column: column.kind is Kind.CONTINUOUS,
        "categorical": lambda column: column.kind is Kind.CATEGORICAL,
        "any": lambda column: column.kind in (Kind.CONTINUOUS, Kind.CATEGORICAL),
    }[role.wants]
    usable = [name for name in table.names if name not in ("constant", "empty", "patient id", "name", "telephone")]
    suited = [name for name in usable if fitting(table[name])]
    likely = [name for name in LIKELY.get(field, ()) if name in suited or (field != "outcome" and name in table.names)]
    return random.choice(table.names if random.random() < 0.06 else likely or suited or table.names)


def _value(random, table, options, field, control):
    held = getattr(options, field)
    if isinstance(control, Role) and (control.required or random.random() < (0.6 if control.usual else 0.15)):
        if not isinstance(held, tuple):
            return _variable(random, table, field, control)
        names = tuple(dict.fromkeys(_variable(random, table, field, control) for _ in range(random.randint(1, 4))))
        crossed = isinstance(control, Terms) and control.interactions and len(names) > 1 and random.random() < 0.2
        return (*names, names[:2]) if crossed else names
    if field == "random":
        slopes = ("visit",) * (random.random() < 0.3 and "visit" in table.names)
        return (RandomEffect(group=_variable(random, table, "cluster", Role("")), slopes=slopes),)
    if isinstance(control, Choice) and random.random() < (0.8 if field == "model" else 0.25):
        return random.choice(list(control.open_to(options)) or [held])
    if isinstance(control, Switch) and random.random() < 0.2:
        return not held
    if isinstance(control, LevelOf) and getattr(options, control.role) == "status":
        return (2.0,) if isinstance(held, tuple) else 1.0
    return held


def random_options(random, key, table):
    options = registry.load(key).options()
    # Which roles there are follows from the choices.
    for field, control in sorted(controls(type(options)).items(), key=lambda each: each[0] != "model"):
        if control.applies(options):
            options = changed(options, **{field: _value(random, table, options, field, control)})
    return options


def default_report(project, language):
    """All that the report holds, figures included, as text."""
    sheet = replay(project)
    results = ProjectResults(project.analyses, sheet.analysed)
    analyses = list(map(results.reported, project.analyses))
    with np.printoptions(threshold=10**6):
        return repr(outline(analyses, language, Study.of(project, sheet, "Ward")))
