"""The agent on real clips, beside the trivial rules."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...agent.agent import Agent
from ...agent.language.nouns import indefinite, plural
from ...agent.settings import Settings
from ...sensors.data.images import resized
from ...sensors.sources.opening import open_source
from ..benchmarks.datasets import Question
from ..benchmarks.metrics import mean_relative_accuracy
from ..methods.base import Workshop
from ..methods.detections import MostSeenTogether, TrackerIds
from .clips import Clip
from .truth import labelled_clips, labelled_truth

BASELINES = {"together": MostSeenTogether, "tracker": TrackerIds}
# What is cropped from each side of the altered copy, and how bright it is.
CROPPED, BRIGHTNESS = 0.1, 0.7


@dataclass
class Tally:
    counts: defaultdict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    """Each method's answers, with the truths."""
    checks: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    clips: int = 0


def real_report(clips: Sequence[Clip], out: Path, workshop: Workshop, again: bool) -> str:
    """Markdown. A clip that was fitted on is scored by the models of its fold, if `fit` has left them in `out`."""
    tallies, rows = defaultdict[str, Tally](Tally), []
    for clip in (clip for clip in clips if clip.counts):
        fold = out / "folds" / f"{clip.name}.json"
        is_folded = clip.is_fitted_on and fold.exists()
        tally = tallies["Cross-validated" if is_folded else "Fitted on" if clip.is_fitted_on else "Not fitted on"]
        memory, settings = clip.memory(out, workshop), Settings(fitted=fold if is_folded else None)
        with Agent(memory, settings, workshop.perception(Settings())) as agent:
            agent.get_ready()
            answers = _asked(agent, clip, tally)
            _check_list(agent, clip, tally)
        others = _baselines(clip, memory, workshop) | {"always 1": dict.fromkeys(clip.counts, 1)}
        for noun, truth in clip.counts.items():
            own = {"agent": answers[noun]} | {name: found[noun] for name, found in others.items()}
            rows.append({"video": clip.video, "noun": noun, "truth": truth} | own)
            for name, count in own.items():
                tally.counts[name].append((count, truth))
        for is_altered in (False, True) * again:
            _check_again(clip, memory, settings, workshop, is_altered, tally)
        tally.clips += 1
    (out / "counts.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return "\n\n".join(_tables(name, tally) for name, tally in tallies.items())


def _asked(agent: Agent, clip: Clip, tally: Tally) -> dict[str, int]:
    found = {}
    for noun, truth in clip.counts.items():
        answer = agent.ask(_question(noun))
        found[noun], (fewest, most) = answer.value if isinstance(answer.value, int) else -1, answer.range or (0, -1)
        if truth:
            tally.checks["The range holds a truth above zero, %"].append(100 * (fewest <= truth <= most))
            tally.checks["Its mean width"].append(most - fewest)
        is_there = agent.ask(f"Is there {indefinite(noun)}?").value
        tally.checks['"Is there" clashes with "how many", %'].append(100 * (is_there != (found[noun] > 0)))
    return found


def _check_list(agent: Agent, clip: Clip, tally: Tally) -> None:
    if clip.video not in labelled_clips():
        return
    with agent.snapshot() as inventory:
        truth = labelled_truth(clip.video, inventory.store, inventory.vocabulary)
        for instance, listed in inventory.objects.items():
            label = truth.of(instance.detection_ids)
            tally.checks["Listed objects that have a label, %"].append(100 * bool(label))
            if label:
                tally.checks["Of those, real and rightly named, %"].append(100 * (listed.name in label.names))


def _check_again(
    clip: Clip, memory: Path, settings: Settings, workshop: Workshop, is_altered: bool, tally: Tally
) -> None:
    frames = [(frame.working()[0], frame.time_s) for frame in open_source(clip.paths[0])] if is_altered else []
    workshop.next_video()
    with (
        TemporaryDirectory() as scratch,
        Agent(shutil.copytree(memory, f"{scratch}/copy"), settings, workshop.perception(Settings())) as agent,
    ):
        before, places = Counter(one.name for one in agent.objects()), len(agent.places())
        if not is_altered:
            agent.watch(clip.paths[0])
        for rgb, time_s in reversed(frames):
            height, width = rgb.shape[:2]
            rows, columns = (slice(round(CROPPED * side), round((1 - CROPPED) * side)) for side in (height, width))
            agent.observe(
                (BRIGHTNESS * resized(rgb[rows, columns], width, height)).astype(np.uint8), frames[-1][1] - time_s
            )
        after, manner = (
            Counter(one.name for one in agent.objects()),
            "backwards, cropped and darker" if is_altered else "as it is",
        )
        changed = (before - after).total() + (after - before).total()
        tally.checks[f"Again {manner}: objects that come or go, %"] += [100 * changed / max(before.total(), 1)] * max(
            before.total(), 1
        )
        tally.checks[f"Again {manner}: new places for each clip"].append(max(len(agent.places()) - places, 0))


def _baselines(clip: Clip, memory: Path, workshop: Workshop) -> dict[str, dict[str, int]]:
    """Their answers are kept beside the memory, since they too have to watch the clip."""
    path = memory.with_name(f"{clip.name}.json")
    if not path.exists() or json.loads(path.read_bytes())["together"].keys() != clip.counts.keys():
        workshop.next_video()
        methods = {name: kind(workshop, {}) for name, kind in BASELINES.items()}
        for method in methods.values():
            method.begin(())
        for frame in open_source(clip.paths[0]):
            for method in methods.values():
                method.observe(frame)
        found = {
            name: {noun: method.answer(Question(_question(noun))) or 0 for noun in clip.counts}
            for name, method in methods.items()
        }
        path.write_text(json.dumps(found), encoding="utf-8")
    return json.loads(path.read_bytes())


def _question(noun: str) -> str:
    return f"How many {plural(noun)} are there?"


def _tables(title: str, tally: Tally) -> str:
    kinds = {
        "MRA, counts above zero": range(1, 10**6),
        "MRA, counts above one": range(2, 10**6),
        "Absent things given 0, %": range(1),
    }
    rows = [[f"{title}: {tally.clips} clips", "Number", *tally.counts], ["---"] * (2 + len(tally.counts))]
    for name, truths in kinds.items():
        scores = [
            [100 * mean_relative_accuracy(*pair) for pair in own if pair[1] in truths] for own in tally.counts.values()
        ]
        rows.append([name, str(len(scores[0])), *map(_mean, scores)])
    rows += [[name, str(len(own)), _mean(own), *[""] * (len(tally.counts) - 1)] for name, own in tally.checks.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _mean(values: Iterable[float]) -> str:
    return f"{np.mean(own):.1f}" if (own := list(values)) else ""
