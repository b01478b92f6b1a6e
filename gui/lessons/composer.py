"""Making a lesson: each cell of a result that the teacher clicks becomes a question."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QMainWindow, QScrollArea, QSpinBox, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg, tr
from analysis.data.project import Project
from analysis.lessons.catalogue import SUFFIX, bundled_name
from analysis.lessons.lesson import SMALLEST_SAMPLE, WHOLE, Lesson, LessonStep
from analysis.lessons.reading import unfinished
from analysis.lessons.writing import save_lesson
from analysis.results.table import ResultTable
from gui.lessons.bench import Bench
from gui.lessons.panel import LessonPanel
from gui.lessons.step_form import StepForm, text_field
from gui.widgets import preferences
from gui.widgets.captioned import Captioned
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import Fold, column, em, frame, refill, row
from gui.widgets.messages import button, icon_button, inform, label, show_refusal
from gui.widgets.save_dialog import ask_where_to_save

USUAL_SAMPLE = 70


class Composer(LessonPanel):
    closing_question = msg("Save the lesson that you are making?")
    # The teacher goes from one analysis to the next.
    hides_analyses = False

    def __init__(self, window: QMainWindow, bench: Bench, opened: tuple[Lesson, Path] | None = None) -> None:
        """`opened` is a lesson to edit, whose data the window holds."""
        super().__init__(window, bench)
        self.lesson = opened[0] if opened else Lesson(title="", seed=secrets.randbelow(10**6), steps=())
        self._path = opened[1] if opened and not bundled_name(opened[1]) else None
        # The project whose data the lesson names.
        self._given: Project | None = bench.document.project if opened else None
        self._answers: dict[str, str] = {}
        bench.watch_cells(self._take_cell)
        self.show()
        self._build()
        preferences.restyled.connect(self._build)

    def _build(self) -> None:
        self.steps = QListWidget()
        self.steps.setAccessibleName(tr("Steps"))
        self.steps.setFixedHeight(em(self, 6))
        self.steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.steps.currentRowChanged.connect(self._show_step)
        self._moves = [
            icon_button("up", tr("Move the step up"), partial(self._move, -1)),
            icon_button("down", tr("Move the step down"), partial(self._move, 1)),
            icon_button("delete", tr("Delete the step"), self._delete),
        ]
        self._news = label(
            tr("Click the cell of a result that holds an answer: it becomes a question."), "help", wrap=True
        )
        tools = row(button(tr("Add a multiple choice"), self._add_choices, "link"), None, *self._moves, spacing=0)
        form, page, scroll = QWidget(), frame("paper"), QScrollArea(widgetResizable=True)
        self._form = column(on=form)
        title = text_field(tr("Title of the lesson"), self.lesson.title, 1, partial(self._set, "title"))
        column(title, self._make_settings(), self._news, self.steps, tools, form, None, on=page, margin=12, spacing=8)
        scroll.setWidget(page)
        self.save_button = button(tr("Save the lesson…"), self.save, "primary")
        self._lay_out(tr("Make a lesson"), scroll, row(None, self.save_button))
        self._list_steps(0)
        if not self.lesson.title:
            title.setFocus()

    def _make_settings(self) -> Fold:
        self.sampled, self.assisted = QCheckBox(), QCheckBox()
        self.sampled.setChecked(self.lesson.sample < WHOLE)
        self.assisted.setChecked(self.lesson.assisted)
        self.share = QSpinBox(minimum=SMALLEST_SAMPLE, maximum=WHOLE - 1, singleStep=5)
        self.share.setEnabled(self.sampled.isChecked())
        self.share.setValue(self.lesson.sample if self.sampled.isChecked() else USUAL_SAMPLE)
        self.share.setAccessibleName(tr("Percentage of the patients"))
        self.sampled.toggled.connect(self._set_sample)
        self.share.valueChanged.connect(self._set_sample)
        self.assisted.toggled.connect(partial(self._set, "assisted"))
        body = QWidget()
        column(
            Captioned(self.sampled, tr("Give each student a different sample")),
            row(label(self.share.accessibleName(), "muted"), self.share, None),
            Captioned(self.assisted, tr("Offer “Do it for me” and “Show the answer”")),
            text_field(tr("Summary, shown at the end"), self.lesson.summary, 2, partial(self._set, "summary")),
            on=body,
        )
        return Fold(tr("For the class"), body)

    def _set(self, key: str, value: Any) -> None:
        self.lesson, self.is_unsaved = structs.replace(self.lesson, **{key: value}), True

    def _set_sample(self) -> None:
        self.share.setEnabled(self.sampled.isChecked())
        self._set("sample", self.share.value() if self.sampled.isChecked() else WHOLE)

    def _set_steps(self, steps: list[LessonStep], current: int) -> None:
        self._set("steps", tuple(steps))
        self._list_steps(current)

    def _list_steps(self, current: int) -> None:
        with QSignalBlocker(self.steps):
            self.steps.clear()
            self.steps.addItems([_listed(at, step) for at, step in enumerate(self.lesson.steps)])
            self.steps.setCurrentRow(min(current, self.steps.count() - 1))
        for widget in (self.steps, *self._moves):
            widget.setVisible(bool(self.lesson.steps))
        self.save_button.setEnabled(bool(self.lesson.steps))
        self._show_step(self.steps.currentRow())

    def _show_step(self, position: int) -> None:
        if position < 0:
            refill(self._form)
            return
        step = self.lesson.steps[position]
        self.form = StepForm(step, self._answers.get(_task(step), ""))
        self.form.edited.connect(self._edit)
        refill(self._form, self.form)

    def _edit(self, key: str, value: Any) -> None:
        steps, at = list(self.lesson.steps), self.steps.currentRow()
        steps[at] = structs.replace(steps[at], **{key: tuple(value) if isinstance(value, list) else value})
        self._set("steps", tuple(steps))
        self.steps.item(at).setText(_listed(at, steps[at]))

    def _take_cell(self, table: ResultTable, row: int, column: int) -> None:
        try:
            step = self._bench.step_at(table, row, column)
            self._answers[_task(step)] = self._bench.expected(step).printed
        except Refusal as refusal:
            self._news.setText(str(refusal))
            return
        self._news.setText(tr("Click another cell to add a question."))
        tasks = list(map(_task, self.lesson.steps))
        if _task(step) in tasks:
            self._list_steps(tasks.index(_task(step)))
        else:
            self._set_steps([*self.lesson.steps, step], len(tasks))

    def _add_choices(self) -> None:
        self._set_steps([*self.lesson.steps, LessonStep(title=tr("Question"))], len(self.lesson.steps))
        self.form.setFocus()

    def _move(self, by: int) -> None:
        steps, at = list(self.lesson.steps), self.steps.currentRow()
        if 0 <= at + by < len(steps):
            steps.insert(at + by, steps.pop(at))
            self._set_steps(steps, at + by)

    def _delete(self) -> None:
        steps, at = self.lesson.steps, self.steps.currentRow()
        self._set_steps([*steps[:at], *steps[at + 1 :]], at)

    def save(self, then: Callable[[], object] | None = None) -> None:
        if fault := unfinished(self.lesson):
            show_refusal(self, Refusal(fault))
            return
        name, folder = (self._path.stem, self._path.parent) if self._path else (self.lesson.title, None)
        chosen = partial(self._save_to, then=then)
        ask_where_to_save(self, tr("Save the lesson"), name, {SUFFIX: tr("Lessons")}, chosen, folder)

    def _save_to(self, path: Path, then: Callable[[], object] | None) -> None:
        lesson, project, given = self.lesson, self._bench.document.project, self._given
        same_data = given and given.source is project.source and given.steps == project.steps
        is_at_hand = lesson.example or (self._path and self._path.parent == path.parent)
        # Otherwise it takes a new copy. Hand-ins are marked against the old one, so that stays where it can.
        written = lesson if same_data and is_at_hand else structs.replace(lesson, data="", example="")

        def done(saved: Lesson) -> None:
            self.is_unsaved = self.lesson is not lesson
            self.lesson = structs.replace(self.lesson, data=saved.data, example=saved.example)
            # A copy has other ids, so options that name patients fit only the copy that was made with them.
            self._path, self._given = path, project if saved.steps == lesson.steps else None
            preferences.remember(path)
            if then:
                then()
            else:
                inform(self, _what_to_give(saved, path))

        work = partial(save_lesson, written, project, path)
        runner_of(self).submit(path, work, done, title=tr("Saving “{name}”…", name=path.name), owner=self, vital=True)


def _listed(position: int, step: LessonStep) -> str:
    return f"{position + 1}. {' '.join(step.title.split())}"


def _task(step: LessonStep) -> str:
    return repr((step.analysis, step.options, step.answer))


def _what_to_give(lesson: Lesson, path: Path) -> Message:
    if lesson.example:
        return msg("The lesson is saved. Give students “{lesson}”.", lesson=path.name)
    return msg(
        "The lesson is saved. Give students “{lesson}” and its data, “{data}”, in one folder. Keep both, to mark their "
        "hand-ins.",
        lesson=path.name,
        data=lesson.data,
    )
