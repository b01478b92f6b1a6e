"""From a ward's dates to a Kaplan–Meier figure and a table of hazard ratios, in French, by clicks."""

from datetime import date, timedelta

import numpy as np
from PySide6.QtWidgets import QApplication
from pytest import approx

from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from tests.gui.test_thesis_job import confirm, dialog_of, double_click, pick


def write_sheet(path):
    """The lung cancer study as dates. One more patient died before inclusion."""
    lung = read_table(EXAMPLES["lung"].path)
    lines = ["N° patient;Date d'inclusion;Date de décès;Dernières nouvelles;Sexe;Âge"]
    for row, (time, status, sex, age) in enumerate(
        np.transpose([lung[name].numbers for name in ("time", "status", "sex", "age")])
    ):
        start = date(2019, 1, 14) + timedelta(3 * row)
        end = f"{start + timedelta(time):%d/%m/%Y}"
        lines.append(
            f"P{row:03};{start:%d/%m/%Y};{end * (int(status) - 1)};{end};{'Femme' if sex == 2 else 'Homme'};{age:.0f}"
        )
    path.write_text("\n".join([*lines, "P999;20/06/2020;18/06/2020;18/06/2020;Homme;60"]), encoding="utf-8")
    return path


def test_from_dates_to_curves_and_hazard_ratios(user, tmp_path):
    user.menu("View", "Language", "Français")
    user.press("Ouvrir un fichier…")
    pick(user, write_sheet(tmp_path / "service.csv"))
    user.wait()
    user.menu("Survie", "Courbes de survie\u00a0: Kaplan–Meier, risques compétitifs")
    user.wait()
    user.screenshot("survival-invite")
    user.press("Définir le suivi à partir des dates…")
    dialog = dialog_of(user)
    user.screenshot("survival-question", dialog)
    assert "P999" in user.words(dialog) and not dialog.ok.isEnabled()
    user.choose(dialog.answers["backwards"], "Écarter ces patients")
    confirm(user, "follow-up")
    assert QApplication.activeModalWidget() is None
    double_click(user, "Sexe")
    result = user.wait()
    user.screenshot("survival-curves")
    # R: survdiff(Surv(time, status) ~ sex, lung); the medians are 426 and 270 days.
    assert result["tests"].rows[0]["statistic"] == approx(10.32674195)
    assert [row["median"] * 365.25 / 12 for row in result["groups"].rows] == approx([426, 270])
    assert user.block("curves").figure.isVisible()
    user.screenshot("survival-figure")
    user.press("Ajuster sur d’autres variables (Cox)")
    double_click(user, "Âge")
    man = user.wait().main_table.rows[2]
    user.screenshot("survival-cox")
    assert (1 / man["crude_estimate"], 1 / man["estimate"]) == approx((0.5880028, 0.598566), rel=1e-6)
    user.menu("Survie", "Hazard ratios\u00a0: modèles de Cox et de Fine et Gray")
    double_click(user, "Âge")
    assert user.wait()["concordance"]


def test_a_competing_event_is_ticked(user):
    user.open_example("pbc")
    user.analyse("survival")
    double_click(user, "status", "time", "sex")
    user.choose(user.builder.editors["event"].chooser, "Death")
    assert "competing_events" in [notice.code for notice in user.wait().notices]
    (box,) = user.builder.editors["competing"].boxes.values()
    user.click(box)
    user.type(user.unfold("at").input, "2000")
    # R: cmprsk::cuminc
    assert [row["estimate"] for row in user.wait()["at_times"].rows] == approx([0.2851868949, 0.4406430602])
    user.screenshot("survival-competing")
