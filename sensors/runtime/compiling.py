"""The program that turns torch networks into OpenVINO's, in int8 where that costs little accuracy."""

import json
import re
import sys
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from PIL import Image

from ..errors import HippocamError
from .base import Network
from .compiled import HAS_INT8, REFUSED, without_telemetry
from .torch_modules import NetworkModule

with without_telemetry():
    import nncf
    import openvino

CALIBRATION = Path(__file__).with_name("calibration")


def compile_network(network: Network, folder: Path) -> None:
    example = network.example
    shape = [-1 if axis in network.free_axes else size for axis, size in enumerate(example.shape)]
    with torch.no_grad():
        model = openvino.convert_model(
            NetworkModule(network), example_input=torch.from_numpy(example), input=[openvino.PartialShape(shape)]
        )
    if HAS_INT8 and network.int8_layers:
        model = _in_int8(model, network.int8_layers)
    folder.parent.mkdir(exist_ok=True)
    # The folder appears whole or not at all.
    with TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch) / folder.name
        staged.mkdir()
        openvino.save_model(model, staged / "network.xml", compress_to_fp16=False)
        notes = {"facts": network.facts, "bears_bf16": network.bears_bf16}
        (staged / "notes.json").write_text(json.dumps(notes), encoding="utf-8")
        staged.rename(folder)


def _in_int8(model: Any, layers: str) -> Any:
    """A transformer's activations are scaled as it runs. A convolution's must be measured beforehand."""
    kinds = {op.get_friendly_name(): op.get_type_name() for op in model.get_ordered_ops()}
    others = [name for name, kind in kinds.items() if not re.search(layers, name) and kind != "Constant"]
    ignored = nncf.IgnoredScope(names=others, validate=False)
    if "Convolution" not in {kind for name, kind in kinds.items() if re.search(layers, name)}:
        return nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_ASYM, ignored_scope=ignored)
    pictures = nncf.Dataset([np.array([Image.open(path)]) for path in sorted(CALIBRATION.glob("*.jpg"))])
    # Without VNNI, a CPU's sums of 8-bit products overflow unless the weights keep to 7 bits.
    options = nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE)
    preset = nncf.QuantizationPreset.MIXED
    return nncf.quantize(model, pictures, preset=preset, ignored_scope=ignored, advanced_parameters=options)


if __name__ == "__main__":
    try:
        for name, checkpoint, out in json.loads(sys.argv[1]):
            compile_network(resolve_name(name)(Path(checkpoint)), Path(out))
    except HippocamError as error:
        print(f"\n{error}", file=sys.stderr)
        sys.exit(REFUSED)
