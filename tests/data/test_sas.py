"""Sound SAS files open. The sample was written by R's haven, with an X where the tests put an accent."""

from analysis.data.readers.labelled import SAS_ENCODING_AT, SAS_MAC_ROMAN
from tests.data.reading import AS_SAVED, contents, notes, read

TOWNS = (AS_SAVED / "towns.sas7bdat").read_bytes()


def test_a_file_in_mac_roman_keeps_its_accents(tmp_path):
    marked = TOWNS[:SAS_ENCODING_AT] + SAS_MAC_ROMAN + TOWNS[SAS_ENCODING_AT + 1 :]
    (tmp_path / "a.sas7bdat").write_bytes(marked.replace(b"GenXve", "Genève".encode("mac_roman")))
    assert contents(read(tmp_path / "a.sas7bdat").table) == {"ville": ["Genève", "Lyon"], "age": [41, 67]}


def test_an_unreadable_catalogue_costs_only_its_labels(tmp_path):
    (tmp_path / "a.sas7bdat").write_bytes(TOWNS)
    (tmp_path / "formats.sas7bcat").write_bytes(b"not a catalogue" * 100)
    imported = read(tmp_path / "a.sas7bdat")
    assert contents(imported.table)["age"] == [41, 67] and "“formats.sas7bcat” cannot be read" in notes(imported)
