import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from hippocam.agent import Agent, HippocamError, open_source, rebuild
from hippocam.agent.cli.watching import still_to_watch
from hippocam.agent.ingest import recorder
from hippocam.agent.recording_cache import cached_memory
from hippocam.memory.storage import database
from hippocam.sensors.cache import Cache
from media import numbered, write_video

pytestmark = pytest.mark.models
FORMATS = Path(__file__).parents[2] / "memory/storage/formats"


class CutOff(Exception):
    pass


def cut_off(folder, models, source, after_s):
    def stop(time_s):
        if time_s > after_s:
            raise CutOff

    with pytest.raises(CutOff), Agent(folder, models=models) as agent:
        agent.watch(source, stop)


@pytest.fixture
def watched(tmp_path, recorded):
    def watch(name, *reels):
        with Agent(tmp_path / name, models=recorded) as agent:
            for one in reels:
                agent.watch(one)
        return Agent(tmp_path / name, models=recorded)

    return watch


def corrections(agent):
    with agent.records() as store:
        return [(one.kind, one.words) for one in store.corrections()]


def test_a_forget_that_names_nothing_or_fails_changes_nothing(watched, reel, answers, monkeypatch):
    def fail(*_):
        raise CutOff

    with watched("memory", reel("only", "bath")) as agent:
        before = answers(agent)
        for arguments, cause in (
            ((), "say what to forget"),
            (("attic",), "no source attic"),
            ((1, 2, 1), "can't start"),
        ):
            with pytest.raises(HippocamError, match=cause):
                agent.forget(*arguments)
        assert (agent.forget(None, 100, 200), agent.forget("only", 1.3, 1.4)) == (0, 0)
        monkeypatch.setattr("hippocam.agent.forgetting.carry", fail)
        with pytest.raises(CutOff):
            agent.forget("only", 1, 2)
        assert answers(agent) == before


def test_repeats_stand_and_keep_their_corrections_as_each_original_goes(watched, reel, answers, monkeypatch, on_disk):
    monkeypatch.setattr(recorder, "UNSETTLED", -1)
    first, second, laps = reel("first", "table"), reel("second", "table"), reel("laps", "table", "table", "table")
    with watched("memory", first, second, laps) as agent, watched("reference", laps) as reference:
        with agent.records() as store:
            assert store.thinned()
        for one in (agent, reference):
            # The first of each memory's objects, whose pictures are alike.
            ids = [own.id for own in sorted(one.objects(), key=lambda own: (own.evidence.time_s, own.evidence.box))]
            one.correct("name", [1], "Ada's den")
            one.correct("rename", ids[:1], "throne")
            one.correct("merge", ids[1:3])
            one.correct("dismiss", ids[3:4])
        agent.forget("first")
        agent.forget("second")
        assert (answers(agent), corrections(agent)) == (answers(reference), corrections(reference))
        assert agent.ask("How many thrones are in Ada's den?").value == 1


def test_repeats_with_no_picture_left_go_and_are_named(watched, reel, answers, monkeypatch, caplog):
    monkeypatch.setattr(recorder, "UNSETTLED", -1)
    laps = reel("laps", "table", "table", "table")
    with watched("memory", laps) as agent:
        with agent.records() as store:
            thinned = len(store.thinned())
        named = range(2 * len(laps.clips[0]))
        assert agent.forget("laps", *laps.span(named)) == len(named) + thinned
        assert f"{thinned} keyframes of laps" in caplog.text and thinned


def test_half_a_second_takes_no_correction_with_it(watched, reel):
    scan = reel("scan", "scan")
    with watched("memory", scan) as agent:
        steadiest = max(agent.objects(), key=lambda one: one.sightings)
        agent.correct("name", [1], "Ada's den")
        agent.correct("rename", [steadiest.id], "throne")
        for start_s in (0, steadiest.evidence.time_s):
            agent.forget("scan", start_s, start_s + 0.49)
        assert agent.ask("How many thrones are in Ada's den?").value == 1


def test_a_room_that_a_hole_cuts_in_two_keeps_its_name_in_both(watched, reel):
    walk = reel("walk", "walk")
    with watched("memory", walk) as agent:
        agent.correct("name", [1], "Ada's den")
        agent.forget("walk", *walk.span(range(8, 16)))
        assert len(agent.places()) == 2
        for noun in ("chairs", "objects"):
            assert agent.ask(f"How many {noun} are in Ada's den?").value == agent.ask(f"How many {noun}?").value


def test_a_separated_visit_stays_apart_through_a_forget_and_a_rebuild(watched, reel, recorded, tmp_path):
    with watched("memory", reel("first", "table"), reel("second", "table")) as agent:
        agent.correct("separate", [2])
        agent.forget("second", 0, 0.4)
    for _ in range(2):
        with Agent(tmp_path / "memory", models=recorded) as agent:
            assert {one.place_id for one in agent.objects()} == {1, 2}
        rebuild(tmp_path / "memory", models=recorded)


def test_no_words_or_pictures_are_left_in_any_file(watched, reel, on_disk, tmp_path):
    folder, bath = tmp_path / "memory", reel("bath", "bath")
    with watched("memory", reel("table", "table"), bath) as agent:
        own, other = (
            next(one.id for one in agent.objects() if one.evidence.source == name) for name in ("bath", "table")
        )
        agent.undo(agent.correct("rename", [own], "zzundone"))
        agent.correct("rename", [own], "zzrenamed")
        agent.correct("merge", [own, other])
        agent.correct("dismiss", [min(own, other)])
        agent.correct("name", [2], "zzroom")
        agent.ask("Did you see a zzasked?")
        with closing(Cache(folder)) as second_looks:
            second_looks.arrays("zzlooked", dict)
        # As a rebuild that is killed leaves it.
        shutil.copytree(folder, tmp_path / "scratch").rename(folder / ".rebuilding-killed")
        traces = [b"zzrenamed", b"zzroom", b"zzasked", b"zzlooked", bath.serial(1), bath.words(1).encode()]
        assert [trace for trace in traces if trace not in on_disk(folder)] == []
        agent.forget("bath")
        assert [trace for trace in (*traces, b"zzundone") if trace in on_disk(folder)] == []
        assert corrections(agent) == [("dismiss", None)]


def test_a_reader_in_the_way_is_named_and_the_wiping_is_finished_after_it(
    watched, reel, on_disk, tmp_path, monkeypatch
):
    monkeypatch.setattr(database, "PATIENCE_S", 0.2)
    folder, bath = tmp_path / "memory", reel("held", "bath")
    with watched("memory", bath) as agent, watched("memory") as reader:
        with reader.snapshot(), pytest.raises(HippocamError, match="bytes are still in"):
            agent.forget("held")
        assert bath.serial(1) not in on_disk(folder)
        assert (agent.objects(), reader.objects()) == ([], [])


def test_a_wipe_that_another_program_held_up_is_finished_at_the_next_use(watched, reel, on_disk, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_S", 0.2)
    folder, bath = tmp_path / "memory", reel("browsed", "bath")
    with watched("memory", bath) as agent, closing(sqlite3.connect(folder / database.FILE_NAME)) as browser:
        browser.executescript("BEGIN; SELECT * FROM images;")
        with pytest.raises(HippocamError, match="bytes are still in"):
            agent.forget("browsed")
        browser.rollback()
        assert agent.places() == []
        assert bath.serial(1) not in on_disk(folder)


@pytest.mark.parametrize("numbers", [range(1, 3), range(3, 7), range(7)], ids=["seen", "partly unseen", "all seen"])
def test_resuming_passes_over_what_was_forgotten(watched, reel, recorded, answers, tmp_path, numbers):
    table = reel("cut", "table")
    cut_off(tmp_path / "memory", recorded, table, after_s=2.1)
    with watched("memory") as agent:
        agent.forget("cut", *table.span(numbers))
    with watched("memory", table) as resumed, watched("reference", table.without(numbers)) as reference:
        assert answers(resumed) == answers(reference)


def test_a_source_goes_on_after_a_forget_in_the_middle_of_it(watched, reel):
    table = reel("live", "table")
    with watched("memory") as agent:
        agent.watch(table, lambda time_s: time_s == 2.25 and agent.forget("live", 1, 2.25))
        with agent.records() as store:
            assert [(one.name, one.unfinished) for one in store.sources().values()] == [("live", None)]
            kept = [view.time_s for view in table.views if not 1 <= view.time_s <= 2.25]
            assert [one.time_s for one in store.keyframes().values()] == kept


def test_a_command_that_was_cut_off_brings_back_nothing_forgotten(tmp_path, models):
    folder = tmp_path / "memory"
    first, second, other = (
        open_source(write_video(tmp_path / f"{count}.mp4", numbered(1) + numbered(count)[-1:])) for count in (2, 9, 3)
    )
    with Agent(folder, models=models) as agent:
        agent.watch(first)
    cut_off(folder, models, second, after_s=-1)
    with Agent(folder, models=models) as agent:
        agent.forget(first.path)
        agent.forget(second.path, 3, 5)
        assert still_to_watch(agent, [first, second]) == [second]
        assert still_to_watch(agent, [other, second]) == [other, second]
        agent.watch(other)
        agent.watch(second)
        with agent.records() as store:
            again = max(store.sources())
            assert [one.time_s for one in store.keyframes().values() if one.source_id == again] == [0]


def test_the_cached_memory_of_a_recording_goes_with_it(tmp_path, models):
    videos = [write_video(tmp_path / f"{count}.mp4", numbered(count)) for count in (1, 2)]
    for folder, video in ((tmp_path / "memory", videos[0]), *((cached_memory(video), video) for video in videos)):
        with Agent(folder, models=models) as agent:
            agent.watch(video)
    with Agent(tmp_path / "memory", models=models) as agent:
        agent.forget(videos[0])
    assert [cached_memory(video).exists() for video in videos] == [False, True]


def test_a_released_memory_forgets_a_span_and_keeps_its_corrections(tmp_path, models):
    zipfile.ZipFile(FORMATS / "2.zip").extractall(tmp_path)
    with Agent(tmp_path, models=models) as agent:
        before, first = corrections(agent), agent.places()[0].visits[0]
        assert agent.forget("demo.mp4", first.start_s, first.start_s) == 1
        assert corrections(agent) == before
        assert agent.ask("How many chairs are in the study?").value == agent.ask("How many chairs?").value
