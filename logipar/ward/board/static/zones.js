// Edits a room's zones: loads them, adds and removes zones and corners, and saves them.

import { Backdrop } from "./backdrop.js";
import { byId, setText, toast } from "./dom.js";
import { get, post, roomPath } from "./requests.js";
import { ZoneShapes } from "./zone_shapes.js";

const NEW_ZONE = [[0.35, 0.35], [0.65, 0.35], [0.65, 0.65], [0.35, 0.65]];
const MIN_CORNERS = 3;

export class ZoneEditor {
  #room = null;
  #zones = []; // of all the room's views
  #saved = null; // null until they are loaded
  #mayManage = false;
  #isSaving = false;
  #shapes = new ZoneShapes(byId("zones-canvas"), () => this.#showState());
  #backdrop = new Backdrop(byId("zones-canvas"), byId("zones-picture"), (aspect) => this.#shapes.setAspect(aspect));

  constructor() {
    const onClick = (id, action) => byId(id).addEventListener("click", action);
    for (const button of document.querySelectorAll("[data-add]")) {
      button.addEventListener("click", () => this.#addZone(button.dataset.add));
    }
    onClick("add-corner", () => this.#addCorner());
    onClick("remove-corner", () => this.#removeCorner());
    onClick("remove-zone", () => this.#removeZone());
    onClick("save-zones", () => this.#save());
    onClick("discard-zones", () => this.#load());
    window.addEventListener("beforeunload", (event) => {
      if (this.#isChanged()) event.preventDefault();
    });
    byId("zones-view").addEventListener("change", () => this.#showView());
    byId("zones-canvas").addEventListener("keydown", (event) => {
      if (event.key === "+") this.#addCorner();
      if (event.key !== "Delete" && event.key !== "Backspace") return;
      if (this.#shapes.selected.corner === null) this.#removeZone();
      else this.#removeCorner();
    });
  }

  turnTo(room, { allowsPictures, mayManage }) {
    this.#mayManage = mayManage;
    if (this.#isChanged()) toast(`The changes to the zones of ${this.#room.name} were not saved.`, { isProblem: true });
    this.#room = room?.views.length ? room : null;
    this.#saved = null;
    this.#zones = [];
    this.#backdrop.stop();
    this.#backdrop.allowsPictures = allowsPictures;
    byId("zones").hidden = !this.#room;
    if (!this.#room) return;
    byId("zones-no-picture").hidden = allowsPictures;
    byId("zones-view").replaceChildren(...room.views.map((view) => new Option(view, view)));
    this.#showView();
    this.#load();
  }

  get #view() {
    return byId("zones-view").value;
  }

  #isChanged() {
    return this.#saved !== null && JSON.stringify(this.#zones) !== JSON.stringify(this.#saved.zones);
  }

  async #load() {
    const room = this.#room;
    try {
      this.#adopt(room, await get(roomPath(room.name, "zones")));
    } catch (problem) {
      toast(`The zones could not be read. ${problem.message}`, { isProblem: true });
    }
  }

  async #save() {
    if (this.#isSaving) return;
    const room = this.#room;
    const drawing = { zones: this.#zones, began_from: this.#saved.zones };
    this.#isSaving = true;
    try {
      this.#adopt(room, await post(roomPath(room.name, "zones"), drawing));
      toast(`The zones of ${room.name} are saved, and in use.`);
    } catch (problem) {
      toast(`The zones were not saved. ${problem.message}`, { isProblem: true });
    }
    this.#isSaving = false;
  }

  #adopt(room, saved) {
    if (room !== this.#room) return;
    this.#saved = saved;
    this.#zones = structuredClone(saved.zones);
    this.#draw();
  }

  #showView() {
    this.#backdrop.follow(this.#room.name, this.#view);
    this.#draw();
  }

  #draw(zone = null, corner = null) {
    const zonesOfView = this.#zones.filter(({ view }) => view === null || view === this.#view);
    this.#shapes.draw(zonesOfView, { zone, corner });
    this.#showState();
  }

  #showState() {
    const { zone, corner } = this.#shapes.selected;
    const locked = this.#mayManage ? this.#saved?.locked : "Your sign-in may not change zones.";
    const isOpen = Boolean(this.#saved) && !locked;
    byId("zones-canvas").parentElement.inert = !isOpen;
    for (const button of document.querySelectorAll("[data-add], #save-zones, #discard-zones")) button.disabled = !isOpen;
    byId("add-corner").disabled = !zone;
    byId("remove-zone").disabled = !zone;
    byId("remove-corner").disabled = corner === null || zone.points.length <= MIN_CORNERS;
    setText(byId("zones-state"), locked || (this.#isChanged() ? "Not saved yet" : ""));
  }

  #addZone(kind) {
    const zone = { kind, points: structuredClone(NEW_ZONE), view: this.#view };
    this.#zones.push(zone);
    this.#draw(zone);
  }

  #removeZone() {
    this.#zones = this.#zones.filter((zone) => zone !== this.#shapes.selected.zone);
    this.#draw();
    document.querySelector("[data-add]").focus();
  }

  #addCorner() {
    const { zone, corner } = this.#shapes.selected;
    const before = corner ?? 0;
    const [x1, y1] = zone.points[before];
    const [x2, y2] = zone.points[(before + 1) % zone.points.length];
    zone.points.splice(before + 1, 0, [(x1 + x2) / 2, (y1 + y2) / 2]);
    this.#draw(zone, before + 1);
  }

  #removeCorner() {
    const { zone, corner } = this.#shapes.selected;
    if (zone.points.length <= MIN_CORNERS) return;
    zone.points.splice(corner, 1);
    this.#draw(zone, corner % zone.points.length);
  }
}
