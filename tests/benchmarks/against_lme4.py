"""Fit awkward designs here and in lme4, and list those where we end lower. Needs Rscript with lme4.

usage: python -m tests.benchmarks.against_lme4 [DESIGNS] [FIRST_SEED]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from analysis.estimators.mixed.linear import LinearMixedModel
from tests.estimators.awkward_designs import awkward

TOLERANCE = 1e-6
BEST_OF_TWO_OPTIMISERS = """
for (line in strsplit(readLines(file("stdin")), ";")) {
  fit <- function(optimizer) tryCatch(
    logLik(lme4::lmer(as.formula(line[2]), read.csv(line[1]), REML = line[3] == "True",
      control = lme4::lmerControl(optimizer, calc.derivs = FALSE, check.nobs.vs.nRE = "ignore"))),
    error = function(e) -Inf)
  cat(sprintf("%.10f\\n", suppressMessages(suppressWarnings(max(fit("nloptwrap"), fit("bobyqa"))))))
}
"""


def lme4_log_likelihoods(designs):
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "fit.R"), []
        script.write_text(BEST_OF_TWO_OPTIMISERS)
        for index, design in enumerate(designs):
            path, table = Path(folder, f"{index}.csv"), np.column_stack(list(design.columns.values()))
            np.savetxt(path, table, delimiter=",", header=",".join(design.columns), comments="")
            lines.append(f"{path};y ~ a + b + {design.random_part};{design.reml}\n")
        done = subprocess.run(["Rscript", script], input="".join(lines), text=True, capture_output=True, check=True)
    return np.array(done.stdout.split(), dtype=float)


def main(count=400, first=0):
    designs = [awkward(seed) for seed in range(first, first + count)]
    theirs = lme4_log_likelihoods(designs)
    fits = [LinearMixedModel(d.x, d.columns["y"], d.reml).fit(d.groupings) for d in designs]
    gains = np.array([fit.log_likelihood for fit in fits]) - theirs
    failed = [index for index, fit in enumerate(fits) if gains[index] < -TOLERANCE or not fit.converged]
    for index in failed:
        print(f"seed {first + index}: {gains[index]:+.2g} on {theirs[index]}, converged: {fits[index].converged}")
    print(f"{count} designs: {len(failed)} lower than lme4 or not converged, {(gains > 1e-3).sum()} higher by 0.001")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
