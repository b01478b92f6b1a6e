"""Random actions on the real window: `python -m tests.benchmarks.stress [ACTIONS] [SEED]`. Exits with 1 on a fault."""

import faulthandler
import gc
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

# After each round every window is closed, so what is still in memory has leaked.
ROUND = 250
HUNG_SECONDS = 600


def main(count=10_000, seed=1):
    faulthandler.enable()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    import tests.benchmarks.threads  # noqa: F401  # isort: skip
    from PySide6.QtCore import QSettings

    from analysis.data.table import Table
    from gui.project import recovery
    from gui.startup.application import Application
    from tests.gui.stress.run import Run

    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        recovery.recovery_folder = lambda: Path(folder, "recovery")
        application = Application()
        application.setQuitOnLastWindowClosed(False)
        run, began = Run(seed, Path(folder)), time.monotonic()
        while (done := run.done.total()) < count:
            faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
            known = len(run.faults)
            run.play(min(ROUND, count - done))
            objects, peak = gc.get_objects(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(
                *run.faults[known:],
                f"{run.done.total()} actions, {time.monotonic() - began:.0f} s, {len(run.faults)} faults; "
                f"left in memory: {len(objects)} objects, {sum(type(each) is Table for each in objects)} tables; "
                f"peak {peak >> (20 if sys.platform == 'darwin' else 10)} MB",
                sep="\n",
                flush=True,
            )
            del objects
    faulthandler.cancel_dump_traceback_later()
    print(f"Seed {seed}: {dict(run.done.most_common())}; {run.during_a_job} while a job ran.")
    print(f"{run.reach.analyses.done.total()} results compared.")
    print(f"{run.reports} default reports and {run.files_read} exported files read for names.", run.reach, sep="\n")
    return bool(run.faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
