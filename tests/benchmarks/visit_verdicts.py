"""How often the tests and checks of repeated visits speak, on sound trials where the treatment does nothing.

usage: python -m tests.benchmarks.visit_verdicts [TRIALS]
"""

import sys
from collections import Counter

import numpy as np

from analysis.core.errors import Refusal
from analysis.data.table import make_table
from tests.benchmarks.coverage.visits import VISITS, trial
from tests.running import run


def verdicts(columns):
    visits = [f"y{step}" for step in range(1, VISITS + 1)]
    try:
        result = run("repeated", make_table(**columns), visits=visits, group="arm", baseline="y0")
    except Refusal:
        return ["refused"]
    found = {
        "group × visit": result["overall_tests"].rows[0]["corrected_p"],
        "group × visit, uncorrected": result["overall_tests"].rows[0]["p"],
        "some visit, jointly": result["overall_tests"].rows[1]["corrected_p"],
        "some visit, by Holm": min(row.get("adjusted_p", 1) for row in result["differences"].rows),
    }
    return [*(name for name, p in found.items() if p < 0.05), *(notice.code for notice in result.notices)]


def main(trials):
    for sizes in ((10, 20, 0.1), (20, 40, 0.1), (100, 100, 0.1)):
        random = np.random.default_rng(sizes[0])
        counts = Counter(name for _ in range(trials) for name in verdicts(trial(random, *sizes, effect=0)))
        print(sizes, {name: f"{count / trials:.1%}" for name, count in sorted(counts.items())}, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
