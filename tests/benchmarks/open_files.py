"""Time opening large CSV files beside `pandas.read_csv(engine="pyarrow")`: python -m tests.benchmarks.open_files."""

import sys
import timeit
from functools import partial
from multiprocessing import get_context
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


def three_reads(read):
    import analysis.data.readers.delimited  # noqa: F401  (imports are not timed, on either side)

    return timeit.repeat(read, number=1, repeat=3)


def best_seconds(read):
    """A process's first read, as when a user opens a file, and its later ones, which reuse its memory."""
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        times = np.array(pool.map(three_reads, [read] * 3, chunksize=1))
    return times[:, 0].min(), times[:, 1:].min()


if __name__ == "__main__":
    for name in sys.argv[1:] or FILES:
        make, saved, loaded = FILES[name]
        with TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            make().to_csv(path, index=False, **saved)
            ours = best_seconds(partial(read_table, path))
            theirs = best_seconds(partial(pd.read_csv, path, engine="pyarrow", **loaded))
        for when, mine, peer in zip(("first", "again"), ours, theirs, strict=True):
            print(f"{name}, {when}: {mine:.2f} s, pandas {peer:.2f} s, {mine / peer:.2f} times as long")
