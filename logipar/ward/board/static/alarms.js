// The waiting alarms, the most urgent first. A row only opens the answer; it records nothing.
// Rows keep still while someone is at them, an answered one holds its place for a while, and one that has just moved
// takes no tap.

import { byId, fromTemplate, setText } from "./dom.js";
import { drawCloseUp } from "./figures.js";
import { PRIORITIES, counted, describeAnswer, exactDuration, joined } from "./words.js";

const HOLD_MS = 8000;
const STILL_MS = 3000; // after a pointer or a key was last at the list
const SETTLE_MS = 1000;

export class AlarmList {
  #list = byId("alarms");
  #rows = new Map(); // by room, kind of alarm, and person
  #touchedAt = -Infinity;
  #answer;

  constructor(answer) {
    this.#answer = answer;
    for (const kind of ["pointerdown", "pointermove", "wheel", "keydown"]) {
      this.#list.addEventListener(kind, () => (this.#touchedAt = performance.now()), { passive: true });
    }
  }

  update(rooms, { isLive, mayAnswer }) {
    const waiting = waitingByKind(rooms);
    for (const [key, { room, alarms }] of waiting) {
      if (!this.#rows.has(key)) this.#add(key, alarms);
      this.#rows.get(key).showWaiting(room, alarms, { isLive, mayAnswer });
    }
    for (const [key, row] of this.#rows) {
      if (!waiting.has(key)) row.showAnswered(rooms);
    }
    if (!this.#answer.isOpen && performance.now() - this.#touchedAt > STILL_MS) this.#tidy();
    const count = rooms.reduce((sum, room) => sum + room.alarm_count, 0);
    setText(byId("alarms-title"), count ? `${counted(count, "alarm")} waiting` : isLive ? "No alarm is waiting" : "");
    const top = this.#list.getBoundingClientRect().top;
    for (const row of this.#rows.values()) row.noteTop(top + row.root.offsetTop);
  }

  #add(key, alarms) {
    const row = new Row(alarms.at(-1), (room, alarm) => this.#answer.open(room, alarm));
    this.#rows.set(key, row);
    this.#list.append(row.root);
  }

  #tidy() {
    for (const [key, row] of this.#rows) {
      if (!row.isSpent) continue;
      row.root.remove();
      this.#rows.delete(key);
    }
    const sorted = [...this.#rows.values()].sort((one, other) => one.rank - other.rank || one.raisedAt - other.raisedAt);
    if (sorted.some((row, index) => row.root !== this.#list.children[index])) {
      const focused = document.activeElement;
      this.#list.append(...sorted.map((row) => row.root));
      if (this.#list.contains(focused)) focused.focus({ preventScroll: true });
      this.#list.scrollTop = 0;
    }
  }
}

class Row {
  root = fromTemplate("alarm-template");
  #button = this.root.querySelector("button");
  #room = null;
  #alarm = null;
  #answeredAt = null;
  #top = null;
  #settling;

  constructor(oldest, open) {
    this.raisedAt = performance.now() - 1000 * oldest.seconds;
    this.#button.addEventListener("click", (event) => {
      const isByKey = event.detail === 0;
      if (this.#answeredAt === null && (isByKey || this.#button.ariaDisabled !== "true")) open(this.#room, this.#alarm);
    });
  }

  get rank() {
    return PRIORITIES.indexOf(this.#alarm.priority);
  }

  get isSpent() {
    return this.#answeredAt !== null && performance.now() - this.#answeredAt > HOLD_MS;
  }

  showWaiting(room, alarms, { isLive, mayAnswer }) {
    const [newest] = alarms;
    if (newest.id !== this.#alarm?.id) drawCloseUp(this.#part(".figure"), newest.figures);
    this.#room = room;
    this.#alarm = newest;
    this.#answeredAt = null;
    const isEscalated = alarms.some((alarm) => alarm.is_escalated);
    Object.assign(this.root.dataset, { room: room.name, priority: newest.priority, state: "waiting" });
    this.root.classList.toggle("is-escalated", isEscalated);
    this.#button.hidden = !mayAnswer;
    this.#button.ariaLabel = `Answer ${room.name}: ${newest.label}`;
    setText(this.#part(".name"), room.name);
    setText(this.#part(".label"), newest.label);
    const parts = isLive ? waitingParts(room, alarms) : ["Not answered when last heard of"];
    setText(this.#part(".waiting"), joined(isEscalated ? ["Escalated", ...parts] : parts));
  }

  showAnswered(rooms) {
    this.#answeredAt ??= performance.now();
    const answer = rooms.find(({ name }) => name === this.#room.name)?.answers.find(({ id }) => id === this.#alarm.id);
    this.root.dataset.state = "answered";
    this.root.classList.remove("is-escalated");
    setText(this.#part(".waiting"), answer ? describeAnswer(answer) : "Answered");
  }

  noteTop(top) {
    if (top === this.#top) return;
    this.#top = top;
    this.#button.ariaDisabled = "true";
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => (this.#button.ariaDisabled = null), SETTLE_MS);
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }
}

// The newest first within each kind.
function waitingByKind(rooms) {
  const kinds = new Map();
  for (const room of rooms) {
    for (const alarm of room.alarms) {
      const key = JSON.stringify([room.name, alarm.name, alarm.person]);
      if (!kinds.has(key)) kinds.set(key, { room, alarms: [] });
      kinds.get(key).alarms.push(alarm);
    }
  }
  return kinds;
}

function waitingParts(room, [newest, ...earlier]) {
  const isStateKnown = room.seconds !== null;
  const now = newest.is_on && isStateKnown ? "still on" : `now: ${room.headline.toLowerCase()}`;
  return [`${exactDuration(newest.seconds)} ago`, now, ...(earlier.length ? [`${earlier.length} earlier`] : [])];
}
