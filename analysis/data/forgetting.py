"""An analysis without the values that it quotes of variables that have gone."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import structs

from analysis.core.errors import Refusal
from analysis.data.describing import as_texts
from analysis.data.formula.syntax import names_in, written_name
from analysis.data.personal import HIDDEN
from analysis.data.project import Analysis
from analysis.data.table import Column

# What an analysis declares of a variable without quoting it.
_UNQUOTED = ("type", "within")


def without_quotes(analysis: Analysis, gone: Mapping[str, Column]) -> Analysis:
    """Options are read as JSON, so that those of any analysis, even an unknown one, are covered."""
    options = analysis.options
    used = [column for name, column in gone.items() if name in options.values()]
    cells = {cell for column in used for cell in as_texts(column).tolist()}
    options = {key: value for key, value in options.items() if _written(value) not in cells}
    if isinstance(options.get("variables"), dict):
        options["variables"] = {
            name: {key: value for key, value in each.items() if name not in gone or key in _UNQUOTED}
            for name, each in options["variables"].items()
        }
    if options.get("contrasts"):
        options["contrasts"] = [each for each in options["contrasts"] if not _sets(each, gone)]
    with suppress(Refusal):
        for name in gone.keys() & names_in(options.get("filter") or "1"):
            # Without its filter, the analysis would pass for that of the subgroup.
            options["filter"] = f'{written_name(name)} = "{HIDDEN}"'
    return structs.replace(analysis, options=options)


def without_labelled_ids(analysis: Analysis) -> Analysis:
    figures = {key: _without(edits, "labelled_ids") for key, edits in analysis.figures.items()}
    return structs.replace(analysis, figures=figures)


def without_ids(analysis: Analysis) -> Analysis:
    return structs.replace(without_labelled_ids(analysis), options=_without(analysis.options, "refit_ids"))


def _written(value: Any) -> str | None:
    """A small number is a code or a setting, whatever cell it equals."""
    if isinstance(value, int | float):
        return f"{value:.0f}" if value >= 10_000 else None
    return value if isinstance(value, str) and value else None


def _sets(contrast: dict[str, Any], gone: Mapping[str, Column]) -> bool:
    return any(isinstance(profile, dict) and gone.keys() & profile for profile in contrast.values())


def _without(stored: dict[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in stored.items() if key != unwanted}
