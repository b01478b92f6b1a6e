"""The table of coefficients, and tables of joint tests."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.blocks.model.equations import by_equation
from analysis.core.errors import Refusal
from analysis.core.options import Term, names_in
from analysis.core.text import Text, joined, msg
from analysis.design.curved import Curved
from analysis.design.matrix import Product
from analysis.estimators.fit import Test
from analysis.models.comparing import ratio_tests, testable_terms
from analysis.models.fitted import Estimates, FittedModel
from analysis.results.fields import DF, TERM, P, interval, test_cells
from analysis.results.table import Absent, Field, ResultTable


def coefficient_table(model: FittedModel[Any]) -> ResultTable:
    design = model.design
    has_interaction = any(len(term) > 1 for term in design.terms)
    has_curve = any(isinstance(coding, Curved) for coding in design.codings.values())
    # In other models, the table of effects already holds each coefficient's exponential.
    with_ratios = model.outcome.is_multiplicative and (has_interaction or has_curve or bool(design.entangled.any()))
    rows = by_equation(model, lambda one: _coefficient_rows(one, with_ratios))
    fields = _coefficient_fields(model, with_ratios)
    interaction_note = msg(
        "A variable that is part of an interaction has its coefficient where the other is at its reference, its centre "
        "or zero. An interaction’s coefficient is a difference between two such effects."
    )
    reading = msg(
        "The numbers of the model’s equation, with their standard errors (SE). The intercept is the prediction, on the "
        "model’s scale, with every variable at its reference, its centre or zero."
    )
    return ResultTable(
        "coefficients", msg("Coefficients"), fields, rows, reading, (interaction_note,) * has_interaction
    )


def _coefficient_rows(model: FittedModel[Any], with_ratios: bool) -> list[dict[str, Any]]:
    design, dropped = model.design, {"estimate": Absent(msg("dropped"))}
    estimates = model.estimate(design.reported)
    cells = (_coefficient_cells(model, estimates, index, with_ratios) for index in range(len(estimates.value)))
    return [
        {"term": coefficient.title, **(next(cells) if kept else dropped)}
        for coefficient, kept in zip(design.all_coefficients, design.kept, strict=True)
    ][0 if model.family.has_intercept else 1 :]


def _coefficient_cells(model: FittedModel[Any], estimates: Estimates, index: int, with_ratios: bool) -> dict[str, Any]:
    value, se, low, high = (part[index] for part in (estimates.value, estimates.se, estimates.low, estimates.high))
    if np.isnan(value):
        return {"estimate": NO_ESTIMATE}
    cells = {"estimate": value, "se": se, "statistic": value / se, "p": estimates.p[index], "low": low, "high": high}
    if model.errors.degrees is not None:
        cells["df"] = estimates.df[index]
    if with_ratios:
        cells |= {"ratio": np.exp(value), "ratio_low": np.exp(low), "ratio_high": np.exp(high)}
    return cells


def _coefficient_fields(model: FittedModel[Any], with_ratios: bool) -> tuple[Field, ...]:
    return (
        TERM,
        Field("estimate", msg("Coefficient"), "precise"),
        Field("se", msg("SE"), "precise"),
        Field("statistic", "t" if model.uses_t else "z", "statistic"),
        *([Field("df", msg("df"), ".1f")] if model.errors.degrees is not None else []),
        P,
        interval(),
        *([Field("ratio", "exp(β)", "ratio"), interval("ratio", "ratio_")] if with_ratios else []),
    )


def test_fields(model: FittedModel[Any]) -> tuple[Field, ...]:
    if not model.uses_t:
        return Field("statistic", msg("Wald χ²"), "statistic"), DF, P
    denominator = Field(
        "denominator_df", msg("Denominator df"), ".1f" if model.errors.degrees is not None else "integer"
    )
    return Field("statistic", "F", "statistic"), DF, denominator, P


def ratio_cells(test: Test) -> dict[str, float]:
    return {"lr_statistic": test.statistic, "lr_p": test.p}


RATIO_FIELDS = Field("lr_statistic", msg("Likelihood-ratio χ²"), "statistic"), Field("lr_p", msg("p"), "p")


def joint_test_table(model: FittedModel[Any], ratios: Mapping[Product, Test]) -> ResultTable:
    """Wald's test (or partial F) of each term as a whole, and the likelihood-ratio tests where there are any."""
    design = model.design
    rows = [
        {
            "term": design.term_title(term),
            **test_cells(model.joint_test(design.columns[term])),
            **(ratio_cells(ratios[term]) if ratios else {}),
        }
        for term in testable_terms(design)
    ]
    within = [design.term_title(term) for term in design.terms if design.containing(term)]
    notes = (msg("Not tested alone, being part of an interaction: {terms}.", terms=within),) if within else ()
    reading = msg(
        "Each row asks whether the model needs that term, given the others. All the categories of a variable, or all "
        "the pieces of a curve, are tested together."
    )
    fields = (TERM, *test_fields(model), *(RATIO_FIELDS if ratios else ()))
    return ResultTable("term_tests", msg("Tests of each term"), fields, rows, reading, notes)


def chosen_columns(model: FittedModel[Any], terms: tuple[Term, ...]) -> tuple[Text, np.ndarray]:
    """The columns of the chosen terms and of the interactions that contain them, with a name for the whole."""
    design = model.design
    chosen = [set(names_in(term)) for term in terms]
    for names in chosen:
        if names not in map(set, design.terms):
            raise Refusal(msg("“{name}” is not in the model.", name=joined(" × ", sorted(names))))
    tested = [term for term in design.terms if any(names <= set(term) for names in chosen)]
    return joined(", ", map(design.term_title, tested)), np.concatenate([design.columns[term] for term in tested])


def chosen_test_table(model: FittedModel[Any], terms: tuple[Term, ...]) -> ResultTable:
    title, columns = chosen_columns(model, terms)
    ratio_test = next(iter(ratio_tests(model, [columns]) or ()), None)
    row = {"term": title, **test_cells(model.joint_test(columns)), **(ratio_cells(ratio_test) if ratio_test else {})}
    reading = msg("Asks whether the model needs any of the chosen terms. Interactions that contain them are included.")
    fields = (TERM, *test_fields(model), *(RATIO_FIELDS if ratio_test else ()))
    return ResultTable("chosen_test", msg("Joint test of the chosen terms"), fields, [row], reading)
