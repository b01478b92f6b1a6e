"""Run every analysis in the window, and bring each of its tables and figures into view.

usage: python -m tests.benchmarks.every_analysis [--only JOB,JOB] SHAPE ...    (the shapes of `shapes`, or curves)
"""

import argparse
from functools import partial

from tests.benchmarks.pauses import measure, run_until, scratch_folder, warm_window
from tests.benchmarks.window import analyse, is_drawn, load


def load_curves(window):
    from analysis.core.options import to_json
    from analysis.data.project import Project
    from analysis.procedures.registry import load as load_procedure
    from tests.simulated_grips import wide_table

    window.document.reset(Project(wide_table(300, points=2000)))
    run_until(lambda: True)
    keys = "curve_alignment", "curve_classification"
    return {key: (key, to_json(load_procedure(key).example_options)) for key in keys}


def look_through(window):
    keys = [block.key for block in window.result.blocks()]

    def is_done():
        if is_drawn(window):
            if not keys:
                return True
            window.workspace.page.pane.reveal(keys.pop(0))
        return False

    measure("  looking through it", lambda: None, is_done)


def main(shapes, only):
    window = warm_window()
    window.saver.timer.setInterval(10**8)
    from tests.benchmarks.shapes import SHAPES

    for shape in shapes:
        loader = load_curves if shape == "curves" else partial(load, **SHAPES.get(shape) or {"rows": int(shape)})
        for name, job in loader(window).items():
            if not only or name in only:
                analyse(window, f"{shape} {name}", job)
                look_through(window)
                remove = partial(window.document.remove_analysis, window.document.project.analyses[-1].id)
                measure("  removing it", remove, lambda: True)
    window.close_without_asking()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+")
    parser.add_argument("--only", type=lambda names: names.split(","))
    with scratch_folder():
        main(**vars(parser.parse_args()))
