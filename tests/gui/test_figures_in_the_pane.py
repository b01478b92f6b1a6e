"""A figure in the pane is whole, and follows the journal's style."""

import numpy as np

from analysis.data.table import make_table
from gui.project.report_settings import change_report

LONG = "obstruction of the bowel at diagnosis"


def forest(user):
    random = np.random.default_rng(1)
    terms = {name: random.integers(0, 2, 200) for name in (LONG, *"abcdefghijkl")}
    user.open_table(make_table(y=random.integers(0, 2, 200), **terms))
    user.analyse("logistic", {"outcome": "y", "terms": list(terms)})
    return user.block("forest").figure.canvas


def test_a_plot_that_shortens_once_it_has_its_width_keeps_its_last_rows_and_its_axis(user):
    canvas = forest(user)
    assert canvas.viewport().size() == canvas.size()
    assert canvas.plots[0].area.bottom() < canvas.height()


def test_the_journals_style_reaches_the_screen(user):
    canvas = forest(user)
    change_report(user.window.document, journal="lancet")
    user.wait()
    assert "·" in canvas.ink.words(canvas.plots[0].figure.beside.rows[0]["_effect"])
