import pytest
from hippocam.agent.questions import plural, read_count_question
from hippocam.agent.vocabulary import Vocabulary, vocabulary_text
from hippocam.sensors.errors import HippocamError
from hypothesis import given
from hypothesis import strategies as st

WORDS = Vocabulary.parse(vocabulary_text())


@pytest.mark.parametrize(
    ("question", "nouns"),
    [
        ("How many different chair(s) are there in the video?", ["chair"]),
        ("How many trash bin(s) are in this room?", ["trash bin"]),
        ("These are frames of a video.\nHow many sockets are there?\nPlease answer with one word.", ["socket"]),
        ("how many bookshelves", ["bookshelf"]),
        ("HOW MANY PEOPLE DID YOU SEE?", ["person"]),
        ("Count the red boxes, please.", ["red box"]),
        ("What\u2019s the total number of TVs in the flat?", ["tv"]),
        ("Can you tell me how many couches there are?", ["couch"]),
        ("How many fan or exhaust fan(s) are there in the video?", ["fan", "exhaust fan"]),
        ("How many chairs, stools and benches have you seen so far?", ["chair", "stool", "bench"]),
        ("How many chests of drawers?", ["chest of drawers"]),
        ("How many vases?", ["vase"]),
        ("How many accordions were visible?", ["accordion"]),
    ],
)
def test_counting_questions_are_read(question, nouns):
    assert read_count_question(question, WORDS.meanings).nouns == nouns


@pytest.mark.parametrize(
    "question",
    [
        "Where is the chair?",
        "How many chairs are next to the table?",
        "How many chairs near the window?",
        "How many chairs are in the kitchen?",
        "In the kitchen, how many chairs are there?",
        "How many chairs are not red?",
        "How many times did you see the sofa?",
        "How many legs does the table have?",
        "How many chairs? How many tables?",
        "How many?",
        "의자가 몇 개 있나요?",
    ],
)
def test_other_questions_are_not_taken_for_plain_counts(question):
    assert read_count_question(question, WORDS.meanings) is None


def test_every_known_word_is_read_back_from_its_plural():
    for word, name in WORDS.meanings.items():
        (noun,) = read_count_question(f"How many {plural(word)} are there?", WORDS.meanings).nouns
        assert WORDS.meanings.get(noun) == name, word


@given(st.text(max_size=80))
def test_any_text_is_read_or_left(text):
    asked = read_count_question(f"How many {text}", WORDS.meanings)
    assert asked is None or all(asked.nouns)


@pytest.mark.parametrize(("question", "cause"), [("  ", "empty"), ("a" * 5000, "4000 characters")])
def test_an_empty_or_endless_question_is_refused(question, cause):
    with pytest.raises(HippocamError, match=cause):
        read_count_question(question, WORDS.meanings)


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
