"""A button that no scene offers either lacks one in `scenes.py`, or is dead code."""

from functools import cache, reduce

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.data.checks import check_data
from analysis.data.id_proposal import with_proposed_id
from analysis.data.readers import read_table
from analysis.data.sheet import Sheet
from analysis.procedures import registry
from tests.buttons.places import places, tracing
from tests.buttons.scenes import SCENES
from tests.buttons.wards import on_their_day, write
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


def test_the_scenes_offer_every_button(tmp_path):
    table_of = cache(lambda ward: read_table(write(ward, tmp_path, seed=1)))
    with tracing(), on_their_day():
        buttons = [button for scene in SCENES for button in buttons_of(scene, table_of(scene.ward))]
    assert {place for button in buttons for place in button.made_at} == set(places().values())
