from pathlib import Path

import pytest
from hippocam.agent.language.nouns import plural
from hippocam.agent.language.planner import plan
from hippocam.agent.language.plans import Plan
from hippocam.agent.language.vocabulary import Vocabulary, vocabulary_text
from hippocam.agent.language.wording import Wording
from hippocam.sensors.errors import HippocamError
from hypothesis import given
from hypothesis import strategies as st

WORDS = Vocabulary.parse(vocabulary_text())
WORDINGS = Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines()[1:]


def planned(question, rooms=()):
    return plan(Wording.of(question), WORDS.meanings, rooms)


@pytest.mark.parametrize(("question", "expected"), [line.split(" => ") for line in WORDINGS])
def test_each_wording_gives_its_plan(question, expected):
    assert str(planned(question)) == expected


def test_asides_and_options_are_set_apart_and_rooms_go_by_their_given_names():
    asked = planned(
        "These are frames of a video.\nHow many sockets in Ada's den?\nA. 1\nB. 2\nPlease answer.", ["ada's den"]
    )
    assert (asked.subjects, asked.place, asked.options) == (("socket",), "ada's den", {"A": "1", "B": "2"})


@pytest.mark.parametrize(
    "question", ["의자가 몇 개 있나요?", "How many 의자?", "Wie viele Stühle gibt es?", "¿Cuántas sillas hay?"]
)
def test_another_language_is_known_for_one(question):
    assert not Wording.of(question).is_english


def test_every_known_word_is_read_back_from_its_plural():
    for word, name in WORDS.meanings.items():
        (noun,) = planned(f"How many {plural(word)} are there?").subjects
        assert WORDS.meanings.get(noun) == name, word


@given(st.sampled_from(["How many", "Where is", "When does", "Why did", "Was"]), st.text(max_size=80))
def test_any_text_gets_a_plan_without_empty_slots(opening, text):
    assert all(planned(f"{opening} {text}").subjects)


@pytest.mark.parametrize(("question", "cause"), [("  ", "empty"), ("a" * 5000, "4000 characters")])
def test_an_empty_or_endless_question_is_refused(question, cause):
    with pytest.raises(HippocamError, match=cause):
        Wording.of(question)


@pytest.mark.parametrize(
    "fields",
    [[], {"kind": "sing"}, {"kind": "count"}, {"kind": "count", "subjects": [3]}, {"kind": "been_here", "place": "x"},
     {"kind": "order", "subjects": ["a", "b"], "relation": "near"}, {"kind": "changes", "run": "this"}],
)  # fmt: skip
def test_a_malformed_plan_is_refused(fields):
    with pytest.raises(ValueError, match=r"plan|takes|Kind|narrowed"):
        Plan.from_json(fields, {})


def test_an_armchair_is_a_chair_and_a_stool_is_not():
    chairs = {name for name, is_chair in zip(WORDS.names, WORDS.mask("chair")) if is_chair}
    assert "armchair" in chairs
    assert "stool" not in chairs


def test_a_vocabulary_saved_on_windows_reads_like_a_clean_one_and_gains_walls(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffPallet , skid\r\n\r\nforklift < Vehicle  # ours\r\n".encode())
    words = Vocabulary.parse(vocabulary_text(tmp_path / "words.txt"))
    assert words.names[:2] == ["pallet", "forklift"]
    assert words.meanings["skid"] == "pallet"
    assert words.kinds("wall") == ["wall", "background"]
