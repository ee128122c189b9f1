import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hippocam.sensors.data.boxes import iou
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.perception.models import Models
from hippocam.sensors.runtime.base import Blueprint
from hippocam.sensors.runtime.batching import Batcher
from hippocam.sensors.runtime.checkpoints import Checkpoint
from hippocam.sensors.runtime.selection import choose_runtime
from media import demo_frames


def test_an_unknown_device_is_refused():
    with pytest.raises(HippocamError, match="abacus"):
        choose_runtime("abacus")


def test_openvino_and_nncf_start_without_their_telemetry():
    program = (
        "import sys, hippocam.sensors.runtime.compiling, nncf.telemetry, openvino.tools.ovc.telemetry_utils as ov;"
        "print(ov.tm.__name__, type(nncf.telemetry.telemetry).__module__, 'openvino_telemetry' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], text=True).split()[-3:]
    assert said == ["openvino.tools.ovc.telemetry_stub", "unittest.mock", "False"]


def test_a_conversion_that_fails_is_named_by_its_first_error(monkeypatch):
    said = "Traceback:\nAttributeError: no trace\n\nTraceback:\nRuntimeError: couldn't trace\nSee the tutorial."
    runtime = choose_runtime("cpu")
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 1, "", said))
    with pytest.raises(HippocamError, match=r"^can't prepare the models: AttributeError: no trace$"):
        runtime.prepare([Blueprint(demo_frames, Checkpoint("fake", "never prepared", Path()))])


def test_what_queues_up_is_run_together_by_shape_and_each_gets_its_own_back():
    sizes, busy, hold = [], threading.Event(), threading.Event()

    def run(batch):
        busy.set()
        hold.wait()
        sizes.append(len(batch))
        return [batch * 2]

    batcher, batches = Batcher(run), [np.full((1, 2 + number // 4), number) for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        results = [pool.submit(batcher, batches[0])]
        busy.wait()
        results += [pool.submit(batcher, batch) for batch in batches[1:]]
        while len(batcher._arrivals) < 5:
            time.sleep(0.001)
        hold.set()
    assert sorted(sizes) == [1, 2, 3]
    assert all(np.array_equal(result.result()[0], batch * 2) for result, batch in zip(results, batches))


@pytest.fixture(scope="module")
def compiled(models):
    """Without the cache of outputs, which would hide a change to the runtime."""
    return Models(models.checkpoints, "cpu")


@pytest.mark.models
@pytest.mark.parametrize("window", [np.s_[:], np.s_[60:420], np.s_[:, 140:500]])
def test_the_compiled_networks_agree_with_torch_on_any_shape(compiled, exact, window):
    rgb = np.ascontiguousarray(demo_frames(7.3, 7.4)[0][0][window])
    quick, true = compiled.look(rgb), exact.look(rgb)
    sure = true.labelled_boxes.boxes[true.labelled_boxes.scores > 0.95]
    assert len(sure) > 1 and iou(sure[:, None], quick.labelled_boxes.boxes[None]).max(1).min() > 0.8
    assert min(quick.place @ true.place, quick.moment() @ true.moment()) > 0.99
    assert (quick.describe(sure) * true.describe(sure)).sum(1).min() > 0.98
    queries = compiled.embed_texts("spotter", [f"a photo of a {noun}." for noun in ("chair", "table", "vase")])
    assert np.allclose(*((look.patch_boxes.class_embeddings @ queries.T).max(0) for look in (quick, true)), atol=0.4)


@pytest.mark.models
def test_a_batch_gives_what_its_pictures_give_alone(exact):
    pictures = np.array([rgb[:224, :224] for rgb, _ in demo_frames(7, 8)[::8]])
    for name in ("appearance", "detector", "spotter", "image_text"):
        runner = exact.model(name).runner(exact.model(name).networks[0])
        together, alone = runner.run(pictures), runner.run(pictures[1:])
        assert all(np.allclose(both[1:], one, atol=0.02) for both, one in zip(together, alone))
