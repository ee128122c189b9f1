// The chosen frame with its boxes, over the timeline.
import { $, call, clock, hue, make, percent } from "./common.js";

const placed = ([x0, y0, x1, y1]) => ({ left: percent(x0), top: percent(y0), width: percent(x1 - x0), height: percent(y1 - y0) });
let wanted;

export async function showFrame(keyframeId, evidence) {
  const turn = (wanted = {});
  const frame = await call(`keyframes/${keyframeId}${evidence?.box ? `?box=${evidence.box.map((corner) => Math.max(corner, 0))}` : ""}`);
  if (turn !== wanted) return null;
  $("picture").src = `api/keyframes/${frame.shown_id}.jpg`;
  const boxes = frame.boxes.map(({ object_id, name, box }) =>
    make("div", { class: object_id === evidence?.object_id ? "box marked" : "box", style: placed(box) }, make("span", {}, `${name} ${object_id}`)));
  if (evidence?.box && !frame.boxes.some(({ object_id }) => object_id === evidence.object_id)) {
    boxes.push(make("div", { class: "box marked", style: placed(frame.marked) }));
  }
  $("boxes").replaceChildren(...boxes);
  const repeat = frame.shown_id === frame.id ? "" : ", the same as an earlier view";
  $("moment").textContent = `${frame.source.split(/[\\/]/).pop()} at ${clock(frame.time_s)}${repeat}`;
  $("scrub").value = frame.overall_s;
  $("scrub").setAttribute("aria-valuetext", $("moment").textContent);
  return frame;
}

export function drawTimeline(memory, answer) {
  const times = new Map(memory.keyframes);
  const mark = (kind, start, end = start, style = {}) =>
    make("i", { class: kind, style: { left: percent(start / memory.length_s), width: percent((end - start) / memory.length_s), ...style } });
  const first = answer?.evidence[0];
  const offset = first && times.get(first.keyframe_id) - first.time_s;
  $("scrub").max = memory.length_s;
  $("marks").replaceChildren(
    ...memory.visits.map(({ id, place_id, start_s, end_s }) =>
      mark(id === place_id ? "visit" : "visit revisit", start_s, end_s, { "background-color": hue(memory, place_id) })),
    ...memory.surprises.map((key) => mark("surprise", times.get(key))),
    ...(answer?.evidence ?? []).map(({ keyframe_id }) => mark("evidence", times.get(keyframe_id) ?? memory.length_s)),
    ...(Array.isArray(answer?.value) ? [mark("span", answer.value[0] + offset, answer.value[1] + offset)] : []),
  );
}
