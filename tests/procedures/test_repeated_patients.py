import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.options import to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from tests.running import cells, notice, run

SLEEP = pd.read_csv(EXAMPLES["sleepstudy"].path).sample(frac=1, random_state=1)
SLEEP["arm"] = SLEEP.Subject % 2
OPTIONS = {"outcome": "Reaction", "group": "arm", "id": "Subject", "summary": "mean"}


def replies(table, key="compare_groups", **options):
    with pytest.raises(Refusal, match="“Subject”, these 180 rows are 18 patients") as asked:
        run(key, table, **options)
    return {render(reply.label): reply for reply in asked.value.replies}


def test_a_value_written_on_one_row_is_the_patients():
    nan = np.nan
    table = make_table(id=[1, 1, 2, 2, 3, 4, 4], age=[50, nan, nan, 60, nan, 70, 70], arm=[nan, 0, 1, nan, 1, nan, nan])
    result = run("table_one", table, describe=["age"], group="arm", id="id", variables={"age": {"type": "continuous"}})
    age, missing = result["table_one"].rows
    assert (age["all_median"], missing["all_missing"]) == (55, 1)
    assert cells(vars(result.flow), "available", "used") == [7, 3]
    assert cells(vars(result.flow.patients), "available", "used", "missing") == [4, 3, (("arm", 1),)]


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("compare_groups", {"outcome": "Reaction", "group": "Days"}),
        ("correlation", {"measurements": ["Reaction", "Days"]}),
        ("table_one", {"describe": ["Reaction"], "group": "Days"}),
    ],
)
def test_no_answer_leaves_a_single_visit_to_compare(key, options):
    assert not [each for each in replies(make_table(**SLEEP), key, id="Subject", **options) if "by Days" in each]


@pytest.mark.parametrize("reply", ["first row, by Days", "last row, by Days", "mean"])
def test_each_answer_takes_one_value_from_each_patient(reply):
    table = make_table(**SLEEP)
    options = replies(table, **OPTIONS)[f"Take each patient’s {reply}"].options
    each = SLEEP.sort_values("Days").groupby(["arm", "Subject"]).Reaction.agg(reply.split()[0])
    result = run("compare_groups", table, **to_json(options))
    assert result["tests"].rows[0]["p"] == pytest.approx(stats.ttest_ind(each[0], each[1], equal_var=False).pvalue)
    assert result.flow.used == 18 and "counted once" in render(result.methods[0])


def test_counting_rows_is_said_and_a_regression_is_offered():
    table = make_table(**SLEEP)
    *_, model, rows = replies(table, **OPTIONS).values()
    counted = run("compare_groups", table, **to_json(rows.options))
    assert counted.flow.used == 180 and notice(counted, "repeated_ids")
    assert run(model.analysis, table, **to_json(model.options)).flow.used == 180


def test_a_patient_cannot_be_in_several_pairs():
    table = make_table(**SLEEP.assign(late=SLEEP.Days % 2, pair=SLEEP.Subject * 10 + SLEEP.Days // 2))
    with pytest.raises(Refusal, match="several pairs"):
        run("compare_groups", table, design="paired_rows", outcome="Reaction", group="late", pair="pair", id="Subject")


@pytest.mark.parametrize(
    ("key", "grouping"), [("mixed", {"random": [{"group": "ward"}]}), ("gee", {"model": "linear", "cluster": "Days"})]
)
def test_a_grouping_that_ignores_patients_is_flagged_and_mended(key, grouping):
    table = make_table(**SLEEP.assign(ward=SLEEP.Subject % 5))
    model = {"outcome": "Reaction", "terms": ["arm"], "id": "Subject", **grouping}
    (remedy,) = notice(run(key, table, **model), "repeated_ids").actions
    assert not notice(run(key, table, **to_json(remedy.options)), "repeated_ids")


def test_copies_of_each_patient_do_not_narrow_a_models_accuracy():
    random = np.random.default_rng(0)
    x = random.normal(size=150)
    columns = {"id": np.arange(150), "x": x, "y": 1 * (x > random.logistic(size=150))}
    once, copied = (
        run(
            "logistic",
            make_table(**{name: np.repeat(values, n) for name, values in columns.items()}),
            outcome="y",
            terms=["x"],
            id="id",
            # Left to the data, the copies would simply be dropped.
            **{"errors": "cluster", "cluster": "id"} if n > 1 else {},
        )
        for n in (1, 4)
    )
    for first, second in zip(*([each["auc"].rows[0], *each["accuracy"].rows] for each in (once, copied)), strict=True):
        assert cells(second, "estimate", "low", "high") == pytest.approx(
            cells(first, "estimate", "low", "high"), rel=0.003
        )
    assert len(copied["fit_tests"].rows) == 1
    assert not any("Hosmer" in render(line) for line in copied.methods)


def test_a_value_typed_at_one_visit_leaves_each_patient_counted_once_under_imputation():
    random = np.random.default_rng(0)
    age, y = random.normal(60, 10, 60), random.integers(0, 2, 60)
    age[:8] = np.nan
    typed_once = np.where(np.arange(3) == random.integers(0, 3, (60, 1)), age[:, None], np.nan).ravel()
    visits = make_table(id=np.arange(60).repeat(3), y=y.repeat(3), age=typed_once)
    once, repeated = (
        run("logistic", table, outcome="y", terms=["age"], id="id", imputations=4)
        for table in (make_table(id=np.arange(60), y=y, age=age), visits)
    )
    assert repeated.flow.used == 60
    keys = "estimate", "low", "high"
    assert cells(repeated["effects"].rows[0], *keys) == pytest.approx(cells(once["effects"].rows[0], *keys))
