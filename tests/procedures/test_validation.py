import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit

from analysis.blocks.validation.external import take_external
from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json, map_variables, to_json
from analysis.core.text import render
from analysis.data import steps
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, Project, replay
from analysis.data.project_file import load, save
from analysis.data.table import make_table
from analysis.estimators import performance, validation
from analysis.estimators.links import LINKS
from analysis.estimators.logistic import fit_binary
from analysis.procedures.regression.logistic import LogisticOptions
from tests.running import BIRTHS, LBW, cells, column, notice, row_named, run

MODEL = {"outcome": "low", "terms": ["age", "lwt", "race", "smoke"], "variables": {"race": {"type": "categorical"}}}
X = sm.add_constant(BIRTHS[["age", "lwt", "smoke"]].to_numpy(float))
Y = BIRTHS.low.to_numpy(float)
EVEN, ODD = (BIRTHS[BIRTHS.id % 2 == side] for side in (0, 1))


def measures(risks, y):
    """AUC, Brier score, calibration slope and intercept, Dxy and Nagelkerke's R², on plain rows."""
    area = stats.mannwhitneyu(risks[y == 1], risks[y == 0]).statistic / y.sum() / (1 - y).sum()
    line = sm.Logit(y, sm.add_constant(logit(risks))).fit(disp=0)
    explained = np.expm1(-line.llr / len(y)) / np.expm1(2 * line.llnull / len(y))
    intercept = sm.Logit(y, np.ones(len(y)), offset=logit(risks)).fit(disp=0).params[0]
    return [area, np.mean((risks - y) ** 2), line.params[1], intercept, 2 * area - 1, explained]


def refitted_risks(counts, model=sm.Logit):
    rows = np.repeat(np.arange(len(Y)), counts.astype(int))
    return model(Y[rows], X[rows]).fit(disp=0).predict(X).round(12), rows


def learner(link="logit"):
    patients = validation.Patients(X, Y, np.ones(len(Y)), None, 3)
    return patients, validation.FixedModel(X, Y, LINKS[link], fit_binary(X, Y, link=LINKS[link]), patients.weights)


@pytest.mark.parametrize(("link", "model"), [("logit", sm.Logit), ("probit", sm.Probit)])
def test_each_resample_matches_a_refit_by_statsmodels(link, model):
    patients, learn = learner(link)
    own, original = validation.bootstrap(patients, learn, lambda x, *each: performance.performance(x, Y, *each), 12)
    for index, counts in enumerate(islice(patients.resamples(), 12)):
        risks, rows = refitted_risks(counts, model)
        assert own[index] == pytest.approx(measures(risks[rows], Y[rows]), abs=5e-4)
        assert original[index] == pytest.approx(measures(risks, Y), abs=5e-4)


def test_cross_validation_matches_refits_by_statsmodels():
    patients, learn = learner()
    risks = sum(part * refitted_risks(1 - part)[0] for part in patients.parts([0.2] * 5))
    rows, logits, weights, failed = validation.held_out(patients, learn, [0.2] * 5)
    assert not failed
    assert performance.performance(logits[None], Y[rows], weights[None])[0][0] == pytest.approx(
        measures(risks, Y), abs=5e-4
    )


def test_the_bootstrap_agrees_with_rms():
    # rms: validate(lrm(low ~ age + lwt + race + smoke), B = 2000); the margins are those of its resampling.
    area, brier, slope, *_ = run("logistic", **MODEL, bootstrap=2000)["bootstrap"].rows
    assert [2 * area["apparent"] - 1, brier["apparent"]] == pytest.approx([0.3674055, 0.1952634], abs=1e-6)
    assert [2 * area["corrected"] - 1, brier["corrected"]] == pytest.approx([0.2942, 0.2085], abs=0.007)
    assert slope["corrected"] == pytest.approx(0.8122, abs=0.02)


@pytest.mark.parametrize("kind", ["rows", "counts", "clusters"])
def test_parts_are_disjoint_and_keep_clusters_whole(kind):
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 9, len(Y)).astype(float) if kind == "counts" else np.ones(len(Y))
    clusters = np.arange(len(Y)) // 7 if kind == "clusters" else None
    patients = validation.Patients(X, Y, weights, clusters, 1)
    folds, (held,), drawn = (
        np.array(list(patients.parts([1 / 7] * 7))),
        patients.parts([0.3]),
        next(patients.resamples()),
    )
    assert (folds.sum(axis=0) == weights).all()
    assert drawn.sum() == weights.sum()
    assert held.sum() / weights.sum() == pytest.approx(0.3, abs=0.02)
    if clusters is None:
        assert np.ptp(folds @ Y) <= 1
    else:
        assert not np.ptp(np.vstack([folds, held, drawn]).reshape(9, -1, 7), axis=2).any()


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return {"y": np.arange(rows) % 2, **{f"x{index}": rng.normal(size=rows) for index in range(columns)}}


def test_repeating_the_selection_removes_its_optimism():
    table, candidates = make_table(**noise(120, 14, 4)), [f"x{index}" for index in range(14)]
    selection = run("selection", table, model="logistic", outcome="y", candidates=candidates, stay=0.15, steps=None)
    final = to_json(selection["progress"].actions[0].options) | {"bootstrap": 30}
    honest = run("logistic", table, **final)["bootstrap"]
    naive = run("logistic", table, **final | {"selected_by": None})["bootstrap"]
    assert "repeated" in render(honest.notes[-1])
    assert honest.rows[0]["apparent"] == pytest.approx(naive.rows[0]["apparent"])
    assert honest.rows[0]["optimism"] > 2 * naive.rows[0]["optimism"]


def test_copies_of_a_patient_do_not_hide_optimism_when_clustered():
    data = noise(60, 6) | {"patient": np.arange(60)}
    terms, copies = (
        [f"x{index}" for index in range(6)],
        make_table(**{name: values.repeat(5) for name, values in data.items()}),
    )

    def optimism(table, **options):
        return run("logistic", table, outcome="y", terms=terms, bootstrap=300, **options)["bootstrap"].rows[0][
            "optimism"
        ]

    once = optimism(make_table(**data))
    assert optimism(copies, errors="cluster", cluster="patient") == pytest.approx(once, rel=0.15)
    assert optimism(copies) < once / 2


def test_grouped_rows_are_resampled_by_patient():
    counted = BIRTHS.groupby(["race", "smoke"]).low.agg(["sum", "size"]).reset_index()
    options = {"terms": ["race", "smoke"], "bootstrap": 1500, "folds": 5}
    grouped = run("logistic", make_table(**counted), outcome="sum", trials="size", **options)
    plain = run("logistic", outcome="low", **options)
    assert column(grouped["bootstrap"], "apparent") == pytest.approx(column(plain["bootstrap"], "apparent"), abs=1e-9)
    assert grouped["bootstrap"].rows[0]["corrected"] == pytest.approx(
        plain["bootstrap"].rows[0]["corrected"], abs=0.005
    )
    assert render(grouped["cross_validation"].notes[0]).startswith("59 events were observed")


def test_the_seed_decides_and_the_order_of_rows_does_not():
    def figures(table, seed):
        result = run("logistic", table, **MODEL, bootstrap=20, folds=5, test_share=0.3, seed=seed)
        return [
            *column(result["bootstrap"], "corrected"),
            *column(result["cross_validation"], "estimate"),
            *column(result["split_sample"], "estimate"),
        ]

    assert figures(make_table(**BIRTHS[::-1]), 1) == pytest.approx(figures(LBW, 1), abs=1e-4)
    assert figures(LBW, 2) != pytest.approx(figures(LBW, 1), abs=1e-3)


def test_a_separated_model_is_validated_only_with_firths_penalty():
    table = EXAMPLES["separation"].read()
    options = {
        "outcome": "outcome",
        "terms": ["group"],
        "variables": {"group": {"type": "categorical"}},
        "bootstrap": 20,
    }
    remedy = notice(run("logistic", table, **options), "no_estimate").actions[0].options
    area = run("logistic", table, **to_json(remedy))["bootstrap"].rows[0]
    assert area["apparent"] == pytest.approx(1 - (7 * 13 / 2 + 7 * 8 + 12 * 8 / 2) / (39 * 21))


def test_many_failed_refits_are_reported():
    table = make_table(**BIRTHS.assign(rare=BIRTHS.index.isin([0, 1, 2, 187, 188]) * 1))
    assert notice(run("logistic", table, outcome="low", terms=["age", "rare"], bootstrap=100), "unstable_refits")


def test_the_calibration_plot_and_brier_score():
    result, (risks, _) = run("logistic", outcome="low", terms=["age", "lwt", "smoke"]), refitted_risks(np.ones(len(Y)))
    brier, _, slope, intercept = column(result["calibration"], "estimate")
    assert [brier, slope, intercept] == pytest.approx(measures(risks, Y)[1:4], abs=1e-7)
    tenth = np.searchsorted(np.quantile(risks, np.arange(1, 10) / 10, method="averaged_inverted_cdf"), risks)
    squares = result["calibration_plot"].layers[-1]
    assert np.array([squares.x, squares.y]) == pytest.approx(
        np.array([np.bincount(tenth, each) / np.bincount(tenth) for each in (risks, Y)])
    )


def with_external(frame, project=None, model=MODEL):
    project, options = project or Project(make_table(**EVEN)), from_json(LogisticOptions, model)
    return changed(options, external=take_external("other.csv", make_table(**frame), project, options))


def external(options, table=None):
    return run("logistic", table or make_table(**EVEN), **json.loads(json.dumps(to_json(options))))


def test_external_patients():
    # rms::val.prob and glm, fitted on the even ids and tested on the odd ones
    area, brier, slope, intercept, *_ = external(with_external(ODD))["external"].rows
    assert [area["estimate"], brier["estimate"]] == pytest.approx([0.65045739047, 0.20775788129])
    for row, estimate, se in ((slope, 0.7943990553, 0.3225014261), (intercept, 0.2124201408, 0.2289905852)):
        assert cells(row, "estimate", "low", "high") == pytest.approx(
            [estimate, *stats.norm.interval(0.95, estimate, se)], abs=1e-5
        )


def test_badly_calibrated_risks_still_get_their_slope():
    logits = 6 + 9 * logit(refitted_risks(np.ones(len(Y)))[0])
    with np.errstate(all="ignore"):
        found = performance.performance(logits[None], Y, np.ones((1, len(Y))))[0][0]
    assert found[performance.SLOPE] == pytest.approx(1 / 9)
    assert expit(logits + found[performance.INTERCEPT]).sum() == pytest.approx(59, abs=1e-3)


def test_a_project_holds_only_the_external_variables_it_needs_and_reopens_whole(tmp_path):
    options = with_external(ODD)
    assert options.external.names == ("low", "age", "lwt", "race", "smoke")
    save(
        Project(make_table(**EVEN), analyses=(Analysis(id="a", procedure="logistic", options=to_json(options)),)),
        tmp_path / "p",
    )
    project = load(tmp_path / "p")
    assert (
        run("logistic", replay(project).table, **project.analyses[0].options)["external"].rows
        == external(options)["external"].rows
    )


def test_external_data_follow_the_projects_steps_and_later_renaming():
    made = (
        steps.Rename(name="age", to="years"),
        steps.Derive(name="kg", rule=steps.Formula(text="lwt * 0.4536")),
        steps.DeleteRows(rows=()),
    )
    project = Project(make_table(**EVEN), steps=made)
    options = with_external(ODD, project, MODEL | {"terms": ["years", "kg", "race", "smoke"]})
    renamed = replay(replace(project, steps=(*made, steps.Rename(name="kg", to="weight")))).table
    result = external(map_variables(options, lambda name: {"kg": "weight"}.get(name, name)), renamed)
    assert row_named(result["external"], "Brier")["estimate"] == pytest.approx(0.20775788129)


def test_a_variable_centred_on_the_sample_is_not_centred_again_on_other_patients():
    project = Project(
        make_table(**EVEN), steps=(steps.Derive(name="age_c", rule=steps.Rescale(source="age", center="mean")),)
    )
    with pytest.raises(Refusal, match="whole sample"):
        with_external(ODD, project, MODEL | {"terms": ["age_c"]})


def test_external_data_that_do_not_fit_the_model():
    with pytest.raises(Refusal, match="lack lwt"):
        with_external(ODD.drop(columns="lwt"))
    assert "no level “2”" in render(notice(external(with_external(ODD.assign(low=ODD.low + 1))), "not_validated").why)
    assert "lwt" in render(notice(external(with_external(ODD.assign(lwt=ODD.lwt * 0.4536))), "external_range").finding)
    unknown = external(with_external(ODD.assign(race=[7, 7, *ODD.race[2:]])))["external"]
    assert any(render(note).startswith("2 rows left out") for note in unknown.notes)
    options = with_external(ODD)
    assert "lack ht" in render(notice(external(changed(options, terms=("age", "ht"))), "not_validated").why)
    damaged = changed(options, external=changed(options.external, cells=options.external.cells[:-9]))
    assert "damaged" in render(notice(external(damaged), "not_validated").why)
