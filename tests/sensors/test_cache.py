import numpy as np
from hippocam.sensors.cache import Cache


def test_the_cache_computes_once_and_without_a_folder_every_time(tmp_path):
    for folder, second in ((tmp_path, 1), (None, 2)):
        assert Cache(folder).array("key", lambda: np.array(1)) == 1
        assert Cache(folder).array("key", lambda: np.array(2)) == second
