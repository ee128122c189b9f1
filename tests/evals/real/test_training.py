import numpy as np
from hippocam.evals.real.training import FOLDS, Examples, cross_fitted
from hippocam.evals.real.truth import Label, Truth, labelled_clips
from scipy.special import expit


def test_a_classifier_is_calibrated_though_most_examples_are_left_out():
    rng, examples = np.random.default_rng(0), []
    for fold in range(FOLDS):
        size = rng.normal(100, 20, 10_000)
        targets = rng.random(len(size)) < expit((size - 130) / 10)
        examples.append(Examples({"size": size}, np.where(rng.random(len(size)) < 0.1, np.nan, targets), fold))
    probe = np.array([90.0, 120, 130, 145])
    assert np.abs(cross_fitted(examples, 1e-5)[-1]({"size": probe}) - expit((probe - 130) / 10)).max() < 0.04


def test_each_fold_is_judged_by_a_classifier_that_has_not_seen_it():
    examples = [
        Examples({"fold": np.full(50, fold == 2)}, np.tile([fold == 2, 0.0], 25), fold) for fold in range(FOLDS)
    ]
    chances = [float(one({"fold": np.ones(1)})[0]) for one in cross_fitted(examples, 1e-5)]
    assert chances[2] < 0.05 and min(np.delete(chances, 2)) > 0.4


def test_a_group_is_of_what_most_of_it_shows_and_a_mixture_is_of_nothing():
    chair, other, lamp = (
        Label("object", frozenset([name]), key) for name, key in [("chair", "a"), ("chair", "b"), ("lamp", "c")]
    )
    truth = Truth({1: chair, 2: chair, 3: other, 4: lamp})
    assert [truth.of(ids) for ids in ([1, 2, 4], [1, 4], [1, 7, 8])] == [chair, Label("several"), None]
    assert truth.firsts([[1], [1, 2], [3]]) == {1, 2}
    assert [chair.is_same(one) for one in (chair, other, Label("object", frozenset(["chair"])))] == [True, False, None]


def test_all_labels_say_that_a_model_made_them():
    assert {heading["labels"] for heading, _ in labelled_clips().values()} == {"model-labelled"}
