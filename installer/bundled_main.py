"""What the installers' launchers run: they ship this file as the `clinistat` package's `__main__.py`."""

import os
import sys
from importlib import import_module

# Other programs, Anaconda among them, set these for their own Qt, whose plug-ins would crash ours.
for name in ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "PYQTGRAPH_QT_LIB"):
    os.environ.pop(name, None)
if sys.platform == "darwin":
    # The bundled Python would look for time zones in the folder where it was built.
    os.environ["PYTHONTZPATH"] = "/usr/share/zoneinfo"

sys.exit(import_module("clinistat").launch())
