import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from hippocam.agent.language.text_embeddings import AT_A_TIME, embed_sentences, embed_texts, forget_texts
from hippocam.sensors.cache import cache_folder

TEXTS = [f'Zoë\'s "thing" {number}' for number in range(3 * AT_A_TIME)]


def vectors_of(texts):
    return np.array([np.random.default_rng(zlib.crc32(text.encode())).random(8, np.float32) for text in texts])


class Model:
    """Stands for the models and for the sentence encoder, and is cut off after `most` texts."""

    def __init__(self, most=np.inf):
        self.checkpoint = SimpleNamespace(revision="made up")
        self.checkpoints, self.asked, self._most = {"image_text": self.checkpoint}, [], most

    def embed(self, texts):
        if len(self.asked) >= self._most:
            raise KeyboardInterrupt
        self.asked += texts
        return vectors_of(texts)

    def embed_texts(self, role, texts):
        return self.embed(texts)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize("embed", [embed_sentences, lambda *given: embed_texts(*given, is_vocabulary=True)])
def test_each_text_is_embedded_once_with_progress_even_if_that_is_cut_off(embed, capsys):
    first, second, third = Model(AT_A_TIME), Model(), Model()
    with pytest.raises(KeyboardInterrupt):
        embed(first, TEXTS)
    assert np.array_equal(embed(second, TEXTS + TEXTS[:5]), vectors_of(TEXTS + TEXTS[:5]))
    assert sorted(first.asked + second.asked) == sorted(TEXTS)
    assert f"{2 * AT_A_TIME}/{2 * AT_A_TIME}" in capsys.readouterr().err
    assert np.array_equal(embed(third, TEXTS), vectors_of(TEXTS))
    assert (third.asked, capsys.readouterr().err) == ([], "")


def test_forgetting_wipes_captions_and_their_vectors_and_keeps_a_vocabulary():
    def cached():
        return b"".join(file.read_bytes() for file in cache_folder().iterdir() if file.is_file())

    embed_sentences(Model(), TEXTS)
    embed_texts(Model(), ["pallet"])
    embed_texts(Model(), ["pallet", "crate"], is_vocabulary=True)
    traces = [b"Zo\xc3\xab", *(vector.tobytes() for vector in vectors_of(TEXTS))]
    before = cached()
    assert all(trace in before for trace in traces)
    forget_texts()
    after = cached()
    assert not any(trace in after for trace in traces)
    assert np.array_equal(embed_texts(Model(most=0), ["pallet", "crate"]), vectors_of(["pallet", "crate"]))
