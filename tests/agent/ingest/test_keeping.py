import sqlite3
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hippocam.agent import Agent, HippocamError, LiveAgent, Settings, rebuild
from hippocam.agent import live as live_module
from hippocam.agent.ingest import recorder
from hippocam.sensors.data.boxes import area
from hippocam.sensors.data.images import resized
from media import BATHROOM, demo_frames, write_video
from skimage.data import astronaut

pytestmark = pytest.mark.models
CHAIRS = "How many chairs are there?"
FORMATS = Path(__file__).parents[2] / "memory/storage/formats"


def play(agent, frames, name="camera"):
    agent.begin(name)
    for frame in frames:
        agent.observe(*frame)


def test_a_format_1_memory_opens_whole(tmp_path, models):
    zipfile.ZipFile(FORMATS / "1.zip").extractall(tmp_path)
    with Agent(tmp_path, models=models) as agent:
        names = {key: agent.object(key).name for key in (1, 2, 3, 5, 14)}
        assert names == {1: "table", 2: "chair", 3: "chair", 5: "vase", 14: "plant"}
        assert agent.places()[0].visits[0].source == "demo.mp4"
        play(agent, demo_frames(9.5, 11))
        assert agent.ask(CHAIRS).value >= 2


def test_a_format_2_memory_opens_whole(tmp_path, models):
    zipfile.ZipFile(FORMATS / "2.zip").extractall(tmp_path)
    with Agent(tmp_path, models=models) as agent:
        assert [agent.object(key).name for key in range(1, 7)] == ["table", "chair", "chair", "tv", "plant", "vase"]
        assert agent.ask("How many chairs are in the study?").value == 2
        assert "The meeting room is empty." in agent.ask("Why is the meeting room empty?").text
        play(agent, demo_frames(9.5, 11))
        assert agent.ask(CHAIRS).value >= 2


def test_a_file_that_was_cut_off_resumes_to_the_same_memory(tmp_path, models, scan):
    def stop(time_s):
        if time_s > 4:
            raise KeyboardInterrupt

    video = write_video(tmp_path / "scan.mp4", scan[90:210])
    with pytest.raises(KeyboardInterrupt), Agent(tmp_path / "cut", models=models) as agent:
        agent.watch(video, stop)
    with Agent(tmp_path / "cut", models=models) as resumed, Agent(tmp_path / "whole", models=models) as whole:
        resumed.watch(video)
        whole.watch(video)
        assert (resumed.objects(), resumed.places()) == (whole.objects(), whole.places())


def test_a_full_disk_is_named_and_loses_nothing(scanned, models):
    with Agent(scanned, models=models) as agent:
        before = agent.objects()
        with agent.records() as store:
            sql = store.database.sql
        sql.execute("VACUUM")
        sql.execute("PRAGMA max_page_count = 1")
        with pytest.raises(HippocamError, match="disk is full"):
            play(agent, demo_frames(*BATHROOM)[:30])
        agent.abandon()
    with Agent(scanned, models=models) as agent:
        assert agent.objects() == before


def test_forgetting_leaves_no_picture_and_what_repeated_it_stands(scanned, models, scan, chairs):
    with Agent(scanned, models=models) as agent, Agent(scanned, models=models) as reader:
        play(agent, demo_frames(*BATHROOM), "bathroom")
        play(agent, scan, "again")
        picture = reader.ask("How many bathtubs?").evidence[0]._jpeg[2000:2100]
        assert agent.forget("bathroom") > 5
        assert reader.ask("Was a bathtub seen?").value is False
        assert not any(picture in path.read_bytes() for path in scanned.iterdir())
        agent.forget("camera")
        assert agent.ask(CHAIRS).value == chairs
        agent.forget(None, 10, 14)
        assert [(round(start), round(end)) for _, start, end in agent.gaps()] == [(10, 14)]
        with pytest.raises(HippocamError, match="no source attic"):
            agent.forget("attic")


def test_repeats_are_thinned_a_budget_keeps_every_object_and_a_rebuild_keeps_corrections(
    scanned, models, scan, monkeypatch
):
    monkeypatch.setattr(recorder, "UNSETTLED", -1)
    with Agent(scanned, Settings(disk_mb=1), models) as agent:
        agent.correct("rename", [agent.ask(CHAIRS).evidence[0].object_id], "Throne")
        before = [(one.id, one.name) for one in agent.objects()]
        play(agent, scan[:120], "again")
    with Agent(scanned, models=models) as agent, agent.records() as store:
        assert len(store.thinned()) > 5
        assert [(one.id, one.name) for one in agent.objects()] == before
        assert agent.ask("Have I been here before?").evidence[1].frame.shape == (480, 640, 3)
    rebuild(scanned, models=models)
    with Agent(scanned, models=models) as agent:
        assert [len(place.visits) for place in agent.places()] == [2]
        assert agent.ask("How many thrones?").value == 1


def test_corrections_change_the_answers_outlast_watching_and_can_be_undone(scanned, models, scan, chairs):
    with Agent(scanned, models=models) as agent:
        first, second, third, *_ = (item.object_id for item in agent.ask(CHAIRS).evidence)
        made = [agent.correct("merge", [first, second]), agent.correct("dismiss", [third])]
        agent.correct("name", [1], "Ada's den")
        play(agent, scan, "again")
        assert agent.ask("How many chairs are in Ada's den?").value == chairs - 2
        assert agent.object(first) == agent.object(second)
        for number in made:
            agent.undo(number)
        with agent.snapshot() as inventory:
            detections = next(instance.detection_ids for instance in inventory.instances if instance.id == first)
        split = agent.correct("split", [first, *detections[-3:]])
        assert agent.ask(CHAIRS).value == chairs + 1
        agent.undo(split)
        apart = agent.correct("separate", [2])
        assert (agent.ask(CHAIRS).value, len(agent.places())) == (2 * chairs, 2)
        agent.undo(apart)
        assert len(agent.places()) == 1


def test_before_a_fixed_camera_what_moved_stays_one_and_what_left_is_told(tmp_path, models, demo_memory):
    with Agent(demo_memory, models=models) as demo:
        vase, room = demo.ask("How many vases?").evidence[0].image[:230, :200], demo_frames(27, 27.1)[0][0]
    with Agent(tmp_path, models=models) as agent:
        for second, left in enumerate([20] * 4 + [420] * 4 + [None] * 4):
            frame = room.copy()
            # A flicker in one corner makes each second a keyframe.
            frame[:40, 300:340] = 255 * (second % 2)
            if left:
                frame[230 : 230 + vase.shape[0], left : left + vase.shape[1]] = vase
            agent.observe(frame, second)
        assert (agent.ask("How many vases?").value, agent.ask("How many vases are there now?").value) == (1, 0)
        assert "the vase was not seen on the last visit" in agent.ask("What changed?").value


def test_someone_who_stood_before_a_thing_of_their_size_is_seen_to_leave(tmp_path, models, demo_memory):
    with Agent(demo_memory, models=models) as demo, demo.snapshot() as inventory:
        views = (inventory.detection(own) for one in inventory.believed("stool") for own in one.detection_ids)
        stool = max(views, key=lambda one: area(one.box))
        room, (x0, y0, x1, y1) = inventory.store.image(stool.keyframe_id), map(int, stool.box)
    with Agent(tmp_path, models=models) as agent:
        for second, is_there in enumerate(([False] * 5 + [True] * 5) * 2 + [False] * 5):
            frame = room.copy()
            frame[:40, 300:340] = 255 * (second % 2)
            if is_there:
                frame[y0:y1, x0:x1] = resized(astronaut()[:, :380], x1 - x0, y1 - y0)
            agent.observe(frame, second)
        questions = "How many people?", "How many people are there now?", "How many times did you see a person?"
        assert [agent.ask(question).value for question in questions] == [1, 0, 2]


def test_a_live_agent_tells_of_what_turns_up_while_other_threads_ask(scanned, models, scan, chairs):
    told, answers, bathroom = [], [], demo_frames(*BATHROOM)
    with LiveAgent(scanned, models=models) as agent:
        for event in ("object", "place", "revisit"):
            agent.on(event, lambda subject, event=event: told.append((event, getattr(subject, "name", subject.id))))
        agent.tell_me("Tell me when you see a bathtub", lambda seen: told.append(("seen", seen.source)))
        askers = [threading.Thread(target=lambda: answers.append(agent.ask(CHAIRS).value)) for _ in range(2)]
        for asker in askers:
            asker.start()
        for name, frames in (("bathroom", bathroom), ("again", scan[:120])):
            agent.begin(name)
            for number, frame in enumerate(frames):
                agent.observe(*frame)
                if number % 30 == 0:
                    agent.flush()
        for asker in askers:
            asker.join()
    assert (answers, agent.dropped) == ([chairs] * 2, 0)
    assert {("place", 2), ("revisit", 3), ("object", "radiator"), ("seen", "bathroom")} <= set(told)
    assert ("object", "chair") not in told


def test_a_live_agent_keeps_the_newest_frames_and_hands_back_the_workers_faults(tmp_path, models, monkeypatch):
    monkeypatch.setattr(live_module, "BACKLOG", 3)
    blank, hold = np.zeros((48, 64, 3), np.uint8), threading.Event()
    with LiveAgent(tmp_path, models=models) as agent:
        agent._jobs.put(hold.wait)
        for number in range(10):
            agent.observe(blank, number)
        hold.set()
        agent.observe(blank, 10, depth_m=np.full((48, 64), 2500.0))
        with pytest.raises(HippocamError, match="millimetres"):
            agent.flush()
        assert agent.dropped in (7, 8)
    assert sqlite3.connect(tmp_path / "memory.sqlite").execute("SELECT start_s FROM sources").fetchone()[0] >= 7


def test_a_live_agent_watches_on_while_the_scene_is_derived_and_then_stores_it(scanned, models, scan):
    called, hold = threading.Event(), threading.Event()

    def stored(query):
        with closing(sqlite3.connect(scanned / "memory.sqlite")) as sql:
            return sql.execute(query).fetchone()[0]

    with LiveAgent(scanned, models=models) as agent:
        agent.on("revisit", lambda _: (called.set(), hold.wait(120)))
        agent.begin("again")
        for frame in scan[:-45]:
            agent.observe(*frame)
            agent.flush()
            if called.is_set():
                break
        assert called.wait(60)
        before = stored("SELECT count(*) FROM keyframes"), stored("SELECT basis FROM derived WHERE slot = 'scene'")
        play(agent, scan[-45:], "later")
        agent.flush()
        assert stored("SELECT count(*) FROM keyframes") > before[0]
        hold.set()
    assert stored("SELECT basis FROM derived WHERE slot = 'scene'") != before[1]
