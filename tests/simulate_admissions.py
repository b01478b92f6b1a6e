"""Writes the example `admissions`: python -m tests.simulate_admissions"""

import csv

import numpy as np

from analysis import RESOURCES

PATIENTS, CENTRES = 480, 16


def main():
    random = np.random.default_rng(20)
    centre, programme = random.integers(CENTRES, size=PATIENTS), random.integers(2, size=PATIENTS)
    age, diabetes = random.normal(72, 9, PATIENTS).round(), random.random(PATIENTS) < 0.35
    years = random.uniform(0.3, 3, PATIENTS).round(2)
    signal = -0.4 * programme + 0.025 * (age - 72) + 0.3 * diabetes
    rates = 0.8 * np.exp(signal + random.normal(0, 0.35, CENTRES)[centre]) * random.gamma(2, 0.5, PATIENTS)
    columns = {
        "centre": [f"C{number + 1:02}" for number in centre],
        "programme": programme,
        "age": age.astype(int),
        "diabetes": diabetes.astype(int),
        "years": years,
        "admissions": random.poisson(rates * years),
        "nyha": 1 + np.digitize(1.5 * signal + random.logistic(size=PATIENTS), [-1.6, 0.1, 1.9]),
    }
    with (RESOURCES / "examples" / "admissions.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])


if __name__ == "__main__":
    main()
