"""Which variables identify a person, judged from their headers and their contents. The user has the last word."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from analysis import RESOURCES
from analysis.data.names import searchable, words_of
from analysis.data.table import Column, Kind, Level, Table

SAMPLED_VALUES = 200
SCANNED_ROWS = 20_000
# Study numbers are shorter, and name nobody without the list that the ward keeps.
SMALLEST_RECORD_NUMBER = 100_000
FEWEST_SINGLE_WORDS = 20
SPARSE = 0.3
GENERATION_DAYS = 18 * 365


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


# Headers are compared as lower-case words without accents: "N° dossier" is "n dossier".
_NUMBER = r"(?:n|no|nr|num|numero|number|id)"
_REGISTERED = _any_of(
    rf"ipp|iep|nip|nda|nir|nss|ssn|mrn|niss|matricule|secu|securite sociale|social security|(?:nhs|ins|avs) {_NUMBER}"
    rf"|{_NUMBER} (?:de |d )?(?:dossier|sejour|archive|assure|avs|ins)|medical record"
    r"|(?:chart|hospital|hosp|unit|insurance|passport|chi|lab) (?:no|number)|accession|^chi$|^n (?:anapath|histo)"
    r"|code postal|post(?:al)? ?code|zip ?code|^(?:zip|nhs|avs|dossier)$"
)
_REACHED = _any_of(r"tel|(?:tele)?phone|portable|mobile|gsm|fax|e ?mail|mail|courriel")
_ADDRESS = _any_of(r"address|street|^adresse$|adresse (?:postale|du|de|\d|patient|domicile)|^rue$")
_NAME = _any_of(
    r"noms?|prenoms?|nomprenom|(?:sur|first|last|fore|full|given|family|maiden|patient|f|l)?names?|initiale?s"
    r"|patronyme|identite|^init?$|next of kin|nok|personne de confiance"
)
_BIRTH = _any_of(r"birth|birthday|born|naiss|naissance|dn|nee?(?: e)? le")
_BIRTH_DATE = _any_of(
    r"dob|d o b|ddn|d d n|birth ?date|date (?:of |de )?(?:birth|naiss|naissance)|datenaiss(?:ance)?|brthdtc?"
)
_REMARKS = _any_of(r"comments?|commentaires?|remarks?|remarques?|notes?|observations?|free text|texte libre|verbatim")
# Under these, one sentence is enough.
_ASIDES = _any_of(r"divers|misc|miscellaneous|autres?|others?|precisions?|details?|infos?|informations?|rq|rque|comm")
_PATIENT = _any_of(
    rf"{_NUMBER}|patiente?|participante?|subject|sujet|identifiant|identifier|record|patid|malade|^pts?$"
)
# These two are whole headers: “Soins de ville” and “Physician's assessment” name nobody.
_TOWN = re.compile(
    r"(?:(?:home|patient|nom de la|nom) )?(?:ville|commune|localite|village|town|city|domicile|residence)"
    r"(?: (?:de |d |du |of )?(?:residence|domicile|habitation|naissance|birth|origine|patient|name))?"
    r"|(?:lieu|place) (?:de|d|of) (?:residence|habitation|naissance|birth)|birthplace|hometown"
)
_SPECIALIST = r"(?!homolog|autolog)\w+olog(?:ue|iste?)|anesthesiste"
_DOCTOR = re.compile(
    r"(?:(?:nom|name)(?: du| de l| of| of the)? |(?:referring|treating|attending|operating|family) )?"
    rf"(?:medecin|docteur|dr|praticien|chirurgien|operateur|prescripteur|{_SPECIALIST}"
    r"|doctor|physician|surgeon|operator|consultant|clinician|gp)"
    r"(?: (?:referent|traitant|adresseur|responsable|prescripteur|principal|name))?"
)
# Under those headers, these are kinds of places or of doctors, or what a doctor found.
_KINDS = _any_of(
    r"urba[a-z]+|rural\w*|ville|campagne|city|town|village|domicile|home|ehpad|institution|hopital|hospital|autres?|other"
    r"|senior|junior|interne|resident|fellow|trainee|registrar|consultant|attending|chef|assistant|ph|cca|expert|novice"
    r"|generaliste|specialiste?|gp|oui|non?|yes|seule?|alone"
    rf"|{_SPECIALIST}|urgentiste|(?:un)?trained|(?:in)?experienced|(?:fe)?male|homme|femme"
    r"|maison|appartement|house|apartment|nursing|facility|shelter|clinic|clinique|maternite|maternity"
    r"|pos|neg|(?:posi|nega)ti(?:f|ve)|(?:ab?)?normale?|presente?|absente?|benign|benigne?|benin|malignant|malin|maligne"
    r"|mild|moderate|modere?e|severe|improved|worse|stable|none|control|temoin|placebo|(?:un)?treated|traitee?"
)
# What has a name, and is no person.
_THING = _any_of(
    r"cent(?:re|er)s?|sites?|hospital|hopital|etablissement|clinic|clinique|service|ward|unite?|drugs?|medicaments?"
    r"|medications?|molecules?|dci|commercial|brand|generic|treatments?|traitements?|ttt|therapy|antibioti\w+|vaccine?"
    r"|diagnos\w+|diag|dx|diseases?|maladies?|patholog\w+|histolog\w+|causes?|motifs?|indications?|procedures?|actes?"
    r"|interventions?|operations?|germes?|organisms?|bacteri\w+|species|genes?|tests?|analyses?|events?|visite?s?|arm"
    r"|bras|groupe?|study|etude|protocole?|country|pays|state|indicator|region|ville|city|instrument|form|variable|device|antecedents?"
    r"|atcd|comorbid\w+|complications?|symptom\w*|profession|occupation"
)

_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.\w")
_PHONE = re.compile(r"\+\d[\d .()-]{8,}|0\d(?:[ .-]?\d\d){4}|0\d\d \d{3} \d\d \d\d|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}")
_LONG_NUMBER = re.compile(r"[12](?: ?\d){12,14}|\d{3}-\d\d-\d{4}|756(?:\.\d+){3}|[a-z]{0,3}\d{7,}")
_POSTCODE = re.compile(r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}")
_WAYS = "rue|avenue|av|bd|boulevard|chemin|impasse|allee|route|quai|street|st|road|rd|ave|lane|drive"
_STREET = re.compile(rf"\d+\w?,? (?:[a-z]+ ){{0,2}}(?:{_WAYS})\b|(?:{_WAYS})\.? [a-z' -]+ \d+\b")
_TITLED = re.compile(r"(?:M\.|Mr\.?|Mme|Mlle|Mrs\.?|Ms\.?|Miss|Madame|Monsieur) [A-ZÀ-Ý]")
_INITIALS = r"(?:[A-ZÀ-Ý][. -]+){0,3}"
_DOCTORED = re.compile(
    rf"(?:Dre?|DR|Pr|Prof|Docteur|Doctor|Professeur|Professor)(?:\. ?| ){_INITIALS}[A-ZÀ-Ý][^\W\d_]{{2}}"
)
# As in “J. Costa”, “69500 Bron” and “Lyon 3e”.
_AROUND_A_NAME = re.compile(rf"^(?:\d{{4,5}} |{_INITIALS})| \(?(?:\d+\w{{0,3}}|[A-Z])[.)]?$")
_MENTIONED = re.compile(r"\b(?:Mr\.?|Mme|Mlle|Mrs\.?|Madame|Monsieur) [A-ZÀ-Ý]|(?<![\d.])0\d(?:[ .]?\d\d){4}(?![\d.])")
_FILLER = re.compile(r"\W*|r\.?a\.?s\.?|rien|aucune?|neant|non?|none|nil|nad|ok|0")
_WORD = re.compile(r"[^\W\d_]+")
_ONLY_WORDS = re.compile(r"[^\W\d_]{2,}(?:[ ,.'’-]+[^\W\d_]+){0,3}\.?")

_judged: WeakKeyDictionary[Column, bool] = WeakKeyDictionary()


def identifies(column: Column) -> bool:
    """What has been said of the variable or, for one that the user added, what it looks like now."""
    if column.identifying is not None:
        return column.identifying
    if column not in _judged:
        _judged[column] = bool(_looks_identifying(column))
    return _judged[column]


def is_birth(date: Column) -> bool:
    header = " ".join(words_of(date.title))
    return identifies(date) and bool(_BIRTH.search(header) or _BIRTH_DATE.search(header))


def holds_names(column: Column) -> bool:
    """Whether an identifying variable holds patients' names, rather than numbers, comments, towns or doctors."""
    header = " ".join(words_of(column.name))
    if _TOWN.fullmatch(header) or _DOCTOR.fullmatch(header):
        return False
    if not (column.kind is Kind.TEXT or column.has_worded_levels) or _REMARKS.search(header) or _ASIDES.search(header):
        return False
    values = _written_values(column)[0]
    capitals = (all(word[0].isupper() for word in _WORD.findall(text) if len(word) > 2) for text in values)
    named = _NAME.search(header) or _PATIENT.search(header)
    return _most(map(_ONLY_WORDS.fullmatch, values)) and bool(named or _most(capitals))


def with_proposals(table: Table) -> Table:
    """Settle each open case while the column is as it came: a filter or a new name must not sway the verdict."""
    births, news = _far_earlier_dates(table), _dates_of_last_news(table)
    return table.with_columns(
        replace(column, identifying=verdict)
        for column in table.columns
        if column.identifying is None
        # An empty column is judged once it is filled.
        and (
            (verdict := column.name in births or (identifies(column) and column.name not in news))
            or column.present.any()
        )
    )


def may_quote_patients(names: Iterable[str], table: Table) -> bool:
    """Whether a formula on these variables could spell out a name or a record number, and so must not be printed."""
    columns = (column for column in map(table.get, names) if column is not None)
    return any(each.name == table.id or (identifies(each) and each.kind is not Kind.DATE) for each in columns)


def inherited(result: Column, inputs: Iterable[Column | None]) -> bool:
    """A recoding identifies as its source does. A yes or no does not, nor an age or a duration from dates."""
    if result.levels == (Level(0.0), Level(1.0)):
        return False
    sources = (column for column in inputs if column is not None and identifies(column))
    return any(column.kind is not Kind.DATE or result.kind is not Kind.CONTINUOUS for column in sources)


def _looks_identifying(column: Column) -> bool:
    headers = [" ".join(words_of(text)) for text in (column.name, column.label) if text]

    def headed(words: re.Pattern[str]) -> bool:
        return any(map(words.search, headers))

    if column.kind is Kind.DATE:
        return headed(_BIRTH) or headed(_BIRTH_DATE)
    if column.kind is Kind.TEXT or column.has_worded_levels or any(level.label for level in column.levels):
        return _words_identify(column, headed)
    numbers = column.numbers[:SCANNED_ROWS]
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return any(map(headed, (_REGISTERED, _BIRTH_DATE)))
    if (numbers != np.rint(numbers)).any():
        return False
    typical = np.median(numbers)
    if typical >= SMALLEST_RECORD_NUMBER and (headed(_REACHED) or (headed(_PATIENT) and not headed(_THING))):
        return True
    # Thirteen digits are a national number, whatever the header.
    return bool(numbers.min() >= 1e12 and numbers.max() < 3e14) or bool(
        typical >= 1000 and (headed(_REGISTERED) or headed(_BIRTH_DATE))
    )


def _words_identify(column: Column, headed: Callable[[re.Pattern[str]], bool]) -> bool:
    values, distinct, filled = _written_values(column)
    plain = list(map(searchable, values))
    if _names_towns_or_doctors(column, values):
        return True
    # A few short answers that repeat, such as yes and no under “Telephone”, are categories.
    if 0 < distinct <= 5 and filled >= 4 * distinct and all(len(text) <= 12 for text in values):
        return False
    if any(map(headed, (_REGISTERED, _ADDRESS, _BIRTH_DATE, _REMARKS))):
        return True
    if headed(_REACHED) and (not values or any(re.search(r"\d\d|@", text) for text in values)):
        return True
    if any(map(_EMAIL.search, values)) or any(_most(map(form.fullmatch, plain)) for form in (_PHONE, _LONG_NUMBER)):
        return distinct > filled / 20 and not headed(_THING)
    if _most(map(_STREET.match, plain)) or _most(map(_POSTCODE.fullmatch, plain)) or _most(map(_TITLED.match, values)):
        return True
    if any(_MENTIONED.search(text) and len(_WORD.findall(text)) > 1 for text in values):
        return True
    if headed(_THING):
        return False
    if headed(_NAME) or (headed(_BIRTH) and _most(re.search(r"\d[/.-]\d", text) for text in values)):
        return True
    worded = _most(map(_ONLY_WORDS.fullmatch, values))
    if headed(_PATIENT) and (_most(re.search(r"\d{6}", text) for text in values) or (worded and distinct > 5)):
        return True
    given = sum(not _given_names().isdisjoint(_WORD.findall(text)) for text in plain)
    if worded and given > max(1, len(plain) / 4):
        return True
    lengths = [len(_WORD.findall(text)) for text in values]
    # “RAS” in every other row does not make categories of comments.
    distinct, filled = (
        distinct - sum(bool(_FILLER.fullmatch(text)) for text in plain),
        filled - _fillers(column, values),
    )
    if column.several or distinct < 0.8 * filled:
        return headed(_ASIDES) and not column.several and _has_lone_sentence(column)
    if worded and distinct >= FEWEST_SINGLE_WORDS:
        return True
    sparse = filled <= SPARSE * min(len(column), SCANNED_ROWS)
    return _most((length >= 5 for length in lengths), share=0.25) or (sparse and max(lengths, default=0) >= 4)


def _names_towns_or_doctors(column: Column, values: list[str]) -> bool:
    """However few they are. Initials and codes, such as surgeon A or B, name nobody."""
    headers = [" ".join(words_of(text)) for text in (column.name, column.label)]
    if any(form.fullmatch(header) for form in (_TOWN, _DOCTOR) for header in headers):
        names = [_AROUND_A_NAME.sub("", text) for text in values]
        are_numbered = len(set(names)) == 1 < len(set(values))
        is_name = (
            _ONLY_WORDS.fullmatch(text) and len(text) > 2 and not _KINDS.search(searchable(text)) for text in names
        )
        if not are_numbered and _most(is_name):
            return True
    return _most(map(_DOCTORED.match, values))


def _fillers(column: Column, values: list[str]) -> int:
    words = [text for text in values if _FILLER.fullmatch(searchable(text))]
    if column.kind is Kind.TEXT:
        return sum(int(np.count_nonzero(column.values[:SCANNED_ROWS] == word)) for word in words)
    return int(np.isin(column.codes, [at for at, level in enumerate(column.levels) if level.name in words]).sum())


def _has_lone_sentence(column: Column) -> bool:
    grouped = column.take(slice(SCANNED_ROWS)).as_categorical()
    lone = np.flatnonzero(np.bincount(grouped.codes + 1)[1:] == 1)
    return any(not grouped.levels[at].label and len(_WORD.findall(str(grouped.levels[at].value))) >= 4 for at in lone)


def _written_values(column: Column) -> tuple[list[str], int, int]:
    """Some of the different values, how many there are, and how many cells they fill."""
    if column.kind is Kind.TEXT:
        cells = column.values[:SCANNED_ROWS]
        cells = cells[cells != ""] if np.count_nonzero(cells) else column.values[column.values != ""][:SCANNED_ROWS]
        values = list(dict.fromkeys(cells.tolist()))
        return values[:SAMPLED_VALUES], len(values), len(cells)
    used = column.without_unused_levels()
    values = [str(level.name) for level in used.levels[:: 1 + len(used.levels) // SAMPLED_VALUES]]
    return values, len(used.levels), int(np.count_nonzero(used.present))


def _most(verdicts: Iterable[object], share: float = 0.5) -> bool:
    held = list(map(bool, verdicts))
    return sum(held) > share * len(held)


@cache
def _given_names() -> frozenset[str]:
    return frozenset((RESOURCES / "given_names.txt").read_text("utf-8").split())


def _known_dates(table: Table) -> dict[str, NDArray[np.float64]]:
    dates = {column.name: column.numbers[:SCANNED_ROWS] for column in table.columns if column.kind is Kind.DATE}
    return {name: days[~np.isnan(days)] for name, days in dates.items() if not np.isnan(days).all()}


def _dates_of_last_news(table: Table) -> Sequence[str]:
    """“DDN” stands for “date des dernières nouvelles” where it follows another event by more than a pregnancy."""
    medians = {name: np.median(days) for name, days in _known_dates(table).items()}
    births = [name for name in medians if _looks_identifying(table[name])]
    events = medians.keys() - {*births, *_far_earlier_dates(table)}
    first = min((medians[name] for name in events), default=np.inf)
    return [name for name in births if set(words_of(name)) <= {"date", "ddn", "dn"} and medians[name] > first + 300]


def _far_earlier_dates(table: Table) -> Sequence[str]:
    """Birth dates under any header: they come a generation before the study's other dates, and spread over one."""
    known = _known_dates(table)
    latest = max(map(np.median, known.values()), default=0)
    return [
        name
        for name, days in known.items()
        if latest - np.median(days) > GENERATION_DAYS < np.ptp(days) and not _THING.search(" ".join(words_of(name)))
    ]
