"""Time the logistic fit alone against glum's, from a matrix in memory. Needs uv, which fetches glum.

usage: python -m tests.benchmarks.logistic_fit [ROWS]
"""

import subprocess
import sys
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.threads import PEER_ENVIRONMENT  # isort: skip

import numpy as np

from analysis.estimators.logistic import fit_binary

PEER = """
import sys, timeit, glum, numpy
x, y = numpy.load(sys.argv[1]).values()
fit = lambda: glum.GeneralizedLinearRegressor(family="binomial", alpha=0, fit_intercept=False).fit(x, y)
print(min(timeit.repeat(fit, number=1, repeat=5)))
"""


def main(rows):
    chance = np.random.default_rng()
    x = np.vstack([np.ones(rows), chance.normal(size=(12, rows)), chance.random((8, rows)) < 0.2]).T
    y = (chance.random(rows) < 1 / (1 + np.exp(1.5 - x[:, 1:] @ chance.normal(0, 0.3, 20)))).astype(float)
    ours = min(timeit.repeat(lambda: fit_binary(x, y), number=1, repeat=5))
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.npz")
        np.savez(path, x, y)
        command = ["uv", "run", "--quiet", "--no-project", "--isolated", "--with", "glum", "python", "-c", PEER, path]
        theirs = float(subprocess.run(command, env=PEER_ENVIRONMENT, capture_output=True, check=True).stdout)
    print(f"Clinistat {ours:.3f} s, glum {theirs:.3f} s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
