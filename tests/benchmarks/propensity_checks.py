"""How often each check of a propensity score speaks, and how often the interval holds the truth when none does.

usage: python -m tests.benchmarks.propensity_checks [STUDIES]
"""

import sys
from collections import Counter

import numpy as np
from scipy.special import expit

from analysis.data.table import make_table
from analysis.procedures.registry import load

# Patients, and the logit of being treated.
STUDIES = {
    "sound, 100": (100, lambda x: -0.7 + 0.6 * x),
    "sound, 600": (600, lambda x: -0.7 + 0.6 * x),
    "sound, 3,000": (3000, lambda x: -0.7 + 0.6 * x),
    "sound, 5% treated": (1000, lambda x: -3.1 + 0.6 * x),
    "poor overlap": (400, lambda x: -1.5 + 2 * x),
    "a square left out": (600, lambda x: -1.5 + 0.4 * x + 0.6 * x * x),
}


def main(count):
    procedure = load("propensity")
    for name, (size, logit) in STUDIES.items():
        for method in ("matching", "ate", "overlap"):
            spoken, quiet = Counter(), []
            for seed in range(count):
                random = np.random.default_rng(seed)
                x, z, u = random.normal(size=(3, size))
                treated = (random.random(size) < expit(logit(x))) * 1
                y = x + 0.3 * x * x + 0.5 * treated + random.normal(size=size)
                table = make_table(x=x, z=z, u=u > 0.5, treated=treated, y=y)
                options = procedure.options(exposure="treated", terms=("x", "z", "u"), outcome="y", balancing=method)
                result = procedure.run(table, options)
                spoken.update({notice.code for notice in result.notices})
                if all(notice.level == "info" for notice in result.notices):
                    quiet.append(result["effects"].rows[-1]["low"] <= 0.5 <= result["effects"].rows[-1]["high"])
            rates = ", ".join(f"{code} {n / count:.0%}" for code, n in sorted(spoken.items()))
            print(f"{name:18} {method:9} no warning in {len(quiet)}, covered {sum(quiet)}; {rates}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
