// A card for each room whose alarm waits. A new card goes last, so that none moves under a finger.

import { byId, element, fromTemplate, setText, showEach, toast } from "./dom.js";
import { drawCloseUp } from "./figures.js";
import { post, roomPath } from "./requests.js";
import { counted, exactDuration, joined } from "./words.js";

const DOUBLE_TAP_MS = 400;
const ALREADY_ANSWERED = 409;
const MOST_OTHERS_LISTED = 3;
const cards = new WeakMap(); // by element

export function showAlarms(rooms, isLive) {
  const waiting = rooms.filter((room) => room.alarms.length);
  waiting.sort((one, other) => longestWait(other) - longestWait(one));
  const update = (shown, room) => cards.get(shown).update(room, isLive);
  showEach(byId("alarms"), waiting, createCard, update);
}

function createCard() {
  window.scrollTo(0, 0); // or a page that was left scrolled would hide it
  return new Card().root;
}

class Card {
  root = fromTemplate("alarm-template");
  #room = null;
  #answering = null; // the alarms that were shown at the first tap
  #openedAt = 0;

  constructor() {
    cards.set(this.root, this);
    this.#part(".acknowledge").addEventListener("click", () => this.#open());
    this.#part(".cancel").addEventListener("click", () => this.#close());
    this.root.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#close();
      if (event.key === "Enter" && event.repeat) event.preventDefault(); // a held key must not choose an outcome
    });
    for (const button of this.root.querySelectorAll(".outcomes button")) {
      button.addEventListener("click", (event) => {
        const isDoubleTap = event.detail > 1 && performance.now() - this.#openedAt < DOUBLE_TAP_MS;
        if (!isDoubleTap) this.#acknowledge(button);
      });
    }
  }

  update(room, isLive) {
    const [first] = room.alarms;
    const shown = this.#room?.alarms[0];
    if (first.id !== shown?.id || first.label !== shown.label) drawCloseUp(this.#part(".figure"), room.figures);
    this.#room = room;
    this.root.classList.toggle("is-escalated", room.is_escalated);
    this.#part(".escalated").hidden = !room.is_escalated;
    this.#part(".acknowledge").setAttribute("aria-label", `Acknowledge ${room.name}`);
    setText(this.#part(".name"), room.name);
    setText(this.#part(".label"), first.label);
    setText(this.#part(".message"), first.reason);
    setText(this.#part(".waiting"), isLive ? waitingText(room) : "Not answered when last heard of");
    this.#part(".others").replaceChildren(...otherAlarms(room).map((text) => element("li", text)));
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }

  #open() {
    // An answer covers only its own kind of alarm, of its own person.
    const [shown] = this.#room.alarms;
    this.#answering = this.#room.alarms.filter((alarm) => alarm.name === shown.name && alarm.person === shown.person);
    this.#openedAt = performance.now();
    // A more urgent alarm may take over the card before the second tap.
    setText(this.#part(".answering"), `Your answer is for: ${shown.label}`);
    const earlierCount = this.#answering.length - 1;
    this.#part(".earlier").hidden = !earlierCount;
    this.#part(".earlier input").checked = false;
    setText(this.#part(".earlier span"), `The same for ${counted(earlierCount, "earlier alarm")}`);
    this.#part(".acknowledge").hidden = true;
    this.#part(".answer").hidden = false;
    this.#part(".outcomes button").focus();
  }

  #close() {
    this.#part(".note").value = "";
    this.#part(".answer").hidden = true;
    this.#part(".acknowledge").hidden = false;
    this.#part(".acknowledge").focus();
  }

  async #acknowledge(button) {
    if (this.root.ariaBusy === "true") return;
    const name = this.#room.name;
    const alarms = this.#part(".earlier input").checked ? this.#answering : this.#answering.slice(0, 1);
    const body = { alarms: alarms.map((alarm) => alarm.id), outcome: button.value, note: this.#part(".note").value };
    this.root.ariaBusy = "true";
    try {
      await post(roomPath(name, "acknowledge"), body);
      toast(`${name}: recorded as ${button.textContent.toLowerCase()}.`);
      this.#close();
    } catch (problem) {
      toast(`${name}: not confirmed. ${problem.message}`, { isProblem: true });
      if (problem.status === ALREADY_ANSWERED) this.#close();
    }
    this.root.ariaBusy = "false";
  }
}

function longestWait(room) {
  return Math.max(...room.alarms.map((alarm) => alarm.seconds));
}

function waitingText(room) {
  const [first] = room.alarms;
  const isStateKnown = room.seconds !== null;
  const now = first.is_on && isStateKnown ? "still on" : `now: ${room.headline.toLowerCase()}`;
  return joined([`${exactDuration(first.seconds)} ago`, now]);
}

// Each takes its turn at the top of the card, and needs an answer of its own.
function otherAlarms(room) {
  const listed = room.alarms.slice(1, 1 + MOST_OTHERS_LISTED);
  const lines = listed.map((alarm) => {
    const parts = [`Also waiting: ${alarm.label}`, `${exactDuration(alarm.seconds)} ago`];
    return joined(alarm.is_escalated ? [...parts, "escalated"] : parts);
  });
  const unlisted = room.alarm_count - 1 - listed.length;
  return unlisted ? [...lines, `${unlisted} more waiting`] : lines;
}
