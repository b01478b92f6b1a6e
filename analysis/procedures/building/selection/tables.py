"""The screen, the course's table of successive models, and the log of decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from analysis.blocks.building.side_by_side import Footer, line_row, side_by_side
from analysis.core.text import Text, joined, msg
from analysis.data.table import Table
from analysis.design.selection import Plan, SelectionStep
from analysis.models.comparing import nested_test_name
from analysis.procedures.building.selection.wording import STAGES, reason, verdict
from analysis.procedures.building.selection.workspace import SelectionFits
from analysis.results.fields import TERM, VARIABLE, P
from analysis.results.table import STRONG, Field, ResultTable

DECISION = Field("decision", msg("Decision"), "text")
REASON = Field("reason", msg("Reason"), "text")


def screen_table(work: SelectionFits, screen: SelectionStep) -> ResultTable:
    rows: list[dict[str, Any]] = []
    for decision in screen.decisions:
        lines = work.summary((decision.variable,)).column.lines
        first, *rest = (line_row(line) | cells for line, cells in lines.items() if line.term)
        rows += first | {"p": decision.p, "decision": verdict(decision)}, *rest
    # The course's two decimals, unless they would hide small coefficients.
    style = "number" if any(row.get("se", 1) < 1 for row in rows) else ".2f"
    fields = TERM, Field("estimate", msg("Coefficient"), style), Field("se", msg("SE"), style), P, DECISION
    reading = msg(
        "Each candidate alone against the outcome, with a generous threshold so that nothing useful is lost. The "
        "exposure and the known confounders are not screened."
    )
    return ResultTable("screen", STAGES["screen"], fields, rows, reading, (_tests_note(work),))


def _tests_note(work: SelectionFits) -> Text:
    return msg("Each variable is tested as a whole, by {tests}.", tests=nested_test_name(work.empty))


def model_steps(steps: Sequence[SelectionStep]) -> list[SelectionStep]:
    """The steps that gave M1, M2 and so on."""
    return [step for index, step in enumerate(steps) if not index or step.model != steps[index - 1].model]


def model_tables(work: SelectionFits, plan: Plan, steps: Sequence[SelectionStep]) -> tuple[ResultTable, ...]:
    changes = model_steps(steps)
    summaries = [work.summary(step.model) for step in changes]
    columns = [replace(summary.column, name=f"M{number}") for number, summary in enumerate(summaries, 1)]

    def moved(step: SelectionStep, *, kept: bool) -> Text | None:
        terms = [each.term(plan.exposure) for each in step.decisions if each.kept == kept]
        happened = step.stage != "screen" and (step.stage != "backward") == kept
        return joined(", ", map(work.title, terms)) if happened else None

    footers = [
        Footer(msg("Variable removed"), [moved(step, kept=False) for step in changes]),
        Footer(msg("Term added"), [moved(step, kept=True) for step in changes]),
        Footer(msg("Relative change"), [step.decisions[0].change for step in changes], "percent"),
        Footer("AIC", [summary.aic for summary in summaries]),
    ]
    tables = side_by_side("models", msg("Successive models"), columns, footers)
    relative = msg(
        "The change is that of the exposure’s {measure} since the model before; with several, the largest.",
        measure=work.outcome.effect_name if plan.change_in == "effect" else msg("coefficient"),
    )
    if not plan.exposure:
        return tables
    is_span = plan.change_in == "effect" and not work.design.codings[plan.exposure].is_discrete
    notes = relative, *[msg("That effect is taken from the exposure’s lower quartile to its upper one.")] * is_span
    return tuple(replace(table, notes=(*table.notes, *notes)) for table in tables)


def log_table(work: SelectionFits, plan: Plan, steps: Sequence[SelectionStep]) -> ResultTable:
    fields = Field("step", msg("Step"), "integer"), VARIABLE, DECISION, REASON
    reading = msg(
        "Every decision in order, with its evidence. To overrule one, select it under “Steps” and write your reason."
    )
    holm = msg("The p-values of interactions are corrected for their number, by Holm’s method.")
    notes = (*[_tests_note(work)] * (not plan.by_aic), *[holm] * (plan.holm and steps[-1].stage == "interaction"))
    return ResultTable("decisions", msg("Log of decisions"), fields, list(_log_rows(work, plan, steps)), reading, notes)


def _log_rows(work: SelectionFits, plan: Plan, steps: Sequence[SelectionStep]) -> Iterator[dict[str, Any]]:
    for number, step in enumerate(steps, 1):
        if number == 1 or step.stage != steps[number - 2].stage:
            yield {"variable": STAGES[step.stage], STRONG: True}
        for decision in step.decisions:
            yield {
                "step": number,
                "variable": work.title(decision.term(plan.exposure)),
                "decision": verdict(decision),
                "reason": reason(decision, plan),
                "p": decision.p,
                "aic_change": decision.aic_change,
                "change": decision.change,
            }


def roles_table(table: Table, plan: Plan) -> ResultTable:
    stays, out = msg("always in"), msg("never in")
    roles = (
        ((plan.exposure,) if plan.exposure else (), stays, msg("The exposure.")),
        (plan.confounders, stays, msg("A known confounder: it matters whatever its p-value.")),
        (plan.mediators, out, msg("A mediator: adjusting for it would hide part of the exposure's effect.")),
        (plan.colliders, out, msg("A collider: adjusting for it would create a false association.")),
    )
    rows = [
        {"variable": table[name].title, "decision": fate, "reason": why} for names, fate, why in roles for name in names
    ]
    reading = msg("These choices come from what you know of the subject. No test can make them.")
    return ResultTable("roles", msg("Decided beforehand"), (VARIABLE, DECISION, REASON), rows, reading)
