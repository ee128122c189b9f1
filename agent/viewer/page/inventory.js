// The objects by place and name, and the corrections that can be made to them.
import { $, askName, call, clock, hue, make, prompt, report, thumbnail } from "./common.js";

const DONE = { name: "Named a room", separate: "Separated a visit", rename: "Renamed an object", merge: "Merged", split: "Split", dismiss: "Dismissed" };
const chosen = new Set();

function showActions() {
  $("actions").hidden = !chosen.size;
  $("chosen").textContent = `${chosen.size} selected`;
  $("merge").disabled = chosen.size < 2;
  for (const name of ["rename", "split", "dismiss"]) $(name).disabled = chosen.size !== 1;
}

export function objectCard(evidence, label, { go }) {
  const id = evidence.object_id;
  const toggle = ({ target }) => {
    chosen[target.checked ? "add" : "delete"](id);
    for (const box of document.querySelectorAll(`input[data-object="${id}"]`)) box.checked = target.checked;
    showActions();
  };
  return make("div", { class: "object" },
    make("button", { class: "card", onclick: () => go(evidence) }, thumbnail(evidence), make("span", {}, label)),
    id && make("input", { type: "checkbox", "data-object": id, checked: chosen.has(id), onchange: toggle, "aria-label": `Select object ${id}` }));
}

export function drawInventory(memory, found, actions) {
  const objects = memory.objects.filter(({ id }) => !found || found.has(id)).sort((one, other) => one.name.localeCompare(other.name));
  const byPlace = Map.groupBy(objects, ({ place_id }) => place_id);
  const groups = memory.places.filter(({ id }) => byPlace.has(id)).map((place) => {
    const own = byPlace.get(place.id);
    const tally = [...Map.groupBy(own, ({ name }) => name)].map(([name, { length }]) => `${name} ×${length}`).join(", ");
    const cards = make("div", { class: "cards" });
    const label = ({ detail, id, status }) => `${detail} ${id}${status === "present" ? "" : `, ${status}`}`;
    // A large memory has thousands of pictures, so a room's are made only when it is opened.
    const fill = () => cards.firstChild || cards.append(...own.map((one) => objectCard(one.evidence, label(one), actions)));
    const open = objects.length <= 150;
    if (open) fill();
    const separate = memory.visits.filter(({ id, place_id }) => place_id === place.id && id !== place.id).slice(-5).map(({ id, start_s }) =>
      make("button", { class: "link", onclick: () => actions.correct("separate", [id]) }, `The visit at ${clock(start_s)} was another room`));
    return make("details", { open, ontoggle: fill, style: { "--hue": hue(memory, place.id) } },
      make("summary", {}, make("b", {}, place.name), " ", make("small", {}, tally)), cards, make("p", { class: "row" }, separate));
  });
  $("objects").replaceChildren(...(groups.length ? groups : [make("p", { class: "hint" }, found ? "Nothing matches." : "No objects yet.")]));
  $("corrections").replaceChildren(...memory.corrections.map(({ id, kind, words }) =>
    make("li", {}, `${DONE[kind]}${words ? `: ${words}` : ""} `, make("button", { class: "link", onclick: () => actions.undo(id) }, "Undo"))));
}

export function wireCorrections({ correct }) {
  const clear = () => {
    chosen.clear();
    for (const box of document.querySelectorAll("input[data-object]")) box.checked = false;
    showActions();
  };
  const finish = (kind, more = [], words = null) => {
    correct(kind, [...chosen, ...more], words);
    clear();
  };
  $("clear").onclick = clear;
  $("merge").onclick = () => finish("merge");
  $("dismiss").onclick = () => finish("dismiss");
  $("rename").onclick = async () => {
    const words = await askName("What is it?", "");
    if (words) finish("rename", [], words);
  };
  $("split").onclick = () => call(`objects/${[...chosen][0]}`).then(async (sightings) => {
    const choices = sightings.map((one) => make("label", { class: "object card" }, thumbnail(one), make("input", { type: "checkbox", name: "id", value: one.id }), make("span", {}, clock(one.time_s))));
    const form = await prompt("Tick the views that show another object", make("div", { class: "cards" }, choices));
    if (form) finish("split", form.getAll("id").map(Number));
  }).catch(report);
}
