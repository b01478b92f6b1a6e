"""Study size: how many patients a protocol needs, or what a given number can show. It reads no data."""

from analysis.data.table import Table
from analysis.procedures.base import Procedure
from analysis.procedures.planning.study_size.options import TESTS, StudySizeOptions
from analysis.procedures.planning.study_size.precision import precision_plan
from analysis.procedures.planning.study_size.prediction import prediction_plan
from analysis.procedures.planning.study_size.testing import power_plan
from analysis.results.result import Result


def compute(table: Table, options: StudySizeOptions) -> Result:
    if options.design in TESTS:
        return power_plan(options)
    return prediction_plan(options) if options.design == "prediction" else precision_plan(options)


PROCEDURE = Procedure(StudySizeOptions, compute, "lbw", StudySizeOptions(sd=12, power=0.9, drop_out=0.1))
