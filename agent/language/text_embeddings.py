"""Words as vectors, kept in the user's cache folder so that a question seldom has to load a model."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing

import numpy as np

from ...sensors.cache import cache_folder
from ...sensors.errors import HippocamError
from ...sensors.perception.lexicon import Words
from ...sensors.perception.models import Models

FILE_NAME = "words.sqlite"
TEMPLATES = ("a photo of a {}.", "{}")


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
    revision, table = models.checkpoints[role].revision, "vocabulary" if is_vocabulary else "texts"
    with closing(_opened()) as cache, cache:

        def stored(table: str, texts: Iterable[str]) -> dict[str, bytes]:
            query = f"SELECT vector FROM {table} WHERE revision = ? AND text = ?"
            return {text: row[0] for text in texts if (row := cache.execute(query, (revision, text)).fetchone())}

        lasting = stored("vocabulary", texts)
        found = lasting | stored("texts", set(texts) - lasting.keys())
        if missing := sorted(set(texts) - found.keys()):
            found |= {text: vector.tobytes() for text, vector in zip(missing, models.embed_texts(role, missing))}
        new = found.keys() - lasting.keys() if is_vocabulary else missing
        if rows := [(revision, text, found[text]) for text in sorted(new)]:
            cache.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", rows)
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])


def forget_texts() -> None:
    """Wipe the words of questions, captions and corrections from the cache, whichever memory they were about."""
    try:
        with closing(_opened()) as cache:
            cache.executescript("DELETE FROM texts; VACUUM;")
    except sqlite3.DatabaseError as error:
        raise HippocamError(f"can't wipe {cache_folder() / FILE_NAME}: {error}; it may be deleted") from error


def _opened() -> sqlite3.Connection:
    cache = sqlite3.connect(cache_folder() / FILE_NAME, timeout=30)
    for table in ("texts", "vocabulary"):
        cache.execute(f"CREATE TABLE IF NOT EXISTS {table} (revision, text, vector, PRIMARY KEY (revision, text))")
    return cache
