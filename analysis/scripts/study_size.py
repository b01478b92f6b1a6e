"""The size of a study, where R has the same calculation."""

from collections.abc import Iterator
from typing import Any

from analysis.core.text import msg
from analysis.data.table import Table
from analysis.results.result import Result
from analysis.scripts.frame import NoEqual
from analysis.scripts.part import Part
from analysis.scripts.syntax import number


def study_size(table: Table, options: Any, result: Result, language: str) -> Iterator[Part]:
    has_equal = options.design in ("means", "paired_means") or (
        options.design == "proportions" and not options.has_margin
    )
    if not has_equal or options.together > 1:
        raise NoEqual(msg("R has no standard equal to this calculation."))
    part, size = Part(language), result["size"]
    *groups, whole = size.rows
    counts = [float(row["analysed"]) for row in groups or [whole]]
    is_even = counts[0] == counts[-1]
    powers = []
    for effect in [whole[key] for key in ("detectable", "detectable_above") if key in whole] or [None]:
        call = _even(options, effect, f"n = {number(counts[0])}") if is_even else _uneven(options, effect, *counts)
        part.run(f"print({call})")
        powers.append((msg("Power"), f"{call}$power" if "bpower" not in call else call, whole))
    part.check("power", size.title, powers, ["power"])
    # R searches from two patients upwards.
    if options.solve == "size" and (options.ratio == 1 or not groups) and counts[0] > 2:
        call = _even(options, None, f"power = {number(options.power)}, tol = 1e-10")
        part.check(
            "patients", size.title, [(msg("To analyse"), f"ceiling({call}$n)", {"n": counts[0]})], ["n"], tolerance=0
        )
    yield part


def _distance(options: Any, found: float | None) -> str:
    """Of the expected difference from zero, or from the margin."""
    if not options.has_margin:
        return number(abs(found or options.difference))
    harm = options.difference if options.worse == "higher" else -options.difference
    return number((found or options.margin) - harm)


def _level(options: Any, one_sided: str) -> str:
    if options.has_margin:
        return f'sig.level = {number(options.alpha / 2)}, alternative = "{one_sided}"'
    return f"sig.level = {number(options.alpha)}"


def _risks(options: Any, found: float | None) -> str:
    return f"p1 = {number(options.risks[0])}, p2 = {number(found or options.risks[1])}"


def _even(options: Any, found: float | None, given: str) -> str:
    level = _level(options, "one.sided")
    if options.design == "proportions":
        return f"power.prop.test({given}, {_risks(options, found)}, {level}, strict = TRUE)"
    paired = ', type = "paired"' * (options.design == "paired_means")
    effect = f"delta = {_distance(options, found)}, sd = {number(options.sd)}"
    return f"power.t.test({given}, {effect}, {level}{paired}, strict = TRUE)"


def _uneven(options: Any, found: float | None, controls: float, treated: float) -> str:
    sizes = f"n1 = {number(controls)}, n2 = {number(treated)}"
    if options.design == "proportions":
        return f"Hmisc::bpower({sizes}, {_risks(options, found)}, alpha = {number(options.alpha)})"
    effect = f"d = {_distance(options, found)} / {number(options.sd)}"
    return f"pwr::pwr.t2n.test({sizes}, {effect}, {_level(options, 'greater')})"
