// Holds the page's state, and keeps it up with the memory.
import { $, call, clock, counted, make, report } from "./common.js";
import { drawTimeline, showFrame } from "./footage.js";
import { drawInventory, objectCard, wireCorrections } from "./inventory.js";
import { drawMap, drawPlaces } from "./maps.js";

const POLL_MS = 1000;
let memory, answer, found, shownId, latestId, typing, isLost;
let isFollowing = false;

const markedIds = () => new Set((answer?.evidence ?? []).map(({ object_id }) => object_id).filter(Boolean));
const guarded = (work) => (...values) => work(...values).then(() => report(null), report);

async function show(keyframeId, evidence) {
  const frame = await showFrame((shownId = keyframeId), evidence);
  if (frame) drawMap(memory, frame.shown_id, markedIds(), actions);
}

async function changed() {
  await load();
  if (answer) await ask(answer.question);
}

const actions = {
  go: guarded(async (evidence) => {
    isFollowing = false;
    $("stage").scrollIntoView({ block: "nearest" });
    await show(evidence.keyframe_id, evidence);
  }),
  correct: guarded((kind, ids, words) => call("corrections", { kind, ids, words }).then(changed)),
  undo: guarded((id) => call(`corrections/${id}`, undefined, "DELETE").then(changed)),
};

async function load() {
  memory = await call("overview");
  const isEmpty = !memory.keyframes.length;
  $("empty").hidden = !isEmpty;
  document.querySelector("main").hidden = isEmpty;
  $("summary").textContent = [memory.name, clock(memory.length_s), counted(memory.places.length, "place"), counted(memory.objects.length, "object")].join(" · ");
  if (isEmpty) return;
  drawTimeline(memory, answer);
  drawInventory(memory, found, actions);
  // The frame is asked for first, or it would wait behind every place's thumbnail.
  await show(shownId >= memory.keyframes[0][0] ? shownId : memory.places[0].keyframe_id);
  drawPlaces(memory, actions);
}

async function ask(question) {
  $("answer").replaceChildren(make("p", { class: "hint busy" }, "Thinking…"));
  try {
    answer = await call("ask", { question });
  } catch (error) {
    answer = null;
    return $("answer").replaceChildren(make("p", { class: "wrong" }, error.message));
  }
  const cards = answer.evidence.map((item, at) =>
    objectCard(item, `${at + 1} · ${item.object_id ? `no. ${item.object_id}` : clock(item.time_s)}`, actions));
  $("answer").replaceChildren(
    make("p", { class: "said" }, answer.text),
    make("div", { class: "cards" }, cards),
    make("details", {}, make("summary", {}, "How it got there"), make("ol", {}, answer.steps.map((step) => make("li", {}, step)))));
  drawTimeline(memory, answer);
  if (answer.evidence.length && !isFollowing) await show(answer.evidence[0].keyframe_id, answer.evidence[0]);
}

async function poll() {
  try {
    const { version, keyframe_id } = await call("latest");
    // A memory that grows is being watched, so the page follows it until the user looks elsewhere.
    const hasGrown = latestId !== undefined && keyframe_id > latestId;
    if (hasGrown && !$("follow").dataset.used) isFollowing = $("follow").dataset.used = true;
    latestId = keyframe_id;
    if (version !== memory?.version) await load();
    if (hasGrown && isFollowing) await show(latestId);
    if (isLost) report((isLost = null));
  } catch (error) {
    if (!memory) $("summary").textContent = "";
    report((isLost = error));
  }
  setTimeout(poll, document.hidden ? 5 * POLL_MS : POLL_MS);
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  guarded(ask)($("question").value);
};
$("follow").onclick = guarded(async () => {
  isFollowing = true;
  await show(latestId);
});
$("scrub").oninput = () => actions.go({ keyframe_id: (memory.keyframes.findLast(([, time]) => time <= $("scrub").value) ?? memory.keyframes[0])[0] });
$("scrub").onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const next = step && memory.keyframes[memory.keyframes.findLastIndex(([key]) => key <= shownId) + step];
  if (step) event.preventDefault();
  if (next) actions.go({ keyframe_id: next[0] });
};
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(guarded(async () => {
    const words = $("search").value.trim();
    found = words && new Set(await call(`search?q=${encodeURIComponent(words)}`));
    if (words === $("search").value.trim()) drawInventory(memory, found, actions);
  }), 350);
};
wireCorrections(actions);
poll();
