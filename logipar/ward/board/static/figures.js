// Stick figures. A view is drawn HEIGHT units high, and as wide as its shape asks.

import { svgElement } from "./dom.js";

export const HEIGHT = 100;
const HEAD_SHARE = 0.07; // of the body's longer side
const MARGIN_SHARE = 0.12;

export function figureShape(figure) {
  const group = svgElement("g", { class: figure.is_subject ? "person subject" : "person" });
  const lines = figure.lines.map((line) => scaled(line, figure));
  const [left, top, right, bottom] = scaled(figure.box, figure);
  // The joints of someone who is curled up tell little, so their box is always drawn.
  group.append(svgElement("rect", { x: left, y: top, width: right - left, height: bottom - top, rx: 2 }));
  if (!lines.length) return group;
  for (const [x1, y1, x2, y2] of lines) group.append(svgElement("line", { x1, y1, x2, y2 }));
  const [cx, cy] = lines[0]; // the first line runs from the head to the neck
  group.append(svgElement("circle", { cx, cy, r: HEAD_SHARE * Math.max(right - left, bottom - top) }));
  return group;
}

// Fills the SVG with the person whom the alarm is about.
export function drawCloseUp(svg, figures) {
  const subjects = figures.filter((figure) => figure.is_subject);
  const shown = subjects.find((figure) => figure.lines.length) ?? subjects[0] ?? figures[0];
  svg.toggleAttribute("hidden", !shown);
  if (!shown) return;
  const [left, top, right, bottom] = scaled(shown.box, shown);
  const margin = MARGIN_SHARE * Math.max(right - left, bottom - top);
  const viewBox = [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin];
  svg.setAttribute("viewBox", viewBox.join(" "));
  svg.replaceChildren(...figures.filter((figure) => figure.view === shown.view).map(figureShape));
}

function scaled([x1, y1, x2, y2], { aspect }) {
  return [x1 * aspect * HEIGHT, y1 * HEIGHT, x2 * aspect * HEIGHT, y2 * HEIGHT];
}
