"""Trains the prediction head, and tunes the thresholds on other videos."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cosine_similarity, mse_loss
from tqdm import tqdm

from ...sensors.errors import HippocamError
from ...sensors.sources.opening import open_source
from ..benchmarks.sampling import EverySecond
from ..models.vlm import Picture, VisionLanguageModel, everything
from .surprise import Head, baseline, distance, new_network

log = logging.getLogger(__name__)

TRAINING_CLIP, TUNING_CLIP = 40, 12
STEPS, BATCH = 600, 256


def train_head(model: VisionLanguageModel, training: Sequence[Path], tuning: Sequence[Path]) -> Head:
    """The language model stays frozen. Tuning splices clips of different videos, and looks for the splices."""
    if {path.resolve() for path in training} & {path.resolve() for path in tuning} or len(set(tuning)) < 2:
        raise HippocamError("tuning needs at least two videos, none of them used for training")
    clips = [clip for path in training for clip in _clips(model, path, TRAINING_CLIP)]
    samples = [
        (state, baseline(picture.latents), after.latents)
        for clip in clips
        for state, picture, after in zip(_states(model, clip), clip, clip[1:])
    ]
    if not samples:
        raise HippocamError("training needs a video of at least two seconds")
    network = _fitted(*(torch.cat([grid.flatten(0, 1) for grid in grids]).float() for grids in zip(*samples)))
    head = Head(network, model.checkpoint.name, {})

    # Taken in turn, neighbouring clips come from different videos, until only the longest video is left.
    numbered = [[(number, clip) for clip in _clips(model, path, TUNING_CLIP)] for number, path in enumerate(tuning)]
    spliced = [entry for entry in chain.from_iterable(zip_longest(*numbered)) if entry]
    is_cut, surprises = [], {"head": [], "adjacent": []}
    for (number, clip), (next_number, next_clip) in pairwise(spliced):
        for index, (state, picture, after) in enumerate(zip(_states(model, clip), clip, [*clip[1:], next_clip[0]])):
            is_cut.append(index == len(clip) - 1 and number != next_number)
            surprises["head"].append(distance(head.predict(state, picture.latents), after.latents))
            surprises["adjacent"].append(distance(picture.latents, after.latents))
    for kind, values in surprises.items():
        head.thresholds[kind], f1 = best_threshold(np.array(values), np.array(is_cut))
        log.info(
            "%s surprise: threshold %.4f finds %d splices with F1 %.2f", kind, head.thresholds[kind], sum(is_cut), f1
        )
    head.thresholds["memory"] = float(np.median(surprises["head"]))
    return head


def best_threshold(surprises: np.ndarray, is_cut: np.ndarray) -> tuple[float, float]:
    """The threshold, midway between two surprises, that finds the cuts with the best F1, and that F1."""
    order = np.argsort(-surprises)
    f1 = 2 * np.cumsum(is_cut[order]) / (np.arange(1, len(order) + 1) + is_cut.sum())
    best = int(f1.argmax())
    return float(surprises[order[best : best + 2]].mean()), float(f1[best])


def _clips(model: VisionLanguageModel, path: Path, length: int) -> Iterator[list[Picture]]:
    frames = filter(EverySecond(), open_source(path))
    pictures = iter(tqdm((model.see(frame.rgb) for frame in frames), path.name, unit=" frames"))
    while clip := list(islice(pictures, length)):
        yield clip


def _states(model: VisionLanguageModel, clip: list[Picture]) -> Iterator[torch.Tensor]:
    read = [model.frames_prefix]
    for picture in clip:
        state, memory = model.read_picture(picture, everything(read))
        read.append(memory)
        yield state.cpu()


def _fitted(states: torch.Tensor, guesses: torch.Tensor, targets: torch.Tensor) -> torch.nn.Sequential:
    """Inputs are standardised for training, and that is then folded into the first layer."""
    mean, spread = states.mean(0), states.std(0) + 1e-3
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = new_network(states.shape[1], targets.shape[1])
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=STEPS)
        for _ in range(STEPS):
            batch = torch.randint(len(states), (BATCH,))
            predicted = guesses[batch] + network(torch.dropout((states[batch] - mean) / spread, 0.2, True))
            loss = mse_loss(predicted, targets[batch]) + 1 - cosine_similarity(predicted, targets[batch]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        weight, bias = network.get_parameter("0.weight"), network.get_parameter("0.bias")
        weight /= spread
        bias -= weight @ mean
    return network
