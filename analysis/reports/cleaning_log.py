"""The cleaning log, as a table of the appendix."""

from analysis.core.text import msg
from analysis.data.log import TOPICS, preparation_log
from analysis.reports.study import Study
from analysis.results.table import Field, ResultTable
from analysis.results.withholding import withheld


def log_table(study: Study, *, personal: bool) -> ResultTable | None:
    """None where it is not wanted, or where nothing was done."""
    entries = preparation_log(study.project, study.sheet) if study.settings.log and study.project else []
    fields = [Field("topic", msg("Step"), "text"), Field("what", msg("What was done"), "text")]
    if personal and any(entry.who for entry in entries):
        fields.append(Field("who", msg("Patients"), "text"))
    if any(entry.reason for entry in entries):
        fields.append(Field("reason", msg("Reason"), "text"))
    rows = [
        {"topic": TOPICS[each.topic], "what": each.what, "who": each.who, "reason": each.reason} for each in entries
    ]
    table = ResultTable("log", msg("Cleaning log"), tuple(fields), rows)
    return (table if personal else withheld(table)) if rows else None
