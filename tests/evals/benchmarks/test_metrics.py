import pytest
from hippocam.evals.benchmarks.metrics import best_constant, mean_relative_accuracy, score_row, summarise
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(("predicted", "score"), [(19, 1.0), (16, 0.6), (11, 0.1), (10, 0.1), (9, 0), (40, 0)])
def test_mra_matches_the_reference_for_a_truth_of_twenty(predicted, score):
    assert mean_relative_accuracy(predicted, 20) == pytest.approx(score)


@given(st.integers(1, 200), st.integers(0, 200))
def test_mra_is_full_when_right_and_never_rises_with_the_error(truth, error):
    assert mean_relative_accuracy(truth, truth) == 1
    assert mean_relative_accuracy(truth + error + 1, truth) <= mean_relative_accuracy(truth + error, truth)


@pytest.mark.parametrize(
    ("row", "score"),
    [
        ({"answer": 4.0, "prediction": "There are 4 chairs."}, 1),
        ({"ground_truth": "4", "prediction": 4}, 1),
        ({"ground_truth": "4", "prediction": "4. I saw them all."}, 1),
        ({"ground_truth": "4", "prediction": "There are 4 chairs."}, 0),
        ({"ground_truth": "4", "prediction": "nan"}, 0),
        ({"answer": 0.0, "prediction": 1}, 0),
        ({"answer": 0.0, "prediction": 0}, 1),
        ({"answer": 0.0, "prediction": None}, 0),
        ({"answer": 4.0, "answers": [2.0, 4.0], "prediction": "[2, 9]"}, 0.5),
        ({"answer": 4.0, "answers": [2.0, 4.0], "prediction": [2]}, 0.5),
        ({"answer": 4.0, "answers": [2.0, 4.0], "prediction": "[2,"}, 0),
        ({"answer": "C", "options": ["C. Rug"], "prediction": "c. Rug"}, 1),
        ({"answer": "A", "options": ["A. Rug"], "prediction": "Absolutely"}, 0),
        ({"answer": "B", "options": ["B. Rug"], "prediction": "The answer is B"}, 0),
        ({"scenes": [7, 2], "prediction": "Scene 7 for Part 1, Scene 2 for Part 2"}, 1),
        ({"scenes": [7, 2], "prediction": "Scene 6 for Part 1, or Scene 7 for Part 1, Scene 2 for Part 2"}, 0),
        ({"scenes": [7, 2], "prediction": "scene 7 for part 1, scene 2 for part 2"}, 0),
        ({"answer": "Sink, Rug", "options": [], "prediction": "sink, rug."}, 1),
        ({"answer": "Sink, Rug", "options": [], "prediction": "Sink"}, 0),
    ],
)
def test_replies_are_marked(row, score):
    assert score_row(row) == score


def test_the_interval_holds_the_score_and_narrows_with_more_questions():
    rows = [{"answer": 5, "prediction": guess} for guess in (5, 5, 4, 20)]
    few, many = summarise(rows), summarise(rows * 25)
    assert few["interval"][0] < many["interval"][0] < many["score"] < many["interval"][1] < few["interval"][1]


def test_the_best_constant_goes_with_the_crowd():
    assert best_constant([2, 10, 10, 11, 50]) == 10
