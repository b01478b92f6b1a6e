import random

import pytest

from analysis.data.readers import pasted_rows, read_pasted
from analysis.data.readers.settings import Settings
from tests.data.reading import contents

DITTOS = ["stable", '"', "relapse", '"', "died", "stable"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_ditto_marks_keep_every_patient_on_their_row(ending):
    assert pasted_rows(ending.join(DITTOS)) == [[cell] for cell in DITTOS]
    table = ending.join(["id\tstate", *(f"{row}\t{cell}" for row, cell in enumerate(DITTOS, 1)), ""])
    assert contents(read_pasted(table, Settings()).table) == {"id": [1, 2, 3, 4, 5, 6], "state": DITTOS}
    assert contents(read_pasted(ending.join(["state", *DITTOS]), Settings()).table) == {"state": DITTOS}


def test_pasted_csv_keeps_its_quoting():
    assert contents(read_pasted('id,state\n1,"a, b"\n2,c\n', Settings()).table)["state"] == ["a, b", "c"]


def test_any_block_comes_back_as_a_spreadsheet_copied_it():
    cells = ['"', '""', "5'10\"", '"so-so"', '"a" b', "two\nlines", 'a\t"b"', "end\n", "", "died", " x"]
    for seed in range(500):
        chance = random.Random(seed)
        width = chance.randint(1, 3)
        rows = [chance.choices(cells, k=width) for _ in range(chance.randint(1, 6))]
        quoted = {cell: '"' + cell.replace('"', '""') + '"' for cell in cells if "\n" in cell or "\t" in cell}
        text = "".join("\t".join(quoted.get(cell, cell) for cell in row) + "\r\n" for row in rows)
        assert pasted_rows(text) == rows, text
