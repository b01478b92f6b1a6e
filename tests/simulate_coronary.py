"""Write the simulated example of coronary disease and age: python -m tests.simulate_coronary"""

import numpy as np
from scipy.special import expit

from analysis.data.examples import EXAMPLES

SEED = 4
PATIENTS = 100
# The curve that Hosmer and Lemeshow print for their own data, which may not be redistributed.
INTERCEPT, SLOPE = -5.309, 0.111


def coronary_csv():
    rng = np.random.default_rng(SEED)
    ages = np.sort(20 + np.round(49 * rng.beta(1.7, 1.7, PATIENTS)).astype(int))
    diseased = rng.random(PATIENTS) < expit(INTERCEPT + SLOPE * ages)
    rows = (f"{number},{age},{chd:d}" for number, (age, chd) in enumerate(zip(ages, diseased, strict=True), 1))
    return "\n".join(["id,age,chd", *rows]) + "\n"


if __name__ == "__main__":
    EXAMPLES["coronary"].path.write_text(coronary_csv(), encoding="utf-8", newline="")
