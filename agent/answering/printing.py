"""Answers, objects and places as text for a terminal or a spreadsheet."""

import csv
import io
from collections import Counter
from pathlib import PurePath

from ...memory.places.scene import Place
from ..answers import Answer, Evidence, Object
from ..inventory.inventory import PRESENT
from ..language.nouns import counted
from ..language.times import clock_text

CSV_COLUMNS = ["id", "name", "detail", "place_id", "confidence", "sightings", "first_seen_s", "map_id"]


def answer(given: Answer, explain: bool = False) -> str:
    steps = [f"  {number}. {step}" for number, step in enumerate(given.steps, 1)] * explain
    return "\n".join([given.text, *(f"  {where(item)}" for item in given.evidence), *steps])


def summary(objects: list[Object], places: list[Place], gaps: list[tuple[str, float, float]]) -> str:
    """Each place with its visits, how each return was recognised, and what is in it."""
    lines = []
    for place in places:
        counts = Counter(one.name for one in objects if one.place_id == place.id).most_common()
        contents = ", ".join(counted(count, name) for name, count in counts)
        lines.append(f"Place {place.id}: {contents or 'no objects'}")
        for visit in place.visits:
            span = f"{clock_text(visit.start_s)} to {clock_text(visit.end_s)}"
            line = f"  visit {visit.id}: {PurePath(visit.source).name}, {span}"
            for revisit in place.revisits:
                if revisit.visit_id == visit.id:
                    line += f", a revisit: {revisit.views} views match visit {revisit.earlier_visit_id}"
            lines.append(line)
    lines += [f"No frames from {name} between {clock_text(start)} and {clock_text(end)}" for name, start, end in gaps]
    return "\n".join(lines)


def objects_table(objects: list[Object]) -> str:
    rows = [["id", "name", "place", "confidence", "sightings", "clearest view"]]
    for one in sorted(objects, key=lambda one: (one.place_id, one.name, one.id)):
        name = one.name if one.detail == one.name else f"{one.name} ({one.detail})"
        name += f", {one.status}" * (one.status != PRESENT)
        rows.append(
            [str(one.id), name, str(one.place_id), f"{one.confidence:.2f}", str(one.sightings), _when(one.evidence)]
        )
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows)


def objects_csv(objects: list[Object]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*CSV_COLUMNS, "source", "time_s", "x0", "y0", "x1", "y1", "x", "y", "z", "status"])
    for one in objects:
        seen = one.evidence
        cells = [*(getattr(one, column) for column in CSV_COLUMNS), seen.source, seen.time_s]
        writer.writerow(map(_inert, [*cells, *(seen.box or ()), *(seen.position or ()), one.status]))
    return text.getvalue().removesuffix("\n")


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def where(item: Evidence) -> str:
    subject = f"object {item.object_id} in " * bool(item.object_id)
    return (
        subject
        + f"place {item.place_id}: " * bool(item.place_id)
        + _when(item)
        + (f", box {list(item.box)}" if item.box else "")
    )


def _when(item: Evidence) -> str:
    return f"{PurePath(item.source).name} at {clock_text(item.time_s)}"
