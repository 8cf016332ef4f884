// Builds and updates elements. Text only ever goes in as text.

const SVG = "http://www.w3.org/2000/svg";
const TOAST_MS = 8000;
const DOUBLE_TAP_MS = 800;
let toastTimer;
let tapTimer;

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.className = className;
  return made;
}

export function svgElement(tag, attributes = {}) {
  const made = document.createElementNS(SVG, tag);
  setAttributes(made, attributes);
  return made;
}

export function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
}

export function fromTemplate(id) {
  return byId(id).content.firstElementChild.cloneNode(true);
}

// Unchanged text is left alone, or a screen reader would repeat it.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Keeps one child for each room. A child lives on between updates, and with it the focus and anything typed.
export function showEach(parent, rooms, create, update) {
  const children = new Map([...parent.children].map((child) => [child.dataset.room, child]));
  for (const [name, child] of children) {
    if (!rooms.some((room) => room.name === name)) child.remove();
  }
  for (const room of rooms) {
    const child = children.get(room.name) ?? parent.appendChild(create(room));
    child.dataset.room = room.name;
    update(child, room);
  }
}

export function toast(text, { isProblem = false } = {}) {
  const shown = byId("toast");
  shown.hidden = false;
  shown.className = isProblem ? "problem" : "";
  shown.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (shown.hidden = true), TOAST_MS);
}

// For when something has just come or gone under a finger. Keys go on working.
export function ignoreTapsBriefly() {
  document.body.classList.add("ignores-taps");
  clearTimeout(tapTimer);
  tapTimer = setTimeout(() => document.body.classList.remove("ignores-taps"), DOUBLE_TAP_MS);
}
