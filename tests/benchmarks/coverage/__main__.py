"""How often each 95% interval holds the true value, over simulated studies.

usage: python -m tests.benchmarks.coverage [STUDIES [AREA or SCENARIO...]]

An area is a module of this folder. Each of its SCENARIOS takes a generator, and yields (name, row, true value).
"""

import sys
from importlib import import_module
from pathlib import Path
from zlib import crc32

import numpy as np


def scenarios(names):
    for area in sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py")):
        for scenario in getattr(import_module(f"{__package__}.{area}"), "SCENARIOS", ()):
            if not names or {area, scenario.__name__} & set(names):
                yield scenario


def main(studies, names):
    print(f"Monte Carlo error at 95%: {np.sqrt(0.95 * 0.05 / studies):.2%}. An absent interval counts as a miss.")
    for scenario in scenarios(names):
        number, found = crc32(scenario.__name__.encode()), {}
        for study in range(studies):
            for name, row, truth in scenario(np.random.default_rng([number, study])):
                limits = np.array([row.get("low"), row.get("high")], float)
                found.setdefault(name, []).append((limits[0] <= truth <= limits[1], np.isnan(limits).any()))
        for name, outcomes in found.items():
            covered, absent = np.sum(outcomes, axis=0)
            print(f"{name:75} {covered / len(outcomes):.1%}  ({absent} absent)", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, sys.argv[2:])
