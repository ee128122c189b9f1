"""Fits the models that decide a count, one stage after another, and cross-validates each by clip."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from ...agent.ingest.threads import one_blas_thread
from ...agent.inventory.components import Components
from ...agent.language.vocabulary import vocabulary_text
from ...agent.settings import Settings
from ...memory.objects.fitted import Classifier, Fitted
from ...memory.storage.database import Database
from ...memory.storage.store import Store
from ...sensors.errors import HippocamError
from ..methods.base import Workshop
from .clips import Clip
from .decisions import fit_numbers
from .examples import Study
from .training import FOLDS, Examples, cross_fitted
from .truth import labelled_clips, labelled_truth, rendered_truth

log = logging.getLogger(__name__)

# The decay of each classifier's weights, chosen by its cross-validated log loss.
DECAYS = {"link": 1e-3, "same": 1.5e-3, "real": 1e-2, "noun": 3e-4, "also": 1e-3, "distinct": 6e-3}


def fit_clips(clips: Sequence[Clip], rooms: Sequence[Path], out: Path, workshop: Workshop) -> Path:
    """Writes the models that have seen all, and for each clip those that have not. `rooms` are folders of takes."""
    clips = [clip for clip in clips if clip.is_fitted_on]
    scene_of = {clip.video: labelled_clips()[clip.video][0].get("scene", clip.video) for clip in clips}
    if len(scenes := sorted(set(scene_of.values()))) < FOLDS:
        raise HippocamError(f"a fit needs {FOLDS} labelled clips, and this footage has {len(scenes)}")
    rendered = [Clip(room.name, sorted(room.glob("[ab].mp4")), {}) for room in rooms]
    if empty := next((room for room, clip in zip(rooms, rendered) if not clip.paths), None):
        raise HippocamError(f"{empty} holds no rendered take")
    with ExitStack() as stack, one_blas_thread():

        def opened(clip: Clip) -> Components:
            store = Store(stack.enter_context(closing(Database(clip.memory(out, workshop)))))
            return Components(store, workshop.perception(Settings()), vocabulary_text(), Settings())

        studies = [
            Study(
                own,
                labelled_truth(clip.video, own.store, own.vocabulary),
                scenes.index(scene_of[clip.video]) % FOLDS,
                clip.counts,
            )
            for clip, own in zip(clips, map(opened, clips))
        ] + [
            Study(own, rendered_truth(clip.paths, own.store, own.vocabulary), number % FOLDS, {}, is_real=False)
            for number, (clip, own) in enumerate(zip(rendered, map(opened, rendered)))
        ]
        fits = fit_models(studies)
    (out / "folds").mkdir(exist_ok=True)
    for clip, study in zip(clips, studies):
        (out / "folds" / f"{clip.name}.json").write_text(fits[study.fold].to_text(), encoding="utf-8")
    (out / "fitted.json").write_text(fits[-1].to_text(), encoding="utf-8")
    return out / "fitted.json"


def fit_models(studies: Sequence[Study]) -> list[Fitted]:
    """The models for each fold, which have not seen it, and last those that have seen them all."""
    found: dict[str, list[Classifier]] = {}

    def unseen(study: Study) -> Fitted:
        return Fitted({name: own[study.fold] for name, own in found.items()}, {})

    def stage(
        name: str, examples_of: Callable[[Study, Fitted], Iterable[Examples]], earlier: Sequence[Examples] = ()
    ) -> list[Examples]:
        examples = [one for study in studies for one in examples_of(study, unseen(study))]
        found[name] = cross_fitted([*earlier, *examples], DECAYS[name])
        log.info("%s: %s", name, _summary(found[name], examples))
        return examples

    stage("link", Study.links)
    stage("same", Study.pairs, stage("same", Study.pairs))
    stage("real", Study.groups)
    stage("noun", Study.nouns)
    stage("also", Study.also)
    stage("distinct", Study.distinct)
    outcomes = [(study.fold, study.outcomes(unseen(study))) for study in studies if study.counts]
    return [
        Fitted(dict(zip(found, own)), fit_numbers([one for seen, one in outcomes if seen != fold]))
        for fold, own in enumerate(zip(*found.values()))
    ]


def _summary(classifiers: list[Classifier], examples: Sequence[Examples]) -> str:
    """Of the real clips, each judged by the classifier that hasn't seen it."""
    real = [one for one in examples if one.is_real]
    chances = np.concatenate([classifiers[one.fold](one.features) for one in real]).clip(1e-6, 1 - 1e-6)
    targets = np.concatenate([one.targets for one in real])
    chances, targets = chances[np.isfinite(targets)], targets[np.isfinite(targets)] > 0
    loss, hits = -np.log(np.where(targets, chances, 1 - chances)).mean(), (targets & (chances > 0.5)).sum()
    return (
        f"{len(targets)} examples, {targets.sum()} true; cross-validated log loss {loss:.4f}, "
        f"precision {hits / max((chances > 0.5).sum(), 1):.2f}, recall {hits / max(targets.sum(), 1):.2f}"
    )
