import pytest
from hippocam.agent import Agent, Settings
from hippocam.agent.settings import DEFAULT_MODELS
from hippocam.sensors.reasoning.zero_shot import ZeroShotFinder
from media import demo_frames


@pytest.mark.models
def test_another_detector_can_take_the_second_look(models, tmp_path, monkeypatch):
    sought, find = [], ZeroShotFinder.find
    monkeypatch.setattr(ZeroShotFinder, "find", lambda own, rgb, noun: sought.append(noun) or find(own, rgb, noun))
    with Agent(tmp_path, Settings(second_look=DEFAULT_MODELS["spotter"]), models) as agent:
        for frame in demo_frames(7, 9):
            agent.observe(*frame)
        answer = agent.ask("How many tables?")
        assert (answer.value, any("second look" in step for step in answer.steps)) == (1, True)
    assert set(sought) == {"table"}
