"""Time both analyses of curves on simulated grips: `python -m tests.benchmarks.curves PEOPLE POINTS REPEATS`."""

import sys
import time

import numpy as np

from analysis.core.options import changed
from analysis.core.progress import listening
from analysis.procedures.curves import curve_alignment, curve_classification
from tests.simulated_grips import wide_table

count, points, repeats = map(int, sys.argv[1:])
table = wide_table(count, points)

for procedure, changes, key, figure in (
    (curve_alignment.PROCEDURE, {}, "alignment", "variance_ratio"),
    (curve_classification.PROCEDURE, {"repeats": repeats}, "performance", "mcc"),
):
    start, moments = time.perf_counter(), [time.process_time()]
    with listening(lambda _, moments=moments: moments.append(time.process_time())):
        result = procedure.run(table, changed(procedure.example_options, **changes))
    moments.append(time.process_time())
    print(
        f"{key}: {time.perf_counter() - start:.2f} s, {moments[-1] - moments[0]:.2f} s of CPU, at most "
        f"{np.diff(moments).max():.2f} s between checkpoints; {figure} {result[key].rows[0][figure]:.3f}"
    )
