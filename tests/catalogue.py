"""The source's messages beside the French catalogue. `python -m tests.catalogue PATH...` prints those it lacks."""

import ast
import sys
from pathlib import Path

import polib

from analysis.core.text import catalogues

ROOT = Path(__file__).resolve().parent.parent
SOURCES = [ROOT / "main.py", ROOT / "analysis", ROOT / "gui"]


def message_calls(paths=SOURCES):
    for path in (file for root in paths for file in (sorted(root.rglob("*.py")) if root.is_dir() else [root])):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("msg", "tr", "plural"):
                yield path, node.args[: 2 if node.func.id == "plural" else 1]


def source_messages(paths=SOURCES):
    """Each English template, with its plural or None."""
    literal = (forms for _, forms in message_calls(paths) if all(isinstance(form, ast.Constant) for form in forms))
    return {forms[0].value: forms[1].value if len(forms) > 1 else None for forms in literal}


def french_entries():
    return [(path, entry) for path in catalogues("fr") for entry in polib.pofile(str(path), encoding="utf-8")]


if __name__ == "__main__":
    known = {entry.msgid for _, entry in french_entries() if entry.translated()}
    for one, many in source_messages([Path(name) for name in sys.argv[1:]] or SOURCES).items():
        if one not in known:
            plural = {"msgid_plural": many, "msgstr_plural": {0: "", 1: ""}} if many else {}
            print(polib.POEntry(msgid=one, **plural).__unicode__(wrapwidth=0))
