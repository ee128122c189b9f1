import io
from contextlib import closing

import numpy as np
import pytest
from hippocam.agent.ingest.recorder import Feed
from hippocam.memory.storage.database import Database
from hippocam.memory.storage.packing import unpack
from hippocam.memory.storage.store import Store
from hippocam.memory.storage.vectors import VectorIndex
from hippocam.sensors.arrays import to_npy
from hippocam.sensors.errors import HippocamError
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays


@pytest.fixture
def writer(tmp_path):
    with closing(Database(tmp_path)) as database:
        database.become_writer()
        yield Store(database)


def test_vectors_are_found_again_after_reopening(writer, tmp_path):
    assert VectorIndex(writer, "moment").search(np.ones(3), 5) == []
    for owner_id, vector in zip((7, 3, 9), np.eye(3)):
        VectorIndex(writer, "moment").add(owner_id, vector)
    with closing(Database(tmp_path)) as reader:
        assert [key for key, _ in VectorIndex(Store(reader), "moment").search(np.array([0.1, 0.9, 0.4]), 2)] == [3, 9]


def test_a_failed_transaction_leaves_nothing(writer):
    with pytest.raises(KeyboardInterrupt), writer.database.transaction():
        writer.add_source(Feed(), 0)
        raise KeyboardInterrupt
    assert writer.sources() == {}


def test_a_second_writer_is_refused(writer, tmp_path):
    with closing(Database(tmp_path)) as second, pytest.raises(HippocamError, match="another watcher"):
        second.become_writer()


def test_derived_values_are_kept_until_their_basis_changes_and_readers_store_none(writer, tmp_path):
    assert writer.derived("slot", 1, lambda: "first") == "first"
    with closing(Database(tmp_path)) as database:
        assert Store(database).derived("slot", 1, lambda: "unwanted") == "first"
        assert Store(database).derived("slot", 2, lambda: "second") == "second"
        assert Store(database).derived("slot", 1, lambda: "unwanted") == "first"


@given(arrays(st.sampled_from(["f2", "f4", "i2", "?"]), array_shapes(min_dims=1, min_side=0)))
def test_packed_arrays_are_in_numpys_own_format(array):
    saved = io.BytesIO()
    np.save(saved, np.asfortranarray(array))
    for again in (unpack(to_npy(array.T)).T, np.load(io.BytesIO(to_npy(array))), unpack(saved.getvalue())):
        np.testing.assert_array_equal(again, array, strict=True)
