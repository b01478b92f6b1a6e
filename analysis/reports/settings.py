"""What a project says of its manuscript."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from analysis.core.text import Text, msg

Place = Literal["main", "appendix", "out"]
Design = Literal["", "cohort", "case_control", "cross_sectional", "trial"]
JOURNAL_TITLES: dict[str, Text] = {
    "standard": msg("Standard: 1.08 to 3.78; p = 0.028"),
    "brackets": msg("Brackets: [1.08, 3.78]; p = 0.028"),
    "apa": msg("APA: [1.08, 3.78]; p = .028"),
    "jama": msg("JAMA: 1.08-3.78; P = .03"),
    "nejm": msg("NEJM: 1.08 to 3.78; P=0.03"),
    "lancet": msg("Lancet: 1·08–3·78; p=0·028"),
}


class ReportSettings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    title: str = ""
    # Every block of every analysis, in place of the manuscript.
    full: bool = False
    # A key of `JOURNALS`.
    journal: str = "standard"
    paper: Literal["a4", "letter"] = "a4"
    contents: bool = True
    design: Design = ""
    # Who was studied, in the user's words, for the Methods and the captions.
    population: str = ""
    # The variable whose groups are the arms of the flow diagram. None takes those of Table 1.
    arms: str | None = None
    flow: Place = "main"
    # Whether the blocks that are not an analysis's answer go to the appendix, unless they were placed one by one.
    diagnostics: bool = False
    log: bool = False
    notes: bool = True
    checklist: Literal["", "strobe", "tripod", "stard"] = ""
    # The suffix of the figures' own files, if they are wanted.
    figure_files: Literal["", ".png", ".tif", ".pdf", ".svg"] = ""


def read_settings(stored: Mapping[str, Any]) -> ReportSettings:
    try:
        return msgspec.convert(stored, ReportSettings)
    except msgspec.ValidationError:
        return ReportSettings()
