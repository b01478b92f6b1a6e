"""What a printed figure must not lose or misread."""

import re

import numpy as np

from analysis.reports.figure_edits import Print
from analysis.results.figure import Axis, Figure, Line, Note
from gui.plots.printing import save_figure

DAYS = np.array([0.0, 3650.0])


def words_in(figure, path):
    save_figure(Print(figure, 6, font_pt=9), path, "en")
    return [each.strip() for each in re.findall(r"<text[^>]*>([^<]*)", path.read_text(encoding="utf-8"))]


def test_a_narrow_figure_keeps_every_digit_of_its_note(qapp, tmp_path):
    note = "Treated vs untreated: subdistribution hazard ratio 0.89, 95% CI 0.60 to 1.34, over the whole follow-up"
    figure = Figure("curves", "", Axis(), Axis(), (Line(DAYS, DAYS), Note((note,))))
    assert note in " ".join(words_in(figure, tmp_path / "figure.svg"))


def test_days_are_labelled_in_years(qapp, tmp_path):
    years = Axis(limits=(0, 3650), step=5 * 365, per=365)
    figure = Figure("curves", "", years, Axis(ticks=()), (Line(DAYS, DAYS),))
    assert list(filter(None, words_in(figure, tmp_path / "figure.svg"))) == ["0", "5", "10"]
