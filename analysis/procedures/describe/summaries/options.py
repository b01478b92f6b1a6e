"""The options of the summaries."""

from typing import Annotated

from analysis.blocks.describing import wording
from analysis.blocks.describing.patients import PatientOptions
from analysis.core.options import MORE, Number, Percentage, Role, Switch
from analysis.core.text import msg

ONE_SAMPLE = msg("Compare with a known value")


class SummariesOptions(PatientOptions, frozen=True, kw_only=True):
    describe: Annotated[tuple[str, ...], Role(msg("Variables"), required=True)] = ()
    group: Annotated[str, wording.GROUP_ROLE] = ""
    plots: Annotated[bool, Switch(msg("Histograms, box plots and bar charts"))] = True
    centiles: Annotated[bool, Switch(msg("Centiles"))] = False
    expected_value: Annotated[
        float | None,
        Number(msg("Mean or median expected"), -1e15, 1e15, msg("No test"), group=ONE_SAMPLE),
    ] = None
    expected_proportion: Annotated[
        float | None,
        Percentage(
            msg("Expected proportion (%)"),
            0.000001,
            0.999999,
            msg("No test"),
            hint=msg("For variables with two values."),
            group=ONE_SAMPLE,
        ),
    ] = None
    bins: Annotated[int | None, Number(msg("Bars in a histogram"), 2, 200, automatic=msg("Automatic"), group=MORE)] = (
        None
    )
