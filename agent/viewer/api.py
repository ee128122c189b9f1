"""The viewer's JSON API. docs/viewer.md describes each call."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ...memory.storage.records import Keyframe
from ...sensors.data.images import crop, resized, to_jpeg
from ...sensors.errors import HippocamError
from ..agent import Agent
from ..answering import printing
from ..inventory.inventory import Inventory
from ..inventory.naming import BELIEVED
from ..language.nouns import singular
from ..language.wording import Wording
from .overview import overview
from .report import html_report

THUMBNAIL_PX = 200
# While the memory grows, the overview is derived again for at most this share of the time.
SHARE_OF_TIME, SOONEST_S = 0.04, 2.0


class Api:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._shown: Inventory | None = None
        self._overview: dict[str, Any] = {}
        self._version, self._fresh_until = 0, 0.0

    def routes(self) -> list[Route]:
        return [
            Route("/api/overview", lambda _: JSONResponse(self.current())),
            Route("/api/latest", self._latest),
            Route("/api/ask", self._posted(self._ask), methods=["POST"]),
            Route("/api/search", self._search),
            Route("/api/keyframes/{id:int}.jpg", self._picture),
            Route("/api/keyframes/{id:int}", self._keyframe),
            Route("/api/objects.csv", self._csv),
            Route("/api/objects.html", self._html),
            Route("/api/objects/{id:int}", self._detections),
            Route("/api/corrections", self._posted(self._correct), methods=["POST"]),
            Route("/api/corrections/{id:int}", self._undo, methods=["DELETE"]),
        ]

    def current(self) -> dict[str, Any]:
        if (started := time.monotonic()) >= self._fresh_until:
            with self._agent.snapshot() as inventory:
                if inventory is not self._shown:
                    self._version, self._shown = self._version + 1, inventory
                    self._overview = overview(inventory, self._agent.conversation.graph(inventory).places)
                    self._overview["version"] = self._version
            self._fresh_until = time.monotonic() + max(SOONEST_S, (time.monotonic() - started) / SHARE_OF_TIME)
        return self._overview

    def _latest(self, _: Request) -> Response:
        version = self.current()["version"]
        with self._agent.records() as store:
            return JSONResponse({"version": version, "keyframe_id": store.last_keyframe_id()})

    def _ask(self, body: dict[str, Any]) -> Any:
        return self._agent.ask(_field(body, "question", str), _field(body, "at", int | float | None)).to_json()

    def _search(self, request: Request) -> Response:
        """By name or room, and failing that by what the words mean."""
        words = Wording.of(request.query_params.get("q", "")).text
        objects, rooms = self.current()["objects"], {one["id"]: one["name"] for one in self._overview["places"]}
        ids = [
            one["id"]
            for one in objects
            if words in f"{one['name']} {one['detail']} {rooms[one['place_id']]}".casefold()
        ]
        with self._agent.snapshot() as inventory:
            noun = singular(words, inventory.vocabulary.meanings)
            if words and (not ids or noun in inventory.vocabulary.meanings):
                ids += [
                    one.instance.id for one in inventory.candidates(noun, look_again=False) if one.belief > BELIEVED
                ]
        return JSONResponse(sorted(set(ids)))

    def _keyframe(self, request: Request) -> Response:
        self.current()
        listed = self._shown.object_of_detection if self._shown else {}
        with self._agent.records() as store:
            keyframe = store.keyframe(self._keyframe_id(request))
            source = store.sources()[keyframe.source_id]
            detections = [one for one in store.detections([keyframe.retraces or keyframe.id]) if one.id in listed]
            # Boxes belong to the picture that was looked at, which for a repeat is the earlier one.
            shown_id = keyframe.retraces or keyframe.id
        size = np.tile([keyframe.width, keyframe.height], 2)
        marked = (_box(request, keyframe) / size).round(4).tolist() if "box" in request.query_params else None
        return JSONResponse({
            "id": keyframe.id, "shown_id": shown_id, "source": source.name, "time_s": keyframe.time_s,
            "overall_s": source.overall_s(keyframe.time_s), "marked": marked,
            "boxes": [
                {"object_id": listed[one.id].id, "name": listed[one.id].name, "box": (one.box / size).round(4).tolist()}
                for one in detections
            ],
        })  # fmt: skip

    def _picture(self, request: Request) -> Response:
        query = request.query_params
        with self._agent.records() as store:
            keyframe = store.keyframe(self._keyframe_id(request))
            if "box" not in query and "small" not in query:
                return Response(store.jpeg(keyframe.id), media_type="image/jpeg")
            rgb = store.image(keyframe.id)
        if "box" in query and not (rgb := crop(rgb, _box(request, keyframe))).size:
            raise HippocamError("that box is outside the picture")
        return Response(thumbnail_jpeg(rgb), media_type="image/jpeg")

    def _detections(self, request: Request) -> Response:
        with self._agent.snapshot() as inventory:
            if (
                instance := next((one for one in inventory.objects if one.id == request.path_params["id"]), None)
            ) is None:
                raise HippocamError(f"there is no object {request.path_params['id']}")
            detections = map(inventory.detection, sorted(instance.detection_ids))
            return JSONResponse(
                [{"id": one.id} | inventory.evidence_at(one.keyframe_id, one.box).to_json() for one in detections]
            )

    def _csv(self, _: Request) -> Response:
        return _download(printing.objects_csv(self._agent.objects()) + "\n", "objects.csv", "text/csv")

    def _html(self, _: Request) -> Response:
        rooms = {one["id"]: one["name"] for one in self.current()["places"]}
        return _download(html_report(self._agent.objects(), rooms, thumbnail_jpeg), "objects.html", "text/html")

    def _correct(self, body: dict[str, Any]) -> Any:
        ids = _field(body, "ids", list)
        if not all(isinstance(one, int) for one in ids):
            raise HippocamError("ids must be whole numbers")
        made = self._agent.correct(_field(body, "kind", str), ids, _field(body, "words", str | None))
        self._fresh_until = 0.0
        return {"id": made}

    def _undo(self, request: Request) -> Response:
        self._agent.undo(min(request.path_params["id"], 2**62))
        self._fresh_until = 0.0
        return JSONResponse({})

    def _keyframe_id(self, request: Request) -> int:
        with self._agent.records() as store:
            if not store.has_vector("moment", min(request.path_params["id"], 2**62)):
                raise HippocamError(f"there is no keyframe {request.path_params['id']}")
        return request.path_params["id"]

    @staticmethod
    def _posted(handle: Callable[[dict[str, Any]], Any]) -> Callable[[Request], Any]:
        async def endpoint(request: Request) -> Response:
            try:
                body = await request.json()
            except (ValueError, RecursionError):
                body = None
            if not isinstance(body, dict):
                raise HippocamError("the request must be one JSON object")
            return JSONResponse(await run_in_threadpool(handle, body))

        return endpoint


def thumbnail_jpeg(rgb: np.ndarray) -> bytes:
    shrink = max(max(rgb.shape[:2]) / THUMBNAIL_PX, 1)
    return to_jpeg(resized(rgb, *(max(round(side / shrink), 1) for side in rgb.shape[1::-1])), 80)


def _field(body: dict[str, Any], name: str, kind: Any) -> Any:
    if not isinstance(body.get(name), kind):
        raise HippocamError(f"{name} is missing, or of the wrong type")
    return body.get(name)


def _download(text: str, name: str, media_type: str) -> Response:
    return Response(text, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _box(request: Request, keyframe: Keyframe) -> np.ndarray:
    """An evidence's box, in the pixels of the stored picture."""
    corners = request.query_params["box"].split(",")
    if len(corners) != 4 or not all(corner.isdecimal() and len(corner) < 7 for corner in corners):
        raise HippocamError("a box is four whole numbers: x0,y0,x1,y1")
    return keyframe.picture_box(np.array(corners, float))
