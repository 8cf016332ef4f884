// One room: all that is amiss with it, its pause, its policy, and its zones.

import { byId, element, ignoreTapsBriefly, setText, toast } from "./dom.js";
import { link } from "./places.js";
import { PolicyEditor } from "./policy.js";
import { post, roomPath } from "./requests.js";
import { noticesOf } from "./rooms.js";
import { duration } from "./words.js";
import { ZoneEditor } from "./zones.js";

export class RoomPage {
  #name = null;
  #zoneEditor = new ZoneEditor();
  #policyEditor = new PolicyEditor();
  #isSending = false;

  constructor() {
    byId("pause").addEventListener("submit", (event) => {
      const { reason, all } = event.target.elements;
      const body = { minutes: Number(event.submitter.value), reason: reason.value, all: all.checked };
      this.#submit(event, "pause", body, `is paused for ${body.minutes} min`);
    });
    byId("resume").addEventListener("submit", (event) => this.#submit(event, "resume", {}, "raises alarms again"));
    // Enter in a form's field would press its first button, and so pause the room unasked.
    byId("pause").elements.reason.addEventListener("keydown", (event) => {
      if (event.key === "Enter") event.preventDefault();
    });
  }

  // `room` is undefined while another page shows.
  update(room, rights) {
    byId("room-page").hidden = !room;
    if (room?.name !== this.#name) this.#turnTo(room, rights);
    if (!room) return;
    byId("room-status").dataset.condition = room.condition;
    setText(byId("room-headline"), room.headline + (room.seconds === null ? "" : `, for ${duration(room.seconds)}`));
    byId("room-notices").replaceChildren(...noticesOf(room).map((notice) => element("li", notice)));
    byId("room-status").dataset.priority = room.condition === "alarm" ? room.alarms[0].priority : "";
    for (const id of ["pause", "resume"]) byId(id).inert = !rights.mayAnswer;
    this.#showPause(room.pause);
  }

  #turnTo(room, rights) {
    this.#name = room?.name;
    this.#zoneEditor.turnTo(room, rights);
    this.#policyEditor.turnTo(room?.name, rights.mayManage);
    if (!room) return;
    setText(byId("room-name"), room.name);
    byId("room-history").href = link({ history: room.name });
    byId("pause").reset();
    byId("room-name").focus({ preventScroll: true });
  }

  #showPause(pause) {
    const [shown, hidden] = pause ? [byId("resume"), byId("pause")] : [byId("pause"), byId("resume")];
    const hadFocus = hidden.contains(document.activeElement);
    if (shown.hidden) ignoreTapsBriefly(); // or a second tap on Resume would pause the room
    hidden.hidden = true;
    shown.hidden = false;
    if (pause) byId("pause").elements.all.checked = false; // or the next pause would hold back a fall unasked
    setText(byId("pause-text"), pause ?? "");
    if (hadFocus) shown.elements[0].focus();
  }

  async #submit(event, action, body, result) {
    event.preventDefault();
    if (this.#isSending) return;
    const name = this.#name;
    this.#isSending = true;
    try {
      await post(roomPath(name, action), body);
      toast(`${name} ${result}.`);
    } catch (problem) {
      toast(`${name}: not confirmed. ${problem.message}`, { isProblem: true });
    }
    this.#isSending = false;
  }
}
