"""What a sentence of the Methods accounts for: a manuscript says it only beside that, and cites that."""

from dataclasses import dataclass

from analysis.core.text import Message, Text

# Among the keys: the sentence holds whatever is printed.
ANYWHERE = ""


@dataclass(frozen=True)
class Shown:
    # Those of blocks, up to any dot, with the one to cite first.
    keys: tuple[str, ...] = (ANYWHERE,)
    # The result of a check that readers expect, in a few words. It goes under the main table.
    finding: Text = ""


def shown_in(method: Message, *keys: str, finding: Text = "") -> Message:
    return method.given(shown=Shown(keys, finding))


def where_shown(method: Text) -> Shown:
    shown: Shown = method.arguments.get("shown", Shown()) if isinstance(method, Message) else Shown()
    return shown
