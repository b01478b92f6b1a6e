"""Write the simulated example of 24 diabetes centres: python -m tests.simulate_centres"""

import numpy as np

from analysis.data.examples import EXAMPLES

SEED = 7
SIZES = [3, 3, 4, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 23, 26, 30, 33, 36, 40, 44, 47, 50]
MEAN_LINE = [8.4, -0.15]
TAU0, TAU1, RHO, SIGMA = 0.7, 0.14, -0.4, 0.65


def centres_csv():
    rng = np.random.default_rng(SEED)
    draws = rng.normal(size=(len(SIZES), 2))
    lines = MEAN_LINE + draws @ np.array([[TAU0, RHO * TAU1], [0, np.sqrt(1 - RHO**2) * TAU1]])
    rows = ["patient,centre,hours,hba1c,true_slope"]
    for centre, (size, (level, slope)) in enumerate(zip(rng.permutation(SIZES), lines, strict=True), 1):
        for hours in rng.integers(0, 17, size) / 2:
            hba1c = level + slope * hours + rng.normal(0, SIGMA)
            rows.append(f"P{len(rows):03},C{centre:02},{hours:g},{hba1c:.1f},{slope:.3f}")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    EXAMPLES["centres"].path.write_text(centres_csv(), encoding="utf-8", newline="")
