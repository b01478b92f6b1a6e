"""Check the data: what needs a look, worst first, each with the steps that would fix it."""

from dataclasses import replace

import numpy as np

from analysis.core.progress import nth_stage
from analysis.core.text import render
from analysis.data.checks import columns, dates, duplicates, rules, spellings, values, visits
from analysis.data.checks.finding import Finding, Inspected
from analysis.data.sheet import Sheet

CHECKS = (
    duplicates.findings,
    visits.findings,
    rules.findings,
    dates.findings,
    values.findings,
    spellings.findings,
    columns.findings,
)


def check_data(sheet: Sheet) -> list[Finding]:
    """Without the findings that the user has said are right as they are."""
    data, found = Inspected(sheet), []
    # Until patients are told apart, their other rows would be taken for copies and for slips.
    restart = visits.restarting(data)
    if restart and restart.confirmation(sheet.table) not in sheet.confirmed:
        data, found = Inspected(replace(sheet, table=replace(sheet.table, id=""))), [restart]
    for index, check in enumerate(CHECKS if len(data.table) else ()):
        with nth_stage(index, len(CHECKS)), np.errstate(all="ignore"):
            found += list(check(data))
    open_ones = (each for each in found if not sheet.confirmed or each.confirmation(sheet.table) not in sheet.confirmed)
    return sorted(open_ones, key=lambda finding: finding.gravity)


def new_findings(before: Sheet, after: Sheet) -> list[Finding]:
    """Not those that were already there, and that the user has let be."""
    known = [(each.check, render(each.title, "en")) for each in check_data(before)]
    return [each for each in check_data(after) if (each.check, render(each.title, "en")) not in known]
