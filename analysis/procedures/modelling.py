"""The procedure of any one family of models."""

from collections.abc import Callable
from functools import partial
from typing import Any

from analysis.blocks.model.options import Modelled
from analysis.blocks.model.sections import Details, model_result
from analysis.blocks.model.wording import equation
from analysis.core.text import Text
from analysis.data.table import Table
from analysis.models.fitted import FittedModel
from analysis.procedures.base import Procedure


def model_procedure(
    options: type[Modelled],
    describe: Callable[[Table, Modelled, FittedModel[Any]], Details],
    example: str,
    example_options: Modelled,
    written: Callable[[Table, Modelled], Text] = equation,
) -> Procedure[Modelled]:
    return Procedure(options, partial(model_result, describe=describe), example, example_options, written)
