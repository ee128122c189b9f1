"""Words as vectors, kept in the user's cache folder so that a question seldom has to load a model."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from ...sensors.cache import cache_folder
from ...sensors.perception.lexicon import Words
from ...sensors.perception.models import Models

TEMPLATES = ("a photo of a {}.", "{}")


def embed_words(models: Models, words: Sequence[str]) -> Words:
    """The spotter learned from whole captions, and does worse with a bare noun."""
    return Words(embed_nouns(models, words), embed_texts(models, list(map(TEMPLATES[0].format, words)), "spotter"))


def embed_nouns(models: Models, words: Sequence[str]) -> np.ndarray:
    """(count, width) unit vectors in the space of the image-text model."""
    texts = [template.format(word) for word in words for template in TEMPLATES]
    sums = embed_texts(models, texts).reshape(len(words), len(TEMPLATES), -1).sum(1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def embed_texts(models: Models, texts: Sequence[str], role: str = "image_text") -> np.ndarray:
    revision = models.checkpoints[role].revision
    with closing(sqlite3.connect(cache_folder() / "words.sqlite", timeout=30)) as cache, cache:
        cache.execute("CREATE TABLE IF NOT EXISTS texts (revision, text, vector, PRIMARY KEY (revision, text))")
        query = "SELECT vector FROM texts WHERE revision = ? AND text = ?"
        found = {text: row[0] for text in texts if (row := cache.execute(query, (revision, text)).fetchone())}
        if missing := sorted(set(texts) - set(found)):
            vectors = models.embed_texts(role, missing)
            found |= {text: vector.tobytes() for text, vector in zip(missing, vectors)}
            cache.executemany(
                "INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", [(revision, t, found[t]) for t in missing]
            )
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])
