"""Makes a memory again from its record, with other models or today's method."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..memory.storage.database import SCRATCH_PREFIX, Database, is_memory
from ..memory.storage.erasure import PASSED_OVER
from ..memory.storage.store import Store
from ..sensors.cache import Cache
from ..sensors.errors import HippocamError
from ..sensors.perception.models import Models
from .agent import Agent
from .forgetting import UNWIPED, finish_wiping
from .ingest.anchors import anchors_for_rebuild, carry
from .ingest.replay import replay
from .settings import DEFAULT_MODELS, Settings


def rebuild(memory: str | Path, settings: Settings | None = None, models: Models | None = None) -> None:
    """A model that isn't named stays as it is. The old memory stands until the new one is whole."""
    folder, settings = Path(memory).expanduser(), settings or Settings()
    if not is_memory(folder):
        raise HippocamError(f"{folder} is not a memory")
    with closing(Database(folder)) as old:
        old.become_writer()
        with old.faults(), TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder) as scratch:
            _build(Store(old), Path(scratch), settings, models)
            with closing(Database(Path(scratch))) as new:
                new.set_facts({key: old.fact(key) for key in (UNWIPED, PASSED_OVER)})
                new.sql.backup(old.sql)
        old.checkpoint()
        Cache.remove(folder)
        finish_wiping(old)


def _build(old: Store, folder: Path, settings: Settings, models: Models | None) -> None:
    facts = old.database.facts()
    kept = {
        role: one
        for role, one in facts.get("models", {}).items()
        if role in DEFAULT_MODELS and not getattr(settings, role)
    }
    models = models or Models(settings.checkpoints(kept), settings.device)
    with closing(Database(folder)) as new:
        carried = {key: facts.get(key) for key in ("vocabulary", "disk_mb", "recording")}
        # An old object's id must not come to stand for another.
        new.set_facts(carried | {"erasures": facts.get("erasures", 0) + 1, "last sighting": old.last_detection_id()})
    with Agent(folder, settings, models) as agent:
        agent.get_ready()
        with agent.snapshot() as inventory:
            components = inventory.components
        new_ids = replay(old, components)
        with agent.records():
            carry(anchors_for_rebuild(old, new_ids), components)
