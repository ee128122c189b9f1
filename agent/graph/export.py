"""The scene graph as JSON or GraphML."""

import json
import re
from dataclasses import asdict, is_dataclass
from typing import Any

import networkx as nx

from ...sensors.errors import HippocamError
from ..answers import Object

FORMATS = ("json", "graphml")
NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def exported(graph: nx.MultiDiGraph, form: str) -> str:
    """A node's id is its type and number, as in "place 1". An edge's key is also its `relation`."""
    if form not in FORMATS:
        raise HippocamError(f"there is no format {form!r}; try {' or '.join(FORMATS)}")
    nodes = {_name(node): {"type": node[0]} | _plain(fields) for node, fields in graph.nodes(data=True)}
    edges = [
        (_name(start), _name(end), key, {"relation": key} | _plain(fields))
        for start, end, key, fields in graph.edges(keys=True, data=True)
    ]
    if form == "json":
        return json.dumps({
            "directed": True, "multigraph": True, "graph": graph.graph,
            "nodes": [fields | {"id": name} for name, fields in nodes.items()],
            "edges": [{"source": start, "target": end, "key": key} | fields for start, end, key, fields in edges],
        })  # fmt: skip
    flat = nx.MultiDiGraph(**_flat(graph.graph))
    flat.add_nodes_from((name, _flat(fields)) for name, fields in nodes.items())
    # GraphML wants each edge's id to be unique in the file.
    for at, (start, end, _, fields) in enumerate(edges):
        flat.add_edge(start, end, f"e{at}", **_flat(fields))
    return "\n".join(nx.generate_graphml(flat))


def _name(node: tuple[str, int]) -> str:
    return f"{node[0]} {node[1]}"


def _plain(fields: dict[str, Any]) -> dict[str, Any]:
    """Records are spread into their fields, and what doesn't apply is left out."""
    plain = {}
    for key, value in fields.items():
        if isinstance(value, Object):
            plain |= value.to_json()
        else:
            plain |= asdict(value) if is_dataclass(value) and not isinstance(value, type) else {key: value}
    return {key: value for key, value in plain.items() if value is not None and key != "id"}


def _flat(fields: dict[str, Any]) -> dict[str, Any]:
    """GraphML has no lists, so they are JSON in a string."""
    texts = {key: json.dumps(value) if isinstance(value, list | dict) else value for key, value in fields.items()}
    return {key: NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value for key, value in texts.items()}
