"""Study size, against R (stats, pwr 1.3, pmsampsize 1.1.3), the formulas, and the planned test simulated."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.table import Table
from analysis.reports.reported import Reported
from analysis.reports.settings import ReportSettings
from analysis.reports.study import Study
from analysis.reports.text import result_text
from gui.reports import export_report
from tests.running import column, notice, run

NON_INFERIOR = {"aim": "non_inferiority"}
PLANS = {
    "means": {"difference": 3, "ratio": 1.5},
    "paired_means": {"difference": -3},
    "proportions": {"risks": [0.3, 0.15], "ratio": 2},
    "paired_proportions": {"discordant": [0.1, 0.25]},
    "survival": {"hazard_ratio": 0.65, "control_risk": 0.5},
}


def plan(design, **options):
    return run("study_size", Table(), design=design, **options)


def first(design, **options):
    return plan(design, **options)["size"].rows[0]


def whole(design, **options):
    return plan(design, **options)["size"].rows[-1]


@pytest.mark.parametrize(
    ("design", "options", "size", "power"),
    [
        ("means", {"difference": 5, "sd": 12, "power": 0.9}, 123, 0.9022931866),
        ("means", {"difference": 5, "sd": 10, "ratio": 2}, 48, 0.802139550),
        ("paired_means", {"difference": 2, "sd": 5}, 52, 0.807787809),
        ("means", {"difference": 0, "margin": 4, "power": 0.9, **NON_INFERIOR}, 133, None),
        ("means", {"difference": 1, "margin": 3, "worse": "lower", "power": 0.9, **NON_INFERIOR}, 133, None),
        ("proportions", {"risks": [0.3, 0.2]}, 294, None),
        ("proportions", {"risks": [0.05, 0.1], "power": 0.9, "alpha": 0.01}, 824, None),
        ("precision", {"proportion": 0.5}, 385, None),
        ("sensitivity", {"sensitivity": 0.9, "prevalence": 0.2, "half_width": 0.1}, 173, None),
    ],
)
def test_sizes_equal_their_references(design, options, size, power):
    row = first(design, **options)
    assert row["analysed"] == size
    assert power is None or row["power"] == approx(power)


def test_power_and_detectable_effects_equal_r():
    assert whole("means", solve="power", patients=90, ratio=2)["power"] == approx(0.599361091)
    assert whole("proportions", solve="power", patients=300)["power"] == approx(0.516108773)
    assert whole("means", solve="effect", patients=80, power=0.9)["detectable"] == approx(7.339194681)
    assert whole("proportions", solve="effect", patients=300)["detectable_above"] == approx(0.456255331)


def test_events_follow_schoenfeld():
    assert whole("survival")["events"] == 247
    assert whole("survival", hazard_ratio=1, hazard_margin=1 / 0.7, **NON_INFERIOR)["events"] == 247
    assert whole("survival", control_risk=0.4)["analysed"] == 2 * np.ceil(246.787 / (0.4 + 1 - 0.6**0.7))


def test_drop_out_and_clusters():
    assert first("means", difference=4.2, drop_out=0.1).items() >= {"analysed": 90, "recruited": 100}.items()
    # A t test of the clusters' means needs 18.02 in each group.
    assert first("means", difference=3, cluster_size=20, icc=0.05)["clusters"] == 19
    assert notice(plan("means", difference=30, cluster_size=20), "few_clusters")


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({"r2": 0.288, "parameters": 24, "prevalence": 0.174}, [623, 662, 221]),
        ({"predicted": "survival", "r2": 0.051, "parameters": 30, "prevalence": 0.065 * 2.07}, [5143, 1039]),
        ({"predicted": "continuous", "r2": 0.2, "parameters": 25}, [918, 401, 259]),
        # 1 + 8 × 0.3 / 0.05 is 49, which rounding makes 50 in pmsampsize.
        ({"predicted": "continuous", "r2": 0.7, "parameters": 8}, [43, 49, 242]),
    ],
)
def test_rileys_criteria_equal_pmsampsize(options, sizes):
    assert column(plan("prediction", **options)["criteria"], "patients")[: len(sizes)] == sizes
    assert (
        whole("prediction", solve="parameters", patients=max(sizes), **options)["parameters"] == options["parameters"]
    )


def test_an_auc_stands_for_r2_as_in_pmsampsize_which_simulates_it():
    assert whole("prediction", auc=0.89, parameters=24, prevalence=0.174)["analysed"] == approx(661, rel=0.005)


@pytest.mark.parametrize("design", PLANS)
@pytest.mark.parametrize("more", [{}, {"drop_out": 0.2, "cluster_size": 12, "cluster_variation": 0.5}])
def test_size_power_and_effect_agree(design, more):
    options = PLANS[design] | more
    sized = whole(design, **options)
    given = options | {"patients": sized.get("recruited", sized["analysed"])}
    assert 0.8 <= sized["power"] < 0.84
    assert whole(design, solve="power", **given)["power"] == approx(sized["power"], abs=0.005)
    detectable = plan(design, solve="effect", **given)
    assert detectable["size"].rows[-1]["power"] == approx(0.8)
    assert "nan" not in result_text(detectable, "fr")


def simulated_p(design, options, n, rng, runs=4000):
    if design == "paired_proportions":
        down, up, _ = rng.multinomial(n[0], [*options["discordant"], 1 - sum(options["discordant"])], runs).T
        return stats.chi2.sf((up - down) ** 2 / (up + down), 1)
    if design == "proportions":
        events = rng.binomial(n, options["risks"], (runs, 2))
        pooled = events.sum(axis=1) / sum(n)
        return stats.chi2.sf(np.diff(events / n)[:, 0] ** 2 / (pooled * (1 - pooled) * (1 / n).sum()), 1)
    treated = np.repeat([0, 1], n)
    times = rng.exponential(size=(runs, sum(n))) / options["hazard_ratio"] ** treated
    arm, event = treated[times.argsort()], np.sort(times) < -np.log(1 - options["control_risk"])
    share = arm[:, ::-1].cumsum(axis=1)[:, ::-1] / np.arange(sum(n), 0, -1)
    return stats.chi2.sf(((arm - share) * event).sum(axis=1) ** 2 / (share * (1 - share) * event).sum(axis=1), 1)


@pytest.mark.parametrize("design", ["proportions", "paired_proportions", "survival"])
def test_the_planned_test_has_the_planned_power(design):
    rows = plan(design, **PLANS[design])["size"].rows
    p = simulated_p(design, PLANS[design], np.array([row["analysed"] for row in rows[:2]]), np.random.default_rng(1))
    assert (p < 0.05).mean() == approx(rows[0]["power"], abs=0.025)


def test_non_inferiority_of_proportions_has_its_power_by_newcombes_interval():
    n = first("proportions", risks=[0.85, 0.83], worse="lower", **NON_INFERIOR)["analysed"]
    (control, treated), z = np.random.default_rng(1).binomial(n, [0.85, 0.83], (20000, 2)).T / n, 1.959964

    def wilson(share, side):
        return (share + z**2 / (2 * n) + side * z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))) / (
            1 + z**2 / n
        )

    low = treated - control - np.hypot(treated - wilson(treated, -1), wilson(control, 1) - control)
    assert (low > -0.1).mean() == approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("design", "options", "words"),
    [
        ("means", {"difference": 0}, "Give an effect"),
        ("means", {"difference": 1e-9}, "large enough"),
        ("means", {"difference": 6, "margin": 5, **NON_INFERIOR}, "beyond the margin"),
        ("means", {"power": 80}, "between"),
        ("means", {"solve": "power", "patients": 3}, "too few"),
        ("proportions", {"risks": [30, 20]}, "write 0.3"),
        ("paired_proportions", {"discordant": [0.6, 0.7]}, "all the pairs"),
        ("precision", {"solve": "power"}, "solved for"),
        ("prediction", {"r2": 0.7}, "Nagelkerke"),
        ("prediction", {"solve": "parameters", "patients": 50}, "Even one"),
    ],
)
def test_impossible_plans_say_why(design, options, words):
    with pytest.raises(Refusal, match=words):
        plan(design, **options)


def test_the_sentence_holds_every_assumption():
    assert [render(line, "en") for line in plan("means", sd=12, power=0.9, drop_out=0.1).main_sentences.lines] == [
        "To detect a difference in means of 5 (standard deviation 12) with a power of 90%, at the two-sided 5% level, "
        "the analysis requires 123 patients in each group (246 in all).",
        "With a drop-out of 10%, this means recruiting 137 patients in each group (274 in all).",
    ]


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("with_data", [False, True])
def test_a_report_puts_the_plan_in_its_methods_and_counts_no_patients_for_it(tmp_path, full, with_data):
    analyses = [Reported(plan("means")), *[Reported(run("linear", outcome="bwt", terms=["age"]))] * with_data]
    export_report(tmp_path / "report.html", analyses, "en", Study(ReportSettings(full=full)))
    words = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "requires 64 patients in each group" in words and "noncentral" in words and "Size of the study" in words
    assert "0 observations" not in words and ("189 observations" in words) == with_data
