"""A thesis of twelve typical analyses, on the births example with exclusions, gaps and corrections."""

import numpy as np

from analysis.data import steps
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, Project, replay
from analysis.reports.project_results import ProjectResults
from analysis.reports.study import Study

ANALYSES = (
    ("table_one", {"describe": ["age", "kg", "race", "low", "ht", "ui", "age_group"], "group": "smoke", "tests": True}),
    ("crosstab", {"rows": "smoke", "columns": "low"}),
    ("crosstab", {"rows": "ht", "columns": "low"}),
    ("compare_groups", {"outcome": "bwt", "group": "smoke"}),
    ("compare_groups", {"outcome": "bwt", "group": "race"}),
    ("correlation", {"measurements": ["bwt", "kg"]}),
    ("biomarker", {"outcome": "low", "marker": "kg"}),
    ("linear", {"outcome": "bwt", "terms": ["age_group", "kg", "smoke", "ui"]}),
    ("crude_adjusted", {"model": "logistic", "outcome": "low", "terms": ["smoke", "race", "ht"]}),
    ("logistic", {"outcome": "low", "terms": ["age", "kg", "race", "smoke", "ht", "ui"]}),
    ("logistic", {"outcome": "ui", "terms": ["age", "smoke"]}),
    ("linear", {"outcome": "kg", "terms": ["age", "race"]}),
)


def thesis(analyses=ANALYSES, **report):
    births = EXAMPLES["lbw"].read()
    taken = (
        steps.SetId(name="id"),
        steps.DeleteRows(rows=(3, 40), reason="consent withdrawn"),
        steps.EditCells(name="lwt", rows=tuple(np.arange(5, 180, 25).tolist()), values=(None,)),
        steps.EditCells(name="age", rows=(7, 9, 11), values=(None, None, 24.0)),
        steps.Derive(name="kg", rule=steps.Formula(text="lwt * 0.4536")),
        steps.Describe(name="kg", changes=steps.Description(label=births["lwt"].label, unit="kg")),
        steps.Derive(name="age_group", rule=steps.Cut(source="age", thresholds=(20, 30), worded=True)),
        steps.SetFilter(name="At most 3 visits", formula="ftv <= 3"),
    )
    chosen = tuple(Analysis(id=f"a{n}", procedure=key, options=options) for n, (key, options) in enumerate(analyses))
    return Project(births, "lbw.csv", steps=taken, analyses=chosen, report=report)


def reported(project):
    """Its analyses, and its study."""
    sheet = replay(project)
    results = ProjectResults(project.analyses, sheet.analysed)
    return list(map(results.reported, project.analyses)), Study.of(project, sheet, "Thesis")
