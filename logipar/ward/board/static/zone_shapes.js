// Draws zones, and moves a zone or a corner by pointer or by arrow keys. It changes the zones' points in place.

import { setAttributes, svgElement } from "./dom.js";
import { HEIGHT } from "./figures.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01;
const LARGE_STEP = 0.05;
const CORNER_RADIUS = 1.8;
const NAMES = { bed: "Bed", seat: "Seat", ignore: "Ignored" };

export class ZoneShapes {
  selected = { zone: null, corner: null }; // a corner of null is the whole zone
  #layer = svgElement("g");
  #shapes = [];
  #width = HEIGHT;
  #onChange;

  constructor(canvas, onChange) {
    canvas.append(this.#layer);
    this.#onChange = onChange;
  }

  setAspect(aspect) {
    this.#width = aspect * HEIGHT;
    this.#place();
  }

  draw(zones, selected) {
    this.#shapes = zones.map((zone) => this.#createShape(zone));
    this.#layer.replaceChildren(...this.#shapes.map((shape) => shape.group));
    this.selected = selected;
    this.#place();
    const shape = this.#shapes.find(({ zone }) => zone === selected.zone);
    (shape?.corners[selected.corner] ?? shape?.polygon)?.focus();
  }

  #createShape(zone) {
    const group = svgElement("g", { class: `zone ${zone.kind}` });
    const polygon = this.#createHandle("polygon", zone, null);
    const corners = zone.points.map((_, corner) => this.#createHandle("circle", zone, corner));
    const title = svgElement("text");
    title.textContent = NAMES[zone.kind];
    group.append(polygon, title, ...corners);
    return { zone, group, polygon, corners, title };
  }

  #createHandle(tag, zone, corner) {
    const handle = svgElement(tag, { tabindex: 0, role: "application", "aria-describedby": "zones-help" });
    const movedPoints = () => (corner === null ? zone.points : [zone.points[corner]]);
    handle.addEventListener("focus", () => {
      this.selected = { zone, corner };
      this.#changed();
    });
    handle.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const step = event.shiftKey ? LARGE_STEP : STEP;
      this.#move(movedPoints(), ...ARROWS[event.key].map((direction) => direction * step));
    });
    // Browsers heed no `touch-action` on a shape within an SVG.
    handle.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    let grip = null; // from the first moved point to the pointer
    handle.addEventListener("pointerdown", (event) => {
      handle.focus({ preventScroll: true });
      handle.setPointerCapture(event.pointerId);
      grip = this.#offset(movedPoints()[0], event);
    });
    handle.addEventListener("pointermove", (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const [x, y] = this.#offset(movedPoints()[0], event);
      this.#move(movedPoints(), x - grip[0], y - grip[1]);
    });
    return handle;
  }

  #offset([x, y], event) {
    const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#layer.getScreenCTM().inverse());
    return [pointer.x / this.#width - x, pointer.y / HEIGHT - y];
  }

  // Together, and no further than the picture's edge.
  #move(points, ...shift) {
    shift.forEach((wanted, axis) => {
      const shares = points.map((point) => point[axis]);
      const allowed = Math.min(Math.max(wanted, -Math.min(...shares)), 1 - Math.max(...shares));
      for (const point of points) point[axis] = Math.round((point[axis] + allowed) * 1000) / 1000;
    });
    this.#changed();
  }

  #changed() {
    this.#place();
    this.#onChange();
  }

  #place() {
    for (const { zone, group, polygon, corners, title } of this.#shapes) {
      const places = zone.points.map(([x, y]) => [x * this.#width, y * HEIGHT]);
      const middle = (axis) => places.reduce((sum, place) => sum + place[axis], 0) / places.length;
      const isSelected = zone === this.selected.zone;
      group.classList.toggle("selected", isSelected);
      setAttributes(polygon, { points: places.join(" "), "aria-label": `${NAMES[zone.kind]} zone` });
      setAttributes(title, { x: middle(0), y: middle(1) });
      corners.forEach((handle, corner) => {
        const [across, down] = zone.points[corner].map((share) => Math.round(share * 100));
        const label = `${NAMES[zone.kind]} corner ${corner + 1}: ${across}% across, ${down}% down`;
        setAttributes(handle, { cx: places[corner][0], cy: places[corner][1], r: CORNER_RADIUS, "aria-label": label });
        handle.classList.toggle("selected", isSelected && corner === this.selected.corner);
      });
    }
  }
}
