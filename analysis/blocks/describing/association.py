"""Which test of association suits a table of counts."""

from dataclasses import dataclass

from analysis.core.memory import cached_property
from analysis.core.text import Message, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.contingency import expected_counts, pearson_test
from analysis.estimators.fisher import SIMULATED_TABLES, fisher_exact, fisher_simulated

SMALLEST_EXPECTED = 5
MOST_SIMULATED_CELLS = 400
# Where chi-square is reliable, Fisher’s test is not worth a wait.
QUICKLY_LISTED_CELLS = 300_000
# numpy draws hypergeometric counts only below this total.
MOST_SIMULATED_COUNT = 10**9
CHI_SQUARE = msg("Pearson’s chi-square test")
FISHER = msg("Fisher’s exact test")
SIMULATED = msg("Fisher’s test, on {n} random tables", n=SIMULATED_TABLES)


@dataclass(frozen=True, eq=False)
class Association:
    """Counts with no empty row or column, and at least two of each."""

    counts: Floats
    seed: int

    @cached_property
    def smallest_expected(self) -> float:
        return float(expected_counts(self.counts).min())

    @property
    def sparse(self) -> bool:
        return self.smallest_expected < SMALLEST_EXPECTED

    @cached_property
    def fisher(self) -> tuple[Message, float] | None:
        """Exact where the tables can be listed; simulated where they cannot and chi-square is in doubt."""
        is_wanted = self.sparse or self.counts.shape == (2, 2)
        if (
            p := fisher_exact(self.counts) if is_wanted else fisher_exact(self.counts, QUICKLY_LISTED_CELLS)
        ) is not None:
            return FISHER, p
        if self.sparse and self.counts.size <= MOST_SIMULATED_CELLS and self.counts.sum() < MOST_SIMULATED_COUNT:
            return SIMULATED, fisher_simulated(self.counts, self.seed)
        return None

    @property
    def preferred(self) -> tuple[Message, float]:
        """The name and the p of the test to report."""
        return (self.sparse and self.fisher) or (CHI_SQUARE, pearson_test(self.counts).p)


def occupied(counts: Floats) -> Floats:
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]
