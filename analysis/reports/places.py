"""Where each part of an analysis goes in the manuscript: the main text, the appendix, or out."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from analysis.core.text import Text, msg
from analysis.reports.figure_edits import Drawing
from analysis.reports.settings import Place, ReportSettings
from analysis.results.result import Block, Notice, Result, Sentences
from analysis.results.table import ResultTable

# The keys of the parts that are not blocks.
WHOLE, CHECKS, NOTE = "", ":checks", ":note"
PLACES: dict[Place, Text] = {"main": msg("Main text"), "appendix": msg("Appendix"), "out": msg("Out")}


@dataclass(frozen=True)
class ReportPart:
    key: str
    title: Text
    place: Place
    block: Block | None = None


def whole_place(result: Result | None, chosen: Mapping[str, str]) -> Place:
    """An analysis that cannot be run has no result, and only its reason to give."""
    return _chosen(chosen, WHOLE) or ("appendix" if result is None or result.answer.supporting else "main")


def parts_of(
    result: Result, chosen: Mapping[str, str], settings: ReportSettings, *, noted: bool = False
) -> list[ReportPart]:
    """The answer comes first, and goes where the whole analysis goes."""
    whole, answer = whole_place(result, chosen), list(result.main_blocks)
    answer += [block for block in result.blocks() if block.key in result.answer.also and block not in answer]

    def part(key: str, title: Text, usual: Place, block: Block | None = None) -> ReportPart:
        return ReportPart(key, title, _chosen(chosen, key) or ("out" if whole == "out" else usual), block)

    details = [block for block in result.blocks() if block not in answer and _says_something(block)]
    # Words that follow a figure say how it was drawn. Those that follow a table only read it again.
    explained = [
        after for before, after in pairwise(result.blocks()) if before in details and isinstance(before, Drawing)
    ]
    checks = (block for block in details if block in explained or not isinstance(block, Sentences))
    # STARD asks for a test's counts against the reference standard.
    is_asked = settings.checklist == "stard" and any(block.key == "accuracy" for block in answer)
    counts = (block for block in details if is_asked and block.key.startswith("classification"))
    wanted = list(checks if settings.diagnostics else counts)
    return [
        *(part(block.key, _title(block), whole, block) for block in answer),
        *[part(CHECKS, msg("What the checks found"), "appendix")] * bool(findings(result)),
        *[part(NOTE, msg("Your note"), "appendix")] * noted,
        *(part(block.key, _title(block), "appendix" if block in wanted else "out", block) for block in details),
    ]


def moved(chosen: Mapping[str, str], key: str, place: Place) -> dict[str, str]:
    """Moving the whole analysis forgets the choices made for its parts."""
    return {WHOLE: place} if key == WHOLE else {**chosen, key: place}


def findings(result: Result) -> list[Notice]:
    """The checks that can be moved. A problem stays beside the answer, which must not be read without it."""
    # The text already counts the patients who lack a value.
    warnings = (each for each in result.notices if each.level == "warning" and each.code != "missing_values")
    return [each for each in warnings if not each.personal]


def _chosen(chosen: Mapping[str, str], key: str) -> Place | None:
    return cast(Place, chosen[key]) if chosen.get(key) in PLACES else None


def _says_something(block: Block) -> bool:
    if isinstance(block, Sentences):
        return bool(block.lines)
    return not isinstance(block, ResultTable) or len(block.rows) > 0


def _title(block: Block) -> Text:
    return block.lines[0] if isinstance(block, Sentences) and block.lines else getattr(block, "title", "")
