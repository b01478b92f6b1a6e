import re
import tomllib

import pytest
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.data.examples import EXAMPLES
from analysis.lessons import playgrounds
from analysis.lessons.catalogue import bundled
from analysis.lessons.lesson import Cell, LessonStep
from analysis.lessons.reading import read_lesson, read_project
from analysis.procedures.registry import REGISTRY
from tests.catalogue import ROOT

HEAD, STEP = 'title = "Été"\nexample = "lbw"\n', '[[step]]\ntitle = "One"\n'


def opened(folder, content):
    path = folder / "mine.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_project(read_lesson(path), path)


def test_translations_differ_only_in_their_words():
    def skeleton(listed):
        lesson = read_lesson(listed.path)
        texts = dict.fromkeys(("title", "text", "question", "hint", "explanation"), "")
        steps = [
            structs.replace(each, clicks=len(each.clicks), choices=len(each.choices), **texts) for each in lesson.steps
        ]
        return listed.path.name, lesson.example, steps

    assert len(bundled("en")) > 14
    assert list(map(skeleton, bundled("en"))) == list(map(skeleton, bundled("fr")))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEAD + '[[step]]\ntitle = "One\n', "line 4"),
        (HEAD, "step"),
        (HEAD + STEP + 'qestion = "?"', "qestion"),
        ((HEAD + STEP).encode("cp1252"), "UTF-8"),
        ((HEAD + STEP).encode("utf-16"), "UTF-8"),
        (HEAD + "#" * 1_000_000, "1 MB"),
        ("a = " + "[" * 5000, "format"),
        ('title = "T"\n' + STEP, "either “example” or “data”"),
        (HEAD.replace("lbw", "lwb") + STEP, "“lwb” is not one of lbw"),
        ('title = "T"\ndata = "../ward.csv"\n' + STEP, "same folder"),
        ("title = 'T'\ndata = 'C:\\ward.csv'\n" + STEP, "same folder"),
        ('title = "T"\ndata = "ward.csv"\n' + STEP, "not found"),
        (HEAD + STEP + STEP + 'analysis = "logit"', "Step 2: There is no analysis named “logit”"),
        (HEAD + STEP + 'analysis = "logistic"\noptions = { term = ["age"] }', "term"),
        (HEAD + STEP + 'analysis = "logistic"\noptions = { outcome = "died" }', "no variable named “died”"),
        (HEAD + STEP + 'question = "?"', "“answer” or “choices”"),
        (HEAD + STEP + 'question = "?"\nanswer = { table = "a", column = "b" }', "need an “analysis”"),
        (HEAD + STEP + 'question = "?"\nchoices = ["a", "b"]\nright = 3', "from 1 to 2"),
        (HEAD + STEP + 'playground = "swing"', "“swing”"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_faulty_lesson_names_its_cause(tmp_path, content, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        opened(tmp_path, content)


def test_a_lesson_from_notepad_opens_the_data_beside_it(tmp_path):
    (tmp_path / "service été.csv").write_text("âge;poids\n31;61,5\n45;72,25\n", encoding="utf-8")
    content = '\ufefftitle = "Été"\ndata = "service été.csv"\n' + STEP
    assert opened(tmp_path, content.replace("\n", "\r\n")).source["poids"].numbers.tolist() == [61.5, 72.25]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_manual_names_all_that_a_lesson_can(language):
    manual = (ROOT / "docs" / "manual" / language / "lessons.md").read_text(encoding="utf-8")
    names = (
        "sample = 70",
        "seed",
        "assisted = false",
        *EXAMPLES,
        *REGISTRY,
        *playgrounds.TITLES,
        *LessonStep.__struct_fields__,
        *Cell.__struct_fields__,
    )
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_list_gives_each_lessons_own_title_and_summary():
    for listed in (*bundled("en"), *bundled("fr")):
        written = tomllib.loads(listed.path.read_text(encoding="utf-8"))
        assert (listed.title, listed.summary) == (written["title"], written["summary"])
