import re
from dataclasses import replace

import docx
import numpy as np
import openpyxl
import pytest
from msgspec import structs

from analysis.blocks.describing import wording
from analysis.core.text import msg
from analysis.data import steps
from analysis.data.table import FilterCount
from analysis.design.sample import Flow
from analysis.reports.flow import Cohort, Exclusion, flow_charts
from analysis.reports.items import FigureItem, Paragraph, TableItem
from analysis.reports.outline import outline
from analysis.reports.reported import Reported
from analysis.reports.settings import ReportSettings
from analysis.reports.study import Study
from analysis.results.fields import N
from analysis.results.result import Answer, Notice, Result, Section, Sentences
from analysis.results.table import ResultTable
from gui.reports import export_report
from gui.reports.pages import Pages
from tests.plots import gallery
from tests.reports.reading import pages_of, text_of
from tests.reports.thesis import ANALYSES, reported, thesis


@pytest.fixture(scope="module")
def twelve():
    return reported(thesis())


def with_settings(study, **settings):
    return replace(study, settings=structs.replace(study.settings, **settings))


def words(report, start="Methods", end=None):
    lines = [each.text.replace("\u00a0", " ") for each in report.items if isinstance(each, Paragraph)]
    return " ".join(lines[lines.index(start) + 1 : end and lines.index(end)])


def captions(report):
    items = (each.caption for each in report.items if isinstance(each, TableItem | FigureItem))
    return [f"{each.word} {each.label}. {each.text}" for each in items]


def invented(name, *methods, flow=None, **rest):
    """An analysis that the manuscript knows by its result alone."""
    blocks = (
        Sentences("reading", (f"{name} was found (p = 0.01).",)),
        ResultTable("main", f"{name} table", (N,), [{"n": 1}]),
        replace(gallery.bars(), title=f"{name} plot"),
        ResultTable("detail", f"{name} detail", (N,), [{"n": 1}]),
    )
    return Reported(Result(name, flow or Flow((), 10, 10), (Section("", blocks),), methods=methods, **rest))


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_twelve_analyses_take_at_most_twelve_pages(twelve, language, paper):
    analyses, study = twelve
    assert [type(each.result) for each in analyses] == [Result] * 12
    assert 6 <= Pages(outline(analyses, language, with_settings(study, paper=paper))).main_text <= 12


def test_every_table_and_figure_is_cited_and_no_sentence_of_the_methods_is_repeated(twelve):
    report = outline(twelve[0], "en", twelve[1])
    results = report.items[[getattr(each, "text", "") for each in report.items].index("Results") :]
    cited = {span.anchor for each in results if isinstance(each, Paragraph) for span in each.spans}
    assert {each.caption.anchor for each in results if isinstance(each, TableItem | FigureItem)} == cited - {""}
    sentences = re.split(r"(?<=\.) (?=[A-Z“])", re.sub(r" \(Tables? [^)]*\)", "", words(report, end="Results")))
    assert len(sentences) > 20 and len(set(sentences)) == len(sentences)


def test_the_flow_counts_patients_by_reason_and_by_arm(twelve):
    """Counted by hand: of 189, two are deleted and five had more than three visits; 70 of the rest smoke."""
    chart = outline(twelve[0], "en", twelve[1]).figures[0].figure
    assert chart.start == ("189 patients in the data",)
    assert chart.trunk == (
        Exclusion(("Excluded: 2", "consent withdrawn"), ("187 patients",)),
        Exclusion(("Excluded: 5", "criterion “At most 3 visits” not met"), ("Study population: 182 patients",)),
    )
    assert chart.arms == (("112 patients", "Smoking: No"), ("70 patients", "Smoking: Yes"))
    table = twelve[1].table
    smokers = int((table["smoke"].codes[~np.isnan(table["kg"].numbers)] == 1).sum())
    weighed = next(end for end in chart.ends if end[0] == "Analysis of 175 patients")
    assert weighed[1] == f"No: {175 - smokers}, Yes: {smokers}"
    assert weighed[-2:] == ("Not analysed: 7", "Mother’s weight: 7 missing")


def test_the_arms_follow_a_renamed_variable():
    project = thesis((), arms="smoke")
    assert reported(replace(project, steps=(steps.Rename(name="smoke", to="tobacco"),)))[1].arms == "tobacco"


def test_the_methods_count_the_groups_that_the_test_of_fit_really_had():
    analyses, study = reported(thesis([("logistic", {"outcome": "low", "terms": ["race", "smoke"]})]))
    groups = len(analyses[0].result["risk_groups"].rows)
    assert groups < 10 and f"({groups} groups)" in words(outline(analyses, "en", study))


def test_one_set_of_rows_gives_one_line_of_boxes():
    flow = Flow((FilterCount("Adults", 30),), 170, 160, (("Age", 4), ("Weight", 5)), (("Unmatched", 2),))
    (chart,) = flow_charts(Cohort.of([flow, flow]), [None, None], None, str, "en")
    reasons = "Weight: 5 missing", "Age: 4 missing", "some for several reasons", "Unmatched: 2"
    assert (chart.start, chart.ends) == (("200 observations in the data",), ())
    assert chart.trunk[1] == Exclusion(("Not analysed: 10", *reasons), ("Analysis of 160 observations",))


def test_the_methods_tell_the_corrections_and_formulas_of_the_variables_analysed_and_quote_no_patient():
    project = thesis(ANALYSES[7:8])
    more = (
        steps.EditCells(name="ptl", rows=(0,), values=(3.0,)),
        steps.Derive(name="unused", rule=steps.Formula(text="bwt / 1000")),
        steps.Derive(name="kg", rule=steps.Formula(text="if(id = 226; 50; lwt * 0.4536)")),
        steps.SetFilter(name="id ≠ 225", formula="id ≠ 225"),
    )

    def methods(taken):
        analyses, study = reported(replace(project, steps=taken))
        return outline(analyses, "en", with_settings(study, log=True))

    said = words(methods((*project.steps, *more[:2])), end="Results")
    assert "10 values were corrected or set to missing (Mother’s weight: 7, Mother’s age: 3)." in said
    assert "Mother’s weight (kg) was computed as “Mother’s weight (lb) × 0.4536”." in said
    assert "cutting Mother’s age at 20 and 30." in said
    assert "unused" not in said and "Premature" not in said
    report = methods((*project.steps, *more))
    assert "Mother’s weight was derived from" in words(report)
    assert not re.search(r"22[56]", words(report, end="Linear regression: Birth weight") + str(report.items[-1].table))
    assert "225" not in report.figures[0].description + "".join(captions(report))


def test_a_shared_method_is_said_once_with_its_tables_and_its_reference():
    shared, own = msg("Survival was estimated by the Kaplan–Meier method."), msg("It was {who}’s idea.", who="Firth")
    analyses = [
        invented("A", shared),
        invented("B", msg("Values came from multiple imputation."), shared),
        invented("C", own),
    ]
    said = words(outline(analyses, "en", Study()))
    assert "Kaplan–Meier method (Tables 1 and 2) [1]. Values came from multiple imputation (Table 2) [2]." in said
    assert said.count("Kaplan–Meier") == 1 and "1. Kaplan EL" in said and "Firth D" not in said
    assert "not imputed" not in said and "A was found (p = 0.01; Table 1, Figure 1)." in said


def test_the_tests_of_several_analyses_are_listed_in_one_sentence():
    analyses = [
        invented("A", wording.test_method(wording.WELCH, wording.MANN_WHITNEY)),
        invented("B", wording.test_method(wording.WELCH)),
    ]
    said = "two-sided tests: Welch’s t test (Tables 1 and 2) and Mann–Whitney test (Table 1). Missing values"
    assert said in words(outline(analyses, "en", Study()))


def test_each_block_goes_where_it_is_put():
    a, b, c = invented("A", "Method A."), invented("B", "Method B."), invented("C", answer=Answer(supporting=True))
    a, b = replace(a, places={"bars": "out", "detail": "appendix"}), replace(b, places={"": "out"})
    report = outline([a, b, c], "en", Study())
    assert [each.partition(" (")[0] for each in captions(report)] == [
        *("Table 1. A table", "Table A1. A detail", "Table A2. C table", "Figure A1. C plot")
    ]
    assert "Method B" not in words(report) and "C was found" in words(report, "Appendix")
    assert len(captions(outline([invented("A")], "en", Study(ReportSettings(diagnostics=True))))) == 3


def test_a_problem_stays_beside_the_answer():
    notices = Notice("a", "It did not converge.", level="problem"), Notice("b", "Few events.", "Use fewer terms.")
    report = outline([invented("A", notices=notices)], "en", Study())
    assert "did not converge" in words(report, end="Appendix") and words(report, "Appendix") == "A Few events."


def test_a_caption_counts_patients_their_rows_or_what_the_rows_add_up_to():
    flows = Flow((), 40, 40, patients=Flow((), 10, 10)), Flow((), 4, 4, total=250)
    study = Study(ReportSettings(population="adults"))
    found = [captions(outline([invented("A", flow=flow)], "en", study))[0] for flow in flows]
    assert found == [
        "Table 1. A table (adults, 10 patients, 40 observations)",
        "Table 1. A table (adults, 250 observations)",
    ]


def test_a_subgroup_is_named_in_its_captions_and_counted_by_arm():
    subgroup = "crosstab", {"rows": "ht", "columns": "low", "filter": "race = 1"}
    analyses, study = reported(thesis((ANALYSES[0], subgroup)))
    report, white = outline(analyses, "en", study), study.table["race"].codes == 0
    smokers = int((study.table["smoke"].codes[white] == 1).sum())
    assert captions(report)[2].endswith(f"(Ethnic group = White, {white.sum()} patients)")
    assert report.figures[0].figure.ends[1][1] == f"No: {white.sum() - smokers}, Yes: {smokers}"


def test_the_checklist_points_to_what_the_project_has(twelve):
    report = outline(twelve[0], "en", with_settings(twelve[1], checklist="strobe", design="cohort"))
    answers = {row.cells[0]: row.cells[2].replace("\u00a0", " ") for row in report.items[-1].table.rows}
    assert [answers[item] for item in ("4", "13", "14", "22")] == [*("Methods", "Figure 1", "Table 1", "To be written")]


def test_the_contents_page_gives_the_pages_of_the_pdf(twelve, tmp_path):
    export_report(tmp_path / "thesis.pdf", twelve[0], "en", twelve[1])
    contents, *pages = pages_of(tmp_path / "thesis.pdf")
    listed = re.findall(r"^ *(\S.*?) *\.{3,} *(\d+)$", contents, re.MULTILINE)
    assert len(listed) > 12 and all(title[:20] in pages[int(page) - 2] for title, page in listed)


def test_word_has_letter_paper_live_citations_and_figures_in_numbered_files(tmp_path):
    path, folder = tmp_path / "thesis.docx", tmp_path / "thesis - figures"
    study = Study(ReportSettings(paper="letter", figure_files=".svg"))
    export_report(path, [invented(name) for name in "ABC"], "en", study)
    document = docx.Document(path)
    assert (document.sections[0].page_width.inches, document.sections[0].page_height.inches) == (8.5, 11)
    targets = {
        re.findall(r"_\w+", each)[0]
        for each in document.element.xpath("//w:fldSimple[contains(@w:instr, 'REF')]/@w:instr")
    }
    assert len(targets) > 6 and targets <= set(document.element.xpath("//w:bookmarkStart/@w:name"))
    assert "B was found (p = 0.01; Table 2, Figure 2)." in text_of(path)
    (folder / "mine.svg").write_text("kept")
    export_report(path, [invented("A")], "en", study)
    assert sorted(each.name for each in folder.iterdir()) == ["Figure 1.svg", "mine.svg"]


def test_a_workbook_has_a_sheet_for_each_table(tmp_path):
    export_report(tmp_path / "tables.xlsx", [invented("A"), invented("B")], "en", Study())
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert [(sheet.title, sheet["A3"].value) for sheet in book] == [("Table\u00a01", 1), ("Table\u00a02", 1)]
