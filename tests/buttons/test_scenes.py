"""The buttons that the scenes offer."""

from functools import cache, reduce

import pytest

from analysis.commands.remedy import with_remedy
from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import render, set_language
from analysis.data.checks import check_data
from analysis.data.id_proposal import with_proposed_id
from analysis.data.readers import read_table
from analysis.data.sheet import Sheet
from analysis.procedures import registry
from tests.buttons import wards
from tests.buttons.places import places, tracing
from tests.buttons.scenes import SCENES
from tests.running import offered


def buttons_of(scene, table):
    sheet = reduce(Sheet.after, with_proposed_id(table, scene.steps), Sheet(table))
    if not scene.analysis:
        return [fix for finding in check_data(sheet) for fix in finding.fixes]
    procedure = registry.load(scene.analysis)
    try:
        return offered(procedure.run(sheet.analysed, from_json(procedure.options, scene.options)))
    except Refusal as refusal:
        assert refusal.replies, (scene, refusal)
        return refusal.replies


def every_button(folder, language):
    table_of = cache(lambda ward: read_table(wards.write(ward, folder, seed=1)))
    set_language(language)
    try:
        with tracing(), wards.on_their_day():
            return [button for scene in SCENES for button in buttons_of(scene, table_of(scene.ward))]
    finally:
        set_language("en")


@pytest.fixture(scope="module")
def buttons(tmp_path_factory):
    return every_button(tmp_path_factory.mktemp("wards"), "en")


def test_the_scenes_offer_every_button(buttons):
    """One that is missing either needs a scene in `scenes.py`, or is dead code."""
    assert {place for button in buttons for place in button.made_at} == set(places().values())


def test_no_button_keeps_the_language_in_which_its_result_was_computed(buttons, tmp_path):
    for english, french in zip(buttons, every_button(tmp_path, "fr"), strict=True):
        assert render(english.label) == render(french.label)
        assert getattr(english, "options", None) == getattr(french, "options", None)


def test_the_command_line_does_not_advise_a_variable_that_only_a_button_adds(tmp_path):
    table, count = read_table(wards.write(wards.cohort, tmp_path, seed=1)), registry.load("count")
    options = count.options(outcome="falls", person_time="last_news")
    with pytest.raises(Refusal) as refused:
        count.run(table, options)
    assert refused.value.replies
    assert with_remedy(refused.value, table, options).message == refused.value.message
