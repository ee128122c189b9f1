"""Any open_clip checkpoint with its own transform, one frame at a time, as NoSense was published."""

import re
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image

from ...sensors.cache import digest
from ...sensors.data.frames import Frame
from ...sensors.errors import HippocamError
from ...sensors.runtime.base import unit_vectors
from ...sensors.runtime.checkpoints import Checkpoint, find_checkpoint
from ...sensors.runtime.torch_runtime import TorchRuntime
from ..models.cache import source_digest
from .base import Workshop


class OpenClipEncoder:
    def __init__(self, encoder: str, workshop: Workshop, in_full_precision: bool) -> None:
        self.checkpoints: list[Checkpoint] = []
        if re.fullmatch(r"[\w-]{2,}:\w+", encoder):
            name, tag = encoder.split(":")
        else:
            self.checkpoints = [find_checkpoint(encoder)]
            name, tag = f"local-dir:{self.checkpoints[0].folder}", None
        try:
            model, _, transform = open_clip.create_model_and_transforms(name, tag)
        except (RuntimeError, OSError) as error:
            raise HippocamError(f"can't load the encoder {encoder}: {str(error).splitlines()[0]}") from error
        runtime = TorchRuntime(workshop.runtime.device, torch.float32) if in_full_precision else workshop.runtime
        self._model: Any = model.eval()
        self._transform: Any = transform
        self._tokenizer: Any = open_clip.get_tokenizer(name)
        self._model.visual.to(runtime.device, runtime.dtype)
        self._runtime, self.runtime_name, self._cache = runtime, runtime.name, workshop.cache
        revisions = [checkpoint.revision for checkpoint in self.checkpoints]
        self._identity = digest(encoder, revisions, runtime.name, source_digest(OpenClipEncoder))

    def start(self, frame: Frame) -> Future[np.ndarray]:
        done = Future[np.ndarray]()
        done.set_result(self._cache.array(digest(self._identity, frame.rgb), lambda: self._embed(frame.rgb)))
        return done

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._cache.array(
            digest(self._identity, texts), lambda: unit_vectors(self._model.encode_text(self._tokenizer(texts)).numpy())
        )

    @torch.inference_mode()
    def _embed(self, rgb: np.ndarray) -> np.ndarray:
        pixels = self._transform(Image.fromarray(rgb))[None].to(self._runtime.device, self._runtime.dtype)
        return unit_vectors(self._model.visual(pixels)[0].float().cpu().numpy())
