"""What a project says of its manuscript."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

Place = Literal["main", "appendix", "out"]
Design = Literal["", "cohort", "case_control", "cross_sectional", "trial"]


class ReportSettings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    title: str = ""
    # Every block of every analysis, in place of the manuscript.
    full: bool = False
    # A key of `JOURNALS`.
    journal: str = "standard"
    paper: Literal["a4", "letter"] = "a4"
    contents: bool = True
    design: Design = ""
    # The variable whose groups are the arms of the flow diagram. None takes those of Table 1.
    arms: str | None = None
    flow: Place = "main"
    # Whether the blocks that are not an analysis's answer go to the appendix, unless they were placed one by one.
    diagnostics: bool = False
    log: bool = False
    checklist: Literal["", "strobe", "tripod"] = ""
    # The suffix of the figures' own files, if they are wanted.
    figure_files: Literal["", ".png", ".tif", ".pdf", ".svg"] = ""


def read_settings(stored: Mapping[str, Any]) -> ReportSettings:
    try:
        return msgspec.convert(stored, ReportSettings)
    except msgspec.ValidationError:
        return ReportSettings()
