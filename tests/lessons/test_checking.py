import random

import pytest

from analysis.core.errors import Refusal
from analysis.core.number_format import format_number
from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis
from analysis.lessons.checking import Expected, difference
from analysis.lessons.lesson import Cell, LessonStep
from analysis.procedures import registry

RATIO, SHARE, SLOPE = Expected("2.69", 2.6903), Expected("65.7%", 23 / 35), Expected("−0.6811", -0.68112)


@pytest.mark.parametrize(
    ("expected", "verdict", "answers"),
    [
        (RATIO, "right", ["2.69", "2,69", " 2,7 ", "2.690", "2.6900", "+2.69"]),
        (RATIO, "right", ["OR = 2,69", "OR: 2.69", "exp(β) ≈ 2.7", "2.69 times"]),
        (Expected("0.290", 0.2904), "right", ["p = 0,29", "p=.29", "P = 0.290"]),
        (Expected("0.290", 0.2904), "not_a_number", ["p < 0.29", "p ="]),
        (RATIO, "wrong", ["2.6", "2.68", "-2.69", "269", "26.9", "2"]),
        (RATIO, "too_rough", ["3"]),
        (RATIO, "not_a_number", ["about 3", "2.6.9", "nan", "inf", "1e999", "9" * 50, ""]),
        (SHARE, "right", ["65.7", "65,7 %", "66%", "66", "0.657", ",66"]),
        (SHARE, "wrong", ["0.657%", "34.3", "65"]),
        (SLOPE, "right", ["-0.68", "−0,681"]),
        (SLOPE, "wrong", ["0.68"]),
        (Expected("<\u00a00.001", 2e-7), "right", ["<0.001", "< 0,001", "p < 0,001"]),
        (Expected("9,885", 9885.4), "right", ["9,885", "9 885", "9885", "9,885.4", "9885,4 g"]),
        (Expected("#188", None), "right", ["188", "#188"]),
        (Expected("188", None), "wrong", ["187", "18"]),
    ],
)
def test_verdicts(expected, verdict, answers):
    assert {answer: expected.judge(answer) for answer in answers} == dict.fromkeys(answers, verdict)


def test_two_digits_are_enough_and_a_tenth_off_is_never_right():
    draw = random.Random(1)
    for _ in range(300):
        value = draw.choice((-1, 1)) * 10 ** draw.uniform(-3, 2)
        expected = Expected(format_number(value, "number", "en"), value)
        assert expected.judge(f"{value:.2g}".replace("1e+02", "100").replace(".", ",")) == "right", value
        assert expected.judge(format_number(value * 1.1, "number", "fr")) != "right", value


def left_to_do(asked, shown, procedure="logistic"):
    left = difference(
        LessonStep(title="", analysis="logistic", options=asked), Analysis(id="", procedure=procedure, options=shown)
    )
    return left and render(left)


def test_the_order_of_terms_and_unnamed_options_are_free():
    asked = {"outcome": "low", "terms": ["smoke", "age", ["smoke", "age"]], "method": "ml"}
    shown = {"outcome": "low", "terms": ["age", "smoke", ["age", "smoke"]], "crude": True}
    assert left_to_do(asked, shown) is None
    assert "logistic regression" in left_to_do(asked, {}, "linear")
    assert "“Explanatory variables”" in left_to_do(asked, shown | {"terms": ["age", "smoke"]})
    assert "“Method”" in left_to_do(asked, shown | {"method": "firth"})
    assert "“age”" in left_to_do(asked | {"variables": {"age": {}}}, shown | {"variables": {"age": {"center": 30}}})


@pytest.fixture(scope="module")
def read():
    table, procedure = EXAMPLES["lbw"].read(), registry.load("logistic")
    result = procedure.run(table, from_json(procedure.options, {"outcome": "low", "terms": ["race", "smoke"]}))
    return lambda **cell: Expected.of(Cell(**cell), result, table)


def test_cells_go_by_key_or_by_title_in_either_language(read):
    # R: exp(coef(glm(low ~ factor(race) + smoke, binomial, MASS::birthwt)))
    assert read(table="effects", row="smoke", level=1, column="estimate").number == pytest.approx(3.0526, abs=1e-4)
    assert read(table="odds ratios", row="race", level=2, column="Odds ratio").printed == "2.96"
    assert read(table="Tests d'adéquation", row="Hosmer", column="ddl") == read(table="fit_tests", row=2, column="df")
    assert read(table="effects", largest="estimate", column="term").printed == "Yes"


@pytest.mark.parametrize(
    "wrong", [{"table": "ratios"}, {"table": "forest"}, {"column": "OR"}, {"row": "lwt"}, {"row": 99}, {"level": 7}]
)
def test_a_cell_that_is_not_there_is_refused(read, wrong):
    with pytest.raises(Refusal):
        read(**{"table": "effects", "row": "smoke", "level": 1, "column": "estimate"} | wrong)
