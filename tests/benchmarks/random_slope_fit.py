"""Time the random-slope fit alone against mixedlm's, from a table in memory. Needs uv, which fetches mixedlm.

usage: python -m tests.benchmarks.random_slope_fit VISITS.csv    (columns: subject, time, treated, age, score)
"""

import subprocess
import sys
import timeit

from tests.benchmarks.threads import PEER_ENVIRONMENT  # isort: skip

import numpy as np
import pandas as pd

from analysis.estimators.mixed.linear import LinearMixedModel
from analysis.estimators.mixed.structure import Grouping

PEER = """
import sys, timeit, mixedlm, pandas
table = pandas.read_csv(sys.argv[1])
fit = lambda: mixedlm.lmer("score ~ time + treated + age + (time | subject)", table)
print(min(timeit.repeat(fit, number=1, repeat=5)))
"""


def main(path):
    table = pd.read_csv(path)

    def fit():
        x = np.array([np.ones(len(table)), table.time, table.treated, table.age]).T
        LinearMixedModel(x, table.score.to_numpy()).fit([Grouping(pd.factorize(table.subject)[0], x[:, :2], (2,))])

    ours = min(timeit.repeat(fit, number=1, repeat=5))
    peer = ["uv", "run", "-q", "--no-project", "--isolated", "--with", "mixedlm,pandas", "python", "-c", PEER, path]
    theirs = float(subprocess.run(peer, env=PEER_ENVIRONMENT, capture_output=True, text=True, check=True).stdout)
    print(f"{ours:.2f} s, mixedlm {theirs:.2f} s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main(sys.argv[1])
