"""What the name of a recording's file says: whose it is, and which hand, visit and squeeze."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.spelling import tidy

Part = Literal["id", "hand", "visit", "squeeze", "nothing"]
Reading = tuple[Part, ...]
PARTS = {
    "id": msg("Patient id"),
    "hand": msg("Hand"),
    "visit": msg("Visit"),
    "squeeze": msg("Squeeze number"),
    "nothing": msg("Ignore this part"),
}
_SIDES = {
    **dict.fromkeys(("l", "left", "lh", "g", "gauche", "mg"), "L"),
    **dict.fromkeys(("r", "right", "rh", "d", "droite", "droit", "md"), "R"),
}
_HAND_WORDS = {*_SIDES, "dom", "dominant", "dominante", "nd", "ndom", "nondom", "nondominant"}
# With the separators before it. A date is one word.
_WORD = re.compile(r"([ _.()-]*)(\d{4}-\d\d-\d\d|[^ _.()-]+)")
_RUN_TOGETHER = re.compile(rf"(?i)(.*?[\d _.-])({'|'.join(_SIDES)})(\d{{0,2}})")
_NUMBERED = re.compile(r"[^\W\d]*(\d{1,2})")
_VISIT = re.compile(
    r"(?i)(?:v|visite?|m|month|mois|j|day|jour|w|week|sem|session)\d{1,3}|t0|pr[eé](?:op)?|post(?:op)?|baseline|before"
    r"|after|avant|apr[eè]s|\d{4}-\d\d-\d\d|\d{8}"
)
# Words that some names have beside a part, as in “left hand trial 2”.
_FILLERS = {"hand", "main", "side", "try", "trial", "attempt", "rep", "squeeze", "essai", "no", "n°"}
_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_MOST_SQUEEZES = 10


class Identity(NamedTuple):
    id: str
    visit: str
    hand: str
    squeeze: int


def side_of(hand: str) -> str:
    """L or R for the usual words, in English or French, so that they compare equal."""
    return _SIDES.get(hand.casefold(), hand.casefold())


def id_key(written: str) -> str:
    """P07, p07 and P7 are one person."""
    return _PADDING.sub("", written.casefold())


@dataclass(frozen=True)
class Names:
    """Each name cut into the same number of parts. A part keeps the separators before it, or is empty."""

    parts: dict[Path, list[str]]
    # The names that have words to spare, such as “again”.
    remarked: frozenset[Path]

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Names":
        # macOS may write an accent apart from its letter, and a table's cells have them joined.
        stems = {path: tidy(path.stem) for path in paths}
        tight = {path: found for path, stem in stems.items() if (found := _RUN_TOGETHER.fullmatch(stem))}
        if len(tight) == len(stems) and len({found[1] for found in tight.values()}) < len(tight):
            stems = {path: "_".join(found.groups()) for path, found in tight.items()}
        words = {path: _words(stem) for path, stem in stems.items()}
        lengths = Counter(map(len, words.values()))
        count = max(lengths, key=lambda length: (lengths[length], length))
        whole = [each for each in words.values() if len(each) == count]
        kinds = [Counter(map(_kind, column)).most_common(1)[0][0] for column in zip(*whole, strict=True)]
        fitted = {path: _fitted(each, kinds) for path, each in words.items()}
        return cls(
            {path: parts for path, (parts, _) in fitted.items()},
            frozenset(path for path, (_, spare) in fitted.items() if spare),
        )

    @property
    def columns(self) -> list[list[str]]:
        """The different values of each part."""
        columns = zip(*self.parts.values(), strict=True)
        return [list({_bare(word).casefold(): _bare(word) for word in column if word}.values()) for column in columns]

    def readings(self) -> list[Reading]:
        """Words decide where they can. Bare numbers are read as the patient's, then as a squeeze's, then a visit's."""
        columns, told = self.columns, list[Part](["id"])
        for place, values in enumerate(columns[1:], 1):
            kinds = set(map(_kind, values))
            is_idle = len(values) == 1 and kinds == {"word"} and any(len(each) > 1 for each in columns[:place])
            named: dict[str, Part] = {"hand": "hand", "visit": "visit"}
            part = named.get(kinds.pop(), "id") if len(kinds) == 1 else "id"
            told.append("nothing" if is_idle else "id" if part in told else part)
        if len(columns) > 1 and set(map(_kind, columns[0])) in ({"hand"}, {"visit"}) and len(columns[0]) > 1:
            first: Part = "hand" if _kind(columns[0][0]) == "hand" else "visit"
            if first not in told and "id" in told[1:] and len(columns[0]) < max(map(len, columns)):
                told[0] = first
        readings = [tuple(told)]
        numbers = [
            at for at, values in enumerate(columns) if told[at] == "id" and all(map(_NUMBERED.fullmatch, values))
        ]
        spare: list[Part] = ["squeeze"] if "visit" in told else ["squeeze", "visit"]
        for place, part in zip(reversed(numbers), spare, strict=False):
            if "id" in told[:place]:
                told[place] = part
                readings.append(tuple(told))
        return readings

    def likeliest(self) -> Reading:
        """A number is a squeeze's, as in P12_1 and P12_2, where people share a few values; not as in patient_12."""
        best, *others = self.readings()
        for reading in others:
            place = next(at for at, part in enumerate(reading) if part != best[at])
            people, before = (len(set(map(id_key, self.ids(each)))) for each in (reading, best))
            if not (1 < people < before and len(self.columns[place]) <= min(_MOST_SQUEEZES, 2 * before / people)):
                break
            best = reading
        return best

    def ids(self, reading: Reading) -> list[str]:
        return [_read(words, reading, "id") for words in self.parts.values()]

    def identities(self, reading: Reading) -> dict[Path, Identity]:
        """In the order of patients, visits, hands and squeezes. “P1_2 again” beside “P1_2” is one more squeeze."""
        if "id" not in reading:
            raise Refusal(msg("Say which part of the names is the patient’s id."))
        spellings: dict[tuple[str, str], str] = {}
        squeezes = sorted({_read(words, reading, "squeeze").casefold() for words in self.parts.values()})
        hands = {side_of(_read(words, reading, "hand")) for words in self.parts.values()}
        files: dict[Identity, Path] = {}
        # Otherwise p03 would come after P44.
        in_capitals = 2 * sum(map(str.isupper, self.ids(reading))) > len(self.parts)
        for path, words in sorted(self.parts.items(), key=lambda item: item[0] in self.remarked):
            id_, visit, hand, squeeze = (_read(words, reading, part) for part in Identity._fields)
            number = _NUMBERED.fullmatch(squeeze)
            identity = Identity(
                spellings.setdefault(("id", id_key(id_)), id_.upper() if in_capitals else id_),
                spellings.setdefault(("visit", visit.casefold()), visit),
                side_of(hand) if hands <= {"L", "R", ""} else spellings.setdefault(("hand", hand.casefold()), hand),
                int(number[1]) if number else 1 + squeezes.index(squeeze.casefold()),
            )
            while identity in files and path in self.remarked and "squeeze" in reading:
                identity = identity._replace(squeeze=identity.squeeze + 1)
            if files.setdefault(identity, path) != path:
                raise Refusal(
                    msg("“{one}” and “{other}” name the same recording.", one=files[identity].name, other=path.name)
                )
        return {path: identity for identity, path in sorted(files.items())}


def _words(stem: str) -> list[str]:
    return list(map("".join, _WORD.findall(stem))) or [stem]


def _bare(word: str) -> str:
    return word.lstrip(" _.()-")


def _read(words: Sequence[str], reading: Reading, wanted: str) -> str:
    return _bare("".join(word for word, part in zip(words, reading, strict=True) if part == wanted))


def _kind(word: str) -> str:
    bare = _bare(word)
    if bare.casefold() in _HAND_WORDS:
        return "hand"
    return "visit" if _VISIT.fullmatch(bare) else "number" if _NUMBERED.fullmatch(bare) else "word"


def _fitted(words: list[str], kinds: list[str]) -> tuple[list[str], list[str]]:
    """A name's words in the usual parts, and those left over. Hands, visits and numbers are known wherever they are."""
    if len(words) == len(kinds) and all(map(_can_be, words[1:], kinds[1:])):
        return words, []
    if "hand" in kinds and "hand" not in map(_kind, words) and (tight := _RUN_TOGETHER.fullmatch("".join(words))):
        words = _words("_".join(tight.groups()))
    free, parts = dict(enumerate(words[1:])), [words[0], *[""] * (len(kinds) - 1)]
    first_known = len(words)
    for place, kind in enumerate(kinds):
        at = next((at for at, word in free.items() if _can_be(word, kind)), None)
        if place and kind != "word" and at is not None:
            parts[place], first_known = free.pop(at), min(first_known, at)
    left = {at: word for at, word in free.items() if _bare(word).casefold() not in _FILLERS}
    for place in reversed(range(1, len(kinds))):
        if kinds[place] == "word" and left:
            parts[place] = left.popitem()[1]
    parts[0] += "".join(word for at, word in left.items() if at < first_known)
    return parts, [word for at, word in left.items() if at > first_known]


def _can_be(word: str, kind: str) -> bool:
    if kind == "number":
        return word[-1].isdigit() and not _RUN_TOGETHER.fullmatch(f"_{_bare(word)}")
    return kind in ("word", _kind(word))
