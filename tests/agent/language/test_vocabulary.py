import numpy as np
import pytest
from hippocam.agent.language.vocabulary import MOST_WORDS, Vocabulary, vocabulary_text
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.perception.lexicon import Words


def lexicon_of(vocabulary):
    return vocabulary.lexicon(lambda names: Words(np.ones((len(names), 2)), np.ones((len(names), 2))))


def written(path, count):
    path.write_text("".join(f"part {number}\n" for number in range(count)))
    return path


def test_a_vocabulary_at_the_limit_is_taken_with_its_walls_added(tmp_path):
    vocabulary = Vocabulary.parse(vocabulary_text(written(tmp_path / "words.txt", MOST_WORDS)))
    lexicon = lexicon_of(vocabulary)
    assert (~lexicon.is_background).sum() == MOST_WORDS
    assert lexicon.is_background[vocabulary.names.index("wall")]
    assert np.flatnonzero(lexicon.labelled["part 4999"]).tolist() == [4999]


@pytest.mark.parametrize(("count", "cause"), [(0, "has none"), (MOST_WORDS + 1, "may have 5000 names")])
def test_a_vocabulary_that_is_empty_or_past_the_limit_is_refused(tmp_path, count, cause):
    with pytest.raises(HippocamError, match=cause):
        vocabulary_text(written(tmp_path / "words.txt", count))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_vocabulary_is_read_as_notepad_saves_it(tmp_path, encoding):
    (tmp_path / "words.txt").write_bytes("café table\r\npiñata\r\n".encode(encoding))
    assert Vocabulary.parse(vocabulary_text(tmp_path / "words.txt")).names[:2] == ["café table", "piñata"]


def test_a_label_backs_its_kinds_and_a_family_shares_its_odds():
    lexicon = lexicon_of(Vocabulary.parse("chair, seat\nlamp\narmchair < chair\nscreen\ntv < screen"))
    assert lexicon.labelled["seat"].tolist() == [True, False, True, False, False]
    assert lexicon.labelled["tv"].tolist() == [False, False, False, True, True]
    assert lexicon.profiles(np.zeros((1, 5)))[0] ** 2 == pytest.approx([0.4, 0.2, 0.4])
    wider = lexicon.with_word(Words(np.ones((1, 2)), np.ones((1, 2))))
    assert wider.profiles(np.zeros((1, 6)))[0] ** 2 == pytest.approx([2 / 6, 1 / 6, 2 / 6, 1 / 6])
