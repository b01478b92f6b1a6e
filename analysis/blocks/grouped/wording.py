"""A mixed model's random part in words: its equation for the builder, and sentences for a report's methods."""

from collections.abc import Iterator

from analysis.blocks.grouped.mixed_model import MixedModel
from analysis.blocks.grouped.options import RandomOptions
from analysis.blocks.model.outcome import Scale
from analysis.blocks.model.wording import equation, subscript
from analysis.core.text import Text, compose, joined, msg
from analysis.data.table import Table

LETTERS = "uvwabcdefgh"


def mixed_equation(table: Table, options: RandomOptions, scale: Scale) -> Text:
    """For example: y = β₀ + β₁ x + u₀ + u₁ x + ε, then what each letter varies between."""
    parts: list[Text] = [equation(table, options, scale)]
    legend: list[Text] = []
    for letter, effect in zip(LETTERS, (effect for effect in options.random if effect.path), strict=False):
        symbols = {letter + subscript(number): name for number, name in enumerate(("", *effect.slopes))}
        symbols = {symbol: name for symbol, name in symbols.items() if name or effect.intercept or not effect.slopes}
        parts += (f"{symbol}\u00a0{name}".strip() for symbol, name in symbols.items())
        legend.append(msg("{symbols}: one for each {group}", symbols=list(symbols), group=" / ".join(effect.path)))
    if scale == "identity":
        parts.append("ε")
        legend.append(msg("ε: one for each row"))
    return compose("{model}\n{legend}", model=joined(" + ", parts), legend=joined(" · ", legend))


def random_methods(model: MixedModel) -> Iterator[Text]:
    for part in model.parts:
        effects = [msg("a random intercept")] * part.intercept
        effects += [msg("a random slope for {name}", name=coding.title) for coding in part.slopes.values()]
        said = {"group": part.groups.title, "effects": effects}
        if len(part.numbers) == 1:
            yield msg("Each group ({group}) had {effects}.", **said)
        elif part.asked.correlated:
            yield msg("Each group ({group}) had correlated random effects: {effects}.", **said)
        else:
            yield msg("Each group ({group}) had independent random effects: {effects}.", **said)
    yield msg(
        "Intervals of standard deviations and correlations were Wald intervals on the log and Fisher scales. Random "
        "effects were tested by likelihood ratio against a mixture of χ² distributions. R² followed Nakagawa and "
        "Schielzeth, with Johnson’s extension to random slopes."
    )
