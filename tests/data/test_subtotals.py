import pytest

from tests.data.reading import cells, notes, read

WARD = "ward;id;age\nA;1;30\nA;2;41\nA;3;45\n{}\nB;4;50\nB;5;62\n{}\nTotal général;;228\n"


def imported(tmp_path, text, **settings):
    (tmp_path / "ward.csv").write_text(text, encoding="utf-8")
    return read(tmp_path / "ward.csv", **settings)


@pytest.mark.parametrize(
    "rows",
    [
        ("Total A;;116", "Total B;;112"),
        ("A Total;3;116", "B Total;2;112"),
        ("Moyenne A;;38,7", "Moyenne B;;56"),
        (";Sous-total;1", ";Sous-total;2"),
    ],
)
def test_subtotals_are_no_patients(tmp_path, rows):
    ward = imported(tmp_path, WARD.format(*rows))
    assert (cells(ward.table["age"]), cells(ward.table["id"])) == ([30, 41, 45, 50, 62], [1, 2, 3, 4, 5])
    assert "subtotals" in notes(ward)
    assert len(imported(tmp_path, WARD.format(*rows), drop_footer=False).table) == 8


def test_a_total_hip_replacement_is_a_patient(tmp_path):
    text = "id;surgery;age\n1;Partial;30\n2;Partial;41\n3;Total hip;45\n4;Partial;50\n5;Total;\n6;Partial;3\n"
    assert len(imported(tmp_path, text).table) == 6
