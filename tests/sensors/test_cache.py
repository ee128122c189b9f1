import ast
import gc

import numpy as np
from hippocam.sensors.cache import Cache


def test_the_cache_computes_once_and_without_a_folder_every_time(tmp_path):
    for folder, second in ((tmp_path, 1), (None, 2)):
        assert Cache(folder).array("key", lambda: np.array(1)) == 1
        assert Cache(folder).array("key", lambda: np.array(2)) == second


def test_arrays_come_back_in_order_with_their_types_and_shapes(tmp_path):
    arrays = {
        "z": np.zeros((0, 4), np.float32),
        "reply": np.array("two chairs"),
        "a": np.asfortranarray(np.arange(6).reshape(2, 3)),
        "flags": np.array([True, False]),
    }
    Cache(tmp_path).arrays("key", lambda: arrays)
    again = Cache(tmp_path).arrays("key", dict)
    assert list(again) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(again[name], array, strict=True)


def test_a_read_survives_other_code_parsing_python_in_the_midst_of_it(tmp_path):
    """Garbage collection can pass the turn to another thread. Python 3.11 can't then build two syntax trees at once."""
    cache, threshold = Cache(tmp_path), gc.get_threshold()
    cache.array("key", lambda: np.ones((7, 13)))
    gc.callbacks.append(lambda *_: ast.parse("1"))
    gc.set_threshold(1)
    try:
        read = cache.array("key", lambda: np.ones(0))
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.pop()
    assert read.sum() == 91
