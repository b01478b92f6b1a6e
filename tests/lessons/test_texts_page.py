"""The manual's table of the four texts names what the product really shows."""

import re
from functools import cache

import pytest

from analysis.core.options import changed, controls
from analysis.core.text import msg, render
from analysis.data.examples import EXAMPLES
from analysis.lessons import playgrounds
from analysis.procedures import registry
from tests.catalogue import ROOT

# The analyses of each text, with what their examples lack.
TEXTS = (
    {"selection": {}, "linear": {}, "penalised": {}, "functional_form": {}, "comparison": {}},
    {"linear": {}, "logistic": {}, "binary_relation": {}, "crosstab": {}, "functional_form": {}},
    {"mixed": {}},
    {"curve_alignment": {}, "curve_classification": {"repeats": 2}},
)
# In the builder's own widgets, in checks, and in a model of one measurement.
ELSEWHERE = (
    *("Form", "Centring", "Add interaction", "In level", "In slope", "In both"),
    *("Use Firth’s regression", "Fitted line"),
)


@cache
def names_in(key, **changes):
    procedure = registry.load(key)
    result = procedure.run(EXAMPLES[procedure.example].read(), changed(procedure.example_options, **changes))
    titled = (*result.sections, *result.blocks())
    options = (name for control in controls(procedure.options).values() for name in (control.label, control.group))
    return [*(each.title for each in titled if hasattr(each, "title")), *filter(None, options)]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_each_name_is_in_an_analysis_of_its_text(language):
    page = (ROOT / "docs" / "manual" / language / "texts.md").read_text(encoding="utf-8")
    common = [*(entry.title for entry in registry.ENTRIES), *playgrounds.TITLES.values(), *map(msg, ELSEWHERE)]
    for section, analyses in zip(page.split("\n## ")[1:], TEXTS, strict=True):
        names = [*common, *(name for key, changes in analyses.items() for name in names_in(key, **changes))]
        shown = "\n".join(render(name, language) for name in names).casefold()
        cited = [name for path in re.findall(r"\*\*(.+?)\*\*", section) for name in path.split(" ▸ ")]
        assert len(cited) > 10 and [name for name in cited if name.casefold() not in shown] == []
