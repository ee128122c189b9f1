import json
import shutil
from itertools import combinations

import numpy as np
import pytest
from hippocam.evals.benchmarks.datasets import Dataset
from hippocam.evals.cli import main
from hippocam.evals.rooms.furniture import DEBIAN_FOLDER, unpack_furniture
from hippocam.evals.rooms.layout import KINDS, furnish, overlaps
from hippocam.evals.rooms.scene import Light, Scene
from hippocam.evals.rooms.walk import walk
from hippocam.sensors.sources.opening import open_source
from hypothesis import given
from hypothesis import strategies as st
from media import demo_frames, numbered, write_video


@pytest.fixture(scope="module")
def furniture(tmp_path_factory):
    if not DEBIAN_FOLDER.exists():
        pytest.skip("needs Debian's sweethome3d-furniture")
    return unpack_furniture(DEBIAN_FOLDER, tmp_path_factory.mktemp("furniture"))


@given(st.sampled_from(list(KINDS)), st.integers(0, 10_000))
def test_furniture_stands_inside_its_room_and_large_pieces_apart_from_each_other_and_from_chairs(furniture, kind, seed):
    home = furnish(furniture, [kind], 1, seed, seed)
    assert all((piece.rect[:2] > 0).all() and (piece.rect[2:] < home.rooms[0][2:]).all() for piece in home.pieces)
    large = [piece for piece in home.pieces if piece.category in ("sofa", "bed", "bookshelf", "bathtub", "wardrobe")]
    assert not any(overlaps(first.rect, second.rect, 0) for first, second in combinations(large, 2))
    chairs = [piece for piece in home.pieces if piece.category == "chair"]
    assert not any(overlaps(chair.rect, other.rect, 0) for chair in chairs for other in large)


def test_the_published_seed_renders_the_bathroom_of_the_demo(furniture):
    import moderngl

    home, rng = furnish(furniture, ["bathroom"], 1, 1006, 1006), np.random.default_rng(10060)
    pose = walk(home, [0], 10060, 15, rng.uniform(0.22, 0.3))[0]
    focal = 320 / np.tan(np.radians(rng.uniform(60, 72)) / 2)
    scene = Scene(moderngl.create_context(standalone=True, backend="egl"), home, 1006, 1006)
    image = scene.colour(pose, focal, Light(rng.uniform(0.25, 0.75, 2), np.ones(3)))
    assert np.corrcoef(image.mean(2).ravel(), demo_frames(24, 24.1)[0][0].mean(2).ravel())[0, 1] > 0.97


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_the_count_suite_counts_a_repeated_or_revisited_room_once(tmp_path):
    views = [{"frame": 0, "boxes": {"1": [0, 0, 9, 9, 5000], "2": [0, 0, 9, 9, 5000], "3": [0, 0, 1, 1, 100]}}]
    facts = {"fps": 2, "frames": 8, "objects": [{"category": "chair"}] * 3, "views": views}
    for room in range(6):
        (folder := tmp_path / "Ann's takes" / f"room{room:02}").mkdir(parents=True)
        for take in "ab":
            write_video(folder / f"{take}.mp4", numbered(8))
            (folder / f"{take}.json").write_text(json.dumps(facts))
    assert main(["build", str(tmp_path / "Ann's takes"), str(tmp_path), "--only", "count"]) == 0
    dataset = Dataset("count", str(tmp_path / "count"))
    scan, once, revisit, repeat = (dataset.select([split])[0] for split in ("scan", "once", "revisit", "repeat2"))
    assert [row["answer"] for row in (scan, once, revisit, repeat)] == [2, 12, 12, 6]
    assert len(list(open_source(dataset.video(repeat["video_path"])))) == 3 * 3 * 8
