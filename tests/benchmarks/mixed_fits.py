"""Time crossed and nested models on 70,000 rows against lme4, as whole processes. Needs Rscript with lme4.

usage: python -m tests.benchmarks.mixed_fits [DESIGN ...]
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROWS = 70_000
LMER = """
arguments <- commandArgs(TRUE)
fit <- lme4::lmer(as.formula(arguments[2]), read.csv(arguments[1]))
saveRDS(list(coef(summary(fit)), lme4::ranef(fit, condVar = FALSE)), arguments[3])
"""


def designs(rng):
    patient, visit = rng.integers(0, 3000, ROWS), rng.integers(0, 14_000, ROWS)
    return {
        "crossed": [patient, rng.integers(0, 1200, ROWS)],
        "neighbours": [patient, (patient + rng.integers(0, 8, ROWS)) % 3000],
        "nested": [visit, visit // 5],
        "three_levels": [visit, visit // 5, visit // 500],
    }


def cost(*command):
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(str(command[0]), list(map(str, command)), os.environ), 0)
    assert status == 0
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:.1f} s ({cpu:.1f} s CPU), {usage.ru_maxrss // 1024} MB"


def main(wanted):
    rng = np.random.default_rng(1)
    for name, groupings in designs(rng).items():
        x, names = rng.normal(size=ROWS), [f"g{index}" for index in range(len(groupings))]
        y = x + rng.normal(size=ROWS) + sum(rng.normal(0, 0.4, ROWS)[codes] for codes in groupings)
        if wanted and name not in wanted:
            continue
        with tempfile.TemporaryDirectory() as folder:
            data, spec, script, out = (Path(folder, file) for file in ("d.csv", "a.json", "fit.R", "out.json"))
            table = np.column_stack([y, x, *groupings])
            np.savetxt(data, table, "%.6g", ",", header=",".join(["y", "x", *names]), comments="")
            random = [{"group": group} for group in names]
            spec.write_text(json.dumps({"analysis": "mixed", "outcome": "y", "terms": ["x"], "random": random}))
            script.write_text(LMER)
            ours = cost(Path(sys.executable).with_name("clinistat"), "run", data, spec, "--out", out)
            theirs = cost("Rscript", script, data, " + ".join(["y ~ x", *(f"(1 | {group})" for group in names)]), out)
        print(f"{name}: {ours}; lme4 {theirs}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
