"""The order in which a person would list categories, in English and in French."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from unicodedata import normalize

from analysis.data.names import searchable

# Beyond this, the words are ids or free text, for which the alphabet will do.
MOST_RANKED = 500
# PT1 to PT200 are patients, not stages.
MOST_GRADES = 20

_CONTROL = re.compile(
    r"(?:(?:groupe?|bras|arm) )?(?:placebos?|controls?|controles?|temoins?|sham|reference|untreated|non traitee?s?"
    r"|ctrl|ctl|obs|observation|standard|no treatment|sans traitement"
    r"|usual care|standard care|standard of care|soins (?:usuels|courants)|healthy|saine?s?)(?: (?:group|arm))?"
    r"|none|aucune?|absente?|neant|never|jamais|unchecked|non cochee?|negative?|negatif|normale?|no|non"
)
_UNKNOWN = re.compile(
    r"others?|autres?|unk|unknown|inconnue?|nsp|ne sai[st] pas|(?:don'?t|do not) know|dk|nask|asku|navu|ni|inv|msk"
    r"|not (?:asked|known|done|applicable|recorded)|non (?:renseignee?|precisee?|connue?|faite?|applicable)"
    r"|refused|refus|indetermine?e?|undetermined|[cp]?[tnm]x"
)
_NOTHING = r"none|no|non|aucune?|absente?|neant|nil|nul(?:le)?|normale?|no \w+|pas d\w* ?\w+|sans \w+"
# Each scale's grades, from the lowest.
_SCALES = tuple(
    tuple(map(re.compile, grades))
    for grades in (
        ("low|bas(?:se)?|decreased|diminuee?", "normale?", "high|haute?|elevee?|increased|augmentee?"),
        (
            _NOTHING,
            "minimale?|minime|traces?",
            "very (?:low|mild)|tres (?:faible|bas(?:se)?|legere?)",
            "mild|slight|light|low|minor|weak|small|legere?|faible|bas(?:se)?|mineure?|benin|benigne|petite?",
            "moderate|medium|intermediate|middle|average|moderee?|moyen(?:ne)?|intermediaire",
            "severe|high|heavy|major|marked|strong|large|serious|grave|elevee?|haute?|forte?|importante?|majeure?"
            "|grande?|intense",
            "very (?:severe|high)|tres (?:severe|grave|elevee?|haute?|forte?)",
            "extreme|critical|critique|life.threatening",
            "fatal|death|deces",
        ),
        (
            "never|jamais",
            "rarely|seldom|rarement",
            "sometimes|occasionally|parfois|occasionnellement",
            "often|frequently|souvent",
            "very often|usually|tres souvent",
            "always|toujours",
        ),
        (
            "(?:never|non|jamais)(?:.(?:smoke[rd]|fumeur|fume))?|no",
            "(?:former|ex|past|ancien|sevre)(?:.(?:smoker|fumeur))?",
            "(?:current|active)(?: smoker)?|smoker|(?:fumeur )?(?:actif|actuel)|fumeur",
        ),
        (
            "very (?:poor|bad)|tres mauvaise?",
            "poor|bad|mauvaise?|mediocre",
            "fair|average|moderate|moyen(?:ne)?|passable",
            "good|bon(?:ne)?|bien",
            "very good|tres (?:bon(?:ne)?|bien)",
            "excellente?",
        ),
        (
            "strongly disagree|pas du tout d'accord|very dissatisfied|tres insatisfaite?",
            "disagree|(?:plutot )?pas d'accord|dissatisfied|insatisfaite?",
            "neutral|neutre|neither .*|ni .*",
            "agree|(?:plutot )?d'accord|satisfied|satisfaite?",
            "strongly agree|tout a fait d'accord|very satisfied|tres satisfaite?",
        ),
        (
            "never|jamais",
            "yearly|annually|annuel(?:le)?",
            "monthly|mensuel(?:le)?",
            "weekly|hebdomadaire",
            "daily|quotidien(?:ne)?",
        ),
        ("not at all|pas du tout", "a little|un peu", "moderately|moyennement", "a lot|beaucoup", "extremely"),
        (
            "underweight|maigreur|maigre",
            "normale?|normal weight|poids normal",
            "overweight|surpoids",
            "obese|obesit[ye]",
        ),
        ("worse|worsened|aggravee?|aggravation", "same|stable|unchanged|inchangee?", "better|improved|amelior\\w+"),
        ("primary|primaire", "secondary|secondaire", "tertiary|higher|university|superieur|universitaire"),
        ("before|avant|pre(?:.?op)?|baseline", "during|pendant|per(?:.?op)?", "after|apres|post(?:.?op)?"),
        ("[-–−0]|negative?|negatif|neg", "traces?|\\+/-|±", "1?\\+", "\\+{2}|2\\+", "\\+{3}|3\\+", "\\+{4}|4\\+"),
    )
)
_START = re.compile(r"baseline|inclusion|screening|admission|initiale?|pre.?op|enroll?ment")
_DAYS = {
    unit: days
    for units, days in (
        ("min minute", 1 / 1440),
        ("h hour heure", 1 / 24),
        ("d j day jour", 1),
        ("w s wk sem week semaine", 7),
        ("m mo month moi", 30.4375),
        ("y a yr year an annee", 365.25),
    )
    for unit in units.split()
}
_GRAMS = {"μg": 1e-6, "ug": 1e-6, "mcg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3}
_BELOW = r"<=?|≤|under|below|less than|up to|moins de|inferieure? a"
_ABOVE = r">=?|≥|over|above|more than|plus de|superieure? a"
_NUMBER = r"\d+(?:[.,]\d+)?"
_AMOUNT = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})|de|from)? ?[\[\](]?(?P<low>-?{_NUMBER}) ?(?P<own>[^\W\d]*?)"
    rf"(?: ?(?:[-–;,]|to|a) ?<? ?(?P<high>{_NUMBER})[\[\])]?)? ?(?P<unit>[^\W\d][\w/²]*|%)?"
    r"(?P<more> ?\+| (?:et|ou) plus| (?:and|or) (?:over|more|above|older))?"
)
_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_STAGE = re.compile(rf"(?P<word>\w+ )?(?P<rank>{'|'.join(_ROMAN)}) ?(?P<part>[a-c]?\d?)")
_VISIT = re.compile(r"(?P<unit>[a-z]+) ?(?P<count>[-+]?\d+)")
_GRADED = re.compile(r"(?P<word>(?:grade|stage|stade|class|classe|nyha|asa|ecog|oms|[cp]?[tn]) ?)?(\d+|is)([a-d]?)")

Rank = Callable[[Sequence[str]], list[Any] | None]


def _plain(word: str) -> str:
    return searchable(normalize("NFKC", word)).replace("’", "'").strip().removesuffix(".")


def is_control(word: str) -> bool:
    return bool(_CONTROL.fullmatch(_plain(word)))


def is_unknown(word: str) -> bool:
    """Other, unknown, not asked: answers that have no rank."""
    return bool(_UNKNOWN.fullmatch(_plain(word)))


def natural_order(words: Iterable[str]) -> tuple[list[str], bool]:
    """The words in order, and whether that order ranks them all, as grades and ranges do and names do not."""
    plain = {word: _plain(word) for word in words}
    listed = sorted(plain, key=lambda word: (_by_numbers(plain[word]), word))
    if len(listed) > MOST_RANKED:
        return listed, False
    last = [word for word in listed if _UNKNOWN.fullmatch(plain[word])]
    known = [word for word in listed if word not in last]
    first = [word for word in known if _CONTROL.fullmatch(plain[word]) or _START.fullmatch(plain[word])]
    rest = [word for word in known if word not in first]
    for before, ranked in (([], known), (first, rest)):
        for rank in _RANKS if len(ranked) > 1 else ():
            if keys := rank([plain[word] for word in ranked]):
                in_order = [word for _, word in sorted(zip(keys, ranked, strict=True), key=lambda pair: pair[0])]
                is_scale = (
                    2 < len(known) <= MOST_GRADES and len(before) < 2 and not last and len(set(keys)) == len(keys)
                )
                return [*before, *in_order, *last], is_scale
    return [*first, *rest, *last], False


def _by_numbers(word: str) -> list[Any]:
    """Ward 2 before ward 10."""
    parts = re.split(r"([0-9]{1,15})", word)
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def _grades(words: Sequence[str]) -> list[Any] | None:
    for scale in _SCALES:
        ranks = [next((rank for rank, grade in enumerate(scale) if grade.fullmatch(word)), -1) for word in words]
        if min(ranks) >= 0:
            return ranks
    return None


def _all_matching(pattern: re.Pattern[str], words: Sequence[str]) -> list[re.Match[str]]:
    found = [match for word in words if (match := pattern.fullmatch(word))]
    return found if len(found) == len(words) else []


def _size(unit: str) -> float | None:
    return _GRAMS.get(unit) or _DAYS.get(unit) or _DAYS.get(unit.removesuffix("s"))


def _amounts(words: Sequence[str]) -> list[Any] | None:
    """<5, 5-9, ≥10; 500 mg, 1 g; 6 months, 1 year."""
    found = _all_matching(_AMOUNT, words)
    # Bare numbers among categories are codes.
    if all(match[0] == match["low"] for match in found):
        return None
    units = [match["own"] or match["unit"] or "" for match in found]
    several_units = len(set(units) - {""}) > 1
    # “15+” after “10-14 years” is in years too.
    largest = max(units, key=lambda unit: _size(unit) or 0)
    sizes = [_size(unit or largest) if several_units else 1 for unit in units]
    keys = []
    for match, size in zip(found, sizes, strict=True):
        if size is None:
            return None
        side = -1 if match["below"] else 2 if match["above"] or match["more"] else 1 if match["high"] else 0
        keys.append((float(match["low"].replace(",", ".")) * size, side))
    return keys


def _stages(words: Sequence[str]) -> list[Any] | None:
    found = _all_matching(_STAGE, words)
    if len({match["word"] for match in found}) != 1:
        return None
    return [(_ROMAN.index(match["rank"]), match["part"]) for match in found]


def _numbered_grades(words: Sequence[str]) -> list[Any] | None:
    """Tis, T1a, T1b, T2; grade 1, grade 2."""
    found = _all_matching(_GRADED, words)
    if len({match["word"] for match in found}) != 1 or not found[0]["word"]:
        return None
    return [(0.5 if match[2] == "is" else int(match[2]), match[3]) for match in found]


def _visits(words: Sequence[str]) -> list[Any] | None:
    """J0, J7, M1, M12; week 2, 6 months."""
    found = _all_matching(_VISIT, [re.sub(r"^(\d+) ?([a-z]+?)s?$", r"\2 \1", word) for word in words])
    # A1 and A2 are more often groups than years.
    if {match["unit"] for match in found} <= {"a", "s", "h", "y"} or any(match["unit"] not in _DAYS for match in found):
        return None
    return [int(match["count"]) * _DAYS[match["unit"]] for match in found]


_RANKS: tuple[Rank, ...] = (_grades, _numbered_grades, _amounts, _stages, _visits)
