"""What `installer/build` runs."""

import os
import sys
from argparse import ArgumentParser
from pkgutil import resolve_name

from gui.startup.linux_libraries import obstacle
from installer.tools import BuildError

# By name, since importing them loads Qt, which draws the icons.
COMMANDS = {
    "windows": "installer.windows.setup:build_windows",
    "macos": "installer.macos.bundle:build_macos",
    "check-windows": "installer.windows.wine_check:check_windows",
}

if __name__ == "__main__":
    parser = ArgumentParser(prog="installer/build")
    parser.add_argument("command", choices=COMMANDS)
    command = COMMANDS[parser.parse_args().command]
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if absent := obstacle():
        sys.exit(absent)
    try:
        resolve_name(command)()
    except BuildError as error:
        sys.exit(str(error))
