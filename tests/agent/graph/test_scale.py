import io
import json
import shutil

import networkx as nx
import numpy as np
import pytest
from hippocam.agent import Agent, HippocamError, Settings, rebuild
from hippocam.agent.cli.main import main
from hippocam.agent.graph.scale import Room, Specimen, estimated_scale, floor_z
from hippocam.agent.graph.usual_sizes import usual_sizes
from hippocam.agent.language.vocabulary import Vocabulary, vocabulary_text
from hippocam.memory.places.boxes import Box
from hippocam.memory.places.layouts import Floor
from hypothesis import given
from hypothesis import strategies as st

FURNITURE = {"desk": (1.3, 0.74), "chair": (0.5, 0.9), "door": (0.85, 2.0), "sofa": (2.1, 0.82)}


def room(metres, camera_m=1.5, feet_m=0.0, surface_m=0.0, names=FURNITURE):
    """In units of so many metres, with the floor at 0."""
    boxes = {
        name: Box((0, 0, (top + feet_m) / 2), (length, 0.5, top - feet_m)) for name, (length, top) in FURNITURE.items()
    }
    specimens = [Specimen(boxes[name].scaled(1 / metres), usual_sizes()[name], 12) for name in names]
    return Room(Floor(Box((0, 0, surface_m / metres)), True, 1.0, []), camera_m / metres, specimens)


@given(st.floats(0.01, 100), st.sampled_from([0.4, 1.2, 1.5, 1.7]))
def test_the_scale_is_found_in_any_units_even_from_a_robots_height(metres, camera_m):
    found = estimated_scale([room(metres, camera_m)], 2.5 / metres).metres
    assert found.value == pytest.approx(metres, rel=0.08)
    assert found.range[0] < metres < found.range[1]


def test_a_table_top_isnt_taken_for_the_floor_where_all_feet_are_hidden():
    hidden = room(2.0, feet_m=0.5, surface_m=0.74)
    assert estimated_scale([hidden], 1.0).metres.value == pytest.approx(2, rel=0.15)
    assert floor_z(hidden, 2.0, 1.0) == pytest.approx(0, abs=0.08)


def test_without_witnesses_there_is_no_scale():
    assert not estimated_scale([Room(Floor(Box((0, 0, 0)), False, 0.1, []), 0.0, [])], 1.0).is_known


def test_each_usual_size_is_of_a_word_of_the_vocabulary():
    assert usual_sizes().keys() <= set(Vocabulary.parse(vocabulary_text()).names)


@pytest.mark.models
def test_a_stated_size_fixes_the_scale_outlasts_a_rebuild_and_goes_with_what_is_forgotten(scanned, models):
    question = "How far is the table from the sofa, in metres?"
    with Agent(scanned, models=models) as agent:
        before, table = agent.ask(question), agent.ask("How tall is the table in cm?")
        assert (before.evidence[0].scale, before.evidence[0].in_metres) == ("estimated", False)
        assert table.range[0] < 75 < table.range[1]
        for words in ("tall", "0 cm high", "75 stone high", "1e9 m long"):
            with pytest.raises(HippocamError, match="a size"):
                agent.correct("size", [table.evidence[0].object_id], words)
        agent.correct("size", [table.evidence[0].object_id], "150 cm high")
        assert agent.ask("How tall is the table in cm?").value == 150
    rebuild(scanned, models=models)
    with Agent(scanned, models=models) as agent:
        after = agent.ask(question)
        assert (after.evidence[0].scale, after.value) == ("stated", pytest.approx(2 * before.value, rel=0.15))
        agent.forget(1)
    assert b"m high" not in (scanned / "memory.sqlite").read_bytes()


@pytest.mark.models
def test_a_depth_model_is_a_further_witness(scanned, models, tmp_path):
    """A tiny random model, which takes everything to be half of its greatest depth away."""
    from transformers import DepthAnythingConfig, DepthAnythingForDepthEstimation, Dinov2Config, DPTImageProcessor

    backbone = Dinov2Config(
        hidden_size=8, num_hidden_layers=4, num_attention_heads=2, out_indices=[1, 2, 3, 4], reshape_hidden_states=False
    )
    sizes = {"reassemble_hidden_size": 8, "neck_hidden_sizes": [4] * 4, "fusion_hidden_size": 4, "head_hidden_size": 4}
    scales = []
    for kind, greatest in (("metric", 4), ("metric", 7), ("relative", 1)):
        config = DepthAnythingConfig(backbone_config=backbone, depth_estimation_type=kind, max_depth=greatest, **sizes)
        DepthAnythingForDepthEstimation(config).save_pretrained(folder := tmp_path / f"{kind}{greatest}")
        DPTImageProcessor(size={"height": 56, "width": 56}).save_pretrained(folder)
        with Agent(scanned, Settings(depth_model=str(folder)), models) as agent:
            if kind == "metric":
                scales.append(agent.ask("Where is the sofa?").evidence[0].metres_per_unit)
                continue
            with pytest.raises(HippocamError, match="relative depth"):
                agent.ask("How long is the sofa?")
    assert scales[1] > 1.05 * scales[0]


@pytest.mark.models
def test_the_graph_has_objects_and_outlines_and_exports_names_as_text(demo_memory, models, tmp_path, capsys):
    name, memory = '<b>"Zoë" & ]]></b>', shutil.copytree(demo_memory, tmp_path / "memory")
    with Agent(memory, models=models) as agent:
        agent.correct("name", [1], name)
        graph, objects = agent.graph(), {one.name: one for one in agent.objects()}
    vase, table, place = ("object", objects["vase"].id), ("object", objects["table"].id), graph.nodes["place", 1]
    assert (set(graph[vase][table]), set(graph[table][vase]), set(graph[vase]["place", 1])) == (
        {"on"},
        {"under"},
        {"in"},
    )
    assert 0.65 < graph.nodes[table]["size_m"][2] < 0.9
    low, high = np.min(place["outline"], 0), np.max(place["outline"], 0)
    assert ((low < graph.nodes[table]["centre"]) & (graph.nodes[table]["centre"] < high))[:2].all()

    assert main(["export", str(memory)]) == 0
    exported = json.loads(capsys.readouterr().out)
    assert main(["export", str(memory), "--format", "graphml"]) == 0
    read = nx.read_graphml(io.StringIO(capsys.readouterr().out), force_multigraph=True)
    assert len(exported["edges"]) == read.number_of_edges() == graph.number_of_edges()
    assert (
        read.nodes["place 1"]["name"]
        == next(one for one in exported["nodes"] if one["id"] == "place 1")["name"]
        == name
    )


@pytest.mark.models
def test_with_poses_in_any_frame_the_scale_is_measured_and_up_is_still_up(scanned, models, scan, tmp_path):
    world_from_level = np.array([[1.0, 0, 0, 5], [0, 0, -1, 2], [0, 1, 0, -3], [0, 0, 0, 1]])
    with Agent(scanned, models=models) as agent, agent.snapshot() as inventory:
        (world_map,), estimate = inventory.scene.world_maps, agent.ask("How far is the table from the sofa, in m?")
        times_s, poses = (
            [inventory.keyframes[key].time_s for key in world_map.keyframe_ids],
            world_map.poses.astype(float),
        )
    poses[:, :3, 3] *= estimate.evidence[0].metres_per_unit
    pose_at = dict(zip(times_s, world_from_level @ poses))
    with Agent(tmp_path / "posed", models=models) as agent:
        for rgb, time_s in scan:
            agent.observe(rgb, time_s, world_from_camera=pose_at.get(time_s))
        measured, goal = (
            agent.ask("How far is the table from the sofa, in m?"),
            agent.ask("Where is the sofa?").evidence[0],
        )
        assert (measured.value, goal.scale, goal.in_metres) == (
            pytest.approx(estimate.value, rel=0.1),
            "measured",
            True,
        )
        assert agent.ask("Is the vase on the table?").value is True
        assert np.array(goal.goal_pose)[1, 1] == pytest.approx(1, abs=0.01)
