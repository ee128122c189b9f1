"""Makes a memory again from its record, with other models or today's method."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..memory.storage.database import Database, is_memory
from ..memory.storage.store import Store
from ..sensors.cache import Cache
from ..sensors.errors import HippocamError
from ..sensors.perception.models import Models
from .agent import Agent
from .ingest.replay import carry_corrections, replay
from .settings import DEFAULT_MODELS, Settings


def rebuild(memory: str | Path, settings: Settings | None = None, models: Models | None = None) -> None:
    """A model that isn't named stays as it is. The old memory stands until the new one is whole."""
    folder, settings = Path(memory).expanduser(), settings or Settings()
    if not is_memory(folder):
        raise HippocamError(f"{folder} is not a memory")
    with closing(Database(folder)) as old, TemporaryDirectory(prefix=".rebuilding-", dir=folder) as scratch:
        old.become_writer()
        facts, store = old.facts(), Store(old)
        kept = {
            role: one
            for role, one in facts.get("models", {}).items()
            if role in DEFAULT_MODELS and not getattr(settings, role)
        }
        models = models or Models(settings.checkpoints(kept), settings.device)
        with closing(Database(Path(scratch))) as new:
            carried = {key: facts[key] for key in ("vocabulary", "disk_mb", "recording") if key in facts}
            # An old object's id must not come to stand for another.
            new.set_facts(
                carried | {"erasures": facts.get("erasures", 0) + 1, "last sighting": store.last_detection_id()}
            )
        with Agent(scratch, settings, models) as agent:
            agent.get_ready()
            with agent.snapshot() as inventory:
                components = inventory.components
            new_ids = replay(store, components)
            carry_corrections(store, components.store, new_ids)
        with closing(Database(Path(scratch))) as new:
            new.sql.backup(old.sql)
        old.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    Cache.remove(folder)
