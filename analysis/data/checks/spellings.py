"""Categories that are one and the same, written in several ways."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

import numpy as np

from analysis.core.progress import checkpoint
from analysis.core.text import Message, compose, first_few, joined, msg, plural, render
from analysis.data.answers import NO_WORDS, YES_WORDS
from analysis.data.checks.finding import Finding, Fix, Gravity, Inspected, listed
from analysis.data.identifying import identifies
from analysis.data.names import is_named_like, searchable
from analysis.data.questions import open_question
from analysis.data.reasons import SPELLING
from analysis.data.spelling import category_key
from analysis.data.steps import RecodeInPlace
from analysis.data.table import Column, Kind, Level

MOST_LEVELS = 200
MOST_SHOWN = 8
SEXES = (
    ("f", "female", "femme", "feminin", "woman", "fille", "w"),
    ("m", "h", "male", "homme", "masculin", "man", "garcon"),
)
# One letter apart from a yes or a no, and no slip.
OTHER_ANSWERS = {"none", "not", "new", "ns", "nc", "nd", "na", "nr", "np", "nsp", "taux"}
OPPOSITES = ("micro", "macro", "intra", "inter", "abd", "add", "pre", "per", "ileo", "ilio", "ureth", "ureter")
UNKNOWN = ("?", "??", "-", "/")
# A slip is rarer than the word that was meant.
RARER = 0.25
LONE, COMMON = 2, 20
SHORTEST, LONG = 5, 9
ROMAN = ("i", "ii", "iii", "iv")


@dataclass(frozen=True)
class Merge:
    column: Column
    # Positions among its levels: each slip, and what was meant.
    meant: dict[int, int]

    @property
    def step(self) -> RecodeInPlace:
        levels = self.column.levels
        pairs = tuple((levels[slip].value, levels[right].value) for slip, right in self.meant.items())
        return RecodeInPlace(name=self.column.name, pairs=pairs, reason=SPELLING.template)


def findings(data: Inspected) -> Iterator[Finding]:
    answers = []
    for column in (data.sheet.table[each.name] for each in data.columns):
        checkpoint()
        if column.kind is not Kind.CATEGORICAL or not column.has_worded_levels or column.several or column.doubt:
            continue
        counts = column.level_counts()
        if np.count_nonzero(counts) > MOST_LEVELS or identifies(column):
            continue
        words = {int(at): _word(column.levels[at]) for at in np.argsort(-counts, kind="stable") if counts[at]}
        if (meant := _among(words, counts, (YES_WORDS, NO_WORDS))) is not None:
            answers += [Merge(column, meant)] if meant else []
            if (unknown := [at for at, word in words.items() if word in UNKNOWN]) and not open_question(column):
                yield _unknown_answers(column, unknown)
            continue
        meant = _among(words, counts, SEXES) if is_named_like(column, "sex sexe gender genre") else None
        if meant := meant or _near(words, counts):
            yield _finding([Merge(column, meant)], msg("“{name}” spells a category in several ways", name=column.name))
        elif longer := _lone_details(words, counts):
            title = msg("“{name}” has a rare category that may belong to another", name=column.name)
            yield replace(_finding([Merge(column, longer)], title), check="rare", gravity=Gravity.DOUBT)
    if answers:
        title = plural(
            "Yes and no are spelt in several ways in {n} variable",
            "Yes and no are spelt in several ways in {n} variables",
            len(answers),
        )
        yield _finding(answers, title)


def _unknown_answers(column: Column, unknown: list[int]) -> Finding:
    levels = [column.levels[at] for at in unknown]
    step = RecodeInPlace(name=column.name, pairs=tuple((level.value, None) for level in levels))
    title = msg("“{name}” holds more than yes and no", name=column.name)
    cells = {column.name: np.flatnonzero(np.isin(column.codes, unknown))}
    fix = Fix(msg("Make missing"), lambda: [step])
    return Finding("unknown", Gravity.DOUBT, title, listed(level.title for level in levels), cells, (fix,))


def _word(level: Level) -> str:
    return render(level.title, "en")


def _finding(merges: list[Merge], title: Message) -> Finding:
    def changes(merge: Merge) -> Message:
        levels = merge.column.levels
        pairs = (
            compose("{old} → {new}", old=levels[slip].title, new=levels[right].title)
            for slip, right in merge.meant.items()
        )
        return msg("{name}: {n}", name=merge.column.name, n=listed(pairs, MOST_LEVELS))

    cells = {each.column.name: np.flatnonzero(np.isin(each.column.codes, list(each.meant))) for each in merges}
    fix = Fix(msg("Merge them"), lambda: [each.step for each in merges])
    return Finding(
        "spelling", Gravity.VALUES, title, joined("\n", first_few(map(changes, merges), MOST_SHOWN)), cells, (fix,)
    )


def _among(words: dict[int, str], counts: np.ndarray, meanings: Sequence[Sequence[str]]) -> dict[int, int] | None:
    """Each meaning takes its commonest whole word. None unless most cells plainly have one of the meanings."""
    plain = {at: searchable(word).strip(" .!") for at, word in words.items()}
    exact = {at: which for at, word in plain.items() for which, spellings in enumerate(meanings) if word in spellings}
    if 3 * sum(counts[at] for at in exact) < 2 * counts.sum():
        return None
    usual: dict[int, int] = {}
    for at in sorted(exact, key=lambda at: len(plain[at]) == 1):
        usual.setdefault(exact[at], at)
    meant = {}
    for at, word in plain.items():
        close = [
            which for which, spellings in enumerate(meanings) if any(_is_slip_of(word, each) for each in spellings)
        ]
        which = exact.get(at, close[0] if len(close) == 1 else -1)
        if usual.get(which, at) != at:
            meant[at] = usual[which]
    return meant


def _is_slip_of(word: str, right: str) -> bool:
    if word in OTHER_ANSWERS or len(word) < 2 or len(right) < 2:
        return False
    return (
        _undoubled(word) == right or sorted(word) == sorted(right) or (len(right) > 2 and _distance(word, right) == 1)
    )


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def _near(words: dict[int, str], counts: np.ndarray) -> dict[int, int]:
    """`words` come commonest first, so each is compared with those that have been kept."""
    kept: dict[int, str] = {}
    meant = {}
    for at, word in words.items():
        key = category_key(word)
        alike = (
            other
            for other, known in kept.items()
            if _bare(key) == _bare(known)
            or (counts[at] <= max(1, RARER * counts[other]) < counts[other] and _is_typo(key, known))
        )
        if (right := next(alike, None)) is None:
            kept[at] = key
        else:
            meant[at] = right
    return meant


def _lone_details(words: dict[int, str], counts: np.ndarray) -> dict[int, int]:
    """One “IgG kappa” among hundreds of “IgG” gives every model a level that it cannot estimate."""
    common = [at for at in words if counts[at] >= COMMON]
    keys = {at: category_key(word) for at, word in words.items()}
    # The longest beginning comes last, and stays.
    return {
        at: other
        for other in sorted(common, key=lambda at: len(keys[at]))
        for at in words
        if counts[at] <= LONE and keys[at].startswith(f"{keys[other]} ")
    }


def _bare(key: str) -> str:
    """Without the spaces and hyphens between letters. In ER- and in 1-2, the sign is the meaning. III is 3."""
    key = re.sub(r"\b(?:i{1,3}|iv)\b", lambda numeral: str(ROMAN.index(numeral[0]) + 1), key)
    return re.sub(r"(?<=[^\W\d])[-_' ]+(?=\w)|(?<=\d) +(?=[^\W\d])", "", key)


def _is_typo(word: str, right: str) -> bool:
    """One word of the name is a letter or two off. “Type I” and “type II”, “typical” and “atypical” are not."""
    ours, theirs = re.findall(r"[^\W\d]+|\S", word), re.findall(r"[^\W\d]+|\S", right)
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(differing) != 1:
        return False
    ((word, right),) = differing
    if len(right) < SHORTEST or word[0] != right[0] or abs(len(word) - len(right)) > 2:
        return False
    if len({prefix for prefix in OPPOSITES for each in (word, right) if each.startswith(prefix)}) > 1:
        return False
    return _distance(word, right) == 1 or (len(right) >= LONG and _undoubled(word) == _undoubled(right))


def _distance(first: str, second: str) -> int:
    """0, 1 for one letter added, dropped, changed or swapped with the next, and 2 for anything more."""
    at = sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))
    first, second = first[at:], second[at:]
    swapped = first[1::-1] + first[2:] == second
    return 0 if first == second else 1 if swapped or first[1:] in (second, second[1:]) or first == second[1:] else 2
