"""Words as vectors, kept in the user's cache folder so that a question seldom has to load a model."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial

import numpy as np
from tqdm import tqdm

from ...sensors.cache import cache_folder
from ...sensors.errors import HippocamError
from ...sensors.perception.lexicon import Words
from ...sensors.perception.models import Models
from ...sensors.reasoning.sentences import SentenceEncoder

FILE_NAME = "words.sqlite"
TEMPLATES = ("a photo of a {}.", "{}")
# A few seconds of work for the largest text model on two cores.
AT_A_TIME = 256


def embed_words(models: Models, words: Sequence[str], is_vocabulary: bool = False) -> Words:
    """The spotter learned from whole captions, and does worse with a bare noun."""
    captions = list(map(TEMPLATES[0].format, words))
    return Words(embed_nouns(models, words, is_vocabulary), embed_texts(models, captions, "spotter", is_vocabulary))


def embed_nouns(models: Models, words: Sequence[str], is_vocabulary: bool = False) -> np.ndarray:
    """(count, width) unit vectors in the space of the image-text model."""
    texts = [template.format(word) for word in words for template in TEMPLATES]
    sums = embed_texts(models, texts, is_vocabulary=is_vocabulary).reshape(len(words), len(TEMPLATES), -1).sum(1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def embed_texts(
    models: Models, texts: Sequence[str], role: str = "image_text", is_vocabulary: bool = False
) -> np.ndarray:
    """A vocabulary is kept for good. Other texts may tell of what was seen, and last only until `forget_texts`."""
    return _kept(models.checkpoints[role].revision, partial(models.embed_texts, role), texts, is_vocabulary)


def embed_sentences(encoder: SentenceEncoder, sentences: Sequence[str]) -> np.ndarray:
    """(count, width) unit vectors, which last until `forget_texts`."""
    return _kept(encoder.checkpoint.revision, encoder.embed, sentences, is_vocabulary=False)


def forget_texts() -> None:
    """Wipe the words of questions, captions and corrections from the cache, whichever memory they were about."""
    try:
        with closing(_opened()) as cache:
            cache.executescript("DELETE FROM texts; VACUUM;")
    except sqlite3.DatabaseError as error:
        raise HippocamError(f"can't wipe {cache_folder() / FILE_NAME}: {error}; it may be deleted") from error


def _kept(
    revision: str, embed: Callable[[Sequence[str]], np.ndarray], texts: Sequence[str], is_vocabulary: bool
) -> np.ndarray:
    """Each text is embedded once. They are stored as they are done, so a run that is cut off keeps its work."""
    with closing(_opened()) as cache:

        def stored(table: str, texts: Iterable[str]) -> dict[str, bytes]:
            query = f"SELECT text, vector FROM {table} WHERE revision = ? AND text IN (SELECT value FROM json_each(?))"
            return dict(cache.execute(query, (revision, json.dumps(list(texts)))))

        def store(vectors: dict[str, bytes]) -> dict[str, bytes]:
            query = f"INSERT OR IGNORE INTO {'vocabulary' if is_vocabulary else 'texts'} VALUES (?, ?, ?)"
            with cache:
                cache.executemany(query, [(revision, *row) for row in vectors.items()])
            return vectors

        lasting = stored("vocabulary", texts)
        passing = stored("texts", set(texts) - lasting.keys())
        found = lasting | (store(passing) if is_vocabulary and passing else passing)
        # Texts of one length can run as one batch.
        missing = sorted(set(texts) - found.keys(), key=lambda text: (len(text), text))
        what = "Learning the vocabulary" if is_vocabulary else "Indexing the captions"
        with tqdm(desc=what, total=len(missing), unit=" texts", disable=len(missing) <= AT_A_TIME) as bar:
            for own in (missing[start : start + AT_A_TIME] for start in range(0, len(missing), AT_A_TIME)):
                found |= store({text: vector.tobytes() for text, vector in zip(own, embed(own))})
                bar.update(len(own))
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])


def _opened() -> sqlite3.Connection:
    cache = sqlite3.connect(cache_folder() / FILE_NAME, timeout=30)
    for table in ("texts", "vocabulary"):
        cache.execute(f"CREATE TABLE IF NOT EXISTS {table} (revision, text, vector, PRIMARY KEY (revision, text))")
    return cache
