"""The script of a comparison by propensity score: the score, the weights or the sets, and the marginal effects."""

from collections.abc import Iterator
from textwrap import indent

from analysis.core.text import Text, msg
from analysis.data.table import Column, Kind, Table
from analysis.design.matrix import build_design
from analysis.estimators.weighting import Matched
from analysis.models.counted import Count
from analysis.models.fitting import model_sample
from analysis.models.outcome import Measured
from analysis.models.propensity.scores import scored
from analysis.models.propensity.study import Study, compare_treatments
from analysis.models.r_command import GLM_CONTROL, LOOSE
from analysis.models.time_to_event import Hazard, SubdistributionHazard
from analysis.models.yes_no import YesNo
from analysis.procedures.regression.propensity.options import PropensityOptions
from analysis.results.result import Result
from analysis.results.table import Row
from analysis.scripts.frame import Frame, NoEqual
from analysis.scripts.part import LIMITS, Part
from analysis.scripts.syntax import number, quoted, vector
from analysis.scripts.terms import Formula

# Of a treated patient and of a control, at the score p; then the derivative of its logarithm in the logit of p.
WEIGHTS = {
    "ate": ("1 / p, 1 / (1 - p)", "p - treated"),
    "att": ("1, p / (1 - p)", "1 - treated"),
    "overlap": ("1 - p, p", "1 - treated - p"),
}


def propensity(table: Table, options: PropensityOptions, result: Result, language: str) -> Iterator[Part]:
    if not options.outcome:
        return
    spec, part = options.rows_spec, Part(language, options.id)
    sample = model_sample(table, spec)
    study = compare_treatments(sample, spec, options.scheme)
    assert study.outcome is not None
    formula = Formula(study.design, study.outcome, part.data)
    title = msg(
        "1 for “{event}”",
        event=msg("{name}: {level}", name=study.factor.title, level=study.factor.levels[study.level].title),
    )
    treated = part.data.numbers(options.exposure, study.treated * 1.0, title)
    models = _models(study, options, formula, treated)
    printed = {row["measure"]: row for row in result["effects"].rows if "p" in row}
    score = f"{treated} ~ {formula.terms}"
    sets = _add_data_sets(part, study, options)
    weighing = _matching(part, sets, treated) if sets else _weighting(options, score, treated)
    estimates = ",\n".join(f"  marginal({call}, units)" for _, call, _ in models)
    part.run("analyse <- function(d) {", indent("\n".join([*weighing, f"list(\n{estimates}\n)"]), "  "), "}")
    if study.sample.imputed is None:
        part.run("found <- list(analyse(d))")
    else:
        part.say(msg("The imputations are Clinistat’s. R analyses each, and pools them."))
        part.run("found <- lapply(split(d, d$imputation)[-1], analyse)")
    # The weights for censoring are taken as known in R, and its ties are not quite cmprsk's.
    tolerance = 0.02 if isinstance(study.outcome, SubdistributionHazard) else 1e-4
    for name, ratios in (("differences", False), ("ratios", True)):
        rows: list[tuple[Text, str, Row]] = [
            (measure, f"effect(lapply(found, `[[`, {at}){', exp' * ratios})", printed[measure])
            for at, (measure, _, is_ratio) in enumerate(models, 1)
            if is_ratio == ratios and measure in printed
        ]
        part.check(name, result["effects"].title, rows, (*LIMITS, "p"), ratios=ratios, tolerance=tolerance)
    measure, call, is_ratio = models[0]
    if study.sets is not None and measure in printed:
        _with_matchit(part, study, options, score)
        title = msg("{title}, with MatchIt’s sets", title=result["effects"].title)
        part.run(
            f"own <- marginal({call}, function(influence) by_set(influence, d$Set))",
            f"own_sets <- effect(list(own){', exp' * is_ratio})",
        )
        part.compare(title, "own_sets[1:3]", [(measure, printed[measure])], LIMITS, 2 * LOOSE, ratios=is_ratio)
    yield part


def _weighting(options: PropensityOptions, score: str, treated: str) -> list[str]:
    weights, slope = WEIGHTS[options.balancing]
    return [
        f"score <- glm({score}, family = binomial, data = d, {GLM_CONTROL})",
        f"p <- fitted(score)\ntreated <- d${treated}\nd$W <- ifelse(treated == 1, {weights})",
        f"units <- function(influence) by_patient(influence, d$W, score, {slope})",
    ]


def _matching(part: Part, sets: str, treated: str) -> list[str]:
    part.say(msg("The matched sets are Clinistat’s, since ties are broken at random."))
    return [
        f"d <- d[d${sets} > 0, ]",
        f"d$W <- ifelse(d${treated} == 1, 1, 1 / ave(1 - d${treated}, d${sets}, FUN = sum))",
        f"units <- function(influence) by_set(influence, d${sets})",
    ]


def _add_data_sets(part: Part, study: Study, options: PropensityOptions) -> str:
    """Each imputation's confounders and matched sets. It gives the name of the sets, if there are any."""
    design, frames, name = study.design, [Frame(part.language) for _ in study.sample.copies()], ""
    for copy, frame in zip(study.sample.copies(), frames, strict=True):
        for confounder in design.codings:
            frame.variable(copy[confounder])
        if options.balancing == "matching":
            own = build_design(copy, design.terms, options.variables, basis=design.basis)
            weighing = scored(own, study.treated, options.scheme).weighing
            assert isinstance(weighing, Matched)
            sets = Column("set\0", Kind.CONTINUOUS, weighing.sets + 1.0, label="set")
            frame.variable(sets)
            name = part.data.variable(sets)
    if study.sample.imputed is not None:
        part.data.stack(frames)
    return name


def _with_matchit(part: Part, study: Study, options: PropensityOptions, score: str) -> None:
    exact = [part.data.factor(study.sample.factor(name)) for name in options.exact]
    settings = [f"ratio = {options.ratio}"] * (options.ratio > 1)
    settings += [f"caliper = {number(study.calipers[0])}"]
    settings += [f"exact = {vector(map(quoted, exact))}"] * bool(exact)
    part.say(msg("Other ties give other sets, so this comparison is looser: half of the interval’s width."))
    part.run(
        f'matched <- MatchIt::matchit({", ".join([score, "data = d", *settings])}, link = "linear.logit")',
        'd <- MatchIt::match.data(matched, data = d, weights = "W", distance = "Logit", subclass = "Set")',
    )


def _models(study: Study, options: PropensityOptions, formula: Formula, treated: str) -> list[tuple[Text, str, bool]]:
    """Each measure, the weighted regression whose coefficient it is, and whether it is a ratio."""
    outcome, rest = study.outcome, f"~ {treated}, data = d, weights = W"

    def glm(family: str, offset: str = "") -> str:
        return f"glm({formula.response} {rest}, family = {family}{offset}, {GLM_CONTROL})"

    if isinstance(outcome, YesNo):
        return [
            (msg("Risk difference"), f"lm({formula.response} {rest})", False),
            (msg("Risk ratio"), glm("quasipoisson"), True),
            (msg("Odds ratio"), glm("quasibinomial"), True),
        ]
    if isinstance(outcome, Measured):
        return [(outcome.effect_title, f"lm({formula.response} {rest})", outcome.is_multiplicative)]
    if isinstance(outcome, Count):
        offset = f", offset = log({formula.numbers(options.person_time)})" if options.person_time else ""
        return [(outcome.effect_title, glm("quasipoisson", offset), True)]
    if isinstance(outcome, SubdistributionHazard) and outcome.competing is not None:
        ends = f"d${formula.response} + 2 * d${formula.numbers('competing', outcome.competing * 1.0)}"
        call = f"fine_gray(d${formula.numbers(options.time, outcome.time)}, {ends}, d${treated}, d$W)"
        return [(outcome.effect_title, call, True)]
    if isinstance(outcome, Hazard) and outcome.entry is None:
        times = f"survival::Surv({formula.numbers(options.time, outcome.time)}, {formula.response})"
        return [(outcome.effect_title, f'survival::coxph({times} {rest}, ties = "{options.ties}", x = TRUE)', True)]
    raise NoEqual(msg("Scripts do not cover propensity scores with this kind of outcome."))
