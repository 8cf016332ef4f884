// One alarm's review, which the ward writes, with its replay, and the means to answer it or correct its outcome.

import { byId, setText, toast } from "./dom.js";
import { addReplay } from "./replay.js";
import { getArticle, post, roomPath } from "./requests.js";
import { OUTCOMES } from "./words.js";

export class IncidentPage {
  #place = null;
  #news = null; // what the ward last said of this alarm
  #latestLoad = 0;
  #openAnswer = null;
  #mayAnswer = false;

  constructor(answer) {
    byId("incident-print").addEventListener("click", () => window.print());
    byId("incident-answer").addEventListener("click", () => answer.open(...this.#openAnswer));
    byId("correct").addEventListener("submit", (event) => this.#correct(event));
  }

  // `place` is null while another page shows.
  update(place, rooms, mayAnswer) {
    const hasTurned = place?.alarm !== this.#place?.alarm || place?.room !== this.#place?.room;
    const room = rooms.find(({ name }) => name === place?.room);
    const waiting = room?.alarms.find(({ id }) => id === place.alarm);
    const answer = room?.answers.find(({ id }) => id === place.alarm);
    const news = JSON.stringify([waiting?.is_on, waiting?.is_escalated, answer?.who, answer?.is_on]);
    const hasChanged = news !== this.#news;
    this.#place = place;
    this.#news = news;
    this.#mayAnswer = mayAnswer && Boolean(room); // a former room's log is no longer written
    this.#openAnswer = [room, waiting];
    byId("incident-page").hidden = !place;
    byId("incident-answer").disabled = !waiting || !mayAnswer;
    if (hasTurned) {
      this.#latestLoad++;
      byId("incident").replaceChildren();
      byId("correct").reset();
      byId("correct").hidden = true;
    }
    if (place && (hasTurned || hasChanged)) this.#load(hasTurned);
  }

  async #load(takesFocus) {
    const load = ++this.#latestLoad;
    const { room, alarm } = this.#place;
    setText(byId("incident-state"), "Reading the log…");
    try {
      const article = await getArticle(`${roomPath(room, "incident")}?${new URLSearchParams({ alarm })}`);
      if (load !== this.#latestLoad) return;
      byId("incident").replaceChildren(article);
      addReplay(article);
      byId("correct").hidden = !this.#mayAnswer || article.dataset.outcome === "waiting";
      setText(byId("incident-state"), "");
      if (takesFocus) article.querySelector("h2").focus({ preventScroll: true });
    } catch (problem) {
      if (load === this.#latestLoad) setText(byId("incident-state"), `It could not be read. ${problem.message}`);
    }
  }

  async #correct(event) {
    event.preventDefault();
    const form = event.target;
    const { room, alarm } = this.#place;
    const body = { alarms: [alarm], outcome: form.elements.outcome.value, note: form.elements.note.value };
    event.submitter.disabled = true;
    try {
      await post(roomPath(room, "correct"), body);
      toast(`${room}: the outcome is now ${OUTCOMES[body.outcome].toLowerCase()}.`);
      form.reset();
      if (this.#place) this.#load(false);
    } catch (problem) {
      toast(`${room}: not confirmed. ${problem.message}`, { isProblem: true });
    }
    event.submitter.disabled = false;
  }
}
