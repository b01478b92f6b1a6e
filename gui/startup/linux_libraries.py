"""On Linux, Qt needs system libraries that pip cannot install. This says which are absent, before Qt aborts."""

import os
from ctypes import CDLL

from analysis.core.text import tr

# Each library, then its package on Debian, Fedora and Arch.
ALWAYS = (
    ("libEGL.so.1", "libegl1", "mesa-libEGL", "libglvnd"),
    ("libGL.so.1", "libgl1", "mesa-libGL", "libglvnd"),
    ("libglib-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    ("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
    ("libdbus-1.so.3", "libdbus-1-3", "dbus-libs", "dbus"),
    ("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon", "libxkbcommon"),
)
ON_X11 = (
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    ("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb", "libx11"),
    ("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    ("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    ("libxcb-image.so.0", "libxcb-image0", "xcb-util-image", "xcb-util-image"),
    ("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    ("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    ("libxcb-util.so.1", "libxcb-util1", "xcb-util", "xcb-util"),
    *(
        (f"libxcb-{name}.so.{version}", f"libxcb-{name}{version}", "libxcb", "libxcb")
        for name, version in (
            ("randr", 0),
            ("render", 0),
            ("shape", 0),
            ("shm", 0),
            ("sync", 1),
            ("xfixes", 0),
            ("xkb", 1),
        )
    ),
)
INSTALLERS = {"debian": "sudo apt install", "fedora": "sudo dnf install", "arch": "sudo pacman -S"}


def _loads(library: str) -> bool:
    try:
        CDLL(library, mode=os.RTLD_LAZY)
    except OSError:
        return False
    return True


def _family() -> str | None:
    import platform

    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    return next((name for name in INSTALLERS if name in f"{release['ID']} {release.get('ID_LIKE', '')}".split()), None)


def obstacle() -> str | None:
    """Why the window cannot open here, with the remedy; None if it can."""
    chosen = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    on_x11 = chosen.startswith("xcb")
    absent = [names for names in (*ALWAYS, *(ON_X11 if on_x11 else ())) if not _loads(names[0])]
    if absent and (family := _family()):
        packages = dict.fromkeys(names[1 + list(INSTALLERS).index(family)] for names in absent)
        command = " ".join((INSTALLERS[family], *packages))
        return tr(
            "Clinistat’s window needs system libraries that are absent. Install them with:\n\n    {command}",
            command=command,
        )
    if absent:
        return tr("Clinistat’s window needs these system libraries: {names}.", names=[names[0] for names in absent])
    if on_x11 and not os.environ.get("DISPLAY"):
        return tr("There is no display to open the window on. “clinistat run” works without one.")
    return None
