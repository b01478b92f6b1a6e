"""The rows of a model that has an equation for each category of its outcome."""

from collections.abc import Callable, Iterable
from typing import Any

from analysis.core.text import Text, msg
from analysis.models.fitted import FittedModel
from analysis.results.fields import under_headings
from analysis.results.table import Row


def by_equation(model: FittedModel[Any], rows_of: Callable[[FittedModel[Any]], Iterable[Row]]) -> list[dict[str, Any]]:
    return under_headings([one.outcome.title for one in model.equations], map(rows_of, model.equations))


def named_for(part: FittedModel[Any], model: FittedModel[Any], text: Text) -> Text:
    """The text, after the name of the equation or the category that `part` stands for, if it is not the whole."""
    return text if part is model else msg("{name}: {level}", name=part.outcome.title, level=text)
