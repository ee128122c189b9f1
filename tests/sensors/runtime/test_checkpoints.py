import json
import shutil

import huggingface_hub.constants
import pytest
from hippocam.agent.settings import SENTENCE_MODEL
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.runtime import checkpoints
from hippocam.sensors.runtime.checkpoints import find_checkpoint
from huggingface_hub.utils import filter_repo_objects


def test_a_local_model_is_known_by_its_weights(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    revision = find_checkpoint(str(tmp_path)).revision
    (tmp_path / "model.safetensors").write_bytes(b"two")
    with pytest.raises(HippocamError, match="not the ones"):
        find_checkpoint(str(tmp_path), revision)


def test_a_download_sends_no_telemetry_and_fails_in_one_line(monkeypatch):
    was_off = []

    def refuse(name, local_files_only=False, **_):
        was_off.extend([huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY] * (not local_files_only))
        raise OSError("no route\nand a long story")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    with pytest.raises(HippocamError, match=r"download the model some/model: no route$"):
        find_checkpoint("some/model")
    assert was_off == [True]


@pytest.mark.parametrize("on_disk", [[], ["config.json", "model.safetensors"]])
def test_a_chat_template_is_downloaded_even_after_the_weights_and_a_pickle_never(tmp_path, monkeypatch, on_disk):
    wanted, commit = ["chat_template.jinja", "config.json", "model.safetensors"], "0" * 40
    listed = {name: {"size": 0, "blob_id": commit} for name in [*wanted, "pytorch_model.bin", "modeling.py"]}
    folder = tmp_path / "models--some--model/snapshots" / commit
    for own in (folder, folder.parents[1] / "trees"):
        own.mkdir(parents=True)
    (folder.parents[1] / f"trees/{commit}.json").write_text(json.dumps({"format_version": 1, "files": listed}))

    def download(_, patterns, *__):
        for name in filter_repo_objects(listed, allow_patterns=patterns):
            (folder / name).touch()
        return folder

    download("some/model", on_disk or ["nothing"])
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoints, "download", download)
    assert sorted(path.name for path in find_checkpoint("some/model", commit).folder.iterdir()) == wanted


@pytest.mark.models
def test_a_download_that_stopped_after_the_weights_is_taken_up_again(tmp_path, monkeypatch):
    whole, asked = find_checkpoint(SENTENCE_MODEL).folder, []
    shutil.copytree(whole.parents[1], tmp_path / whole.parents[1].name, symlinks=True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoints, "download", lambda name, *_: asked.append(name) or whole)
    (next(tmp_path.glob("*/snapshots/*/tokenizer.json"))).unlink()
    assert (find_checkpoint(SENTENCE_MODEL).folder, asked) == (whole, [SENTENCE_MODEL])
