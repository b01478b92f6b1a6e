import hashlib
import json
from dataclasses import replace
from datetime import datetime
from itertools import product
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.options import from_json, to_json
from analysis.core.text import render
from analysis.data import project_file
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, Project
from analysis.data.steps import SetId
from analysis.data.table import make_column
from analysis.lessons.checking import AnswerKey
from analysis.lessons.composing import instructions, step_at
from analysis.lessons.hand_in import MEMBER, Attempt, HandIn, Try, read_hand_in, save_hand_in
from analysis.lessons.lesson import Cell, Lesson, LessonStep
from analysis.lessons.mark_tables import marks_table
from analysis.lessons.marking import collect, mark
from analysis.lessons.reading import read_lesson, read_project
from analysis.lessons.sampling import sampled
from analysis.lessons.writing import save_lesson
from analysis.procedures import registry
from analysis.reports.table_edits import presented
from analysis.results.table import Absent, ResultTable, cell_text

SLOPE = LessonStep(
    title="Slope",
    analysis="linear",
    options={"outcome": "bwt", "terms": ["lwt"]},
    question="?",
    answer=Cell(table="effects", row="lwt", column="estimate"),
)
CHOICE = LessonStep(title="Choice", question="?", choices=("a", "b"), right=2)
LESSON = Lesson(title='Été "1"\\', example="lbw", sample=50, seed=7, steps=(SLOPE, CHOICE))


@pytest.fixture
def lab(tmp_path):
    path, box = tmp_path / "lab.toml", tmp_path / "box"
    box.mkdir()
    whole = read_project(LESSON, path)
    save_lesson(LESSON, whole, path)

    class Lab:
        folder = box

        def slope(self, student):
            table = sampled(whole, LESSON, student).source
            return f"{np.polyfit(table['lwt'].numbers, table['bwt'].numbers, 1)[0]:.2f}"

        def hand_in(self, student, *attempts, lesson=LESSON, data_of=None, name=None, started=None):
            given = HandIn(format=1, student=student, lesson=lesson, attempts=attempts, started=started)
            save_hand_in(given, sampled(whole, LESSON, data_of or student), box / f"{name or student}.handin")

        def marks(self):
            rows = marks_table(mark(box, collect(box), path)).rows
            return {
                row["file"]: (row.get("found"), row.get("first"), render(row["remarks"]))
                for row in rows
                if "file" in row
            }

        def mean(self):
            return marks_table(mark(box, collect(box), path)).rows[-1]["found"]

    return Lab()


def typed(*answers, **options):
    return Attempt(tries=[Try(typed=each, options=options) for each in answers])


def test_marks_are_worked_out_again_whatever_the_file_claims(lab):
    hers, second = lab.slope("Ada"), Attempt(tries=[Try(choice=2)])
    lab.hand_in("Ada", typed("about", hers), second)
    lab.hand_in("Bob", typed(hers), Attempt(answer="b", tries=[Try(choice=1), Try(choice=9)]), data_of="Ada")
    forged = structs.replace(LESSON, steps=(SLOPE, structs.replace(CHOICE, right=1)))
    lab.hand_in("Eve", typed("99", lab.slope("Eve")), Attempt(tries=[Try(choice=1)]), lesson=forged)
    assert lab.marks() == {
        "Ada.handin": (2, 2, ""),
        "Bob.handin": (0, 0, "Its data are not those that the lesson gives this student."),
        "Eve.handin": (1, 0, "It was done on another version of the lesson."),
    }


def test_an_option_that_the_step_leaves_free_counts_and_another_model_does_not(lab):
    per_ten = SLOPE.options | {"variables": {"lwt": {"per": 10}}}
    lab.hand_in("Ada", typed(f"{10 * float(lab.slope('Ada')):.1f}", **per_ten), Attempt())
    lab.hand_in("Bob", typed("1.00", outcome="lwt", terms=["lwt"]), Attempt())
    assert [found for found, *_ in lab.marks().values()] == [1, 0]


def test_no_file_is_passed_over_in_silence(lab):
    (lab.folder / "Ada_submission").mkdir()
    lab.hand_in("Ada Byron", typed(lab.slope("Ada Byron")), Attempt(), name="Ada_submission/a")
    lab.hand_in("byron ADA", Attempt(), Attempt(), name="again")
    lab.hand_in("Bob", Attempt(), lesson=structs.replace(LESSON, title="Other", steps=(CHOICE,)))
    project_file.save(Project(EXAMPLES["sleep"].read()), lab.folder / "project.clinistat")
    (lab.folder / "empty.handin").touch()
    (lab.folder / "._Bob.handin").touch()
    remarks = {name: said for name, (*_, said) in lab.marks().items()}
    causes = {
        "Ada_submission/a.handin": "same name",
        "again.handin": "same name",
        "Bob.handin": "those of “Other”",
        "project.clinistat": "holds no answers",
        "empty.handin": "damaged",
    }
    assert remarks.keys() == causes.keys() and all(cause in remarks[name] for name, cause in causes.items())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer version"),
        ({"attempts": []}, "damaged"),
        ({"student": "a" * 500}, "damaged"),
        ({"lesson": {"title": "T", "example": "lbw", "step": [to_json(CHOICE) | {"right": 5}]}}, "from 1 to 2"),
    ],
)
def test_a_faulty_hand_in_names_its_cause(tmp_path, change, cause):
    sound = HandIn(format=1, student="A", lesson=structs.replace(LESSON, steps=(CHOICE,)), attempts=(Attempt(),))
    with ZipFile(tmp_path / "a.handin", "w") as archive:
        archive.writestr(MEMBER, json.dumps(to_json(sound) | change))
    with pytest.raises(Refusal, match=cause):
        read_hand_in(tmp_path / "a.handin")


def test_a_sample_goes_by_name_and_seed_and_keeps_patients_whole():
    project = Project(EXAMPLES["sleepstudy"].read(), steps=(SetId(name="Subject"),))

    def drawn(student, seed=7):
        return sampled(project, structs.replace(LESSON, seed=seed), student).source["Subject"].numbers.tolist()

    hers = drawn("Éloïse Le-Gall")
    assert hers == drawn(" le gall ELOISE") and hers != drawn("Eloi Le Gall") and hers != drawn("Éloïse Le-Gall", 8)
    assert np.unique(hers, return_counts=True)[1].tolist() == [10] * 9


def test_students_get_no_names_notes_or_analyses_and_no_file_is_overwritten(tmp_path):
    table = EXAMPLES["lbw"].read()
    names = replace(make_column("surname", [f"Dupont{row}" for row in range(len(table))]), identifying=True)
    project = Project(table.with_columns([names]), analyses=(Analysis(id="a", procedure="linear"),), notes="It is 4.4")
    (tmp_path / "lab-data.clinistat").write_text("mine")
    options = SLOPE.options | {"variables": {"surname": {"reference": "Dupont7"}}, "log_outcome": False}
    step = structs.replace(SLOPE, options=options, clicks=instructions("linear", options))
    saved = save_lesson(structs.replace(LESSON, example="", steps=(step,)), project, tmp_path / "lab.toml")
    assert (
        "Dupont" not in (tmp_path / "lab.toml").read_text(encoding="utf-8") and "log_outcome" in saved.steps[0].options
    )
    given = project_file.load(tmp_path / saved.data)
    assert (given.analyses, given.notes, "surname" in given.source) == ((), "", False)
    assert read_lesson(tmp_path / "lab.toml") == saved and (tmp_path / "lab-data.clinistat").read_text() == "mine"


def test_a_question_that_some_samples_cannot_answer_is_refused(tmp_path):
    options = {"outcome": "bwt", "terms": ["ptl"], "variables": {"ptl": {"type": "categorical"}}}
    rare = structs.replace(SLOPE, options=options, answer=Cell(table="effects", row="ptl", level=3, column="estimate"))
    with pytest.raises(Refusal, match="Step 1 has no answer on some samples"):
        save_lesson(structs.replace(LESSON, steps=(rare,)), read_project(LESSON, tmp_path), tmp_path / "lab.toml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("key", ["table_one", "crosstab", "linear", "logistic", "mixed"])
def test_any_clicked_cell_is_found_again_and_what_it_prints_is_right(key):
    procedure = registry.load(key)
    data, analysis = (
        EXAMPLES[procedure.example].read(),
        Analysis(id="", procedure=key, options=to_json(procedure.example_options)),
    )
    result, answers = procedure.run(data, procedure.example_options), AnswerKey(data)
    for table in (presented(block, {}) for block in result.blocks() if isinstance(block, ResultTable)):
        for (row, cells), (column, field) in product(enumerate(table.rows[:6]), enumerate(table.fields)):
            if not isinstance(cells.get(field.key), Absent | None):
                expected = answers.expected(step_at(analysis, result, data, table, row, column))
                assert cell_text(field, cells, "en").startswith(expected.printed), (table.key, row, field.key)
                assert expected.judge(expected.printed) == "right"


def test_a_clicked_row_is_found_under_any_name_and_in_any_order_of_terms():
    data, procedure = EXAMPLES["lbw"].read(), registry.load("logistic")
    analysis = Analysis(id="", procedure="logistic", options={"outcome": "low", "terms": ["smoke", "race"]})
    result = procedure.run(data, from_json(procedure.options, analysis.options))
    shown = presented(result["effects"], {"headings": {"Smoking": "Habits"}, "names": {"Ethnic group › Black": "B"}})
    row = [each["term"] for each in shown.rows].index("B")
    step = step_at(analysis, result, data, shown, row, [each.key for each in shown.fields].index("estimate"))
    # R: exp(coef(glm(low ~ factor(race) + smoke, binomial, MASS::birthwt)))
    assert AnswerKey(data).expected(step, {"outcome": "low", "terms": ["race", "smoke"]}).printed == "2.96"


def test_the_draw_is_the_documented_one():
    """Hand-ins that were saved by any release are marked on it."""
    stream = hashlib.shake_256(b"7 ada byron").digest(8 * 189)
    lots = [int.from_bytes(stream[8 * row : 8 * row + 8], "little") for row in range(189)]
    whole = read_project(LESSON, Path())
    kept = sorted(sorted(range(189), key=lots.__getitem__)[:94])
    assert (
        sampled(whole, LESSON, "Byron, Ada").source["id"].numbers.tolist() == whole.source["id"].numbers[kept].tolist()
    )


def test_instructions_give_each_option_as_the_window_takes_it():
    assert instructions("functional_form", {"outcome": "bwt", "variable": "age"})[-1] == "**Variable to study**: `age`."
    assert instructions("study_size", {"power": 0.9})[1:] == ("**Power (%)**: 90.",)


@pytest.mark.parametrize("key", ["score", "score_risks"])
def test_a_row_that_is_named_by_figures_is_asked_for_by_its_place(key):
    """The third line is a total of 2 points, or a band whose limits differ from one sample to the next."""
    data, procedure = EXAMPLES["lbw"].read(), registry.load("logistic")
    analysis = Analysis(id="", procedure="logistic", options={"outcome": "low", "terms": ["age"], "score": True})
    result = procedure.run(data, from_json(procedure.options, analysis.options))
    step = step_at(analysis, result, data, result[key], 2, 1)
    assert step.answer.row == 3 and step.question.endswith("on line 3 from the top?")


def test_only_a_later_state_of_the_same_work_replaces_a_hand_in(lab):
    monday, tuesday, hers = datetime(2027, 1, 4, 9), datetime(2027, 1, 5, 9), lab.slope("Ada")
    lab.hand_in("Ada", typed("99"), Attempt(), name="z", started=monday)
    lab.hand_in("Ada", typed("99", hers), Attempt(), name="y", started=monday)
    lab.hand_in("Ada", typed(hers), Attempt(), name="afresh", started=tuesday)
    lab.hand_in("Bob", Attempt(), Attempt(), started=monday)
    same = "Another hand-in bears the same name. This one was started on 2027-01-0{} 09:00."
    assert lab.marks() == {
        "afresh.handin": (1, 1, same.format(5)),
        "y.handin": (1, 0, same.format(4)),
        "Bob.handin": (0, 0, ""),
        "z.handin": (None, None, "Replaced by “y.handin”, a later copy of the same work."),
    }
    assert lab.mean() == 0.5
