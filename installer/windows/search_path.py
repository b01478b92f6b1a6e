"""Puts a folder on the PATH, or takes it off: `search_path.py add|remove CurrentUser|AllUsers FOLDER`.

The setup program runs this with the bundled Python, since NSIS's own strings would cut a long PATH short.
"""

import sys


def edited(path: str, folder: str, *, add: bool) -> str:
    """Every other entry stays as it was written."""
    entries = [entry for entry in path.split(";") if entry.rstrip("\\").lower() != folder.lower()] if path else []
    return ";".join([*entries, folder] if add else entries)


if sys.platform == "win32" and __name__ == "__main__":
    import winreg

    KEYS = {
        "CurrentUser": (winreg.HKEY_CURRENT_USER, "Environment"),
        "AllUsers": (winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"),
    }
    action, scope, target = sys.argv[1:]
    with winreg.CreateKeyEx(*KEYS[scope], access=winreg.KEY_QUERY_VALUE | winreg.KEY_SET_VALUE) as key:
        try:
            before, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            before, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, edited(before, target, add=action == "add"))
