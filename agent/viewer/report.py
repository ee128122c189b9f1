"""The inventory as one HTML file, with its pictures inside it."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from html import escape
from itertools import groupby

import numpy as np

from ..answering.printing import where
from ..answers import Object

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Inventory</title>
<style>
body {{ font: 15px system-ui, sans-serif; margin: 2rem; color: #1c2430 }}
section {{ display: flex; flex-wrap: wrap; gap: 1rem }}
figure {{ margin: 0; width: 10rem; break-inside: avoid; overflow-wrap: anywhere }}
img {{ width: 10rem; height: 10rem; object-fit: contain; background: #eef1f5; border-radius: 6px }}
small {{ color: #566173 }}
</style>
<h1>Inventory: {count} objects</h1>
{rooms}
</html>
"""


def html_report(objects: list[Object], rooms: Mapping[int, str], thumbnail: Callable[[np.ndarray], bytes]) -> str:
    parts = []
    for place_id, own in groupby(sorted(objects, key=lambda one: (one.place_id, one.name)), lambda one: one.place_id):
        figures = (
            f'<figure><img alt="" src="data:image/jpeg;base64,{b64encode(thumbnail(one.evidence.image)).decode()}">'
            f"<figcaption>{escape(one.detail)}<br><small>{escape(where(one.evidence))}; {one.status}</small>"
            "</figcaption></figure>"
            for one in own
        )
        parts.append(
            f"<h2>{escape(rooms.get(place_id, ''))} (place {place_id})</h2><section>{''.join(figures)}</section>"
        )
    return PAGE.format(count=len(objects), rooms="\n".join(parts))
