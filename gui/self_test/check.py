"""What a check is, and how it fails."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from analysis.core.text import Text, msg


@dataclass(frozen=True)
class Check:
    title: Text
    perform: Callable[[], object]


class Failure(Exception):
    def __init__(self, message: Text) -> None:
        super().__init__(message)
        self.message = message


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(msg("Expected {wanted}, found {found}.", wanted=repr(wanted), found=repr(found)))


def expect_none_absent(absent: Iterable[str]) -> None:
    if names := sorted(absent):
        raise Failure(msg("Absent or damaged: {names}.", names=names))
