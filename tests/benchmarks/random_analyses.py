"""Random analyses and their buttons: `python -m tests.benchmarks.random_analyses [COUNT] [SEED] [KEY...]`.

Each must give a result that can be written in both languages and names nobody, or a refusal. Exits with 1 on a fault.
"""

import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random

import tests.benchmarks.threads  # noqa: F401  # isort: skip
from msgspec import to_builtins

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.data.project import Analysis, Project, replay
from analysis.data.readers import read_table
from analysis.data.steps import SetId
from analysis.procedures import registry
from analysis.reports.text import result_text
from tests.random_ward import IDENTIFIERS, default_report, random_options, write_ward
from tests.running import offered

BUTTONS_IN_A_ROW = 3
SLOW_SECONDS = 5


def buttons(key, options, project, language):
    """Runs the analysis, and returns what it offers, or None if it refuses and offers nothing."""
    try:
        result = registry.load(key).run(replay(project).analysed, options)
    except Refusal as refusal:
        return list(refusal.replies) or None
    result_text(result, language)
    analysis = Analysis(id="a", procedure=key, options=to_builtins(options))
    report = default_report(Project(project.source, steps=project.steps, analyses=(analysis,)), language)
    assert not (found := IDENTIFIERS.search(report)), report[max(found.start() - 300, 0) : found.end() + 30]
    return offered(result)


def explore(count, seed, folder, keys=()):
    """The faults, and how many analyses of each kind were not refused."""
    faults, answered = [], Counter()
    for number in range(seed, seed + count):
        random = Random(number)
        source = read_table(write_ward(folder / "ward.csv", number))
        project = Project(source, steps=(SetId(name="patient id"),) * (random.random() < 0.8))
        key = random.choice(keys or list(registry.REGISTRY))
        options = random_options(random, key, source)
        for _ in range(1 + BUTTONS_IN_A_ROW):
            began, said = time.process_time(), f"Seed {number}, {len(source)} rows, {key}: {to_builtins(options)}"
            try:
                with warnings.catch_warnings(action="error"):
                    actions = buttons(key, options, project, random.choice(("en", "fr")))
            except Exception:
                faults.append(f"{said}\n{traceback.format_exc(limit=-4)}")
                break
            if (seconds := time.process_time() - began) > SLOW_SECONDS:
                print(f"{seconds:.0f} s. {said}")
            answered[key] += actions is not None
            if not actions:
                break
            action = random.choice(actions)
            key = action.analysis or key
            options = from_json(registry.load(key).options, to_builtins(action.options))
    return faults, answered


if __name__ == "__main__":
    count, seed = map(int, (*sys.argv[1:3], *("1000", "1")[len(sys.argv) - 1 :]))
    with tempfile.TemporaryDirectory() as scratch:
        faults, answered = explore(count, seed, Path(scratch), sys.argv[3:])
    print(*faults, f"{len(faults)} faults in {answered.total()} analyses: {dict(answered)}", sep="\n")
    sys.exit(bool(faults))
