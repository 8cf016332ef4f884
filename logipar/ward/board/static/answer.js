// Answers one alarm. From the moment it opens it shows and answers that alarm alone, whatever the ward does meanwhile.

import { byId, ignoreTapsBriefly, setText } from "./dom.js";
import { drawCloseUp } from "./figures.js";
import { link } from "./places.js";
import { post, roomPath } from "./requests.js";
import { OUTCOMES, counted, mostUrgent } from "./words.js";

const UNDO_MS = 8000;
const ABANDONED_MS = 60000; // or it would cover a wall screen all night

export class AnswerDialog {
  #dialog = byId("answer");
  #room = null; // its name
  #alarm = null;
  #earlier = []; // the ids of the older ones of its kind that waited as it opened
  #recorded = []; // the ids that can be undone
  #step = "asking"; // or sending, or done
  #hasOwnNews = false;
  #timer;

  constructor() {
    for (const button of this.#outcomeButtons) button.addEventListener("click", () => this.#send(button.value));
    byId("answer-undo").addEventListener("click", () => this.#undo());
    byId("answer-close").addEventListener("click", () => this.close());
    for (const anchor of this.#dialog.querySelectorAll("a")) anchor.addEventListener("click", () => this.close());
    this.#dialog.addEventListener("keydown", (event) => {
      const isHeld = event.repeat && event.target.matches("button"); // a held key must not choose an outcome
      if (isHeld || (event.key === "Escape" && this.#step === "sending")) event.preventDefault();
    });
    this.#dialog.addEventListener("cancel", (event) => this.#step === "sending" && event.preventDefault());
    this.#dialog.addEventListener("close", ignoreTapsBriefly);
  }

  get isOpen() {
    return this.#dialog.open;
  }

  get #outcomeButtons() {
    return this.#dialog.querySelectorAll(".outcomes button");
  }

  open(room, alarm) {
    if (this.#step === "sending") return;
    const isAlike = (other) => other.name === alarm.name && other.person === alarm.person;
    const raised = new Date(Date.now() - 1000 * alarm.seconds);
    this.#room = room.name;
    this.#alarm = alarm;
    this.#earlier = room.alarms.slice(room.alarms.indexOf(alarm) + 1).filter(isAlike).map(({ id }) => id);
    this.#dialog.dataset.priority = alarm.priority;
    for (const name of this.#dialog.querySelectorAll(".name")) setText(name, room.name);
    setText(byId("answer-label"), alarm.label);
    setText(byId("answer-reason"), `${alarm.reason} Raised at ${raised.toLocaleTimeString()}.`);
    drawCloseUp(byId("answer-figure"), alarm.figures);
    byId("answer-note").value = "";
    byId("answer-earlier").checked = false;
    byId("answer-earlier").parentElement.hidden = !this.#earlier.length;
    setText(byId("answer-earlier-text"), `The same for ${counted(this.#earlier.length, "earlier alarm")}`);
    byId("answer-room").href = link({ room: room.name });
    byId("answer-review").href = link({ room: room.name, alarm: alarm.id });
    this.#ask("");
    this.#dialog.showModal();
    byId("answer-title").focus();
  }

  close() {
    if (this.#step !== "sending") this.#dialog.close();
  }

  update(rooms) {
    if (!this.isOpen) return;
    const room = rooms.find(({ name }) => name === this.#room);
    const others = rooms.flatMap(({ name, alarms }) => alarms.map((alarm) => ({ ...alarm, room: name })));
    const waiting = others.filter(({ id }) => id !== this.#alarm.id && !this.#earlier.includes(id));
    const first = mostUrgent(waiting);
    const more = waiting.length > 1 ? `, and ${waiting.length - 1} more` : "";
    setText(byId("answer-others"), first ? `Also waiting: ${first.room}, ${first.label}${more}` : "");
    const answer = room?.answers.find(({ id }) => id === this.#alarm.id);
    if (this.#step !== "asking" || this.#hasOwnNews) return;
    this.#say(answer ? `${describeFirst(answer)} Yours will be kept beside that.` : "", { isProblem: Boolean(answer) });
  }

  #ask(news) {
    this.#turnTo("asking", ABANDONED_MS);
    this.#hasOwnNews = Boolean(news);
    this.#say(news, { isProblem: Boolean(news) });
    ignoreTapsBriefly();
  }

  #turnTo(step, closesAfterMs) {
    this.#step = step;
    if (step === "sending") byId("answer-title").focus(); // a button that is disabled would drop the keyboard
    for (const control of [...this.#outcomeButtons, byId("answer-note"), byId("answer-earlier")]) {
      control.disabled = step !== "asking";
    }
    byId("answer-close").disabled = step === "sending";
    setText(byId("answer-close"), step === "done" ? "Close" : "Cancel");
    byId("answer-undo").disabled = step !== "done" || !this.#recorded.length;
    clearTimeout(this.#timer);
    const closeUnlessTyped = () => (step === "asking" && byId("answer-note").value) || this.close();
    if (closesAfterMs) this.#timer = setTimeout(closeUnlessTyped, closesAfterMs);
  }

  async #send(outcome) {
    const alarms = [this.#alarm.id, ...(byId("answer-earlier").checked ? this.#earlier : [])];
    const body = { alarms, outcome, note: byId("answer-note").value };
    const words = OUTCOMES[outcome].toLowerCase();
    this.#turnTo("sending");
    this.#say("Sending…");
    try {
      const { acknowledged, first } = await post(roomPath(this.#room, "acknowledge"), body);
      this.#recorded = acknowledged;
      this.#turnTo("done", first ? ABANDONED_MS : UNDO_MS);
      const stands = first?.now === first?.outcome ? "That stands." : `That was corrected to ${OUTCOMES[first.now].toLowerCase()}.`;
      const kept = first && `${describeFirst(first)} ${stands} Yours, ${words}, is kept beside it.`;
      this.#say(kept ?? `${this.#room}: recorded as ${words}.`, { isProblem: Boolean(first) });
      byId("answer-close").focus();
    } catch (problem) {
      this.#ask(`Not confirmed. ${problem.message}`);
    }
  }

  async #undo() {
    this.#turnTo("sending");
    try {
      await post(roomPath(this.#room, "undo"), { alarms: this.#recorded });
      this.#ask(`Undone. ${this.#room} is waiting again.`);
      setTimeout(() => (this.#hasOwnNews = false), UNDO_MS);
    } catch (problem) {
      this.#turnTo("done", ABANDONED_MS);
      this.#say(`Not undone. ${problem.message}`, { isProblem: true });
    }
  }

  #say(text, { isProblem = false } = {}) {
    setText(byId("answer-news"), text);
    byId("answer-news").classList.toggle("problem", isProblem);
  }
}

function describeFirst({ who, outcome }) {
  return `${who ?? "Someone"} answered first${outcome ? `: ${OUTCOMES[outcome].toLowerCase()}` : ""}.`;
}
