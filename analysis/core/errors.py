"""The one exception that users are meant to see."""

from typing import TYPE_CHECKING

from analysis.core.text import Message, Text, msg, render

if TYPE_CHECKING:
    from analysis.core.options import Action


class Refusal(Exception):
    """The input cannot be read or analysed. The message names the cause and, where there is one, the remedy."""

    def __init__(
        self,
        message: Message,
        *,
        question_on: str | None = None,
        replies: "tuple[Action, ...]" = (),
        rows: tuple[int, ...] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        # The column whose open question stopped the work, so that the window can offer to settle it.
        self.question_on = question_on
        # Where the message is a question about the analysis: its answers, the likeliest first.
        self.replies = replies
        # The rows of the grid that the message names, to which the window offers to go.
        self.rows = rows

    def __str__(self) -> str:
        return render(self.message)


def never_varies(name: Text) -> Refusal:
    return Refusal(msg("“{name}” has the same value in every row analysed.", name=name))


def has_no_values(name: Text) -> Refusal:
    return Refusal(msg("“{name}” has no values: it is missing in every row.", name=name))


def explains_itself(name: Text) -> Refusal:
    return Refusal(msg("“{name}” is the outcome, so it cannot explain itself.", name=name))
