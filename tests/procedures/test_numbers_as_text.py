"""A measurement whose type was changed to text still reads as numbers, but has no form."""

import pytest

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.data.examples import EXAMPLES
from analysis.data.sheet import Sheet
from analysis.data.steps import Describe, Description
from analysis.data.table import Kind
from analysis.procedures.building.functional_form import PROCEDURE
from analysis.procedures.regression import linear


def test_functional_form_refuses_it():
    options = PROCEDURE.example_options
    step = Describe(name=options.studied, changes=Description(kind=Kind.TEXT))
    table = Sheet(EXAMPLES[PROCEDURE.example].read()).after(step).table
    with pytest.raises(Refusal, match="must be a measurement"):
        PROCEDURE.run(table, options)


def test_a_model_that_asked_for_its_fractional_polynomial_takes_it_as_categories():
    table = Sheet(EXAMPLES["lbw"].read()).after(Describe(name="ftv", changes=Description(kind=Kind.TEXT))).table
    model = {"outcome": "bwt", "terms": ["ftv"]}
    curved, plain = (
        linear.PROCEDURE.run(table, from_json(linear.PROCEDURE.options, options))["coefficients"].rows
        for options in (model | {"variables": {"ftv": {"form": "fp"}}}, model)
    )
    assert len(plain) > 3 and repr(list(curved)) == repr(list(plain))
