"""Time every analysis of a table on several shapes of data, and the longest wait for Cancel.

usage: python -m tests.benchmarks.shapes [--only JOB,JOB] [--profile] SHAPE ...
A shape is a number of rows, or one of: wide, levels, rare, groups.
"""

import argparse
import cProfile
import pstats
import time
import tracemalloc
from dataclasses import replace

import tests.benchmarks.threads  # noqa: F401  # isort: skip

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.progress import listening
from analysis.data.table import make_table
from analysis.procedures.registry import load

SHAPES = {
    "wide": {"rows": 10_000, "measurements": 300},
    "levels": {"rows": 100_000, "levels": 200},
    "rare": {"rows": 200_000, "baseline": -8.0},
    "groups": {"rows": 400_000, "group_size": 4},
}


def patients(rows, measurements=6, levels=5, baseline=-1.0, group_size=10):
    chance = np.random.default_rng(rows)
    columns = {f"x{number}": chance.normal(5, 1, rows).round(3) for number in range(measurements)}
    group, site, treated = np.arange(rows) // group_size, chance.integers(0, levels, rows), chance.integers(0, 2, rows)
    signal = 0.5 * (columns["x0"] - columns["x1"] + treated) + chance.normal(0, 0.7, group[-1] + 1)[group]
    event = chance.random(rows) < 1 / (1 + np.exp(-baseline - signal))
    table = make_table(
        **columns, group=group, site=site, treated=treated, event=event, score=signal + chance.normal(size=rows)
    )
    return table.with_columns([table["site"].as_categorical()]), [*columns, "treated", "site"]


def jobs(terms):
    binary, measured = {"outcome": "event", "terms": terms}, {"outcome": "score", "terms": terms}
    contrast = {"contrasts": [{"compare": {"treated": 1}, "with": {"treated": 0}}], "against": "x0"}
    candidates = [term for term in terms if term != "treated"]
    return {
        "summaries": ("summaries", {"describe": terms, "group": "event"}),
        "table_one": ("table_one", {"describe": terms, "group": "event", "tests": True}),
        "crosstab": ("crosstab", {"rows": "site", "columns": "event", "strata": "treated"}),
        "compare_groups": ("compare_groups", {"outcome": "score", "group": "site"}),
        "correlation": ("correlation", {"measurements": ["score", "x0", "x1"]}),
        "binary_relation": ("binary_relation", {"outcome": "event", "measurement": "x0", "probit": True}),
        "biomarker": ("biomarker", {"outcome": "event", "marker": "x0", "rivals": ["x1"]}),
        "missing_data": ("missing_data", {"names": terms}),
        "linear": ("linear", measured),
        "logistic": ("logistic", binary),
        "probit": ("logistic", {**binary, "link": "probit"}),
        "firth": ("logistic", {**binary, "method": "firth"}),
        "contrast": ("logistic", {**binary, **contrast}),
        "cross_validation": ("logistic", {**binary, "folds": 10}),
        "crude_adjusted": ("crude_adjusted", {"model": "logistic", **binary}),
        "selection": (
            "selection",
            {"model": "logistic", "outcome": "event", "exposure": "treated", "candidates": candidates},
        ),
        "functional_form": ("functional_form", {"model": "logistic", **binary, "terms": terms[1:], "variable": "x0"}),
        "comparison": ("comparison", {"model": "logistic", **binary}),
        "lasso": ("penalised", {"model": "logistic", **binary}),
        "mixed": ("mixed", {**measured, "random": [{"group": "group", "slopes": ["x0"]}]}),
        "mixed_logistic": ("mixed_logistic", {**binary, "random": [{"group": "group"}]}),
        "gee": ("gee", {**binary, "model": "logistic", "cluster": "group"}),
        "conditional": ("conditional_logistic", {**binary, "strata": "group"}),
    }


class TooSlow(BaseException):
    pass


def measure(table, key, spec, patience):
    """CPU seconds in all, and the most between two checkpoints."""
    procedure = load(key)
    options, marks = from_json(procedure.options, spec), [time.process_time()]

    def note(fraction):
        marks.append(time.process_time())
        if marks[-1] - marks[0] > patience:
            raise TooSlow

    with listening(note):
        procedure.run(replace(table), options)
    marks.append(time.process_time())
    return f"{marks[-1] - marks[0]:8.2f} s   cancel {np.diff(marks).max():5.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+")
    parser.add_argument("--only", default="")
    parser.add_argument("--patience", type=float, default=120, help="CPU seconds after which a job is given up")
    parser.add_argument("--memory", action="store_true", help="trace the peak of allocations, which slows the jobs")
    parser.add_argument("--profile", action="store_true")
    asked = parser.parse_args()
    for shape in asked.shapes:
        table, terms = patients(**SHAPES.get(shape) or {"rows": int(shape)})
        for name, (key, spec) in jobs(terms).items():
            if asked.only and name not in asked.only.split(","):
                continue
            profile = cProfile.Profile(time.process_time)
            if asked.memory:
                tracemalloc.start()
            try:
                arguments = table, key, spec, asked.patience
                said = profile.runcall(measure, *arguments) if asked.profile else measure(*arguments)
            except Refusal as refusal:
                said = f"refused: {refusal}"
            except TooSlow:
                said = f"over {asked.patience:g} s"
            peak = f"   {tracemalloc.get_traced_memory()[1] / 1e6:6.0f} MB" if asked.memory else ""
            tracemalloc.stop()
            print(f"{shape:>9} {name:17}{said}{peak}", flush=True)
            if asked.profile:
                pstats.Stats(profile).sort_stats("cumtime").print_stats("analysis", 22)


if __name__ == "__main__":
    main()
