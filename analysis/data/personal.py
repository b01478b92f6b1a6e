"""Text that the window shows, and that `results/withholding.py` takes out of whatever leaves it."""

from dataclasses import dataclass

from analysis.core.text import Message, Text

HIDDEN = "…"


@dataclass(frozen=True)
class Personal(Message):
    """It reads as the value, and as `alias` once withheld."""

    alias: str = HIDDEN


def personal(text: Text, alias: str = HIDDEN) -> Text:
    return text and Personal("{text}", {"text": text}, translated=False, alias=alias)
