from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hippocam.agent import Agent, HippocamError, Settings
from media import BATHROOM, MEETING_ROOM_AGAIN, demo_frames, write_video

pytestmark = pytest.mark.models
CHAIRS = "How many chairs are there?"


def play(agent, frames, name="camera"):
    agent.begin(name)
    for rgb, time_s in frames:
        agent.observe(rgb, time_s)


def counts(agent):
    return Counter(one.name for one in agent.objects())


@pytest.fixture
def demo(demo_memory, models):
    with Agent(demo_memory, models=models) as agent:
        yield agent


def test_a_room_entered_again_on_another_path_is_one_place(demo):
    meeting_room, bathroom = demo.places()
    assert [round(visit.start_s) for visit in meeting_room.visits + bathroom.visits] == [0, 36, 24]
    assert [(revisit.visit_id, revisit.earlier_visit_id) for revisit in meeting_room.revisits] == [(3, 1)]
    assert demo.place(3) == meeting_room
    assert demo.graph().has_edge(("visit", 2), ("visit", 3), "transition")


def test_a_count_has_one_piece_of_evidence_for_each_object(demo):
    answer = demo.ask(CHAIRS)
    assert answer.value == 6
    assert answer.range[0] <= 6 <= answer.range[1]
    assert len({item.object_id for item in answer.evidence}) == 6
    assert all(item.place_id == 1 and min(item.image.shape[:2]) > 20 for item in answer.evidence)


@pytest.mark.parametrize(
    ("noun", "count"),
    [("couches", 1), ("bathtubs", 1), ("pianos", 0), ("giraffes", 0), ("pink chairs", 0), ("places", 2), ("visits", 3)],
)
def test_any_noun_can_be_asked(demo, noun, count):
    assert demo.ask(f"How many {noun} are there?").value == count


def test_options_give_a_letter_and_other_questions_give_no_guess(demo):
    assert demo.ask(f"{CHAIRS}\nA. 12\nB. 6").value == "B"
    assert demo.ask(f"{CHAIRS}\nA. 120\nB. 60").value is None
    assert demo.ask("Who left the umbrella open?").value is None


def test_asking_at_a_time_leaves_out_what_came_later(demo):
    assert demo.ask("How many bathtubs?", at=20).value == 0
    early = demo.ask(CHAIRS, at=10)
    assert 0 < early.value < 6
    assert all(item.time_s <= 10 for item in early.evidence)


def test_a_darker_cropped_recoded_copy_changes_nothing(scanned, models, scan, tmp_path):
    copy = [(cv2.resize((0.9 * rgb[12:-12, 16:-16]).astype(np.uint8), (640, 480)), time_s) for rgb, time_s in scan]
    with Agent(scanned, models=models) as agent:
        before = agent.objects()
        assert len(before) > 5
        agent.watch(write_video(tmp_path / "copy.mp4", copy, crf="28"))
        for old, new in zip(before, agent.objects(), strict=True):
            assert new.evidence.last_seen_s > old.evidence.last_seen_s
            assert replace(new, evidence=replace(new.evidence, last_seen_s=old.evidence.last_seen_s)) == old
        assert [len(place.visits) for place in agent.places()] == [2]


def test_half_a_scan_and_then_the_whole_counts_like_the_whole_and_keeps_its_ids(scanned, models, scan, tmp_path):
    with Agent(tmp_path / "half", models=models) as agent, Agent(scanned, models=models) as whole:
        play(agent, scan[: len(scan) // 2])
        early = agent.ask(CHAIRS)
        play(agent, scan)
        assert early.value < whole.ask(CHAIRS).value
        assert counts(agent) == counts(whole)
        assert len(agent.places()) == 1
        assert {agent.object(item.object_id).name for item in early.evidence} == {"chair"}


def test_something_new_on_a_known_path_is_learned(scanned, models, scan):
    stool = demo_frames(*BATHROOM)[0][0][140:440, 170:470]
    changed = [(rgb.copy(), time_s) for rgb, time_s in scan[:150]]
    for rgb, _ in changed[45:120]:
        rgb[100:400, 170:470] = stool
    with Agent(scanned, models=models) as agent:
        play(agent, changed)
        second = [frame for frame in agent._store.keyframes().values() if frame.source_id == 2]
        assert {frame.retraces is None for frame in second} == {True, False}
        assert all((frame.retraces is None) == (3 <= frame.time_s < 8) for frame in second)


def test_asking_while_watching_changes_nothing_and_agents_share_nothing(scanned, models, scan, tmp_path):
    bathroom = demo_frames(*BATHROOM)
    with Agent(tmp_path / "a", models=models) as agent, Agent(tmp_path / "b", models=models) as other:
        assert agent.ask(CHAIRS).value is None
        so_far = []
        for number, (rgb, time_s) in enumerate(scan):
            agent.observe(rgb, time_s)
            if number < 60:
                other.observe(*bathroom[number])
            if number % 120 == 0:
                so_far.append(agent.ask(CHAIRS).value)
        assert so_far[0] < so_far[-1]
        with Agent(scanned, models=models) as undisturbed:
            assert agent.objects() == undisturbed.objects()


def test_reopening_continues_a_memory_and_a_reader_sees_it_grow(scanned, models):
    with Agent(scanned, models=models) as writer, Agent(scanned, models=models) as reader:
        before = reader.ask(CHAIRS)
        play(writer, demo_frames(*MEETING_ROOM_AGAIN), "next day")
        assert [visit.source for visit in reader.places()[0].visits] == ["camera", "next day"]
        assert reader.ask(CHAIRS).value == 6
        assert reader.object(before.evidence[0].object_id).name == "chair"


def test_an_interruption_loses_only_its_own_frame(tmp_path, models, scan, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Agent(tmp_path, models=models) as agent:
        play(agent, scan[:90])
        kept = agent._store.keyframes()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(agent._store, "add_vector", interrupt)
            for frame in scan[90:120]:
                agent.observe(*frame)
        assert agent._store.keyframes() == kept
        for frame in scan[120:150]:
            agent.observe(*frame)
        assert agent.ask(CHAIRS).value > 0


def test_blank_frames_and_a_change_of_shape_show_no_objects(tmp_path, models):
    shapes = [(480, 640, 3)] * 3 + [(1280, 720, 3)] * 3
    with Agent(tmp_path, models=models) as agent:
        play(agent, [(np.zeros(shape, np.uint8), 1.7e9 + number) for number, shape in enumerate(shapes)])
        assert agent.ask(CHAIRS, at=3).value == 0
        assert agent.objects() == []


def test_bad_frames_and_times_are_refused(tmp_path, models, scan):
    rgb = scan[0][0]
    with Agent(tmp_path, models=models) as agent:
        agent.observe(rgb, 5)
        for frame, time_s, cause in [(rgb / 255, 6, "uint8"), (rgb[..., 0], 6, "uint8"), (rgb, 4, "must rise")]:
            with pytest.raises(HippocamError, match=cause):
                agent.observe(frame, time_s)
    with pytest.raises(HippocamError, match="closed"):
        agent.observe(rgb, 6)


def test_a_memory_refuses_another_model(scanned):
    with pytest.raises(HippocamError, match="was made with facebook/dinov2-small"):
        Agent(scanned, Settings(appearance="facebook/dinov2-base"))
