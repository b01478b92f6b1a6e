"""What a report says and in what order, whatever its format."""

from collections.abc import Sequence

from analysis.core.journals import notation
from analysis.core.text import msg
from analysis.reports.cleaning_log import log_table
from analysis.reports.full_report import full_report
from analysis.reports.items import Contents, Item, Outline
from analysis.reports.manuscript import Manuscript
from analysis.reports.page import PAPERS
from analysis.reports.pen import Pen
from analysis.reports.privacy import without_patients
from analysis.reports.reported import Reported
from analysis.reports.study import FULL_REPORT, TABLE_ONE, Study

# A report of one or two analyses needs no page to find them.
FEWEST_IN_CONTENTS = 3


def outline(
    analyses: Sequence[Reported], language: str, study: Study = FULL_REPORT, *, personal: bool = False
) -> Outline:
    """Without `personal`, nothing that names a patient is kept."""
    settings, pen = study.settings, Pen(notation(language, study.settings.journal))
    kept = analyses if personal else without_patients(analyses)
    ordered = sorted(kept, key=lambda analysis: analysis.procedure != TABLE_ONE)
    title = pen.words(settings.title.strip() or study.name or msg("Statistical report"))
    items: list[Item] = [pen.paragraph(title, "title"), pen.dateline()]
    if settings.contents and len(ordered) >= FEWEST_IN_CONTENTS:
        items.append(Contents(pen.words(msg("Table of contents"))))
    if settings.full:
        return Outline(title, pen.language, PAPERS[settings.paper], (*items, *full_report(ordered, study, pen)))
    manuscript = Manuscript(ordered, study, pen, log_table(study, personal=personal))
    main, appendix = list(manuscript.main_text()), list(manuscript.appendix())
    items += main
    heading = [pen.paragraph(msg("Appendix"), "heading", new_page=bool(main))] * bool(appendix)
    start = len(items) if appendix else None
    return Outline(title, pen.language, PAPERS[settings.paper], (*items, *heading, *appendix), start)
