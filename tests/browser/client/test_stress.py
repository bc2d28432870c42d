"""The short version of `python build.py bench stress`."""

from bench.stress import faults, stress
from tests.browser.client.conftest import in_every_engine
from tests.support.engines import Windows


@in_every_engine
def test_reloads_navigations_and_kills_repeat_no_effect_and_lose_no_prompt(rig, tmp_path):
    rounds = 4 if isinstance(rig.context, Windows) else 10  # Python starts more slowly there.
    figures = stress(rig.context, tmp_path, rounds, seed=1)
    assert faults(figures) == {}
    assert figures["effects"] == 3 * figures["prompts"] > 0
