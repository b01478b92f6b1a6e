"""How often each verdict of GEE and the mixed models is printed, where it is true and where it is not.

usage: python -m tests.benchmarks.grouped_verdicts [STUDIES [START OF A NAME...]]
"""

import numpy as np

from analysis.core.text import render
from analysis.data.table import make_table
from tests.benchmarks.coverage.correlated import unequal
from tests.benchmarks.tally import print_shares
from tests.procedures.test_mixed_models import run

PHRASES = {"levels differ": "differ in level", "slopes differ": "differs between groups", "linked": "tends to be"}
LEVEL, SLOPE = {"random": [{"group": "group"}]}, {"random": [{"group": "group", "slopes": ["x"]}]}
# The analysis and its options, then the groups, their size, the SDs of levels and slopes, and what else is true.
STUDIES = {
    "mixed, alike groups": ("mixed", LEVEL, 15, 6, 0, 0, {}),
    "mixed, levels differ, small": ("mixed", LEVEL, 10, 4, 1, 0, {}),
    "mixed, slope missing": ("mixed", LEVEL, 20, 10, 1, 0.5, {}),
    "mixed, needless slope": ("mixed", SLOPE, 20, 10, 1, 0, {}),
    "mixed, unlinked slope": ("mixed", SLOPE, 15, 10, 1, 0.7, {}),
    "mixed, log-normal": ("mixed", LEVEL, 20, 6, 0.5, 0, {"skewed": True}),
    "logistic, alike groups": ("mixed_logistic", LEVEL, 15, 20, 0, 0, {}),
    "logistic, levels differ, rare events": ("mixed_logistic", LEVEL, 40, 10, 1, 0, {"base": -3}),
    "logistic, slope missing": ("mixed_logistic", LEVEL, 25, 25, 1, 1, {}),
    "gee, alike groups": ("gee", {"model": "linear", "cluster": "group"}, 10, 25, 0, 0, {}),
}


def verdicts(random, key, options, groups, size, level, slope, more):
    rows = unequal(random, groups, groups // 2, size)
    levels, slopes = random.normal(size=(2, groups))[:, rows["group"]]
    signal = more.get("base", 0) + level * levels + (0.5 + slope * slopes) * rows["x"]
    y = signal > random.logistic(size=len(signal)) if "logistic" in key else signal + random.normal(size=len(signal))
    table = make_table(y=np.exp(y) if more.get("skewed") else y, **rows)
    result = run(table, key, outcome="y", terms=["x", "treated"], **options)
    said = "" if key == "gee" else " ".join(render(line, "en") for line in result["variation_sentences"].lines)
    return {notice.code for notice in result.notices} | {name for name, phrase in PHRASES.items() if phrase in said}


if __name__ == "__main__":
    print_shares(STUDIES, verdicts)
