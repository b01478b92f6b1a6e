"""Words as people write them in cells: those that mean "missing", dates, and spellings of the same category."""

import re
import unicodedata
from datetime import datetime

from analysis.data.table import EPOCH

# These patterns are read by both Python and Arrow.
# 1,234 and 1.234: three decimals, or thousands.
EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
SPREADSHEET_ERROR = (
    r"#(?:N/A|DIV/0!|NAME\?|NOM\?|GETTING_DATA"
    r"|(?:REF|NULL?|NUM|NOMBRE|VALUE|VALEUR|SPILL|EPARS|PROPAGATION|CALC|FIELD|CHAMP|BLOCKED|BUSY|CONNECT|UNKNOWN)!)"
)
# No word for "missing" ends with a digit, which lets the readers pass over numbers and ids.
MISSING_AMONG_WORDS = rf"NA|na|ND|nd|(?i:n/[ad]|n\.[ad]\.?|nan|<na>)|NULL|null|\.|{SPREADSHEET_ERROR}"
# Among words, these can be real: - beside +, Na for sodium, NR for non-responder.
MISSING_AMONG_NUMBERS = (
    rf"{MISSING_AMONG_WORDS}|(?i:n[adfr]|null|missing|manquante?|not done|non (?:fait|r[ée]alis[ée]|dos[ée])e?)|[-–—?]"
)
UNIT = (
    r"(?i:%|°[cf]?|[kmµμncd]?(?:g|l|m|mol|s|ui|iu|u|eq|pa)[23²³]?(?:/.+)?|mm ?hg|bpm|lbs?|n|h|min|j|sa|€|\$|chf"
    r"|ans?|années?|mois|semaines?|jours?|heures?|(?:year|yr|month|week|day|hour|unit|point|unité)s?)"
)
# Also North America and North Dakota.
MISSING_OR_CODE = ("NA", "ND")
# Stands for a formula that was saved without its result.
UNCOMPUTED = "=…"

_SYNONYMS = {"vrai": "true", "faux": "false", "oui": "yes", "non": "no"}
_TRUTHS = dict.fromkeys(("yes", "y", "o", "1", "true", "checked", "coche"), True) | dict.fromkeys(
    ("no", "n", "0", "false", "unchecked", "non coche"), False
)
_RESULTS = dict.fromkeys(("+", "pos", "positif", "positive"), True) | dict.fromkeys(
    ("-", "–", "−", "neg", "negatif", "negative"), False
)
# Without their final s.
_SAME_UNITS = ("year yr an annee", "month moi", "week semaine sa", "day jour j", "hour heure h", "unit unite u ui iu")
_UNIT_KEYS = {word: words for words in _SAME_UNITS for word in words.split()}
_MONTHS = (
    "january janvier jan janv",
    "february fevrier feb fev fevr",
    "march mars mar",
    "april avril apr avr",
    "may mai",
    "june juin jun",
    "july juillet jul juil",
    "august aout aug aou",
    "september septembre sep sept",
    "october octobre oct",
    "november novembre nov",
    "december decembre dec",
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_TIME = r"(?:,?[ t](?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?)?"
_ZONE = r"(?: ?(?:z|utc|[+-]\d\d:?\d\d))?"
_DATES = [
    re.compile(date + _TIME + _ZONE, re.ASCII)
    for date in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<first>\d\d?)([-/])(?P<next>\d\d?)\2(?P<year>\d{4}|\d\d)",
        # Nobody who writes dates with points puts the month first.
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
        r"(?:[a-z]+,? )?(?P<day>\d\d?)(?:er|st|nd|rd|th)?[-/ ]?(?P<month>[a-z]+)\.?[-/ ]?(?P<year>\d{4}|\d\d)",
        r"(?:[a-z]+,? )?(?P<month>[a-z]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]
# Excel's rule: 29 is 2029, and 30 is 1930.
CENTURY_PIVOT = 30
# A spreadsheet counts its days from the end of 1899.
SERIAL_OF_EPOCH = 25_569
NO_DATE = float("nan")


def two_letter_codes(words: set[str]) -> bool:
    """Whether NA would look at home among these words."""
    return len(words) > 1 and all(re.fullmatch("[A-Z]{2}", word) for word in words)


def tidy(word: str) -> str:
    return unicodedata.normalize("NFC", " ".join(word.split()))


def inert(text: str) -> str:
    """The text behind an apostrophe, where a spreadsheet would run it as a formula."""
    formula = len(text) > 1 and text.lstrip()[:1] in ("=", "+", "-", "@") and not re.fullmatch(r"[-+][\d.,]+", text)
    return f"'{text}" if formula else text


def unaccented(word: str) -> str:
    return word if word.isascii() else re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", word))


def _folded(word: str) -> str:
    return unaccented(word.casefold())


def category_key(word: str) -> str:
    """The same whatever the case, the accents, full stops after initials or at the end, or the language of a yes."""
    key = _folded(word)
    # In the genotypes AA, Aa and aa, case is the meaning.
    if re.fullmatch(r"([a-z])/?\1", key) and key != "ii":
        return word
    key = key.replace(".", "") if re.fullmatch(r"(?:[a-z]\.){2,}[a-z]?", key) else key.removesuffix(".") or key
    return _SYNONYMS.get(key, key)


def unit_key(unit: str) -> list[str]:
    """The same for years and ans, for UI/L and U/l, and for mmHg and mm Hg."""
    parts = _folded(unit).replace(" ", "").split("/")
    return [_UNIT_KEYS.get(part.removesuffix("s"), part) for part in parts]


def yes_or_no(word: str) -> bool | None:
    """None for a word that says neither."""
    return _TRUTHS.get(category_key(word))


def are_yes_and_no(words: set[str]) -> bool:
    return set(map(yes_or_no, words)) == {True, False} and not all(map(str.isdigit, words))


def positive_or_negative(word: str) -> bool | None:
    """None for a word that is neither result of a test."""
    return _RESULTS.get(category_key(word))


def read_either_way(word: str) -> tuple[float, float]:
    """A word that matches EITHER_WAY, read with decimals and with thousands."""
    return float(word.replace(",", ".")), float(re.sub("[.,]", "", word))


def read_date(word: str) -> tuple[float, float]:
    """Days since EPOCH, read with the day first and with the month first: NaN where that gives no date."""
    folded = _folded(word)
    found = next(filter(None, (pattern.fullmatch(folded) for pattern in _DATES)), None)
    if not found:
        return NO_DATE, NO_DATE
    parts = found.groupdict()
    if "first" in parts:
        first, following = int(parts["first"]), int(parts["next"])
        return _days(parts, following, first), _days(parts, first, following)
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTH_NUMBERS.get(parts["month"], 0)
    days = _days(parts, month, int(parts["day"]))
    return days, days


def _days(parts: dict[str, str], month: int, day: int) -> float:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 2000 if year < CENTURY_PIVOT else 1900
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    try:
        moment = datetime(year, month, day, hour, int(parts["minute"] or 0))
    except ValueError:
        return NO_DATE
    return ((moment - EPOCH).total_seconds() + float((parts["second"] or "0").replace(",", "."))) / 86400
