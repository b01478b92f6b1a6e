"""Seeded data sets that are hard for a linear mixed model: unbalanced, badly scaled, near the boundary."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.mixed.structure import Grouping

RANDOM_PARTS = [
    "(1 | g)",
    "(a | g)",
    "(a || g)",
    "(0 + a | g)",
    "(a + b | g)",
    "(1 | g) + (1 | h)",
    "(1 | g) + (1 | k)",
    "(a | g) + (1 | k)",
]


@dataclass
class Awkward:
    random_part: str
    reml: bool
    columns: dict

    @property
    def x(self):
        return np.column_stack([np.ones(len(self.columns["y"])), self.columns["a"], self.columns["b"]])

    @property
    def groupings(self):
        found = []
        for term in self.random_part[1:-1].split(") + ("):
            effects, group = term.replace("||", "|").split(" | ")
            z = self.x[:, {"1": [0], "a": [0, 1], "0 + a": [1], "a + b": [0, 1, 2]}[effects]]
            found.append(Grouping(self.columns[group], z, (1, 1) if "||" in term else (z.shape[1],)))
        return found


def codes(values):
    return np.unique(values, return_inverse=True)[1]


def awkward(seed):
    """`h` is nested in `g`, and `k` crosses it."""
    rng = np.random.default_rng(seed)
    groups = rng.choice([3, 5, 8, 15, 40])
    sizes = np.where(rng.random(groups) < 0.3, 1, rng.geometric(1 / rng.choice([4, 10]), groups))
    sizes[:2] += groups + 5
    g = np.repeat(np.arange(groups), sizes)
    rows = len(g)
    h, k = codes(3 * g + rng.integers(0, 3, rows)), codes(rng.integers(0, rng.choice([3, 10]), rows))
    a, b = rng.normal(size=rows) + rng.choice([0, 2]) * rng.normal(size=groups)[g], rng.normal(size=rows)
    sds = rng.choice([0, 0.05, 0.3, 1, 5, 100], 5, p=[0.2, 0.2, 0.2, 0.2, 0.15, 0.05])
    rho = rng.choice([0, 0.5, -0.9, 0.999, -1])
    u = rng.normal(size=(3, groups))[:, g]
    y = sds[0] * u[0] + sds[1] * (rho * u[0] + np.sqrt(1 - rho**2) * u[1]) * a + sds[2] * u[2] * b
    y += sds[3] * rng.normal(size=rows)[h] + sds[4] * rng.normal(size=rows)[k] + a + rng.standard_t(5, rows)
    columns = {
        "y": (y + rng.choice([0, 1000])) * 10.0 ** rng.integers(-3, 4),
        "a": (a + rng.choice([0, 3, 200])) * 10.0 ** rng.integers(-3, 4),
        "b": b * 10.0 ** rng.integers(-2, 3),
    }
    order = rng.permutation(rows)
    shuffled = {name: values[order] for name, values in (columns | {"g": g, "h": h, "k": k}).items()}
    return Awkward(RANDOM_PARTS[seed % len(RANDOM_PARTS)], bool(rng.random() < 0.7), shuffled)
