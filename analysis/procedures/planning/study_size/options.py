"""What a protocol assumes."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from analysis.blocks.describing.margin import Worse
from analysis.core.errors import Refusal
from analysis.core.options import Choice, Custom, Number, Options, Percentage, changed
from analysis.core.text import msg

Design = Literal[
    "means", "proportions", "paired_means", "paired_proportions", "survival", "precision", "sensitivity", "prediction"
]
DESIGNS = {
    "means": msg("Two means"),
    "proportions": msg("Two proportions"),
    "paired_means": msg("Paired measurements"),
    "paired_proportions": msg("Paired yes/no answers"),
    "survival": msg("Time to an event"),
    "precision": msg("The precision of a proportion"),
    "sensitivity": msg("The precision of a sensitivity"),
    "prediction": msg("A prediction model"),
}
TWO_GROUPS = ("means", "proportions", "survival")
MEASURED = ("means", "paired_means")
TESTS = (*TWO_GROUPS, "paired_means", "paired_proportions")
_GOALS = {
    "size": msg("The number of patients"),
    "power": msg("The power"),
    "effect": msg("The detectable effect"),
    "precision": msg("The precision"),
    "parameters": msg("The number of coefficients"),
}
_AIMS = {"difference": msg("That there is a difference"), "non_inferiority": msg("Non-inferiority")}
_WORSE = {"higher": msg("Higher values or risks"), "lower": msg("Lower values or risks")}
_OUTCOMES = {"binary": msg("Yes or no"), "survival": msg("A time to an event"), "continuous": msg("A measurement")}
RECRUITING = msg("Unequal groups and clusters")
HUGE, RAREST = 1e12, 1e-6


def _goals(options: "StudySizeOptions") -> tuple[str, ...]:
    others = ("parameters",) if options.design == "prediction" else ("precision",)
    return "size", *(("power", "effect") if options.design in TESTS else others)


def _for(*designs: str, also: Callable[["StudySizeOptions"], object] = lambda _: True) -> Callable[[Any], bool]:
    return lambda options: options.design in designs and bool(also(options))


def _assumes_effect(options: "StudySizeOptions") -> bool:
    return options.solve != "effect" or options.has_margin


def _assumes_margin(options: "StudySizeOptions") -> bool:
    return options.has_margin and options.solve != "effect"


def _share(label: Any, when: Callable[[Any], bool], automatic: Any = None, **details: Any) -> Percentage:
    return Percentage(label, RAREST, 1 - RAREST, automatic, when=when, **details)


def _predicting(*outcomes: str) -> Callable[[Any], bool]:
    return _for("prediction", also=lambda options: options.predicted in outcomes)


def _in_clusters(options: "StudySizeOptions") -> bool:
    return options.together > 1


class StudySizeOptions(Options, frozen=True, kw_only=True):
    design: Annotated[Design, Choice(msg("The study is about"), DESIGNS)] = "means"
    solve: Annotated[
        Literal["size", "power", "effect", "precision", "parameters"], Choice(msg("Find"), _GOALS, offered=_goals)
    ] = "size"
    aim: Annotated[
        Literal["difference", "non_inferiority"],
        Choice(msg("It should show"), _AIMS, when=_for(*TWO_GROUPS, "paired_means")),
    ] = "difference"
    # To recruit, in all. Dragging along the curve gives fractions.
    patients: Annotated[
        int | float,
        Number(msg("Patients in all"), 2, 1e9, when=lambda one: one.solve != "size" and not one.counts_events),
    ] = 200
    events: Annotated[
        int | float, Number(msg("Events in all"), 1, 1e9, when=lambda one: one.solve != "size" and one.counts_events)
    ] = 200
    difference: Annotated[
        float,
        Number(
            msg("Difference in means"),
            -HUGE,
            HUGE,
            hint=msg("Treated minus control. To show a difference, give the smallest that would matter."),
            when=_for(*MEASURED, also=_assumes_effect),
        ),
    ] = 5
    sd: Annotated[
        float,
        Number(
            msg("Standard deviation"),
            1 / HUGE,
            HUGE,
            hint=msg("Within a group or, for paired measurements, of the differences."),
            when=_for(*MEASURED),
        ),
    ] = 10
    # Of the controls, then of the treated.
    risks: Annotated[
        tuple[float, float], Custom(msg("Risk of the event (%)"), "two_shares", when=_for("proportions"))
    ] = (0.3, 0.2)
    # The pairs that say yes then no, and those that say no then yes.
    discordant: Annotated[
        tuple[float, float], Custom(msg("Pairs that disagree (%)"), "two_shares", when=_for("paired_proportions"))
    ] = (0.1, 0.2)
    hazard_ratio: Annotated[
        float, Number(msg("Hazard ratio"), 0.01, 100, when=_for("survival", also=_assumes_effect))
    ] = 0.7
    control_risk: Annotated[
        float | None,
        _share(msg("Controls who will have the event (%)"), _for("survival"), msg("Unknown: count events only")),
    ] = None
    margin: Annotated[
        float,
        Number(msg("Margin, in the measurement’s unit"), 1 / HUGE, HUGE, when=_for(*MEASURED, also=_assumes_margin)),
    ] = 5
    risk_margin: Annotated[
        float, _share(msg("Margin, in percentage points"), _for("proportions", also=_assumes_margin))
    ] = 0.1
    hazard_margin: Annotated[
        float, Number(msg("Margin, as a hazard ratio"), 1.001, 100, when=_for("survival", also=_assumes_margin))
    ] = 1.3
    worse: Annotated[
        Worse,
        Choice(msg("What is worse"), _WORSE, when=_for(*MEASURED, "proportions", also=lambda one: one.has_margin)),
    ] = "higher"
    proportion: Annotated[float, _share(msg("Expected proportion (%)"), _for("precision"))] = 0.5
    sensitivity: Annotated[float, _share(msg("Expected sensitivity (%)"), _for("sensitivity"))] = 0.85
    specificity: Annotated[
        float | None, _share(msg("Expected specificity (%)"), _for("sensitivity"), msg("Not planned for"))
    ] = None
    predicted: Annotated[
        Literal["binary", "survival", "continuous"], Choice(msg("The outcome is"), _OUTCOMES, when=_for("prediction"))
    ] = "binary"
    parameters: Annotated[
        int,
        Number(
            msg("Candidate coefficients"),
            1,
            10_000,
            hint=msg("Count all that will be tried: a variable with four categories has three."),
            when=_for("prediction", also=lambda one: one.solve == "size"),
        ),
    ] = 10
    prevalence: Annotated[
        float,
        _share(
            msg("Patients with the disease or the event (%)"),
            lambda one: one.design == "sensitivity" or _predicting("binary", "survival")(one),
        ),
    ] = 0.2
    auc: Annotated[
        float | None,
        Number(
            msg("Expected AUC"), 0.51, 0.99, msg("Unknown"), when=lambda one: _predicting("binary")(one) and not one.r2
        ),
    ] = None
    r2: Annotated[
        float | None,
        Number(
            msg("Expected R²"),
            0.001,
            0.89,
            msg("Unknown"),
            hint=msg("Adjusted, from an earlier model. For an event, Cox and Snell’s."),
            when=_for("prediction"),
        ),
    ] = None
    variation: Annotated[
        float | None,
        Number(msg("The outcome’s SD over its mean"), 0.001, 1000, msg("Unknown"), when=_predicting("continuous")),
    ] = None
    half_width: Annotated[
        float,
        Percentage(
            msg("Precision, in percentage points (±)"),
            1e-4,
            0.5,
            when=_for("precision", "sensitivity", also=lambda one: one.solve == "size"),
        ),
    ] = 0.05
    power: Annotated[
        float, Percentage(msg("Power (%)"), 0.5, 0.999, when=_for(*TESTS, also=lambda one: one.solve != "power"))
    ] = 0.8
    alpha: Annotated[
        float,
        Percentage(
            msg("Two-sided significance level (%)"),
            1e-8,
            0.4,
            hint=msg("Non-inferiority is tested at half of it. An interval’s level is 100 less it."),
            when=lambda one: one.design != "prediction",
        ),
    ] = 0.05
    ratio: Annotated[
        float, Number(msg("Treated for each control"), 0.01, 100, group=RECRUITING, when=_for(*TWO_GROUPS))
    ] = 1
    drop_out: Annotated[float, Percentage(msg("Drop-out (%)"), 0, 0.9, when=lambda one: not one.counts_events)] = 0
    cluster_size: Annotated[
        int | None,
        Number(
            msg("Patients in each cluster"),
            1,
            1e6,
            msg("No clusters"),
            hint=msg("Where whole wards or practices are randomised, or sampled."),
            group=RECRUITING,
            when=lambda one: one.takes_clusters,
        ),
    ] = None
    icc: Annotated[float, Number(msg("Intraclass correlation"), 0, 1, group=RECRUITING, when=_in_clusters)] = 0.05
    cluster_variation: Annotated[
        float, Number(msg("SD of cluster sizes over their mean"), 0, 3, group=RECRUITING, when=_in_clusters)
    ] = 0

    @property
    def has_margin(self) -> bool:
        return self.aim == "non_inferiority" and self.design in (*TWO_GROUPS, "paired_means")

    @property
    def counts_events(self) -> bool:
        return self.design == "survival" and self.control_risk is None

    @property
    def takes_clusters(self) -> bool:
        return self.design not in ("prediction", "sensitivity") and not self.counts_events

    @property
    def together(self) -> int:
        """The patients recruited together."""
        return (self.takes_clusters and self.cluster_size) or 1

    def share_titles(self, field: str) -> tuple[Any, ...]:
        """For the editor of a pair. The second is left out where it is what is looked for."""
        titles = (msg("Controls"), msg("Treated")) if field == "risks" else (msg("Yes, then no"), msg("No, then yes"))
        return titles[: 1 + _assumes_effect(self)]

    def setting(self, field: str, value: Any) -> Self:
        chosen = super().setting(field, value)
        if field == "aim" and value != self.aim:
            # Non-inferiority is planned for treatments that are alike, and a difference cannot be.
            alike = {"difference": 0, "risks": self.risks[:1] * 2, "hazard_ratio": 1}
            return changed(
                chosen, **(alike if chosen.has_margin else {key: getattr(type(self)(), key) for key in alike})
            )
        return chosen if chosen.solve in _goals(chosen) else changed(chosen, solve="size")

    def check(self) -> None:
        if self.solve not in _goals(self):
            raise Refusal(msg("This design can be solved for {goals}.", goals=list(_goals(self))))
        shares = {"proportions": self.risks, "paired_proportions": self.discordant}.get(self.design, ())
        if not all(RAREST <= share <= 1 - RAREST for share in shares):
            raise Refusal(msg("A proportion must lie between 0 and 1: write 0.3 for 30%."))
        if self.design == "paired_proportions" and _assumes_effect(self) and sum(shares) > 1:
            raise Refusal(msg("The pairs that disagree cannot be more than all the pairs."))
