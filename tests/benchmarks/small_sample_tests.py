"""How often tests reject a true null at 5% in small and unbalanced studies, beside the test that each replaces.

usage: python -m tests.benchmarks.small_sample_tests [STUDIES [SCENARIO...]]
"""

import sys
from contextlib import suppress

import numpy as np
from scipy.special import expit

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.data.table import make_table
from analysis.estimators.survival.log_rank import excess, shuffled_p
from analysis.estimators.survival.risk_sets import Spells
from analysis.models.comparing import nested_test
from analysis.models.fitting import fit_on_table
from analysis.models.score_test import score_test
from analysis.models.spec import ModelSpec


def fitted(table, terms, **keys):
    spec = from_json(ModelSpec, {"outcome": "y", "terms": terms, **keys})
    return fit_on_table(table, spec.family.comparable(spec))


def mixed(random):
    ward = np.repeat(np.arange(8), random.integers(4, 37, 8))
    level = 0.8 * random.normal(size=8)[ward]
    outcomes = level + random.normal(size=len(ward)), 1 * (random.random(len(ward)) < expit(level))
    for model, y in zip(("mixed", "mixed_logistic"), outcomes, strict=True):
        table = make_table(y=y, ward=ward, treated=ward % 2)
        smaller, larger = (fitted(table, terms, model=model, random=[{"group": "ward"}]) for terms in ([], ["treated"]))
        yield f"{model}, 8 wards", nested_test(smaller, larger).p, larger.fit.against(smaller.fit).p


def subgroups(random):
    for model, count in (("cox", 120), ("ordinal", 80), ("multinomial", 100)):
        time, rows = random.exponential(7, count), np.arange(count)
        shares = [0.8, 0.12, 0.08] if model == "ordinal" else [0.6, 0.25, 0.15]
        y = 1 * (time < 1) if model == "cox" else random.choice(3, count, p=shares)
        table = make_table(y=y, time=np.minimum(time, 1), arm=rows % 2, site=np.array(list("aabbc"))[rows // 2 % 5])
        keys = {"model": model, "time": "time" * (model == "cox")}
        smaller, larger = (fitted(table, terms, **keys) for terms in (["arm", "site"], [["arm", "site"]]))
        ratio, added = larger.fit.against(smaller.fit).p, larger.design.matrix[:, larger.design.columns["arm", "site"]]
        yield f"{model}, subgroups", ratio if larger.fit.separated is None else score_test(smaller, added).p, ratio


def log_rank(random):
    time, end, other = random.exponential(size=100), random.uniform(0, 3, 100), random.exponential(2, 100)
    entry, two = random.uniform(0, 1, 100), 1 * (np.arange(100) < 5)
    plain, first = (np.minimum(time, end), time < end), np.minimum(np.minimum(time, end), other)
    for name, spells, groups in (
        ("5 v 95, strata", Spells(*plain, strata=random.integers(0, 3, 100)), two),
        ("5 v 95, late entry", Spells(entry + plain[0], plain[1], entry), two),
        ("5 v 95, competing events", Spells(first, time == first, competing=other == first), two),
        ("8, 8 and 84", Spells(*plain), np.repeat(range(3), [8, 8, 84])),
    ):
        yield f"Log-rank, {name}", shuffled_p(spells, groups), excess(spells, groups).test().p


def zeros(random):
    table = make_table(y=random.poisson(6, 200) * (random.random(200) > 0.4), treated=np.arange(200) % 2)
    models = (fitted(table, ["treated"], model="count", errors=errors) for errors in (None, "model"))
    yield "Counts with 40% of extra zeros", *(model.wald(model.design.reported[1:]).p[0] for model in models)


if __name__ == "__main__":
    for scenario in (zeros, subgroups, log_rank, mixed):
        if scenario.__name__ in (sys.argv[2:] or [scenario.__name__]):
            found = {}
            for seed in range(int(sys.argv[1]) if sys.argv[1:] else 1000):
                with suppress(Refusal):
                    for name, *values in scenario(np.random.default_rng(seed)):
                        found.setdefault(name, []).append(values)
            for name, values in found.items():
                default, former = np.mean(np.array(values) < 0.05, axis=0)
                print(f"{name:45} {default:.1%}, against {former:.1%} ({len(values)} studies)", flush=True)
