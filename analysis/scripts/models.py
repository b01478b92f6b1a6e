"""The script of any model: its family's command, its standard errors, its coefficients and its effects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.blocks.model.by_group import compared_groups
from analysis.blocks.model.crude import crude_models
from analysis.blocks.model.effects import Effect, effects_of
from analysis.core.memory import remembered
from analysis.core.text import Text, compose, msg
from analysis.data.table import Table
from analysis.design.coding import QuantileGroups
from analysis.models.counted import Count
from analysis.models.covariance import source_rows
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_on_table
from analysis.models.r_command import CLOSE, LOOSE, RCommand, Scripted
from analysis.models.visits import Roles
from analysis.results.result import Result
from analysis.results.table import ResultTable, Row
from analysis.scripts.frame import NoEqual
from analysis.scripts.imputation import WITH_OWN, mice_is_alike, pool_in_r
from analysis.scripts.part import LIMITS, Part, figure, labelled
from analysis.scripts.syntax import number, vector
from analysis.scripts.terms import Formula, is_straight
from analysis.scripts.validation import validation_parts

NO_COMMAND = msg("R has no standard equal to this model.")


def model_parts(table: Table, options: Any, result: Result, language: str) -> Iterator[Part]:
    model = remembered(table, fit_on_table, table, options.spec)
    tables = {block.key: block for block in result.blocks() if isinstance(block, ResultTable)}
    script = ModelScript.fitted(model, Part(language, options.id))
    if "coefficients" in tables:
        script.coefficients(tables["coefficients"])
    if "effects" in tables:
        # Several equations may stand side by side.
        effects = tables["effects"]
        prefixes = (field.key.removesuffix("estimate") for field in effects.fields if field.key.endswith("estimate"))
        rows = [row for prefix in prefixes for row in _estimated(effects.rows, prefix)]
        script.effects(effects.title, effects_of(model.design), rows)
    if "differences" in tables and options.group:
        _at_each_visit(script, tables["differences"], options.group)
    if "trial" in tables:
        _means_by_visit(script, tables["means"], options.group)
    if "by_group" in tables:
        _in_each_group(script, tables["by_group"], options.exposure)
    if "term_tests" in tables:
        script.term_tests(tables["term_tests"])
    validated = list(validation_parts(table, options, model, script.formula, script.part, tables))
    if "crude_adjusted" not in tables:
        yield from (script.part, *validated)
        return
    both = tables["crude_adjusted"]
    if "effects" not in tables:
        _adjusted_beside_crude(script, both)
    yield from (script.part, *validated)
    rows = _estimated(both.rows, "crude_")
    crude = dict(crude_models(table, model, options.candidates, options.same_rows))
    count = model.fit.equations
    lengths = {name: len(effects_of(alone.design, [name])) for name, alone in crude.items()}
    places = np.arange(len(rows)).reshape(count, -1)
    for (name, alone), own in zip(crude.items(), np.split(places, np.cumsum([*lengths.values()])[:-1], 1), strict=True):
        part, title = Part(language, options.id), msg("Crude effect of {name}", name=alone.design.codings[name].title)
        part.say(title)
        ModelScript.fitted(alone, part).effects(title, effects_of(alone.design, [name]), [rows[at] for at in own.flat])
        yield part


def _at_each_visit(script: "ModelScript", table: ResultTable, group: str) -> None:
    """The differences between a trial's groups are the group's effects, unless more than the visit modifies them."""
    effects = [each for each in effects_of(script.model.design, [group]) if not each.is_reference]
    if len(effects) == len(rows := _estimated(table.rows)) and len(script.model.design.modifiers(group)) == 1:
        script.effects(table.title, sorted(effects, key=lambda effect: effect.change.end), rows, "by_visit")


def _means_by_visit(script: "ModelScript", table: ResultTable, group: str) -> None:
    """Each is the average prediction for all the patients, as if they were in that group at that visit."""
    model, formula, part = script.model, script.formula, script.part
    visit, codings = Roles.of(model.spec).visit, model.design.codings
    if model.design.entangled.any() or not model.design.kept.all():
        return
    part.run(
        f"weights <- 1 / ave(rep(1, nrow(d)), d${part.data.serial(model.fit.subjects, 'patient')}, FUN = sum)",
        "mean_at <- function(values) {",
        "  for (name in names(values)) d[[name]][] <- values[[name]]",
        f"  weighted.mean(model.matrix(~ {formula.terms}, d) %*% estimates, weights)",
        "}",
    )
    profiles = ({group: level, visit: at} for level in codings[group].steps() for at in codings[visit].steps())
    means = (f"mean_at({formula.profile(each)})" for each in profiles)
    calls = [f"exp({mean})" if model.outcome.is_multiplicative else mean for mean in means]
    rows = [(row["visit"], call, row) for row, call in zip(_estimated(table.rows), calls, strict=True)]
    part.check(
        "means", table.title, rows, ["estimate"], tolerance=script.command.tolerance, unit=model.outcome.values.std()
    )


def _in_each_group(script: "ModelScript", table: ResultTable, exposure: str) -> None:
    """What was observed beside the effects: the grades, or the events, the person-time and the rate."""
    model, formula, part = script.model, script.formula, script.part
    coding = model.design.codings[compared_groups(model.design, exposure)]
    if isinstance(coding, QuantileGroups):
        return
    group, outcome = f"d${formula.variable(coding)}", f"d${formula.response}"
    # R puts the reference first.
    rows = sorted(table.rows, key=lambda row: "p" in row)
    if isinstance(model.outcome, Count):
        times = f"d${formula.numbers(model.spec.person_time)}" if model.spec.person_time else "1"
        part.run(f"totals <- rowsum(cbind(n = 1, events = {outcome}, time = {times}), {group})")
        part.run(
            f'observed <- cbind(totals, rate = {number(model.outcome.per)} * totals[, "events"] / totals[, "time"])'
        )
        keys = ["n", "events", "time", "rate"]
    else:
        part.run(f"observed <- c(table({group}, {outcome}))")
        keys = [field.key for field in table.fields if field.key.startswith("count_")]
    part.compare(table.title, "observed", labelled(rows, "group"), keys)


def _adjusted_beside_crude(script: "ModelScript", both: ResultTable) -> None:
    """A category that only the crude model's further rows hold has no adjusted effect."""
    effects, rows = effects_of(script.model.design), _estimated(both.rows)
    if len(rows) == len(effects) * script.model.fit.equations:
        script.effects(both.title, effects, rows)


def _estimated(rows: Sequence[Row], prefix: str = "") -> list[Row]:
    """Without the headings."""
    keys = *LIMITS, "p"
    return [
        {key: row.get(prefix + key) for key in keys} if prefix else row for row in rows if f"{prefix}estimate" in row
    ]


@dataclass(frozen=True, eq=False)
class ModelScript:
    model: FittedModel[Any]
    part: Part
    formula: Formula
    # With the covariance and the df of the model's errors.
    command: RCommand

    @classmethod
    def fitted(cls, model: FittedModel[Any], part: Part) -> "ModelScript":
        formula, sample = Formula(model.design, model.outcome, part.data), model.design.sample
        command = model.family.r_command(model, formula) if isinstance(model.family, Scripted) else None
        if command is None or (model.design.entangled.any() and not command.drops_aliases):
            raise NoEqual(NO_COMMAND)
        if not model.fit.converged:
            raise NoEqual(msg("The fit did not converge."))
        if sample.is_sampled:
            raise NoEqual(msg("Scripts do not cover sampling weights."))
        if sample.weights is not None:
            part.say(msg("Each row is repeated for the patients that it stands for."))
            part.run(f"d <- d[rep(seq_len(nrow(d)), d${part.data.numbers('patients', sample.weights)}), ]")
        if len(formula.products) < len(model.design.terms):
            part.say(msg("A variable that duplicates others is left out, as in Clinistat."))
        if model.fit.separated is not None or _diverges(model):
            part.say(msg("Separation: R stops at large values where no estimate exists. Only the others are compared."))
            command = replace(command, tolerance=max(command.tolerance, CLOSE))
            if model.errors.clusters and model.errors.degrees is not None and not command.working:
                part.say(msg("The sandwich would rest on those large values, so only estimates are compared."))
                command = replace(command, covariance=None)
        part.say(command.caveat)
        errors, command = _errors(model, formula, command, part)
        lines = [command.fit, *([] if model.pooling else ["print(summary(fit))"]), f"estimates <- {command.estimates}"]
        if model.pooling:
            pool_in_r(model, part, [*lines, *errors])
        else:
            part.run(*lines, *errors)
        return cls(model, part, formula, command)

    @property
    def _width(self) -> int:
        """The columns of one equation in R."""
        return len(self.formula.order()) - (not self.command.has_intercept)

    def _infer(self, contrasts: str, dfs: Sequence[float], fits: str = "fits") -> str:
        if self.model.pooling:
            return f"pool({contrasts}, {fits}, df = {number(self.model.pooling.complete_df)})"
        if self.command.covariance is None:
            return f"wald({contrasts}, estimates)"
        df = self.command.df or vector(number(each, 6) for each in dfs)
        return f"wald({contrasts}, estimates, covariance{'' if df == 'Inf' else f', df = {df}'})"

    def _keys(self, *more: str) -> tuple[str, ...]:
        return ("estimate",) if self.command.covariance is None else ("estimate", *more, "low", "high", "p")

    def coefficients(self, table: ResultTable) -> None:
        """With an empty cell, R and Clinistat may drop different columns: only the effects are then the same."""
        model, command, design = self.model, self.command, self.model.design
        if design.entangled.any() or not self._width:
            return
        skipped = not model.family.has_intercept
        size, printed = len(design.all_coefficients) - skipped, _estimated(table.rows)
        order = self.formula.order()[not command.has_intercept :]
        rows = [printed[at * size + place - skipped] for at in range(model.fit.equations) for place in order]
        contrasts = f"diag({len(rows)})"
        if command.profile and model.errors.kind == "model" and not model.pooling:
            self.part.run(f"coefficients <- cbind(estimate = estimates, {command.profile})")
            keys: tuple[str, ...] = *LIMITS, "p"
        else:
            dfs = [figure(row, "df") or np.nan for row in rows]
            self.part.run(f"coefficients <- {self._infer(contrasts, dfs)}")
            keys = self._keys("se")
        self.part.compare(table.title, "coefficients", labelled(rows, "term"), keys, command.tolerance)
        if model.pooling and mice_is_alike(model):
            title = msg("{title}, with R’s own imputations", title=table.title)
            found = self._infer(contrasts, (), WITH_OWN)
            self.part.compare(title, found, labelled(rows, "term"), LIMITS, LOOSE)

    def effects(self, title: Text, effects: Sequence[Effect], printed: Sequence[Row], name: str = "effects") -> None:
        model, count = self.model, self.model.fit.equations
        kept = [index for index, effect in enumerate(effects) if _is_compared(effect)]
        if not kept:
            return
        chosen, rows = (
            [effects[at] for at in kept],
            [printed[k * len(effects) + at] for k in range(count) for at in kept],
        )
        first = int(self.command.has_intercept)
        is_plain = is_straight(model.design) and not model.design.entangled.any() and len(chosen) == self._width - first
        if is_plain:
            contrasts = f"diag({self._width})" + ("[-1, , drop = FALSE]" if first else "")
        else:
            self._contrasts(chosen)
            contrasts = "contrasts"
        if count > 1:
            contrasts = f"diag({count}) %x% {contrasts}"
        keys = self._keys()
        if is_plain and self.command.profile and model.errors.kind == "model" and not model.pooling:
            found, keys = f"cbind(estimate = estimates, {self.command.profile})[-1, , drop = FALSE]", (*LIMITS, "p")
        else:
            dfs = [] if self.command.df else model.wald(np.array([each.contrast for each in chosen])).df.tolist()
            found = self._infer(contrasts, dfs)
        ratios = model.outcome.is_multiplicative
        self.part.run(f"{name} <- {f'as_ratios({found})' if ratios else found}")
        labels = [_label(effect) for effect in chosen] * count
        self.part.compare(
            title, name, list(zip(labels, rows, strict=True)), keys, self.command.tolerance, ratios=ratios
        )

    def _contrasts(self, effects: Sequence[Effect]) -> None:
        def between(effect: Effect) -> str:
            ends = ({**effect.held, effect.name: setting} for setting in (effect.change.end, effect.change.start))
            return "  " + " - ".join(f"patient({self.formula.profile(end)})" for end in ends)

        self.part.say(msg("Each effect compares two patients who differ in one variable."))
        self.part.run(
            f"patient <- function(values) matrix_row(~ {self.formula.terms}, d, values)"
            + ("" if self.command.has_intercept else "[-1]"),
            "contrasts <- rbind(\n" + ",\n".join(map(between, effects)) + "\n)",
        )

    def term_tests(self, table: ResultTable) -> None:
        model, test = self.model, self.command.term_test
        is_sound = model.fit.undetermined is None or not model.fit.undetermined.size
        if test and model.errors.kind == "model" and not model.pooling and model.design.kept.all() and is_sound:
            self.part.run(f'term_tests <- drop1(fit, test = "{test}")[-1, ]')
            found = 'term_tests[!startsWith(rownames(term_tests), "strata("), ncol(term_tests)]'
            found = found if "strata(" in self.command.fit else "term_tests[[ncol(term_tests)]]"
            key = "p" if test == "F" else "lr_p"
            self.part.compare(
                table.title, found, labelled(table.rows, "term"), [key], self.command.tolerance, names=["p"]
            )


def _diverges(model: FittedModel[Any]) -> bool:
    return any(notice.code == "separation" for notice in model.family.notices(model))


def _is_compared(effect: Effect) -> bool:
    return not effect.is_reference and not np.isnan(effect.contrast).any()


def _label(effect: Effect) -> Text:
    return compose("{name} ({change})", name=effect.heading, change=effect.change.label)


def _errors(model: FittedModel[Any], formula: Formula, command: RCommand, part: Part) -> tuple[list[str], RCommand]:
    """The lines that set `covariance`, and the command with the df that go with it."""
    errors, sample = model.errors, model.design.sample
    if command.covariance is None:
        return [], command
    own = f"covariance <- {command.covariance}"
    if errors.kind == "model":
        return [own], command
    if errors.kind == "robust" and command.robust:
        return [f"covariance <- {command.robust}"], command
    if errors.kind == "scaled":
        return [f"{own} * {_dispersion(model, formula)}"], replace(command, df=number(errors.df))
    if errors.clusters:
        groups = f"d${formula.groups(errors.clusters)}"
    elif model.spec.trials:
        groups = f"d${part.data.serial(source_rows(sample), msg('Row'))}"
    elif model.outcome.owners is not None:
        groups = f"d${part.data.serial(model.outcome.owners, msg('Patient'))}"
    else:
        groups = "seq_len(nrow(d))"
    if errors.clusters and errors.degrees is not None:
        rows = command.working or f"{command.scores}, 1"
        bread = "" if command.working else f", {command.covariance}"
        lines = [f"robust <- cr2({rows}, {groups}{bread})", "covariance <- robust$covariance"]
        return lines, replace(command, df="robust$df", tolerance=max(command.tolerance, 1e-4))
    df = f"max({groups}) - 1" if errors.clusters and model.uses_t else command.df
    if command.scores:
        return [f"covariance <- clustered({command.covariance}, {command.scores}, {groups})"], replace(command, df=df)
    return [f'covariance <- sandwich::vcovCL(fit, cluster = {groups}, type = "HC0")'], replace(command, df=df)


def _dispersion(model: FittedModel[Any], formula: Formula) -> str:
    if not model.outcome.has_two_values or model.outcome.marginal_titles is None:
        return 'sum(residuals(fit, "pearson")^2) / df.residual(fit)'
    if model.spec.trials:
        return f"dispersion(fit, d${formula.data.serial(source_rows(model.design.sample), msg('Row'))})"
    return 'dispersion(fit, apply(model.matrix(fit), 1, paste, collapse = " "))'
