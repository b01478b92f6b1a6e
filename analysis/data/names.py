"""Names of variables and filters."""

import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import count
from typing import TYPE_CHECKING

from analysis.core.errors import Refusal
from analysis.core.text import msg

if TYPE_CHECKING:
    from analysis.data.table import Column

_ID = r"(?<![a-z])(id|ipp|nip|mrn|patiente?|participante?|subject|sujet|identifiant|dossier|n°)(?![a-z])"


def free_name(wanted: str, taken: Container[str]) -> str:
    candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in candidates if name not in taken)


def require_free(name: str, taken: Container[str]) -> None:
    if not name.strip():
        raise Refusal(msg("Give it a name."))
    if name in taken:
        raise Refusal(msg("The name “{name}” is already in use.", name=name))


def searchable(text: str) -> str:
    """Without case or accents: “age” finds “Âge”."""
    return "".join(sign for sign in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(sign))


def likely_id(names: Iterable[str]) -> str:
    """The first name that reads like a patient's id, or "". It is only ever proposed to the user."""
    return next((name for name in names if re.search(_ID, searchable(name))), "")


def words_of(name: str) -> list[str]:
    """In small letters without accents: those of “dateNaissance_2” are date, naissance and 2."""
    return re.findall(r"[a-z]+|\d+", searchable(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)))


def is_named_like(column: "Column", words: str) -> bool:
    """Whether its name or its label has one of these words."""
    return not set(words.split()).isdisjoint(words_of(f"{column.name} {column.label}"))
