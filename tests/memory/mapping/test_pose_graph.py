import numpy as np
from geometry import circling
from hippocam.memory.mapping.pose_graph import Edge, optimise


def test_closing_a_loop_takes_out_drift_in_scale():
    truth = circling(40)
    steps = np.linalg.inv(truth[:-1]) @ truth[1:] @ np.diag([1.01, 1.01, 1.01, 1])
    drifted = [truth[0]]
    for step in steps:
        drifted.append(drifted[-1] @ step)
    edges = [Edge(number, number + 1, step, 3.0, 1.0, False) for number, step in enumerate(steps)]
    edges += [Edge(first, 39, np.linalg.inv(truth[first]) @ truth[39], 3.0, 1.0, True) for first in (0, 1)]
    closed = np.array(list(optimise(dict(enumerate(drifted)), edges).values()))
    assert np.abs(np.array(drifted) - truth)[:, :3, 3].max() > 1
    assert np.abs(closed - truth)[:, :3, 3].max() < 0.15
