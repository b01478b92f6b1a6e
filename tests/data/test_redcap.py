"""REDCap exports, in the layout that REDCapR, redcapAPI and REDCapTidieR document."""

import pytest

from analysis.core.errors import Refusal
from analysis.data.levels import reference_index
from analysis.data.questions import open_question
from analysis.data.sheet import Sheet
from tests.data.reading import WARD, cells, contents, notes, read

DICTIONARY = """\
"Variable / Field Name","Form Name","Section Header","Field Type","Field Label",\
"Choices, Calculations, OR Slider Labels","Field Note","Text Validation Type OR Show Slider Number",\
"Text Validation Min","Text Validation Max",Identifier?
study_no,entry,,text,Study number,,,,,,
nick,entry,,text,Known as,,,,,,y
seen,entry,,text,"<b>Seen on</b>:",,,date_dmy,,,
arm,entry,,radio,Treatment,"1, Aspirin, 100 mg | 2, Placebo",,,,,
smoker,entry,,yesno,Smoker,,,,,,
comorb,entry,,checkbox,Comorbidities,"1, Heart failure | B, Diabetes, any type | -9, Other",,,,,
intro,visit,,descriptive,Please fill in,,,,,,
pain,visit,,dropdown,Pain,"0, None | 1, Mild | 2, Severe",,,,,
kg,visit,,text,Weight < 300 and > 20,,,number,,,
crp,lab,,text,CRP,,,number_comma_decimal,,,
"""
EXPORT = """\
study_no,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,nick,seen,arm,smoker,\
comorb___1,comorb___b,comorb____9,comorb___unk,entry_complete,pain,kg,visit_complete,crp,lab_complete
1,start_arm_1,,,Jo,2024-03-04,1,1,1,1,0,0,2,2,70.125,2,,
1,end_arm_1,,,,,,,,,,,,0,UNK,2,,
2,start_arm_1,,,Al,NASK,2,UNK,0,0,0,1,2,1,80,2,,
2,middle_arm_1,,,,,,,,,,,,,81,2,,
2,end_arm_1,,,,,,,,,,,,-999,82,2,,
2,middle_arm_1,lab,1,,,,,,,,,,,,,"1,250",2
2,middle_arm_1,lab,2,,,,,,,,,,,,,"3,5",2
3,start_arm_1,,,Di,2024-05-06,2,0,0,0,0,0,2,0,60,2,,
4,start_arm_1,,,,,,,0,0,0,0,0,1,65,2,,
"""


@pytest.fixture
def export(tmp_path):
    (tmp_path / "Trial_DataDictionary_2025-01-02.csv").write_text(DICTIONARY, encoding="utf-8-sig")
    (tmp_path / "Trial_DATA_2025-01-02_1200.csv").write_text(EXPORT, encoding="utf-8-sig")
    return tmp_path / "Trial_DATA_2025-01-02_1200.csv"


def prepared(imported):
    return Sheet(imported.table).replayed(imported.steps).analysed


def test_repeating_forms_give_the_right_patients():
    table = prepared(read(WARD / "redcap-repeating.csv"))
    assert (table.id, len(set(cells(table["record_id"]))), len(table)) == ("record_id", 40, 84)
    assert all(column.present.all() for column in table.columns)
    assert [cells(table[name])[:3] for name in ("age", "crp", "comorb")] == [
        [76, 76, 44],
        [66.5, 40.3, 42.3],
        ["1", "1", "1; 2"],
    ]
    assert len(read(WARD / "redcap-repeating.csv", gather_rows=False).table) == 124


def test_the_dictionary_gives_labels_types_codes_and_identifiers(export):
    imported = read(export)
    table = prepared(imported)
    shown = contents(table)
    assert (table.id, shown["study_no"]) == ("study_no", [1, 1, 2, 2, 2, 2, 3, 4])
    assert [table[name].label for name in ("seen", "kg", "comorb")] == [
        "Seen on",
        "Weight < 300 and > 20",
        "Comorbidities",
    ]
    assert [column.name for column in table.columns if column.identifying] == ["nick"]
    assert shown["seen"] == ["2024-03-04"] * 2 + [None] * 4 + ["2024-05-06", None]
    assert shown["arm"] == ["Aspirin, 100 mg"] * 2 + ["Placebo"] * 5 + [None]
    assert table["arm"].levels[reference_index(table["arm"])].label == "Placebo"
    assert shown["smoker"] == ["Yes"] * 2 + [None] * 4 + ["No", None]
    assert shown["entry_complete"][-2:] == ["Complete", "Incomplete"]
    assert not any(map(open_question, table.columns))
    assert "-999, NASK, UNK" in notes(imported)


def test_what_is_measured_at_each_event_stays_at_its_event(export):
    table = read(export).table
    shown = contents(table)
    assert shown["pain"] == ["Severe", "None", "Mild", None, None, None, "None", "Mild"]
    assert table["pain"].ordered
    assert shown["kg"] == [70.125, None, 80, 82, 81, 81, 60, 65]
    assert shown["crp"] == [None] * 4 + [1.25, 3.5, None, None]
    assert [level.value for level in table["redcap_event_name"].levels] == ["start_arm_1", "middle_arm_1", "end_arm_1"]


def test_a_rare_finding_of_a_visit_is_not_copied_to_the_others(tmp_path):
    (tmp_path / "a.csv").write_text(
        "record_id,redcap_event_name,age,entry_complete,rash,visit_complete\n"
        "1,d0_arm_1,50,2,,2\n1,d7_arm_1,,,3,2\n2,d0_arm_2,60,2,,2\n2,d7_arm_2,,,,2\n"
    )
    shown = contents(read(tmp_path / "a.csv").table)
    assert (shown["age"], shown["rash"]) == ([50, 50, 60, 60], [None, 3, None, None])


def test_boxes_are_one_variable_and_an_unanswered_one_is_missing(export):
    table = prepared(read(export))
    assert [each.label for each in table["comorb"].answers] == [
        f"Comorbidities – {answer}" for answer in ("Heart failure", "Diabetes, any type", "Other")
    ]
    assert cells(table["comorb: Diabetes, any type"]) == ["Yes", "Yes", None, None, None, None, "No", None]
    assert "comorb___unk" not in table


def test_only_the_projects_own_dictionary_is_taken(export, tmp_path):
    (tmp_path / "Trial_DataDictionary_2025-01-02.csv").rename(tmp_path / "Other_DataDictionary_2025-01-02.csv")
    assert read(export).table["arm"].label == ""
    assert read(export, dictionary="Other_DataDictionary_2025-01-02.csv").table["arm"].label == "Treatment"
    with pytest.raises(Refusal, match="not a REDCap data dictionary"):
        read(export, dictionary=export.name)
    with pytest.raises(Refusal, match="does not describe this file"):
        read(WARD / "redcap-repeating.csv", dictionary=str(tmp_path / "Other_DataDictionary_2025-01-02.csv"))
