// What every part of the page uses. Text only ever reaches the page as text nodes.

export const $ = (id) => document.getElementById(id);

const SHAPES = new Set(["svg", "circle", "line", "polyline", "polygon", "text", "title"]);

export function make(tag, { style = {}, ...attributes } = {}, ...children) {
  const node = SHAPES.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export async function call(path, body, method = body ? "POST" : "GET") {
  const response = await fetch(`api/${path}`, { method, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The viewer's server isn't answering. Is hippocam still running?");
  });
  const reply = await response.json().catch(() => ({ error: `The server failed with status ${response.status}.` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export function report(error) {
  $("fault").hidden = !error;
  $("fault").textContent = error?.message ?? "";
}

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
export const percent = (share) => `${100 * share}%`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const hue = (memory, placeId) => `hsl(${185 + 137.5 * memory.places.findIndex(({ id }) => id === placeId)} 52% 46%)`;

export function thumbnail({ keyframe_id, box }) {
  const part = box ? `box=${box.map((corner) => Math.max(corner, 0))}` : "small";
  return make("img", { loading: "lazy", alt: "", src: `api/keyframes/${keyframe_id}.jpg?${part}` });
}

// Resolves to the form's data, or to null if it was cancelled.
export function prompt(title, ...fields) {
  const dialog = $("dialog");
  $("dialog-title").textContent = title;
  $("dialog-body").replaceChildren(...fields);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? new FormData(dialog.firstElementChild) : null)));
}

export async function askName(title, value) {
  return (await prompt(title, make("input", { name: "words", value, maxlength: 80, required: "", "aria-label": "Name" })))?.get("words");
}
