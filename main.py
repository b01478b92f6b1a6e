"""The command line."""

import argparse
import sys
from pathlib import Path

from analysis.errors import Refusal


def main() -> int:
    if sys.argv[1:2] != ["run"]:
        from gui.app import run as run_window

        return run_window(Path(sys.argv[1]) if sys.argv[1:] else None)
    from analysis.commands.run import run

    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("analysis", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--lang", default="en")
    asked = parser.parse_args(sys.argv[2:])
    try:
        run(asked.data, asked.analysis, asked.out, asked.lang)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 2
    return 0
