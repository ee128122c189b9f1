// The graph of places, and the map from above.
import { $, askName, counted, hue, make, percent, thumbnail } from "./common.js";

const COLUMNS = 3;

export function drawPlaces(memory, { go, correct }) {
  const columns = Math.min(COLUMNS, memory.places.length);
  const rows = Math.ceil(memory.places.length / columns);
  // Rows run to and fro, so that places visited in turn lie side by side.
  const cells = new Map(memory.places.map(({ id }, at) => {
    const row = Math.floor(at / columns);
    return [id, [row % 2 ? columns - 1 - (at % columns) : at % columns, row]];
  }));
  const lines = memory.ways.map(({ places, is_cut }) => {
    const [[x1, y1], [x2, y2]] = places.map((id) => cells.get(id)).map(([x, y]) => [percent((x + 0.5) / columns), percent((y + 0.4) / rows)]);
    return make("line", { x1, y1, x2, y2, class: is_cut ? "cut" : "door" });
  });
  const cards = memory.places.map((place) => {
    const [column, row] = cells.get(place.id);
    const visits = memory.visits.filter(({ place_id }) => place_id === place.id);
    const rename = async () => {
      const words = await askName(`Name place ${place.id}`, place.name);
      if (words) correct("name", [place.id], words);
    };
    return make("div", { class: "place", style: { "grid-column": column + 1, "grid-row": row + 1, "--hue": hue(memory, place.id) } },
      make("button", { class: "card", onclick: () => go(place), "aria-label": `Show ${place.name}` }, thumbnail(place)),
      make("button", { class: "link", onclick: rename, title: "Name this room" }, place.name),
      make("small", {}, `place ${place.id} · ${counted(visits.length, "visit")}`));
  });
  $("places").replaceChildren(make("div", { class: "graph", style: { "--columns": columns } }, make("svg", { "aria-hidden": "true" }, lines), cards));
}

export function drawMap(memory, keyframeId, marked, { go }) {
  const gap = ([key]) => Math.abs(key - keyframeId);
  const nearest = memory.maps.map((map) => [map, map.path.reduce((best, step) => (gap(step) < gap(best) ? step : best))]);
  if (!nearest.length) return $("map").replaceChildren(make("p", { class: "hint" }, "There is no map yet."));
  const [map, [, , x, y, dx, dy]] = nearest.reduce((best, pair) => (gap(pair[1]) < gap(best[1]) ? pair : best));
  const objects = memory.objects.filter(({ map_id }) => map_id === map.id).map((one) =>
    [one, ...map.axes.map((axis) => axis.reduce((sum, part, at) => sum + part * one.evidence.position[at], 0))]);
  const points = [...map.path.map((step) => step.slice(2, 4)), ...objects.map((row) => row.slice(1))];
  const [[left, right], [bottom, top]] = [0, 1].map((at) => points.map((point) => point[at])).map((own) => [Math.min(...own), Math.max(...own)]);
  const scale = Math.min(480 / (right - left + 1e-6), 260 / (top - bottom + 1e-6), 400);
  const at = (east, north) => [300 + scale * (east - (left + right) / 2), 160 - scale * (north - (bottom + top) / 2)];
  const placeOf = new Map(memory.visits.map(({ id, place_id }) => [id, place_id]));
  const paths = [...Map.groupBy(map.path, (step) => step[1])].map(([visit, steps]) =>
    make("polyline", { points: steps.map((step) => at(step[2], step[3])).join(" "), stroke: hue(memory, placeOf.get(visit)) }));
  const dots = objects.flatMap(([one, east, north]) => {
    const [cx, cy] = at(east, north);
    const isLabelled = marked.size ? marked.has(one.id) : objects.length <= 24;
    return [
      make("circle", { cx, cy, r: 5, class: marked.has(one.id) ? "marked" : "", onclick: () => go(one.evidence) }, make("title", {}, `${one.detail} ${one.id}`)),
      isLabelled && make("text", { x: cx + 8, y: cy + 4 }, marked.size ? String(one.id) : one.name),
    ];
  });
  const [px, py] = at(x, y);
  const heading = Math.atan2(-dy, dx);
  const eye = [[px, py], ...[-0.5, 0.5].map((side) => [px + 30 * Math.cos(heading + side), py + 30 * Math.sin(heading + side)])];
  const ruler = map.in_metres && [make("line", { x1: 12, y1: 308, x2: 12 + scale, y2: 308, class: "door" }), make("text", { x: 12, y: 300 }, "1 m")];
  $("map").replaceChildren(make("svg", { viewBox: "0 0 600 320", role: "img", "aria-label": "The camera's path and the objects" },
    paths, make("polygon", { points: eye.join(" ") }), dots, ruler));
}
