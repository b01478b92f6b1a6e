"""A class's marks, and one student's answers, as tables."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from analysis.core.text import Text, compose, joined, msg
from analysis.lessons.marking import Marked, Marks, Script
from analysis.lessons.sampling import student_key
from analysis.results.table import STRONG, Absent, Field, ResultTable, Row


def marks_table(marks: Marks) -> ResultTable:
    """A row for each script, in order, then the class's."""
    count = len(marks.lesson.questions)
    fields = (
        Field("student", msg("Student"), "text"),
        Field("found", msg("Right, of {count}", count=count), "short"),
        Field("first", msg("At the first try"), "short"),
        *(Field(f"q{number}", compose("Q{number}", number=number), "text") for number in range(1, count + 1)),
        Field("remarks", msg("Remarks"), "text"),
        Field("file", msg("File"), "text"),
    )
    rows = [_row(script, marks) for script in marks.scripts]
    if any(script.questions for script in marks.scripts):
        rows.append(_mean_row([script for script in marks.scripts if script.questions], marks))
    note = msg("✓ 2: right at the second try. ✗ 2: two tries, both wrong. Shown: the student asked for the answer.")
    return ResultTable("marks", marks.lesson.title, fields, rows, notes=(note, *_questions(marks)))


def _questions(marks: Marks) -> list[str]:
    plain = (step.question.replace("**", "").replace("`", "") for step in marks.lesson.questions)
    return [f"Q{number}. {question}" for number, question in enumerate(plain, 1)]


def _mean_row(scripts: list[Script], marks: Marks) -> Row:
    """A name counts once, however many hand-ins bear it."""
    names = [student_key(script.student) for script in scripts]
    counts = Counter(names)

    def mean(values: Iterable[float]) -> float:
        return fmean(values, [1 / counts[name] for name in names])

    rows, questions = (
        [_row(script, marks) for script in scripts],
        zip(*(each.questions for each in scripts), strict=True),
    )
    return {
        "student": msg("Mean of the class"),
        STRONG: True,
        **{key: round(mean(row[key] for row in rows), 1) for key in ("found", "first")},
        **{
            f"q{number}": compose("{share:.0%}", share=mean(each.found for each in answers))
            for number, answers in enumerate(questions, 1)
        },
    }


def _row(script: Script, marks: Marks) -> Row:
    row = {
        "student": script.student,
        "remarks": joined(" ", script.remarks),
        "file": script.path.relative_to(marks.folder).as_posix(),
    }
    if not script.questions:
        return row
    return {
        **row,
        "found": sum(each.found for each in script.questions),
        "first": sum(each.found and len(each.tries) == 1 for each in script.questions),
        **{f"q{number}": _outcome(each) for number, each in enumerate(script.questions, 1)},
    }


def _outcome(marked: Marked) -> Text | Absent:
    if marked.revealed:
        return msg("Shown")
    return f"{'✓' if marked.found else '✗'}\u00a0{len(marked.tries)}" if marked.tries else Absent("—")


def answers_table(marks: Marks, script: Script) -> ResultTable:
    fields = (
        Field("question", msg("Question"), "text"),
        Field("expected", msg("Right answer"), "text"),
        Field("tries", msg("Answers given"), "text"),
        Field("outcome", msg("Result"), "text"),
    )
    rows = [
        {
            "question": question,
            "expected": marked.expected,
            "tries": " → ".join(marked.tries),
            "outcome": _outcome(marked),
        }
        for question, marked in zip(_questions(marks), script.questions, strict=False)
    ]
    return ResultTable("answers", script.student, fields, rows)
