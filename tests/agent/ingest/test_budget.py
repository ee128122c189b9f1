from contextlib import closing

import pytest
from hippocam.agent import Agent, Settings
from hippocam.memory.storage.database import FILE_NAME, Database
from hippocam.memory.storage.store import Store

pytestmark = pytest.mark.models


def pictures(folder):
    with closing(Database(folder)) as database:
        return [Store(database).jpeg(key) for key in Store(database).keyframes()]


def size_mb(folder):
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6


@pytest.fixture
def memory(tmp_path, recorded, reel):
    with Agent(tmp_path, models=recorded) as agent:
        agent.watch(reel("table", "table"))
    with closing(Database(tmp_path)) as database:
        database.vacuum()
    return tmp_path


def keep_to(budget_mb, folder, models):
    with Agent(folder, Settings(disk_mb=budget_mb), models) as agent:
        agent.get_ready()


def test_a_budget_is_met_on_disk_at_the_cost_of_the_fewest_and_oldest_pictures(memory, recorded, answers):
    with Agent(memory, models=recorded) as agent:
        before, said = pictures(memory), answers(agent)
    budget_mb = size_mb(memory) - 0.2 * sum(map(len, before)) / 1e6
    keep_to(budget_mb, memory, recorded)
    assert size_mb(memory) <= budget_mb
    is_changed = [old != new for old, new in zip(before, pictures(memory))]
    assert is_changed == sorted(is_changed, reverse=True) and 0 < sum(is_changed) <= len(before) / 2
    with Agent(memory, models=recorded) as agent:
        assert answers(agent) == said


def test_free_pages_go_before_any_picture(memory, recorded):
    before, budget_mb = pictures(memory), size_mb(memory) + 0.01
    with closing(Database(memory)) as database:
        database.set_facts({"padding": "x" * 500_000})
        database.set_facts({"padding": None})
    assert (memory / FILE_NAME).stat().st_size > 1e6 * budget_mb
    keep_to(budget_mb, memory, recorded)
    assert (size_mb(memory) <= budget_mb, pictures(memory)) == (True, before)


def test_no_picture_is_spoilt_for_a_budget_that_it_cannot_meet(memory, recorded, caplog):
    before, was_mb = pictures(memory), size_mb(memory)
    keep_to(was_mb - 0.9 * sum(map(len, before)) / 1e6, memory, recorded)
    assert (size_mb(memory) <= was_mb, pictures(memory)) == (True, before)
    assert f"needs {was_mb:.1f} MB" in caplog.text
