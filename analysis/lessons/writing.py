"""Saving a lesson beside a copy of its data that students may be given."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import tomli_w
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.files import exists, write_whole
from analysis.core.options import to_json
from analysis.core.progress import nth_stage
from analysis.core.text import joined, msg
from analysis.data import project_file
from analysis.data.project import Analysis, Project, replay
from analysis.lessons.checking import AnswerKey
from analysis.lessons.composing import instructions
from analysis.lessons.lesson import WHOLE, Lesson
from analysis.lessons.reading import LARGEST_BYTES, first_fault
from analysis.lessons.sampling import sampled
from analysis.procedures import registry
from analysis.reports.shared_copy import copy_plan, shared_copy

TRIAL_SAMPLES = 10


def save_lesson(lesson: Lesson, project: Project, path: Path) -> Lesson:
    """Where the lesson names no data yet, it gets the project's, de-identified. Returns it as it was saved."""
    has_data = bool(lesson.data or lesson.example)
    if not has_data:
        lesson, project = _with_copy(lesson, project, _free_path(path))
    if fault := first_fault(lesson):
        raise Refusal(fault)
    written = tomli_w.dumps(to_json(lesson), multiline_strings=True).encode()
    if len(written) > LARGEST_BYTES:
        raise Refusal(msg("A lesson’s file is limited to 1 MB. Leave out the analyses that hold other data."))
    _play(lesson, project)
    if not has_data:
        project_file.save(project, path.with_name(lesson.data))
    write_whole(path, written)
    return lesson


def _free_path(lesson: Path) -> Path:
    """No project is overwritten, least of all the teacher's own."""
    names = (f"{lesson.stem}-data{f'-{number}' * (number > 1)}{project_file.SUFFIX}" for number in count(1))
    return next(path for path in map(lesson.with_name, names) if not exists(path))


def _with_copy(lesson: Lesson, project: Project, path: Path) -> tuple[Lesson, Project]:
    asked = (
        Analysis(id=str(at), procedure=step.analysis, options=step.options)
        for at, step in enumerate(lesson.steps)
        if step.analysis
    )
    project, sheet = replace(project, analyses=tuple(asked)), replay(project)
    copy = shared_copy(project, sheet, copy_plan(project, sheet.table, sheet.table.id))
    steps = list(lesson.steps)
    for analysis in copy.analyses:
        step = steps[int(analysis.id)]
        # An option that is named at its default must stay named.
        set_apart = to_json(registry.read_options(step.analysis, step.options))
        options = {key: value for key, value in step.options.items() if key not in set_apart} | analysis.options
        if options != step.options and step.clicks == instructions(step.analysis, step.options):
            step = structs.replace(step, clicks=instructions(step.analysis, options))
        steps[int(analysis.id)] = structs.replace(step, options=options)
    return structs.replace(lesson, data=path.name, steps=tuple(steps)), replace(copy, analyses=())


def _play(lesson: Lesson, project: Project) -> None:
    """Each answer must be there to find, on any student's sample too."""
    trials = 1 if lesson.sample == WHOLE else TRIAL_SAMPLES
    for trial in range(trials):
        key = AnswerKey(replay(sampled(project, lesson, str(trial))).analysed)
        for number, step in enumerate(lesson.steps, 1):
            try:
                with nth_stage(trial, trials):
                    if step.answer:
                        key.expected(step)
            except Refusal as refusal:
                where = (
                    msg("Step {number} has no answer on the students’ data.", number=number)
                    if trials == 1
                    else msg("Step {number} has no answer on some samples. Try larger ones.", number=number)
                )
                raise Refusal(joined(" ", (where, refusal.message))) from refusal
