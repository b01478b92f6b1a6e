"""The flow diagram: from the rows imported, through each filter and missing value, to the rows analysed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from analysis.core.text import Text, msg, plural
from analysis.design.sample import Flow
from analysis.reports.written import one_line
from analysis.results.result import imported, incomplete

# More would not fit on a page, so they go on in another diagram.
MOST_BRANCHES = 6
MOST_REASONS = 8
MOST_NAMES = 3


@dataclass(frozen=True)
class Exclusion:
    """Two boxes, each a count and its details: who was left out (perhaps nobody), and who remains."""

    left_out: tuple[str, ...]
    remaining: tuple[str, ...]


@dataclass(frozen=True)
class FlowChart:
    start: str
    trunk: tuple[Exclusion, ...]
    # Analyses that end on different rows branch off the trunk. Where all end on the same, that is its last step.
    branches: tuple[Exclusion, ...]

    @property
    def in_words(self) -> str:
        steps = (" ".join((*step.left_out, *step.remaining)) for step in (*self.trunk, *self.branches))
        return " → ".join((self.start, *steps))


def flow_charts(flows: Iterable[tuple[int, Text, Flow]], language: str) -> Iterator[FlowChart]:
    """Each flow comes with its analysis's number and name."""
    trunks: dict[tuple[str, tuple[Exclusion, ...]], dict[Exclusion, list[tuple[int, Text]]]] = {}
    for number, name, flow in flows:
        start = one_line(plural("{n} row imported", "{n} rows imported", imported(flow)), language)
        ends = trunks.setdefault((start, tuple(_filter_steps(flow, language))), {})
        ends.setdefault(_last_step(flow, language), []).append((number, name))
    for (start, trunk), ends in trunks.items():
        if len(ends) == 1 and len(trunks) == 1:
            yield FlowChart(start, (*trunk, *ends), ())
            continue
        branches = [Exclusion(end.left_out, (*end.remaining, *_names(users, language))) for end, users in ends.items()]
        for first in range(0, len(branches), MOST_BRANCHES):
            yield FlowChart(start, trunk, tuple(branches[first : first + MOST_BRANCHES]))


def _lines(texts: Iterable[Text], language: str) -> tuple[str, ...]:
    return tuple(one_line(text, language) for text in texts)


def _left_out(count: int) -> Text:
    return plural("{n} row left out", "{n} rows left out", count)


def _filter_steps(flow: Flow, language: str) -> Iterator[Exclusion]:
    remaining = imported(flow)
    for step in flow.filters:
        remaining -= step.removed
        reason = msg("Outside the filter “{name}”", name=step.name) if isinstance(step.name, str) else step.name
        kept = plural("{n} row kept", "{n} rows kept", remaining)
        yield Exclusion(_lines([_left_out(step.removed), reason], language), _lines([kept], language))


def _last_step(flow: Flow, language: str) -> Exclusion:
    reasons: list[Text] = [
        plural("{name}: {n} missing", "{name}: {n} missing", count, name=name) for name, count in flow.missing
    ]
    if len(reasons) > MOST_REASONS:
        reasons[MOST_REASONS:] = [plural("and {n} more", "and {n} more", len(reasons) - MOST_REASONS)]
    if sum(count for _, count in flow.missing) > incomplete(flow):
        reasons.append(msg("(a row can lack several values)"))
    reasons += [msg("{name}: {n}", name=why, n=count) for why, count in flow.set_aside]
    left_out = [_left_out(flow.available - flow.used), *reasons] if flow.used < flow.available else []
    analysed = plural("{n} row analysed", "{n} rows analysed", flow.used)
    return Exclusion(_lines(left_out, language), _lines([analysed], language))


def _names(analyses: list[tuple[int, Text]], language: str) -> tuple[str, ...]:
    if len(analyses) > MOST_NAMES:
        return _lines([msg("Sections {numbers}", numbers=[number for number, _ in analyses])], language)
    return tuple(f"{number}. {one_line(name, language)}" for number, name in analyses)
