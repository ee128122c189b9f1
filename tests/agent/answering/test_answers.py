import shutil
from datetime import datetime, timedelta

import numpy as np
import pytest
from hippocam.agent import Agent, Caption, HippocamError, Settings, query
from hippocam.agent.language.times import clock_text
from hippocam.sensors.reasoning.sentences import SentenceEncoder
from hypothesis import given
from hypothesis import strategies as st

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
        ("How far is the table from the bathtub?", None),
        ("When was I in the kitchen?", None),
        ("Where is the bathtub in the dining room?", None),
        ("How many chairs are broken?", None),
        ("Which room has the most chairs?", "the dining room (place 1)"),
        ("Which rooms have no sofa?", "the bathroom (place 2)"),
        ("How many sofas are outside the bathroom?", 1),
        ("How many vases are on the table in the room with the sofa?", 1),
        ("What is on the table?", "1 vase"),
        ("Is the vase under the table?", False),
        ("Is there a sofa in every room?", False),
        ("Are there more chairs than tables?", True),
        ("Which is taller, the table or the water cooler?", "water cooler"),
        ("Is the bathtub in the dining room or the bathroom?", "in the bathroom"),
        ("Did you see the bathtub before or after the sofa?", "after"),
        ("Is there a sofa and how many bathtubs are there?", [True, 1]),
        ("How many times were you in the dining room?", 2),
        ("How long was I in the bathroom, in seconds?", 12.0),
        ("When did you come back to the dining room?", [36.0, 56.0]),
        ("Is anything missing?", False),
        ("Which room has the bathtub standing in it?\nA. A garage\nB. A bathroom", "B"),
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


def test_where_gives_each_one_or_the_one_named_with_a_free_spot_and_the_way_there(demo):
    chairs = demo.ask("Where are the chairs?").evidence
    assert {one.object_id for one in chairs} == {one.object_id for one in demo.ask("How many chairs?").evidence}
    goal = demo.ask(f"Where is chair {chairs[-1].object_id}?").evidence[0]
    pose, towards = np.array(goal.goal_pose), np.subtract(goal.position, goal.route[-1])[:2]
    assert goal.object_id == chairs[-1].object_id
    assert goal.route[-1] == pytest.approx(pose[:3, 3], abs=0.01)
    assert 0.4 < np.linalg.norm(towards) * goal.metres_per_unit < 3
    assert pose[:2, 2] @ towards > 0.95 * np.linalg.norm(towards)
    assert demo.ask("Where is the bathtub?").evidence[0].route is None
    assert 24 <= demo.ask("Where is the bathroom?").evidence[0].time_s < 36


@given(
    st.sampled_from(
        ["Where was the table", "When did you see a chair", "Is there a chair", "What was the first thing you saw"]
    ),
    st.integers(0, 50),
    st.integers(4, 30),
    st.sampled_from(["", " in the dining room"]),
)
def test_evidence_lies_within_the_place_and_time_asked_and_the_text_states_its_time(
    demo, asked, start_s, length_s, place
):
    answer = demo.ask(f"{asked}{place} between {start_s} and {start_s + length_s} seconds?")
    assert all(
        start_s <= one.time_s <= start_s + length_s and (not place or one.place_id == 1) for one in answer.evidence
    )
    assert (
        clock_text(answer.evidence[0].time_s) in answer.text
        if answer.evidence
        else answer.value in (None, False, "nothing")
    )
    if isinstance(answer.value, list):
        assert start_s <= answer.value[0] <= answer.value[1] <= start_s + length_s


@given(st.sampled_from([
    query.Related("in", query.Places("bathroom")), query.Related("next to", query.Objects("table")),
    query.Looks("black"),
    query.Compared(query.Size("height"), ">", 0.8), query.Top(query.Distance(query.Objects("sofa")), "least"),
]), st.sampled_from(["chair", "furniture", "object"]))  # fmt: skip
def test_a_condition_and_its_negation_part_a_selection(demo, condition, noun):
    def ids(*where):
        return {one.object_id for one in demo.ask(query.Count(query.Objects(noun, where))).evidence}

    passing, failing = ids(condition), ids(query.Not(condition))
    assert passing.isdisjoint(failing)
    assert passing | failing >= ids()


def test_a_query_in_python_is_answered_as_its_question_is_and_shown_in_the_steps(demo):
    asked = query.Measured(query.Objects("table"), query.Distance(query.Objects("sofa")), "ft")
    feet, metres = demo.ask(asked), demo.ask("How far is the table from the sofa in meters?")
    assert feet.steps[0] == f"Plan: {asked}"
    assert 0.3048 * feet.value == pytest.approx(metres.value, rel=0.01)
    assert metres.range[0] < metres.value < metres.range[1]
    assert demo.ask("How far is the table from the sofa?").value.startswith("about")
    with pytest.raises(HippocamError, match="in words"):
        demo.ask(query.Query())


def test_sides_and_turns_agree_whichever_way_one_faces(demo):
    one = demo.ask("Standing by the sofa and facing the table, is the water cooler to my left or right?").value
    other = demo.ask("Standing by the table and facing the sofa, is the water cooler to my left or right?").value
    assert {one, other} == {"left", "right"}
    walk = "You start at the sofa, facing the table. 1. Go to the table 2. ___ 3. Go to the sofa"
    assert demo.ask(walk).value == "turn back"


def test_a_summary_tells_each_place_and_what_is_not_understood_is_named(demo):
    assert all(
        words in demo.ask("What did you see?").text for words in ("dining room", "bathroom", "1 sofa", "no change")
    )
    assert 'understand "wobbly". I can count' in demo.ask("How many chairs are wobbly?").text


def test_users_names_come_first_and_a_named_room_keeps_its_kind(demo_memory, models, tmp_path):
    with Agent(shutil.copytree(demo_memory, tmp_path / "memory"), models=models) as agent:
        chairs = agent.ask("How many chairs?")
        agent.correct("name", [1], "Кухня")
        agent.correct("name", [2], "My office")
        agent.correct("rename", [chairs.evidence[1].object_id], "Dad\u2019s chair")
        assert (
            agent.ask("How many chairs are in КУХНЯ?").value
            == agent.ask("How many chairs in the dining room?").value
            == chairs.value
        )
        assert agent.ask("Is there a bathtub in my office?").value is True
        assert [one.object_id for one in agent.ask("Where is dad's chair?").evidence] == [chairs.evidence[1].object_id]


@pytest.mark.parametrize(
    ("options", "letter"), [("A. A bathroom\nB. A garage", "A"), ("A. A garage\nB. A bathroom", "B")]
)
def test_a_detail_is_read_by_the_local_model(demo, options, letter):
    answer = demo.ask(f"Which room is the bathtub plumbed into?\n{options}")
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
        server.script += [503, '```json\n{"op": "Count", "of": {"op": "Objects", "noun": "chair"}}\n```']
        assert agent.ask("Seating capacity by chairs?").value == 6
        server.script += ['{"op": "Erase"}', "Quite tidy."]
        answer = agent.ask("Does it look tidy overall or not so much")
        assert (answer.value, "refused" in answer.steps[0]) == ("Quite tidy.", True)
        assert server.bodies[-1]["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/jpeg")
