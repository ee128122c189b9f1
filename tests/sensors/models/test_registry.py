import os
import shutil
import subprocess
import sys
from pathlib import Path

import hippocam.sensors
import pytest
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.perception.models import Models
from hippocam.sensors.runtime.checkpoints import Checkpoint


@pytest.mark.models
def test_a_checkpoint_of_another_kind_is_refused_in_one_line(models):
    wrong = Models({"spotter": Checkpoint("dino", "wrong", models.checkpoints["appearance"].folder)})
    with pytest.raises(
        HippocamError, match=r"^the spotter model must be of the type owlvit or owlv2, and dino is dinov2$"
    ):
        wrong.model("spotter")


MEAN_COLOUR = """
from .protocols import Model

class MeanColour(Model):
    model_types = ("mean_colour",)
    networks = ()

    def describe(self, rgb):
        return rgb.mean((0, 1)) / 5
"""
PROGRAM = """
import numpy as np
from hippocam.sensors.perception.models import Models
from hippocam.sensors.runtime.checkpoints import find_checkpoint

print(*Models({"appearance": find_checkpoint("weights")}).look(np.full((8, 8, 3), [3, 0, 4], np.uint8)).place)
"""


def test_one_new_file_adds_a_model_that_its_checkpoints_type_picks(tmp_path):
    sensors = shutil.copytree(Path(hippocam.sensors.__file__).parent, tmp_path / "hippocam/sensors")
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/config.json").write_text('{"model_type": "mean_colour"}')
    (tmp_path / "weights/model.safetensors").touch()

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert "is mean_colour" in run().stderr
    (sensors / "models/mean_colour.py").write_text(MEAN_COLOUR)
    assert run().stdout.split() == ["0.6", "0.0", "0.8"]
