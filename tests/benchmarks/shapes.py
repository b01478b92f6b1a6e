"""Time every analysis: its CPU time and its longest wait for Cancel; or how its time and memory grow.

usage: python -m tests.benchmarks.shapes [--only JOB,JOB] [--growth | --command-line | --profile] SHAPE ...
A shape is a number of rows, or one of: wide, widest, levels, pairs, centres, ties, distinct, rare.
"""

import argparse
import cProfile
import json
import os
import pstats
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tests.benchmarks.workloads import chosen, shape_named, workloads

import main as program  # isort: skip
from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.progress import listening
from analysis.data.export import export_table
from analysis.procedures.registry import load


class TooSlow(BaseException):
    pass


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The most CPU seconds between two checkpoints, and the line that ended them.
    wait: float
    before: str
    failure: str

    def __str__(self):
        wait = f"cancel {self.wait:4.2f} s" + f" before {self.before}" * (self.wait > 0.2)
        return f"{self.seconds:6.2f} s   {wait}   {self.failure}"


def measure(table, key, spec, patience):
    def note(fraction):
        nonlocal last, longest
        now, own = time.process_time(), time.thread_time()
        # One thread's checkpoints do not stop another.
        if (wait := max(now - last, own - getattr(thread, "last", 0))) > longest[0]:
            longest = wait, _caller()
        last, thread.last = now, own
        if now - began > patience:
            raise TooSlow

    procedure, longest, failure = load(key), (0.0, ""), ""
    began = last = time.process_time()
    thread = threading.local()
    thread.last = time.thread_time()
    try:
        with listening(note):
            procedure.run(replace(table), from_json(procedure.options, spec))
        note(1)
    except Refusal as refusal:
        failure = f"refused: {refusal}"
    except TooSlow:
        failure = "given up"
    return Cost(time.process_time() - began, *longest, failure)


def _caller():
    frame, places = sys._getframe(2), []
    while frame and len(places) < 3:
        if (path := Path(frame.f_code.co_filename)).parent.name != "core" and "analysis" in path.parts:
            places.append(f"{path.stem}:{frame.f_lineno}")
        frame = frame.f_back
    return " < ".join(places) or "the end"


def peak_megabytes(job, patience):
    """In a run of its own, since tracing slows it."""
    tracemalloc.start()
    measure(*job, patience)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def growth(small, large, patience):
    first, second = measure(*small, patience), measure(*large, patience)
    least, most = peak_megabytes(small, patience), peak_megabytes(large, patience)
    return f"time ×{second.seconds / first.seconds:4.1f}, memory ×{most / least:4.1f}, to {most:5.0f} MB and {second}"


def profiled(job, patience):
    profile = cProfile.Profile(time.process_time)
    cost = profile.runcall(measure, *job, patience)
    pstats.Stats(profile).sort_stats("cumtime").print_stats("analysis", 22)
    return cost


@cache
def _saved(table, folder):
    export_table(table, path := folder / f"{id(table)}.csv")
    return path


def command_line(job, folder):
    """A whole process, from a CSV file to the result's JSON."""
    table, key, spec = job
    types = {each.name: {"type": "categorical"} for each in table.columns if each.levels}
    (request := folder / "analysis.json").write_text(json.dumps({"analysis": key, **spec, "variables": types}))
    command = sys.executable, program.__file__, "run", _saved(table, folder), request, "--out", folder / "result.json"
    before, began = os.times(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return f"{time.perf_counter() - began:6.2f} s ({cpu:.2f} s of CPU)   {done.stderr * bool(done.returncode)}"


def main(asked, folder):
    if not asked.command_line:
        # Imports are made once, and belong to no job.
        for job in chosen(workloads(rows=200), asked.only).values():
            measure(*job, patience=0.3)
    for name in asked.shapes:
        shape = shape_named(name)
        larger = asked.growth and workloads(**shape | {"rows": 10 * shape["rows"]})
        for title, job in chosen(workloads(**shape), asked.only).items():
            if asked.command_line:
                said = command_line(job, folder)
            elif larger:
                said = growth(job, larger[title], asked.patience)
            else:
                said = profiled(job, asked.patience) if asked.profile else measure(*job, asked.patience)
            print(f"{name:>8} {title:21}{said}".rstrip(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+")
    parser.add_argument("--only", default="")
    parser.add_argument("--patience", type=float, default=120, help="CPU seconds after which a job is given up")
    parser.add_argument("--growth", action="store_true", help="compare each shape with ten times its rows")
    parser.add_argument("--command-line", action="store_true")
    parser.add_argument("--profile", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
