"""Messages: written once in English, kept untranslated in results, and rendered in a language on display."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from string import Formatter
from typing import Any

from analysis import RESOURCES
from analysis.core.journals import STANDARD, Journal, journal_of
from analysis.core.number_format import NO_BREAK, format_number

LANGUAGES = {"en": "English", "fr": "Français"}
_language = "en"
# Its `vformat` takes several times as long, and a large result renders thousands of messages.
_parse = Formatter().parse
# In a template: the limits of an interval that follow its name, fill brackets or stand alone; and the letter p.
_INTERVAL = re.compile(
    r"(?P<before>\b(?:CI|IC)\b[^{}()]*|\(|^(?=[^ ]+ [^ ]+ [^ ]+$))"
    r"(?P<low>\{(?P<name>\w*low)\b[^}]*\}) (?:to|à) (?P<high>\{\w*high\b[^}]*\})(?P<after>\)?)"
)
_BRACKETED = re.compile(r"\([^()]*\)")
_P = re.compile(r"\bp\s(?=\{\w+:p_is\})")


@dataclass(frozen=True)
class Message:
    """An English template and its arguments: numbers, users' text, other messages, or lists of those."""

    template: str
    arguments: dict[str, Any] = field(default_factory=dict, hash=False)
    plural: str | None = None
    translated: bool = True

    def given(self, **arguments: Any) -> "Message":
        """For a message that was declared before its arguments were known."""
        return Message(self.template, self.arguments | arguments, self.plural, self.translated)


# A plain string is the user's own text or a symbol: it is never translated, formatted or read as markup.
Text = Message | str


def msg(template: str, /, **arguments: Any) -> Message:
    """A message for the catalogue. `{x:ratio}` names a style of `number_format.STYLES`."""
    return Message(template, arguments)


def plural(one: str, many: str, /, n: float, **arguments: Any) -> Message:
    return Message(one, {"n": n, **arguments}, plural=many)


def compose(template: str, /, **arguments: Any) -> Message:
    """A template without words, such as `{a} × {b}`, which is the same in every language."""
    return Message(template, arguments, translated=False)


def number(value: float | None, style: str) -> Message:
    return compose(f"{{x:{style}}}", x=value)


def joined(separator: str, parts: Iterable[Text]) -> Message:
    arguments = {f"part{index}": part for index, part in enumerate(parts)}
    return compose(separator.join(f"{{{name}}}" for name in arguments), **arguments)


def listed(items: Iterable[Any]) -> Message:
    """As in a sentence: “a, b and c”."""
    *first, last = items
    return msg("{a} and {b}", a=first, b=last) if first else compose("{only}", only=last)


def with_semicolons(parts: Iterable[Text]) -> Text:
    return reduce(lambda first, second: msg("{first}; {second}", first=first, second=second), parts)


def first_few(items: Iterable[Text], most: int) -> list[Text]:
    """For a message: the first items, and an ellipsis if there are more."""
    shown = list(islice(items, most + 1))
    return shown if len(shown) <= most else [*shown[:most], "…"]


def current_language() -> str:
    return _language


def set_language(language: str) -> None:
    global _language
    _language = language


def render(text: Text, language: str | None = None) -> str:
    if isinstance(text, str):
        return text
    language = language or _language
    template, journal = _template(text, language), journal_of(language)
    if journal is not STANDARD:
        template = _in_style(template, text, journal, language)
    pieces = (
        words if name is None else words + _field(text.arguments[name], style or "", language)
        for words, name, style, _ in _parse(template)
    )
    return "".join(pieces)


def _in_style(template: str, message: Message, journal: Journal, language: str) -> str:
    def interval(found: re.Match[str]) -> str:
        before, low, high, after = found.group("before", "low", "high", "after")
        if journal.limits == "brackets":
            before, after = ("", "") if (before, after) == ("(", ")") else (before, after)
            return f"{before}[{low}{NO_BREAK + '; ' if language == 'fr' else ', '}{high}]{after}"
        # A dash beside a minus sign would be misread.
        negative = _field(message.arguments[found["name"]], "", language).startswith("−")
        return found[0] if negative or journal.limits == "words" else f"{before}{low}{journal.limits}{high}{after}"

    letter = journal.p_letter + NO_BREAK * (journal.spaced or language == "fr")
    return _P.sub(letter, journal.p_letter if template == "p" else _INTERVAL.sub(interval, template))


def tr(template: str, /, **arguments: Any) -> str:
    """Translate at once, in the window's language: for widgets, never for module constants or results."""
    return render(Message(template, arguments))


def _field(value: Any, style: str, language: str) -> str:
    if isinstance(value, Message | str):
        written = render(value, language)
        if style == "opening":
            return written[:1].upper() + written[1:]
        # In English a test's title starts with a name, and in French with a common noun, unless that is an acronym.
        in_sentence = style == "inline" and language == "fr" and written[1:2].islower()
        return written[0].lower() + written[1:] if in_sentence else written
    if isinstance(value, list | tuple):
        items = [_field(item, style, language) for item in value]
        has_comma = language == "fr" and any("," in _BRACKETED.sub("", item) for item in items)
        return ("\u00a0; " if has_comma else ", ").join(items)
    if value is None or isinstance(value, Real):
        style = style or ("integer" if isinstance(value, Integral) else "number")
        return format_number(None if value is None else float(value), style, language)
    return str(value)


def _template(message: Message, language: str) -> str:
    forms = [message.template, message.plural or message.template]
    if message.translated:
        found = (
            entries[message.template] for entries in map(_entries, catalogues(language)) if message.template in entries
        )
        forms = next(found, forms)
    if message.plural is None:
        return forms[0]
    count = abs(message.arguments["n"])
    return forms[-1] if (count >= 2 if language == "fr" else count != 1) else forms[0]


@cache
def catalogues(language: str) -> list[Path]:
    """A language's files. They are read one by one as needed, the start page's first."""
    return sorted((RESOURCES / "translations" / language).glob("*.po"), key=lambda path: (path.stem != "start", path))


@cache
def _entries(catalogue: Path) -> dict[str, list[str]]:
    import polib

    return {
        entry.msgid: list(entry.msgstr_plural.values()) or [entry.msgstr]
        for entry in polib.pofile(str(catalogue), encoding="utf-8").translated_entries()
    }
