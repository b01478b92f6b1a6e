from dataclasses import replace

from analysis.design.sample import Flow
from analysis.results.fields import N
from analysis.results.figure import Axis, Figure
from analysis.results.result import Answer, Result, Section, Sentences
from analysis.results.table import ResultTable


def table(key, rows=({"n": 1},), personal=False):
    return ResultTable(key, key, (N,), rows, personal=personal)


RESULT = Result(
    "",
    Flow((), 1, 1),
    (
        Section("", (table("folded"),), folded=True),
        Section("", (table("empty", ()), table("patients", personal=True), Figure("plot", "", Axis(), Axis(), ()))),
        Section("", (table("first"), table("second"), Sentences("silent", ()), Sentences("reading", ("So.",)))),
    ),
)


def keys(answer):
    return [block.key for block in replace(RESULT, answer=answer).main_blocks]


def test_the_answer_is_the_first_of_each_kind_that_is_open_and_says_something():
    assert keys(Answer()) == keys(Answer(table="absent")) == ["reading", "first", "plot"]


def test_a_procedure_names_other_blocks_or_none():
    assert keys(Answer(table="folded", figure=None)) == ["reading", "folded"]
