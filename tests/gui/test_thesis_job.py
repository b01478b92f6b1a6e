"""A resident's thesis in French, by clicks: from an untidy workbook to a Word report, then next month's workbook."""

from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import statsmodels.formula.api as smf
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from tests.gui.user import PATIENCE_MS
from tests.reports.reading import paragraphs_of, tables_of

HEADER = ["N° patiente", "Date d'inclusion", "Âge", "Poids (kg)", "Taille (cm)", "ATCD fracture", "Fracture mère"]
HEADER += ["Aide des bras", "Tabac", "Risque perçu", "Fracture à 1 an"]
RISKS = {"Less": "Moindre", "Same": "Identique", "Greater": "Supérieur"}
OUTCOME = HEADER[-1]
CANDIDATES = ("Âge", "IMC", *HEADER[5:-1], "Vitamine D (nmol/L)")
EXCLUSIONS = (("Date d'inclusion", "≥", "01/02/2024"), ("Âge", "<", "90"), ("N° patiente", "≠", "P0341"))


def cohort(path):
    """GLOW as it truly is, with the gaps that the workbook spells ND and 999, and a vitamin D made up for it."""
    women = pd.read_csv(path).sample(frac=1, random_state=1).reset_index(drop=True)
    women["vitamin"] = np.random.default_rng(1).lognormal(3.9, 0.55, len(women)).round(1)
    women.loc[women.index % 41 == 7, "weight"] = np.nan
    women.loc[women.index % 53 == 9, "height"] = np.nan
    women.loc[women.index % 67 == 3, "momfrac"] = None
    return women


def write_workbook(women, path):
    def answer(word, row):
        spellings = {"Yes": ("Oui", "Oui", "oui", "OUI", "Oui "), "No": ("Non", "Non", "Non", "non", "NON")}
        return spellings[word][row % 5] if word in spellings else "ND"

    book = openpyxl.Workbook()
    patients, laboratory = book.active, book.create_sheet("Biologie")
    patients.title = "Patientes"
    for row in (["Thèse : fractures après la ménopause"], ["Recueil du service de rhumatologie"], [], HEADER):
        patients.append(row)
    laboratory.append(["N° patiente", "Vitamine D (nmol/L)"])
    for woman in women.itertuples():
        row, day = woman.sub_id, datetime(2024, 1, 8) + timedelta(woman.sub_id)
        weight = "ND" if np.isnan(woman.weight) else woman.weight if row % 9 else str(woman.weight).replace(".", ",")
        height = 999 if np.isnan(woman.height) else woman.height
        history = [answer(word, row) for word in (woman.priorfrac, woman.momfrac, woman.armassist, woman.smoke)]
        measured = [f"P{row:04}", day if row % 4 else f"{day:%d/%m/%Y}", woman.age, weight, height]
        patients.append([*measured, *history, RISKS[woman.raterisk], answer(woman.fracture, row)])
    for woman in women[women.sub_id % 25 > 0].sort_values("sub_id").itertuples():
        laboratory.append([f"P{woman.sub_id:04}", "<15" if woman.vitamin < 15 else woman.vitamin])
    book.save(path)
    return path


def dialog_of(user):
    user.wait()
    return QApplication.activeModalWidget()


def pick(user, path):
    user.type(dialog_of(user).findChild(QLineEdit, "fileNameEdit"), str(path))
    preview = dialog_of(user)
    user.screenshot(f"thesis-{path.stem}-{preview.sheet.currentText()}")
    user.press("Importer", preview)


def confirm(user, name):
    dialog = dialog_of(user)
    user.screenshot(f"thesis-{name}")
    user.click(dialog.ok)
    user.wait()


def prepare(user, workbook):
    user.press("Ouvrir un fichier…")
    pick(user, workbook)
    user.wait()
    user.menu("Données", "Joindre une seconde feuille…")
    pick(user, workbook)
    confirm(user, "join")
    user.menu("Données", "Calculer par une formule…")
    dialog = dialog_of(user)
    QTest.keyClicks(dialog.name, "IMC")
    for name, following in (("Poids (kg)", " / ("), ("Taille (cm)", " / 100)^2")):
        user.click_item(dialog.editor.variables, name, double=True)
        QTest.keyClicks(dialog.editor.edit, following)
    confirm(user, "formula")
    for name, test, value in EXCLUSIONS:
        user.menu("Données", "Filtrer les lignes…")
        condition = dialog_of(user).rows[0]
        user.choose(condition.variable, name)
        user.choose(condition.test, test)
        QTest.keyClicks(condition.value, value)
        confirm(user, "filter")


def double_click(user, *names):
    user.wait()
    user.add(*names)
    user.wait()


def analyse(user):
    user.menu("Décrire", "Qui a été étudié\u00a0: tableau 1")
    double_click(user, *CANDIDATES)
    user.assign("group", OUTCOME)
    user.wait()
    user.press("Préciser «\u00a0Taille (cm)\u00a0»…")
    user.press("Cela signifie «\u00a0manquant\u00a0»", dialog_of(user))
    user.wait()
    user.press("Préciser «\u00a0Vitamine D (nmol/L)\u00a0»…")
    QTest.keyClicks(dialog_of(user).fields["<15"], "7,5")
    user.press("Appliquer", dialog_of(user))
    user.screenshot("thesis-table-one")
    user.wait()
    user.menu("Modéliser", "Quelles variables garder\u00a0: sélection guidée")
    double_click(user, OUTCOME, *CANDIDATES)
    assert [notice.code for notice in user.wait().notices if notice.level == "warning"] == ["common_rows"]
    user.screenshot("thesis-selection")
    user.block("progress")
    user.press("Ouvrir le modèle final")
    assert user.block("delta_chi2").figure.isVisible()
    user.screenshot("thesis-diagnostics")


def export(user, path):
    user.menu("Fichier", "Exporter un rapport…")
    dialog = dialog_of(user)
    user.wait()
    user.press("Exporter…", dialog)
    with user.qtbot.waitSignal(dialog.exported, timeout=PATIENCE_MS):
        user.type(dialog.findChild(QLineEdit, "fileNameEdit"), str(path))
    user.press("Fermer", dialog)
    return path


def french(number, digits):
    return f"{number:.{digits}f}".replace(".", ",")


def check_report(path, women):
    kept = women[(women.sub_id >= 24) & (women.age < 90) & (women.sub_id != 341)]
    vitamin = kept.vitamin.where(kept.vitamin >= 15, 7.5)[kept.sub_id % 25 > 0]
    model = smf.logit("I(1 * (fracture == 'Yes')) ~ priorfrac + age + momfrac + armassist", kept).fit(disp=False)
    tables = tables_of(path)
    table_one = {row[0].split(",")[0]: row[1] for row in tables[0]}
    bmi = kept.weight / (kept.height / 100) ** 2
    assert table_one["IMC"] == f"{french(bmi.mean(), 1)} ({french(bmi.std(), 1)})"
    assert table_one["Vitamine D (nmol/L)"].startswith(french(vitamin.median(), 1))
    assert tables[0][-1][1] == str(len(kept) - len(vitamin))
    ratios = next(table for table in tables if table[0][1] == "Odds ratio")
    expected = np.exp(model.params[["priorfrac[T.Yes]", "momfrac[T.Yes]", "armassist[T.Yes]"]])
    assert [row[1] for row in ratios if row[0] == "Oui"] == [french(ratio, 2) for ratio in expected]
    words = str(paragraphs_of(path)) + str(tables)
    assert f"La base comptait {len(women)} " in words and f"l’étude a porté sur {len(kept)} " in words
    assert "P0341" not in words


def test_from_the_workbook_to_the_report_and_again_next_month(user, outside, tmp_path):
    women = cohort(outside("glow500"))
    user.menu("View", "Language", "Français")
    user.wait()
    prepare(user, write_workbook(women[:460], tmp_path / "mars.xlsx"))
    analyse(user)
    check_report(export(user, tmp_path / "mars.docx"), women[:460])

    user.menu("Données", "Remplacer les données…")
    april = write_workbook(women.sort_values("sub_id"), tmp_path / "avril.xlsx")
    user.type(dialog_of(user).findChild(QLineEdit, "fileNameEdit"), str(april))
    assert not dialog_of(user).problems.isVisible()
    confirm(user, "replace")
    check_report(export(user, tmp_path / "avril.docx"), women)
