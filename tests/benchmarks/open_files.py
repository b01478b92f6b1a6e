"""Time opening large CSV files beside `pandas.read_csv(engine="pyarrow")`: python -m tests.benchmarks.open_files."""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from analysis.data.readers import read_table

FRENCH = {"sep": ";", "decimal": ",", "encoding": "cp1252"}


def patients(rows, measurements, digits=3):
    chance = np.random.default_rng(1)
    frame = pd.DataFrame(chance.normal(50, 20, (rows, measurements)).round(digits)).add_prefix("x")
    return frame.assign(id=np.arange(rows), died=chance.integers(0, 2, rows), site=chance.choice(list("ABCDE"), rows))


def with_gaps(frame):
    measurements = frame.filter(like="x")
    return frame.assign(**measurements.mask(np.random.default_rng(3).random(measurements.shape) < 0.02))


def messy(rows):
    chance = np.random.default_rng(2)
    frame = with_gaps(patients(rows, 12))
    days = np.datetime64("2020-01-01") + np.arange(1500)
    return frame.assign(
        id=np.char.zfill(frame["id"].to_numpy().astype(str), 8),
        tabac=chance.choice(["Oui", "oui ", "Non", "NON"], rows),
        entrée=chance.choice(pd.DatetimeIndex(days).strftime("%d/%m/%Y"), rows),
    )


FILES = {
    "clean": (lambda: patients(1_000_000, 16), {}, {}),
    "unrounded, with NA": (lambda: with_gaps(patients(1_000_000, 5, 15)), {"na_rep": "NA"}, {}),
    "French": (lambda: messy(1_000_000), {"na_rep": "ND", **FRENCH}, {"na_values": ["ND"], **FRENCH}),
    "wide": (lambda: patients(50_000, 300), {}, {}),
    "long": (lambda: patients(10_000_000, 2), {}, {}),
}


def best_seconds(read):
    def once():
        start = time.perf_counter()
        read()
        return time.perf_counter() - start

    return min(once() for _ in range(3))


if __name__ == "__main__":
    for name in sys.argv[1:] or FILES:
        make, saved, loaded = FILES[name]
        with TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            make().to_csv(path, index=False, **saved)
            ours = best_seconds(partial(read_table, path))
            theirs = best_seconds(partial(pd.read_csv, path, engine="pyarrow", **loaded))
        print(f"{name}: {ours:.2f} s, pandas {theirs:.2f} s, {ours / theirs:.2f} times as long")
