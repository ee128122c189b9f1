from datetime import datetime, timedelta

import numpy as np
import pytest
from hippocam.agent import Agent, Caption, Settings
from hippocam.sensors.reasoning.sentences import SentenceEncoder

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def demo(demo_memory, models):
    with Agent(demo_memory, models=models) as agent:
        yield agent


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Was a bathtub seen?", True),
        ("Was the bathtub seen before the table?", False),
        ("Was the bathtub seen after the table?", True),
        ("Was the table seen before the piano?", False),
        ("Which came first, the bathtub or the table?", "table"),
        ("Was a bathtub seen?\nA. No\nB. Yes", "B"),
        ("How many chairs are in the bathroom?", 0),
        ("How many rooms?", 2),
        ("Have I been here before?", True),
        ("What changed?", "nothing"),
        ("How far is the table from the sofa?", None),
        ("How do I get to the bathroom?", None),
        ("What did you see this morning?", None),
        ("Where is the piano?", None),
        ("What colour is the bicycle?", None),
        ("When does the dog bark?", None),
        ("Why did the guitar fall?", None),
        ("의자가 몇 개 있나요?", None),
    ],
)
def test_questions_are_answered_from_the_memory_or_not_at_all(demo, question, value):
    answer = demo.ask(question)
    assert (answer.value, type(answer.value)) == (value, type(value)), answer.text
    assert answer.steps


def test_a_thing_is_placed_and_timed_and_can_be_asked_about_again(demo):
    start_s, end_s = demo.ask("When did you see the bathtub?").value
    assert 24 <= start_s < end_s <= 36.1
    goal = demo.ask("Where is the bathtub?").evidence[0]
    assert (goal.place_id, np.shape(goal.camera_pose), goal.in_metres) == (2, (4, 4), False)
    assert demo.ask("What colour is it?").value in ("white", "grey")
    assert demo.ask("What is it made of?").evidence[0].object_id == goal.object_id


@pytest.mark.parametrize(
    ("options", "letter"), [("A. A bathroom\nB. A garage", "A"), ("A. A garage\nB. A bathroom", "B")]
)
def test_a_detail_is_read_by_the_local_model(demo, options, letter):
    answer = demo.ask(f"Which room has the bathtub standing in it?\n{options}")
    assert (answer.value, answer.evidence[0].place_id) == (letter, 2)
    assert "vision-language model read" in answer.steps[-1]


@pytest.fixture(scope="module")
def needles(tmp_path_factory, models, scan, demo):
    """At one frame a second, the bathroom's stool flashes up twice."""
    frames, picture = (
        [(rgb.copy(), time_s) for rgb, time_s in scan[::15]],
        demo.ask("Where is the stool?").evidence[0].image,
    )
    for second in (5, 17):
        frames[second][0][200 : 200 + picture.shape[0], 200 : 200 + picture.shape[1]] = picture
    captions = [Caption(1, 3, "Ada hides the key under a chair."), Caption(8, 9, "The coffee gets cold."),
                Caption(20, 22, "Ben searches the room and cannot find the key.")]  # fmt: skip
    with Agent(tmp_path_factory.mktemp("needles"), models=models) as agent:
        agent.begin("tour", datetime.now().replace(hour=9) - timedelta(days=1), captions=captions)
        for frame in frames:
            agent.observe(*frame)
        yield agent


def test_a_needle_of_one_frame_is_found_each_time(needles):
    assert [item.time_s for item in needles.ask("Where did the stool appear, in order?").evidence] == [5, 17]
    assert "a stool showed for a moment" in needles.ask("What unusual happened?").value


def test_the_clock_narrows_a_question(needles):
    assert needles.ask("Did you see a stool yesterday morning?").value is True
    assert needles.ask("Did you see a stool today?").value is False


def test_why_goes_from_an_effect_back_to_its_cause(needles):
    answer = needles.ask("Why does Ben search the room?")
    assert answer.value == "Ada hides the key under a chair."
    assert [item.time_s // 10 for item in answer.evidence] == [2, 0]
    assert any("'key'" in step for step in answer.steps)


def test_captions_are_embedded_for_the_first_question_only(needles, monkeypatch):
    needles.ask("Why does Ben search the room?")
    asked, embed = [], SentenceEncoder.embed
    monkeypatch.setattr(SentenceEncoder, "embed", lambda self, texts: asked.extend(texts) or embed(self, texts))
    assert needles.ask("Why does Ben search for the key?").value == "Ada hides the key under a chair."
    assert asked
    assert not any(text.endswith(".") for text in asked)


def test_the_second_hop_looks_for_what_the_first_left_open_and_knows_who_she_is(tmp_path, models, scan):
    lines = ["A woman spills coffee on a page.", "A man replaces the page.", "A woman reads the fee.", "She leaves."]
    with Agent(tmp_path, models=models) as agent:
        agent.begin("office", captions=[Caption(2 * at, 2 * at + 2, line) for at, line in enumerate(lines)])
        for frame in scan[:120:15]:
            agent.observe(*frame)
        assert agent.ask("Why does the woman leave?").value == lines[2]
        answer = agent.ask("What does the woman who spilled the coffee read?")
        assert [item.time_s // 2 for item in answer.evidence] == [0, 2]


def test_an_endpoint_may_write_the_plan_and_a_bad_one_is_refused(server, demo_memory, models):
    with Agent(demo_memory, Settings(endpoint=server.url, reasoner="theirs"), models) as agent:
        server.script += [503, '```json\n{"kind": "count", "subjects": ["chair"]}\n```']
        assert agent.ask("Seating capacity by chairs?").value == 6
        server.script += ['{"kind": "erase"}', "Quite tidy."]
        answer = agent.ask("Does it look tidy overall or not so much")
        assert (answer.value, "refused" in answer.steps[0]) == ("Quite tidy.", True)
        assert server.bodies[-1]["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/jpeg")
