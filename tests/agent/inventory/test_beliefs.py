from collections import Counter

import pytest
from hippocam.agent import Agent, HippocamError, Settings
from hippocam.agent.language.nouns import plural

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def demo(demo_memory, models):
    with Agent(demo_memory, models=models) as agent:
        yield agent


def test_how_many_is_there_and_where_agree_for_every_noun(demo):
    with demo.snapshot() as inventory:
        nouns = [name for name in inventory.vocabulary.names[13::3] if " of " not in name]
    counts = {noun: demo.ask(f"How many {plural(noun)} are there?") for noun in nouns}
    assert 3 < sum(answer.value > 0 for answer in counts.values()) < len(nouns) / 3
    for noun, answer in counts.items():
        assert demo.ask(f"Is there a {noun}?").value == (answer.value > 0), noun
        assert (demo.ask(f"Where is the {noun}?").value is not None) == (answer.value > 0), noun


def test_whatever_is_listed_is_counted(demo):
    for name, listed in Counter(one.name for one in demo.objects()).items():
        counted = {item.object_id for item in demo.ask(f"How many {plural(name)}?").evidence}
        assert len(counted & {one.id for one in demo.objects() if one.name == name}) == listed, name


def test_names_do_not_exclude_each_other(demo):
    nouns = ("table", "dining table", "furniture")
    found = [{item.object_id for item in demo.ask(f"How many {plural(noun)}?").evidence} for noun in nouns]
    assert len(set.intersection(*found)) == 1


def test_the_water_cooler_of_both_visits_is_one(demo):
    assert demo.ask("How many water coolers are there?").value == 1


def test_what_is_dismissed_is_not_there_and_no_double_takes_its_place(scanned, models):
    with Agent(scanned, models=models) as agent:
        agent.correct("dismiss", [agent.ask("How many sofas?").evidence[0].object_id])
        assert (agent.ask("How many sofas?").value, agent.ask("Is there a sofa?").value) == (0, False)


def test_a_file_that_no_fit_wrote_is_refused(demo_memory, models, tmp_path):
    (tmp_path / "fitted.json").write_text("[]")
    with (
        Agent(demo_memory, Settings(fitted=tmp_path / "fitted.json"), models) as agent,
        pytest.raises(HippocamError, match="not a file that"),
    ):
        agent.objects()
