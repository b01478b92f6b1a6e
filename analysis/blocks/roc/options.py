"""The options of a yes/no test against a reference standard, which other analyses can hand over to."""

from typing import Annotated, Any, Literal

from analysis.blocks.describing.patients import PatientOptions
from analysis.blocks.describing.typed import FROM_DATA, SOURCE, typed_count
from analysis.core.options import LevelOf, Percentage, Role, Value
from analysis.core.text import msg

MOST_TESTS = 8


class DiagnosticOptions(PatientOptions, frozen=True, kw_only=True):
    source: Annotated[Literal["data", "counts"], SOURCE] = "data"
    outcome: Annotated[str, Role(msg("Reference standard"), wants="binary", required=True, when=FROM_DATA)] = ""
    event: Annotated[Value | None, LevelOf(msg("The disease is"), "outcome", when=FROM_DATA)] = None
    tests: Annotated[
        tuple[str, ...],
        Role(
            msg("Tests (positive or negative)"),
            hint=msg("Each further test is compared with the first."),
            wants="categorical",
            required=True,
            when=FROM_DATA,
        ),
    ] = ()
    true_positives: Annotated[int, typed_count(msg("True positives"))] = 0
    false_positives: Annotated[int, typed_count(msg("False positives"))] = 0
    false_negatives: Annotated[int, typed_count(msg("False negatives"))] = 0
    true_negatives: Annotated[int, typed_count(msg("True negatives"))] = 0
    prevalence: Annotated[
        float | None,
        Percentage(
            msg("Prevalence (%)"),
            0.000001,
            0.999999,
            msg("As in the sample"),
            hint=msg("Gives the predictive values in another setting."),
        ),
    ] = None


def as_tests(options: PatientOptions, **roles: Any) -> DiagnosticOptions:
    """On the same patients as another analysis."""
    return DiagnosticOptions(**{name: getattr(options, name) for name in PatientOptions.__struct_fields__}, **roles)
