import numpy as np
import pytest

from analysis.commands.remedy import with_remedy
from analysis.core.errors import Refusal
from analysis.core.options import Options, map_variables, to_json
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_column, make_table
from analysis.design.restarting import find_restart
from analysis.design.sample import select_sample
from tests.running import column, run

seeds = pytest.mark.parametrize("seed", range(10))


def two_centres(seed, visits=4, names=("center", "sex", "age")):
    """111 patients, numbered 1 to 56 and 1 to 55."""
    rng, patient = np.random.default_rng(seed), np.repeat(np.arange(111), visits)
    traits = patient // 56, rng.integers(0, 2, 111)[patient], rng.integers(18, 70, 111)[patient]
    return make_table(
        id=patient % 56 + 1,
        treated=rng.integers(0, 2, 111)[patient],
        visit=np.tile(np.arange(visits), 111),
        y=rng.integers(0, 2, len(patient)),
        **dict(zip(names, traits, strict=True)),
    )


@seeds
@pytest.mark.parametrize(
    ("visits", "names"),
    [(4, ("center", "sex", "age")), (4, ("lieu", "Sexe", "Âge")), (4, ("c", "v1", "v2")), (1, ("site", "sex", "age"))],
)
def test_ids_that_restart_are_found(seed, visits, names):
    assert find_restart(two_centres(seed, visits, names), "id")[0] == names[0]


def test_the_question_has_two_answers_that_survive_a_renaming():
    table, options = two_centres(0), Options(id="id")
    with pytest.raises(Refusal, match="Does “id” start again in each “center”") as asked:
        select_sample(table, options, ["y"])
    yes, no = (reply.options for reply in asked.value.replies)
    assert [select_sample(table, each, ["y"]).flow.patients.used for each in (yes, no)] == [111, 56]
    assert len(select_sample(table, yes, ["id"])["id"].levels) == 111
    assert map_variables(yes, str.upper).variables["ID"].within == "CENTER"
    assert '"variables": {"id": {"within": "center"}}' in str(with_remedy(asked.value, table, options))


@seeds
@pytest.mark.parametrize("count", [8, 40, 300])
def test_sound_designs_are_left_alone(seed, count):
    rng, row = np.random.default_rng(seed), np.arange(6 * count)
    patient, half, y = row // 6, row // 3 % 2, rng.normal(size=len(row))
    sex, age, level = rng.integers(0, 2, count), rng.integers(30, 80, count), rng.normal(size=count)
    of_half = {"treated": (half + sex[patient]) % 2, "baseline": level[patient] + rng.normal(size=2 * count)[row // 3]}
    mistyped = np.where(row < 3, 1 - sex[patient], sex[patient])
    for columns in (
        {"period": half, **of_half},
        {"eye": half, "sex": sex[patient], "laser": rng.integers(0, 2, 2 * count)[row // 3], **of_half},
        {"visit": half, "age": age[patient] + half * rng.integers(1, 4, count)[patient]},
        {"centre": patient % 3, "visit": half, "sex": mistyped if count > 8 else sex[patient], "age": age[patient]},
    ):
        assert find_restart(make_table(id=patient, y=y, **columns), "id") is None, list(columns)
    members = make_table(family=patient, member=half, sex=rng.integers(0, 2, 2 * count)[row // 3], y=y)
    assert find_restart(members, "family") is None


@pytest.mark.parametrize(
    ("key", "name"),
    [("sleepstudy", "Subject"), ("ohio", "id"), ("pastes", "batch"), ("penicillin", "plate"), ("infert", "stratum")],
)
def test_the_examples_are_sound(key, name):
    assert find_restart(EXAMPLES[key].read(), name) is None


def test_numbers_that_restart_in_more_centres_than_there_are_numbers():
    rng, patient = np.random.default_rng(0), np.arange(600) // 2
    table = make_table(id=patient % 10, centre=patient // 10, sex=rng.integers(0, 2, 300)[patient])
    assert (find_restart(table, "id")[0], find_restart(table, "centre")) == ("centre", None)


@pytest.mark.parametrize(
    ("key", "grouping"),
    [
        ("gee", {"model": "linear", "cluster": "id"}),
        ("linear", {"errors": "cluster", "cluster": "id"}),
        ("mixed", {"random": [{"group": "id"}]}),
    ],
)
def test_a_cluster_or_a_random_group_is_asked_about_too(key, grouping):
    table, model = two_centres(1), {"outcome": "y", "terms": ["treated"], **grouping}
    with pytest.raises(Refusal, match="start again") as asked:
        run(key, table, **model)
    nested = run(key, table, **to_json(asked.value.replies[0].options))
    numbered = run(key, table.with_columns([make_column("id", np.arange(444) // 4)]), **model)
    assert column(nested["coefficients"], "p") == pytest.approx(column(numbered["coefficients"], "p"), rel=1e-4)


@seeds
def test_rare_events_at_each_visit_are_no_sign_that_ids_restart(seed):
    rng = np.random.default_rng(seed)
    events = {name: rng.random(1500) < 0.005 for name in ("fall", "bleed", "stroke")}
    assert find_restart(make_table(id=np.arange(1500) // 5, fasting=rng.integers(0, 2, 1500), **events), "id") is None
