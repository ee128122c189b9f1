"""Fits one classifier to examples from many clips, once without each fold and once on all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ...memory.objects.fitted import Classifier, Features

FOLDS = 5
# Perceptrons from different starts disagree by several points of a count's score, so their log odds are averaged.
UNITS, STARTS = 12, 8
STEPS = 120
MOST_EXAMPLES = 30_000
# Real footage decides: rendered examples together weigh at most this much beside the real ones.
RENDERED_SHARE = 0.1


@dataclass(frozen=True)
class Examples:
    features: Features
    targets: np.ndarray
    """1, 0, or NaN where the labels don't say."""
    fold: int
    is_real: bool = True


def cross_fitted(examples: Sequence[Examples], decay: float) -> list[Classifier]:
    """The classifier for each fold, which has not seen it, and last the one that has seen them all."""
    names = list(examples[0].features)
    inputs = np.vstack([np.column_stack([one.features[name] for name in names]) for one in examples], dtype=float)
    targets = np.concatenate([one.targets for one in examples])
    folds, is_real = (
        np.repeat([getattr(one, key) for one in examples], [len(one.targets) for one in examples])
        for key in ("fold", "is_real")
    )
    is_known = np.isfinite(targets)
    real, rendered = (is_known & is_real).sum(), (is_known & ~is_real).sum()
    weights = np.where(is_real, 1, min(1, RENDERED_SHARE * max(real, 1) / max(rendered, 1)))
    inputs, targets, folds, weights = (values[is_known] for values in (inputs, targets, folds, weights))
    if len(targets) > MOST_EXAMPLES:
        # Most examples are easy. A rough fit finds the others, and the few easy ones that are kept count for more.
        random, step = np.random.default_rng(0), len(targets) // MOST_EXAMPLES + 1
        rough = _fitted(names, inputs[::step], targets[::step], weights[::step], decay, 0)
        shares = np.abs(rough(dict(zip(names, inputs.T))) - targets) + 0.01
        shares = (shares * MOST_EXAMPLES / shares.sum()).clip(max=1)
        is_kept = random.random(len(shares)) < shares
        inputs, targets, folds, weights = (values[is_kept] for values in (inputs, targets, folds, weights / shares))
    chosen = (folds != fold for fold in range(FOLDS + 1))
    return [
        _averaged(
            [_fitted(names, inputs[own], targets[own], weights[own], decay, UNITS, seed) for seed in range(STARTS)]
        )
        for own in chosen
    ]


def _averaged(classifiers: Sequence[Classifier]) -> Classifier:
    """One with all their units, rounded as it will be stored."""
    first, count = classifiers[0], len(classifiers[0].features)
    outputs = np.array([one.output for one in classifiers]) / len(classifiers)
    output = np.concatenate([outputs[:, :count].sum(0), outputs[:, count:-1].ravel(), outputs[:, -1:].sum(0)])
    whole = Classifier(first.features, first.bounds, np.hstack([one.hidden for one in classifiers]), output)
    return Classifier.from_json(whole.to_json())


def _fitted(
    names: list[str],
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    decay: float,
    units: int,
    seed: int = 0,
) -> Classifier:
    """By the log loss, which keeps its probabilities calibrated, with `decay` on the squares of the weights."""
    bounds = np.quantile(inputs, [0.001, 0.999], axis=0)
    inputs = inputs.clip(*bounds)
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-6
    standard = np.column_stack([(inputs - mean) / spread, np.ones(len(inputs))]).astype(np.float32)
    width, shares, targets = len(names) + 1, (weights / weights.sum()).astype(np.float32), targets.astype(np.float32)

    def parts(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hidden, direct, output = np.split(flat.astype(np.float32), [width * units, width * (units + 1)])
        return hidden.reshape(width, units), direct, output

    penalty = np.append(np.ones(width * (units + 1)), np.ones(units)) * decay
    penalty[width * (units + 1) - 1] = 0

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, direct, output = parts(flat)
        active = np.tanh(standard @ hidden)
        odds = standard @ direct + active @ output
        errors = shares * (expit(odds) - targets)
        gradient = [
            (standard.T @ (errors[:, None] * output * (1 - active**2))).ravel(),
            errors @ standard,
            errors @ active,
        ]
        value = shares @ (np.logaddexp(0, odds) - targets * odds)
        return float(value + penalty @ flat**2), np.concatenate(gradient) + 2 * penalty * flat

    start = np.random.default_rng(seed).normal(0, 0.15, len(penalty))
    hidden, direct, output = parts(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x)
    # The standardising goes into the weights.
    plain = np.column_stack([hidden, direct])
    plain = np.vstack([plain[:-1] / spread[:, None], plain[-1] - (mean / spread) @ plain[:-1]])
    return Classifier(names, bounds, plain[:, :-1], np.concatenate([plain[:-1, -1], output, plain[-1:, -1]]))
