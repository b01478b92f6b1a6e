"""Export the scripts of the reference cases, of the examples and of seeded random analyses, and run them in R.

python -m tests.benchmarks.against_r [COUNT] [--cases FOLDER...] [--only WORD] [--r PREFIX] [--keep FOLDER]

R and its packages are installed from conda-forge, with micromamba, unless PREFIX has them.
"""

import json
import re
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from analysis.commands.output import Output
from analysis.commands.run import run_analysis
from analysis.core.errors import Refusal
from analysis.core.options import to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.models.families import FAMILIES, load_family
from analysis.procedures.registry import REGISTRY, load
from analysis.scripts.export import PACKAGES, WRITERS, Asked, export_script
from tests.benchmarks.against_r.studies import random_analysis, random_project

CASES = [Path("../shared/conformance", name) for name in ("cases", "planned")]
# Each script leaves its output beside it, and one line here.
RUN_ALL = """
for (path in list.files(pattern = "[.]R$")) {
  scope <- new.env()
  sink(sub("R$", "log", path))
  said <- tryCatch({suppressMessages(suppressWarnings(sys.source(path, scope))); "ok"}, error = conditionMessage)
  sink()
  cat(path, length(scope$agreements), gsub("\\\\s+", " ", said), "\\n", sep = "\\t")
}
"""


def installed_r(prefix):
    if not (prefix / "bin" / "Rscript").exists():
        names = ["r-base=4.5", *(f"r-{name.lower()}" for name in PACKAGES)]
        subprocess.run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", *names], check=True)
    return (prefix / "bin" / "Rscript").resolve()


def reference_cases(folders):
    for path in (path for folder in folders for path in sorted(folder.glob("*.json"))):
        case = json.loads(path.read_text(encoding="utf-8"))

        def export(script, case=case, path=path):
            (asked := script.with_suffix(".json")).write_text(json.dumps(case["spec"]))
            run_analysis(path.parent / case["data"], asked, Output(script, "en", print), lambda _: None)

        if case["expect"] and not case["spec"]["analysis"].startswith("curve"):
            yield f"case-{path.stem}", export


def examples():
    for key in REGISTRY:

        def export(script, key=key):
            procedure = load(key)
            asked = Asked(key, to_json(procedure.example_options))
            export_script(script, EXAMPLES[procedure.example].read(), [asked], "en")

        if key in WRITERS or key in {load_family(each).analysis for each in FAMILIES}:
            yield f"example-{key}", export


def random_cases(count):
    for seed in range(count):
        kind, table, key, options = random_analysis(seed)

        def export(script, table=table, asked=Asked(key, options), language=("en", "fr")[seed % 2]):  # noqa: B008
            script.with_suffix(".json").write_text(json.dumps({"analysis": asked.procedure, **asked.options}))
            export_script(script, table, [asked], language)

        yield f"random-{seed:03}-{kind}", export


def whole_project(script):
    """No analysis may spoil those that follow it in the same script."""
    table, analyses = random_project(1)
    export_script(script, table, [Asked(*each) for each in analyses], "fr")


def with_a_wrong_figure(script):
    """A copy in which the first printed figure is off by a half, and by one, must fail."""
    first = re.compile(r'(\n  list\("(?:[^"\\]|\\.)*", (?:NA, )*)(-?\d[\d.e+-]*)')
    text = first.sub(lambda found: f"{found[1]}{abs(float(found[2])) * 1.5 + 1}", script.read_text("utf-8"), count=1)
    script.with_stem(f"wrong-{script.stem}").write_text(text, "utf-8")


def check(asked, folder):
    counts = Counter()
    cases = [
        each
        for each in (*reference_cases(asked.cases), *examples(), ("project", whole_project), *random_cases(asked.count))
        if re.search(asked.only, each[0])
    ]
    for index, (name, export) in enumerate(cases):
        try:
            export(folder / f"{name}.R")
        except Refusal as refusal:
            counts[name.partition("-")[0], "without a script"] += 1
            print(f"no script  {name}: {' '.join(render(refusal.message).split())[-120:]}")
        else:
            if index % 10 == 9:
                with_a_wrong_figure(folder / f"{name}.R")
    done = subprocess.run(
        [installed_r(asked.r), "-"], input=RUN_ALL, cwd=folder, stdout=subprocess.PIPE, text=True, check=True
    )
    failures = 0
    for name, figures, said, _ in (line.split("\t") for line in done.stdout.splitlines()):
        kind = name.partition("-")[0]
        holds = bool(re.search("DISAGREE|DIFFÈRENT", said)) if kind == "wrong" else said == "ok"
        counts[kind, "as they should" if holds else "FAILED"] += 1
        counts[kind, "figures"] += int(figures)
        if not holds:
            failures += 1
            print(f"FAILED     {name}: {said[:150]}")
    for (kind, what), count in sorted(counts.items()):
        print(f"{kind}: {count} {what}")
    return failures


def main():
    parser = ArgumentParser()
    parser.add_argument("count", nargs="?", type=int, default=300)
    parser.add_argument("--cases", nargs="*", type=Path, default=CASES)
    parser.add_argument("--only", default="", help="a pattern of the names to run")
    parser.add_argument("--r", type=Path, default=Path("build/r"))
    parser.add_argument("--keep", type=Path, help="a new folder for the scripts and R's output")
    asked = parser.parse_args()
    if asked.keep:
        asked.keep.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        return bool(check(asked, asked.keep or Path(folder)))


sys.exit(main())
