"""French as a clinician writes it."""

import re

import pytest

from analysis.data import steps
from analysis.data.example_labels import in_language
from analysis.data.examples import EXAMPLES
from analysis.data.project import Project, replay
from analysis.reports.items import Contents, Paragraph, TableItem
from analysis.reports.outline import outline
from tests.reports.thesis import ANALYSES, reported, thesis


def test_no_category_is_written_as_an_equation_and_no_effect_as_odds():
    interaction = "logistic", {"outcome": "low", "terms": ["age", "smoke", ["age", "smoke"]]}
    analyses, _ = reported(in_language(thesis((*ANALYSES[:5], ANALYSES[7], interaction)), "fr"))
    said = []
    for item in outline(analyses, "fr").items:
        if not isinstance(item, Contents):
            said.append(item.text if isinstance(item, Paragraph) else item.caption.text)
        if isinstance(item, TableItem):
            said += [*item.table.header, *(row.cells[0] for row in item.table.rows)]
    assert any("Tabagisme (Oui vs Non)" in each for each in said)
    assert [each for each in said if re.search(r"=\s(Oui|Non|Blanche)|la cote de|Smoking", each)] == []


@pytest.mark.parametrize(
    ("choices", "middle"),
    [
        ({"language": "fr", "worded": True}, "[18,5 ; 25["),
        ({"language": "fr", "worded": True, "ties_below": True}, "]18,5 ; 25]"),
        ({"worded": True}, "18.5 to <25"),
        ({"language": "fr"}, "18,5 – < 25"),
    ],
)
def test_a_class_is_written_as_an_interval_unless_an_earlier_project_named_it(choices, middle):
    cut = steps.Derive(name="group", rule=steps.Cut(source="age", thresholds=(18.5, 25), **choices))
    assert replay(Project(EXAMPLES["lbw"].read(), steps=(cut,))).table["group"].levels[1].label == middle


def test_categories_that_a_formula_quotes_keep_their_language():
    smokers = steps.SetFilter(name="Smokers", formula='smoke = "Yes"')
    table = replay(in_language(Project(EXAMPLES["lbw"].read(), "lbw.csv", steps=(smokers,)), "fr")).analysed
    assert (len(table), table["smoke"].title) == (74, "Tabagisme")
