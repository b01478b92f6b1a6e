"""Write the example of two imaging tests. usage: python -m tests.simulate_appendicitis"""

import numpy as np
import pandas as pd

from analysis.data.examples import EXAMPLES

PATIENTS = 240


def simulate():
    random = np.random.default_rng(1)
    ill = random.random(PATIENTS) < 0.35
    # Both images show the same inflammation, so their errors go together.
    seen = np.where(ill, 1, -1) + 0.5 * random.normal(size=PATIENTS)
    tests = {
        "ultrasound": seen + 0.8 * random.normal(size=PATIENTS) > 0.2,
        "ct": seen + 0.3 * random.normal(size=PATIENTS) > 0,
    }
    return pd.DataFrame({"id": np.arange(1, PATIENTS + 1), **tests, "appendicitis": ill}).astype(int)


if __name__ == "__main__":
    simulate().to_csv(EXAMPLES["appendicitis"].path, index=False, lineterminator="\n")
