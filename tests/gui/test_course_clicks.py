"""Parts of the logistic regression course, done by clicking."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from PySide6.QtWidgets import QFileDialog, QLineEdit

from analysis.data.table import make_table
from gui.importing.preview import PreviewDialog
from tests.running import BIRTHS, column, layer_named, row_named


def seen(user, key):
    assert user.block(key).isVisible()
    return user.window.result[key]


def test_the_relation_leads_to_the_logistic_model(user):
    user.open_example("coronary")
    user.menu("Describe", "Yes/no outcome against a measurement: see the relation")
    user.assign("outcome", "chd")
    user.assign("measurement", "age")
    user.click(user.builder.editors["linear"].box)
    assert layer_named(seen(user, "relation"), "Linear fit").y.min() < 0
    assert "a risk below 0 or above 1" in user.words()
    user.screenshot("course-relation")
    user.choose(user.builder.editors["scale"].chooser, "Logit")
    line = layer_named(seen(user, "relation"), "Logistic fit")
    slope = np.diff(line.y) / np.diff(line.x)
    user.press("Fit the logistic regression")
    assert slope == pytest.approx(column(user.wait()["coefficients"], "estimate")[1])


def test_a_cross_table_by_stratum(user):
    user.open_example("lbw")
    user.menu("Describe", "Two categorical variables: cross-table")
    user.assign("rows", "smoke")
    user.assign("columns", "low")
    assert row_named(seen(user, "measures"), "Risk ratio")["estimate"] == pytest.approx((30 / 74) / (29 / 115))
    user.assign("strata", "race")
    assert "from 2.02 to 3.09" in (user.wait() and user.words())
    user.screenshot("course-crosstab")


def test_table_one_takes_codes_as_categories_in_one_click(user):
    user.open_table(make_table(**BIRTHS))
    user.menu("Describe", "Who was studied: Table 1")
    user.assign("describe", "age", "lwt", "race", "smoke")
    user.assign("group", "low")
    user.click(user.builder.editors["tests"].box)
    user.wait()
    user.press("Treat as categories")
    assert column(seen(user, "table_one"), "group1_n") == [23, 11, 25, 30]
    user.screenshot("course-table-one")


def test_a_paired_test(user):
    user.open_example("sleep")
    user.menu("Describe", "A measurement across groups: compare groups (t test, ANOVA)")
    user.choose(user.builder.editors["design"].chooser, "Paired, in rows")
    for field, name in (("outcome", "extra"), ("group", "group"), ("pair", "ID")):
        user.assign(field, name)
    assert seen(user, "tests").rows[0]["statistic"] == pytest.approx(4.0621, abs=1e-4)
    user.screenshot("course-paired")


def test_a_cut_off_in_the_markers_own_units(user):
    user.open_example("lbw")
    user.menu("Describe", "A measurement as a test: ROC curve and cut-off")
    user.assign("outcome", "low")
    user.assign("marker", "lwt")
    user.type(user.builder.editors["cutoff"].input, "100")
    assert user.wait()["classification"].rows[0]["total"] == (BIRTHS.lwt <= 100).sum()
    user.screenshot("course-biomarker")


def test_a_contrast_without_algebra(user):
    user.open_example("lbw")
    user.analyse("logistic", {"outcome": "low", "terms": ["age", "smoke"]})
    editor = user.unfold("contrasts")
    user.press("Add a comparison")
    user.choose(editor.cards[0].variables.rows["smoke"].mode, "Differs")
    user.choose(editor.cards[0].variables.rows["age"].mode, "Higher in A by")
    user.type(editor.cards[0].variables.rows["age"].increase, "1")
    known = smf.logit("low ~ age + smoke", BIRTHS).fit(disp=0).params
    assert seen(user, "contrast_1").rows[0]["estimate"] == pytest.approx(np.exp(known["age"] + known["smoke"]))


def test_validation_by_bootstrap_and_on_a_file_that_is_then_deleted(user, tmp_path):
    fitted, others = (BIRTHS[BIRTHS.id % 2 == side] for side in (0, 1))
    others.to_csv(path := tmp_path / "others.csv", index=False)
    user.open_table(make_table(**fitted))
    user.analyse("logistic", {"outcome": "low", "terms": ["age", "lwt", "smoke"]})
    user.block("optimistic")
    user.press("Correct by bootstrap")
    assert seen(user, "bootstrap").rows[0]["optimism"] > 0
    user.screenshot("course-bootstrap")
    user.unfold("external")
    user.press("Choose a file…")
    user.type(user.window.findChild(QFileDialog).findChild(QLineEdit, "fileNameEdit"), str(path))
    user.wait()
    user.window.findChild(PreviewDialog).accept()
    user.wait()
    path.unlink()
    user.type(user.builder.editors["bootstrap"].input, "")
    risks = smf.logit("low ~ age + lwt + smoke", fitted).fit(disp=0).predict(others)
    assert row_named(seen(user, "external"), "Brier")["estimate"] == pytest.approx(((risks - others.low) ** 2).mean())
    user.screenshot("course-external")
    user.press("Remove the external data")
    assert "external" not in [block.key for block in user.wait().blocks()]
