"""Run every analysis in the window, and bring each of its tables and figures into view.

usage: python -m tests.benchmarks.every_analysis [--only JOB,JOB] SHAPE ...    (the shapes of `shapes`)
"""

import argparse
from functools import partial

from tests.benchmarks.pauses import scratch_folder, timed, warm_window
from tests.benchmarks.window import is_drawn, show


def look_through(window):
    keys = [block.key for block in window.result.blocks()] if window.result else []

    def is_done():
        if is_drawn(window):
            if not keys:
                return True
            window.workspace.page.pane.reveal(keys.pop(0))
        return False

    return timed(lambda: None, is_done)


def main(shapes, only):
    window = warm_window()
    window.saver.timer.setInterval(10**8)
    from tests.benchmarks.workloads import chosen, shape_named, workloads

    print(f"{'':30}{'To the first screen':50}Through the rest")
    for shape in shapes:
        for name, (table, *job) in chosen(workloads(**shape_named(shape)), only).items():
            show(window, table)
            first = timed(partial(window.new_analysis, *job), partial(is_drawn, window))
            print(f"{shape:>8} {name:21}{first}   {look_through(window) if window.result else 'refused'}", flush=True)
    window.close_without_asking()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+")
    parser.add_argument("--only", default="")
    with scratch_folder():
        main(**vars(parser.parse_args()))
