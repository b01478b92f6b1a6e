"""The script of survival curves: medians, readings, the test, and the model that compares groups."""

from collections.abc import Iterator

from analysis.blocks.describing.groups import groups_of
from analysis.blocks.model.effects import effects_of
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.models.fitting import fit_model
from analysis.models.time_to_event import Hazard, read_follow_up
from analysis.procedures.time_to_event.survival import followed
from analysis.procedures.time_to_event.survival.options import SurvivalOptions
from analysis.results.result import Result
from analysis.scripts.frame import NoEqual
from analysis.scripts.models import ModelScript
from analysis.scripts.part import LIMITS, Part, labelled
from analysis.scripts.syntax import number


def survival(table: Table, options: SurvivalOptions, result: Result, language: str) -> Iterator[Part]:
    sample, spec, part = followed(table, options).sample, options.spec, Part(language, options.id)
    outcome, groups, data = read_follow_up(sample, spec), groups_of(sample, options.group), part.data
    if outcome.entry is not None and not outcome.exposure.all():
        raise NoEqual(msg("R takes no row that ends when it starts."))
    times = [data.numbers(options.time, outcome.time)]
    times[:0] = [] if outcome.entry is None else [data.numbers("entry", outcome.entry)]
    event = data.numbers(options.outcome, outcome.values, msg("1 for “{event}”", event=outcome.title))
    group = data.factor(groups.factor) if groups.factor else ""
    status = event
    if outcome.competing is not None:
        status = f"factor({event} + 2 * {data.numbers('competing', outcome.competing * 1.0)}, 0:2)"
    ids = ", id = seq_len(nrow(d))" * (outcome.competing is not None and outcome.entry is not None)
    curve = f'survfit(Surv({", ".join(times)}, {status}) ~ 1, data = d, conf.type = "log-log"{ids})'
    part.run(
        "library(survival)", f"curves <- lapply({f'split(d, d${group})' if group else 'list(d)'}, function(d) {curve})"
    )
    _readings(part, outcome, result, len(groups), rising=options.show == "incidence")
    if len(groups) > 1:
        _test(part, outcome, options, result, times, event, status, group)
    yield part
    if len(groups) > 1:
        model, compared = fit_model(spec, sample), result["groups"]
        try:
            script = ModelScript.fitted(model, Part(language, options.id))
        except NoEqual:
            return
        script.effects(model.outcome.table_title, effects_of(model.design), compared.rows)
        yield script.part


def _readings(part: Part, outcome: Hazard, result: Result, count: int, *, rising: bool) -> None:
    competes, table = outcome.competing is not None, result["at_times"]
    reader = "risk_at" if competes or rising else "survival_at"
    rows = [
        (
            msg("{name}: {level}", name=row["group"], level=number(row["time"])),
            f"{reader}(curves[[{index % count + 1}]], {number(row['time'])})",
            row,
        )
        for index, row in enumerate(table.rows)
    ]
    part.check("readings", table.title, rows, LIMITS)
    if competes:
        return
    part.run("medians <- t(sapply(curves, function(curve) unlist(quantile(curve, 0.5))))")
    keys = "median", "median_low", "median_high"
    part.compare(msg("Median"), "medians", labelled(result["groups"].rows, "group"), keys, names=LIMITS)


def _test(
    part: Part,
    outcome: Hazard,
    options: SurvivalOptions,
    result: Result,
    times: list[str],
    event: str,
    status: str,
    group: str,
) -> None:
    strata = "" if outcome.strata is None else part.data.serial(outcome.strata, "strata")
    if outcome.competing is not None and options.compares_incidence:
        within = f", strata = {strata}" if strata else ""
        tests = f"with(d, cmprsk::cuminc({times[0]}, {status}, {group}{within}))$Tests[1, ]"
        # Its own p is one minus a probability, which rounds a very small one to zero.
        call = f"with(as.list({tests}), c(stat, pchisq(stat, df, lower.tail = FALSE)))"
    else:
        formula = f"Surv({', '.join(times)}, {event}) ~ {group}" + (f" + strata({strata})" if strata else "")
        call = f"with(survdiff({formula}, data = d), c(chisq, pvalue))"
        if outcome.entry is not None:
            part.say(msg("survdiff takes no late entry, so the log-rank test is written out."))
            call = f"with(d, log_rank({', '.join(times)}, {event}, {group}, {strata or 'rep(1, nrow(d))'}))"
    row = result["tests"].rows[0]
    part.check("test", result["tests"].title, [(row["test"], call, row)], ("statistic", "p"))
