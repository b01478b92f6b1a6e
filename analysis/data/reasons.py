"""The usual reasons for a correction or an exclusion. Steps store them in English, so that reports translate them."""

from analysis.core.text import Text, msg, render

DUPLICATE = msg("Duplicate record")
ENTRY_ERROR = msg("Data entry error")
IMPOSSIBLE = msg("Impossible value")
OTHER_UNIT = msg("Entered in another unit")
SPELLING = msg("Spelling")
INCONSISTENT = msg("Inconsistent with the patient’s other data")
NO_INFORMATION = msg("Empty or constant variable")
NO_ID = msg("No patient id")
BROKEN_RULE = msg("Failed a check of the data")
EXCLUSIONS = (
    msg("Did not meet the inclusion criteria"),
    msg("Declined or withdrew consent"),
    msg("Lost to follow-up"),
    msg("Record not available"),
    DUPLICATE,
)
CORRECTIONS = (msg("Checked against the medical record"), ENTRY_ERROR, IMPOSSIBLE, OTHER_UNIT, SPELLING, INCONSISTENT)
_USUAL = {reason.template: reason for reason in (*EXCLUSIONS, *CORRECTIONS, NO_INFORMATION, NO_ID, BROKEN_RULE)}


def reason_text(stored: str) -> Text:
    return _USUAL.get(stored, stored)


def stored_reason(typed: str) -> str:
    typed = " ".join(typed.split())
    return next((template for template, reason in _USUAL.items() if render(reason) == typed), typed)
