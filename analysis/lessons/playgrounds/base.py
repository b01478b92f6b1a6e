"""What a playground provides."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.core.text import Message, msg
from analysis.results.figure import Array, Figure


@dataclass(frozen=True)
class Slider:
    # The keyword by which `Playground.draw` takes its value.
    key: str
    label: Message
    minimum: float
    maximum: float
    step: float
    start: float
    # A style of `number_format`.
    style: str = "z.2f"

    @property
    def values(self) -> Array:
        return np.array([self.value_at(position) for position in range(self.position_of(self.maximum) + 1)])

    def value_at(self, position: int) -> float:
        return round(self.minimum + position * self.step, 9)

    def position_of(self, value: float) -> int:
        return round((value - self.minimum) / self.step)


SAMPLE = Slider("sample", msg("Random sample"), 1, 20, 1, 1, "integer")


@dataclass(frozen=True)
class Scene:
    """Its figures keep their axes' limits, so that only what a slider changes moves. A `Handle` moves its slider."""

    figures: tuple[Figure, ...]
    readings: tuple[Message, ...]


@dataclass(frozen=True)
class Playground:
    introduction: Message
    sliders: tuple[Slider, ...]
    # It runs on the GUI thread at each move of a slider, so it must take only a few milliseconds.
    draw: Callable[..., Scene]
