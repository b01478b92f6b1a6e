"""Which analyses answer a question, suit some variables, or go by a name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from analysis.core.text import Message, render
from analysis.data.names import searchable
from analysis.procedures.registry import ENTRIES, USUAL_QUESTIONS, Entry, Holds

# They stand in many names, in English or French, and tell none apart.
_IDLE = {"a", "an", "and", "of", "the", "s", "d", "de", "des", "du", "et", "l", "la", "le", "les"}
_IDLE |= {"test", "tests", "model", "modele", "analysis", "analyse"}


@dataclass(frozen=True)
class Chosen:
    """A variable, and all that it can be read as."""

    name: str
    holds: Holds


@dataclass(frozen=True)
class Proposal:
    entry: Entry
    # The fields of its options that the chosen variables fill, each with a variable's name.
    roles: tuple[tuple[str, str], ...] = ()


def proposals(question: Message | None, outcome: Chosen | None, against: Chosen | None) -> list[Proposal]:
    entries = [entry for entry in ENTRIES if question is None or question in questions_of(entry)]
    # Those made for the question come before those that also answer it.
    entries.sort(key=lambda entry: questions_of(entry).index(question) if question else 0)
    if not any(entry.outcome for entry in entries):
        return list(map(Proposal, entries))
    return list(filter(None, (_fitted(entry, outcome, against) for entry in entries)))


def questions_of(entry: Entry) -> tuple[Message, ...]:
    return entry.asks or (USUAL_QUESTIONS[entry.menu],)


def _fitted(entry: Entry, outcome: Chosen | None, against: Chosen | None) -> Proposal | None:
    roles = []
    for places, chosen in ((entry.outcome, outcome), (entry.against, against)):
        if chosen:
            if not (field := _place(places, chosen)):
                return None
            roles.append((field, chosen.name))
    # Variables that share a role must be of one kind.
    if outcome and against and roles[0][0] == roles[1][0] and not outcome.holds & against.holds:
        return None
    return Proposal(entry, tuple(roles))


def _place(places: Mapping[str, Holds], chosen: Chosen) -> str:
    return next((field for field, holds in places.items() if holds & chosen.holds), "")


def named(sought: str, outcome: Chosen | None = None, against: Chosen | None = None) -> list[Proposal]:
    """Those that match most of the words, the closest first. They take the variables where these suit them."""
    words = [word for word in _words(sought) if word not in _IDLE] or _words(sought)
    scores = {entry.key: _score(entry, words) for entry in ENTRIES}
    most = max(count for count, _ in scores.values())
    found = (entry for entry in ENTRIES if most and scores[entry.key][0] == most)
    closest = sorted(found, key=lambda entry: -scores[entry.key][1])
    return [_fitted(entry, outcome, against) or Proposal(entry) for entry in closest]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", searchable(text.replace("²", "2")))


def _score(entry: Entry, words: Iterable[str]) -> tuple[int, int]:
    """How many of the words it knows, and how well: whole, and among its usual names."""
    usual = _words(entry.names)
    known = [*usual, *_words(f"{render(entry.title)} {entry.title.template}")]
    begun = [word for word in words if any(each.startswith(word) for each in known)]
    return len(begun), sum((word in known) + (word in usual) for word in begun)
