"""Options that the analyses of grouped rows share."""

from typing import Annotated, Self

from analysis.blocks.model.options import ModelOptions
from analysis.core.errors import Refusal
from analysis.core.options import Custom, changed
from analysis.core.text import msg
from analysis.design.matrix import term_variables
from analysis.design.random_effects import RandomEffect


class RandomOptions(ModelOptions, frozen=True, kw_only=True):
    random: Annotated[tuple[RandomEffect, ...], Custom(msg("What groups the rows?"), "random_effects")] = ()

    def model_variables(self) -> list[str]:
        random = (name for effect in self.random if effect.path for name in (*effect.path, *effect.slopes))
        return [*super().model_variables(), *random]

    def require_grouping(self) -> None:
        if not any(effect.path for effect in self.random):
            raise Refusal(msg("Choose the variable that groups the rows, such as the patient or the centre."))

    def replacing(self, old: RandomEffect, *new: RandomEffect) -> Self:
        parts = (new if effect == old else (effect,) for effect in self.random)
        return changed(self, random=tuple(effect for part in parts for effect in part))

    def with_slopes_of_terms(self) -> Self:
        """For a crude model: a random slope leaves with its term, or its average would be held at zero."""
        names = term_variables(self.terms)
        random = (changed(effect, slopes=tuple(filter(names.__contains__, effect.slopes))) for effect in self.random)
        return changed(self, random=tuple(random))
