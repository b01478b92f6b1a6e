"""A mixed model's random part in words: its equation for the builder, and sentences for a report's methods."""

from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.wording import equation, subscript
from analysis.core.text import Text, compose, joined, msg
from analysis.data.table import Table
from analysis.models.outcome import Measured
from analysis.results.evidence import shown_in

LETTERS = "uvwabcdefgh"


def mixed_equation(table: Table, options: ModelOptions) -> Text:
    """For example: y = β₀ + β₁ x + u₀ + u₁ x + ε, then what each letter varies between."""
    parts: list[Text] = [equation(table, options)]
    legend: list[Text] = []
    for letter, effect in zip(LETTERS, (effect for effect in options.random if effect.path), strict=False):
        symbols = {letter + subscript(number): name for number, name in enumerate(("", *effect.slopes))}
        symbols = {symbol: name for symbol, name in symbols.items() if name or effect.intercept or not effect.slopes}
        parts += (f"{symbol}\u00a0{name}".strip() for symbol, name in symbols.items())
        legend.append(msg("{symbols}: one for each {group}", symbols=list(symbols), group=" / ".join(effect.path)))
    if issubclass(options.family.scale(options), Measured):
        parts.append("ε")
        legend.append(msg("ε: one for each row"))
    return compose("{model}\n{legend}", model=joined(" + ", parts), legend=joined(" · ", legend))


VARIATION_METHODS = (
    shown_in(
        msg("The random effects’ standard deviations had profile-likelihood intervals, and correlations Wald’s."),
        "random_effects",
    ),
    shown_in(
        msg("Random effects were tested by likelihood ratio against a mixture of χ² distributions."), "random_tests"
    ),
    shown_in(
        msg("R² followed Nakagawa and Schielzeth, with Johnson’s extension to random slopes."),
        "shares",
        "share_sentences",
    ),
)
