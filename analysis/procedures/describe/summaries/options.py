"""The options of the summaries."""

from typing import Annotated

from analysis.blocks.describing import wording
from analysis.core.options import MORE, Number, Options, Role, Switch
from analysis.core.text import msg


class SummariesOptions(Options, frozen=True, kw_only=True):
    describe: Annotated[tuple[str, ...], Role(msg("Variables"), required=True)] = ()
    group: Annotated[str, wording.GROUP_ROLE] = ""
    plots: Annotated[bool, Switch(msg("Histograms, box plots and bar charts"))] = True
    centiles: Annotated[bool, Switch(msg("Centiles"))] = False
    bins: Annotated[int | None, Number(msg("Bars in a histogram"), 2, 200, automatic=msg("Automatic"), group=MORE)] = (
        None
    )
