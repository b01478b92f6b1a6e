"""What a playground provides."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.core.text import Message
from analysis.results.figure import Figure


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

    def value_at(self, position: int) -> float:
        return round(self.minimum + position * self.step, 9)

    def position_of(self, value: float) -> int:
        return round((value - self.minimum) / self.step)


@dataclass(frozen=True)
class Scene:
    """Its figures keep their axes' limits, so that only what a slider changes moves."""

    figures: tuple[Figure, ...]
    readings: tuple[Message, ...]


@dataclass(frozen=True)
class Playground:
    introduction: Message
    sliders: tuple[Slider, ...]
    # It runs on the GUI thread at each move of a slider, so it must take only a few milliseconds.
    draw: Callable[..., Scene]
