"""Presses the buttons that the tests' own analyses offer: `pytest -p tests.benchmarks.every_button tests/procedures`.

Random data seldom raise a given check, whereas each check has a test that does. A button must lead to a result that can
be written in French, or to a refusal; the refusals, and the buttons never offered, are listed at the end.
"""

from collections import Counter, defaultdict

import pytest

import analysis
from analysis.core.errors import Refusal
from analysis.core.options import from_json, to_json
from analysis.core.text import render
from analysis.data.sheet import Sheet
from analysis.procedures import registry
from analysis.procedures.base import Procedure
from analysis.reports.text import result_text
from analysis.results.outputs import OpenData, Prepare, SaveHandouts
from tests.gui.stress.reach import Tally, written_texts
from tests.running import offered

PRESSES_FOR_AN_ANALYSIS = 2

buttons, pressed, refusals = Tally(written_texts(analysis, "Action", 0)), Counter(), defaultdict(set)


def press(procedure, table, action):
    if isinstance(action, OpenData):
        assert len(action.make(table))
    elif isinstance(action, SaveHandouts):
        assert action.make()
    else:
        table = Sheet(table).replayed(action.steps).analysed if isinstance(action, Prepare) else table
        target = registry.load(action.analysis) if action.analysis else procedure
        result_text(target.run(table, from_json(target.options, to_json(action.options))), "fr")


@pytest.fixture(autouse=True)
def pressing_afterwards():
    seen, run = [], Procedure.run

    def watched(procedure, table, options):
        try:
            result = run(procedure, table, options)
        except Refusal as refusal:
            seen.extend((procedure, table, reply) for reply in refusal.replies)
            raise
        seen.extend((procedure, table, action) for action in offered(result))
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Procedure, "run", watched)
        yield
    for procedure, table, action in seen:
        label = getattr(action.label, "template", "a text of the user’s")
        if pressed[label, procedure.options] < PRESSES_FOR_AN_ANALYSIS:
            pressed[label, procedure.options] += 1
            buttons.note(label)
            try:
                press(procedure, table, action)
            except Refusal as refusal:
                refusals[label].add(f"{procedure.options.__name__}: {render(refusal.message)}")


def pytest_terminal_summary(terminalreporter):
    lines = [f"“{label}” is refused. {why}" for label, whys in refusals.items() for why in sorted(whys)]
    terminalreporter.write_line("\n".join([buttons.described("Buttons"), f"{pressed.total()} presses", *lines]))
