import json
import time
from pathlib import Path

import pytest
from hippocam.agent import query
from hippocam.agent.language.nouns import plural
from hippocam.agent.language.planner import Terms, plan
from hippocam.agent.language.queries import Describe, Query
from hippocam.agent.language.selections import SURFACES, Objects, Places
from hippocam.agent.language.vocabulary import Vocabulary, vocabulary_text
from hippocam.agent.language.wording import Wording, folded
from hippocam.sensors.errors import HippocamError
from hypothesis import given
from hypothesis import strategies as st

WORDS = Vocabulary.parse(vocabulary_text())
WORDINGS = Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines()[1:]


class English:
    def __contains__(self, word):
        return word not in ("mnay", "chiars", "chiar", "confrence")


def read(question, rooms=(), things=(), last=None):
    names = {folded(one): Places(folded(one)) for one in rooms} | {folded(one): Objects(folded(one)) for one in things}
    return plan(Wording.of(question, names), Terms(WORDS.meanings, names, English()), last)


def planned(question, *names, last=None):
    return read(question, *names, last=last).query


@pytest.mark.parametrize(("question", "expected"), [line.split(" => ") for line in WORDINGS])
def test_each_wording_gives_its_plan(question, expected):
    asked = planned(question)
    assert str(asked) == expected
    assert Query.from_json(json.loads(json.dumps(asked.to_json()))) == asked
    if not isinstance(asked, Describe):
        assert eval(expected, vars(query)) == asked


def test_asides_and_options_are_set_apart_and_rooms_go_by_their_given_names():
    asked = planned(
        "These are frames of a video.\nHow many sockets in Ada's den?\nA. 1\nB. 2\nPlease answer.", ["ada's den"]
    )
    assert (asked.of, asked.options) == (
        Objects("socket", (query.Related("in", Places("ada's den")),)),
        {"A": "1", "B": "2"},
    )


@pytest.mark.parametrize(
    ("name", "typed"),
    [("My office", "MY OFFICE"), ("Mum\u2019s kitchen", "mum's kitchen"), ("Mum's kitchen", "Mum\u2019s kitchen"),
     ("Mum's kitchen", "mums kitchen"), ("Кухня", "кухня"), ("台所", "台所"), ("What's this?", "what's this?"),
     ("Rm. 4 (east)", "rm. 4 (east)"), ("The Video Room", "the video room"), ("Not here", "not here")],
)  # fmt: skip
def test_a_users_name_is_matched_before_anything_else(name, typed):
    question = f"Is Dad's chair in {typed}?"
    assert Wording.of(question, [name]).is_english
    assert planned(question, [name], ["dad\u2019s chair"]) == query.Holds(
        Objects("dad's chair"), query.Related("in", Places(folded(name)))
    )


@pytest.mark.parametrize(
    ("first", "then", "whole"),
    [("How many chairs are in the red kitchen?", "And in the white one?", "How many chairs are in the white kitchen?"),
     ("How many chairs are in the kitchen?", "What about tables?", "How many tables are in the kitchen?"),
     ("Is there a sink in the kitchen?", "and the bathroom?", "Is there a sink in the bathroom?"),
     ("How many chairs?", "How many are red?", "How many red chairs?"),
     ("How many chairs after 10 s?", "And before 10 s?", "How many chairs before 10 s?"),
     ("How tall is the fridge?", "In feet?", "How tall is the fridge in feet?"),
     ("Which room has the most chairs?", "And tables?", "Which room has the most tables?"),
     ("What is on the desk?", "And the bed?", "What is on the bed?"),
     ("How many chairs?", "Which of the rooms has a bed?", "Which room has a bed?")],
)  # fmt: skip
def test_a_fragment_leans_on_the_question_before(first, then, whole):
    assert planned(then, last=planned(first)) == planned(whole)


def test_typos_are_mended_and_named_but_a_real_word_is_left_alone():
    found = read("how mnay chiars r in teh confrence room")
    assert found.query == planned("How many chairs are in the conference room?")
    assert '"chiars" as "chairs"' in found.notes[0]
    assert read("Is there a goat?").query.of == Objects("goat")


def test_a_sentence_that_goes_unused_is_named():
    assert read("How many chairs are there? Leave out the wobbly ones.").notes == [
        'I made no use of "leave out the wobbly ones".'
    ]


@given(st.sampled_from([line.split(" => ")[0] for line in WORDINGS]), st.integers(0, 12))
def test_no_word_is_dropped(question, at):
    words = question.rstrip("?.").split()
    found = read(" ".join([*words[:at], "zorkly", *words[at:]]))
    is_in_free_text = type(found.query).__name__ in ("Elsewhere", "Appearances") or "lost" in question
    assert "zorkly" in f"{found.query} {found.notes}" or is_in_free_text


@pytest.mark.parametrize("piece", ["chairs and ", "not in the room with a ", "is it. ", "how many beds, ", "a "])
def test_a_long_question_is_read_quickly(piece):
    for repeats in (9, 25, 3900 // len(piece)):
        started = time.process_time()
        assert isinstance(planned(f"How many {piece * repeats}beds"), Query)
        assert time.process_time() - started < 3


@pytest.mark.parametrize(
    "question", ["의자가 몇 개 있나요?", "How many 의자?", "Wie viele Stühle gibt es?", "¿Cuántas sillas hay?"]
)
def test_another_language_is_known_for_one(question):
    assert not Wording.of(question).is_english


def test_every_known_word_is_read_back_from_its_plural():
    for word, name in WORDS.meanings.items():
        asked = planned(f"How many {plural(word)} are there?")
        assert word in SURFACES or WORDS.meanings.get(asked.of.noun) == name, word


@given(st.sampled_from(["How many", "Where is", "When does", "Why did", "Was"]), st.text(max_size=80))
def test_any_text_gets_a_query(opening, text):
    assert isinstance(planned(f"{opening} {text}"), Query)


@pytest.mark.parametrize(("question", "cause"), [("  ", "empty"), ("a" * 5000, "4000 characters")])
def test_an_empty_or_endless_question_is_refused(question, cause):
    with pytest.raises(HippocamError, match=cause):
        Wording.of(question)


@pytest.mark.parametrize(
    "fields",
    [[], {"op": "Sing"}, {"op": "Count"}, {"op": "Count", "of": "chair"}, {"op": "Objects"}, {"op": "Query"},
     {"op": "Changes", "run": "this"}, {"op": "Changes", "kind": "all"}, {"op": "Changes", "time": "soon"},
     {"op": "Changes", "place": {"op": "Objects"}}, {"op": "Count", "of": {"op": "Objects", "noun": "a" * 500}},
     {"op": "Count", "of": {"op": "Objects", "id": True}}, {"op": "Several", "parts": [{"op": "Summary"}] * 30},
     {"op": "Measured", "of": {"op": "Objects"}, "measure": {"op": "Size"}, "unit": "min"}],
)  # fmt: skip
def test_a_malformed_query_is_refused(fields):
    with pytest.raises(HippocamError):
        Query.from_json(fields)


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
