// Past alarms, with each room's false alarms and time to answer.

import { byId, element, setText } from "./dom.js";
import { link } from "./places.js";
import { SLOW_TIMEOUT_MS, get } from "./requests.js";
import { OUTCOMES, exactDuration } from "./words.js";

const RESULTS = { ...OUTCOMES, no_outcome: "No outcome", waiting: "Waiting" }; // in the order of the table's columns
const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const LISTED_AT_ONCE = 200;
const NOTHING = { rooms: [], alarms: [], total: { count: 0 } };

export class HistoryPage {
  #room = null; // "" is the whole ward, and null another page
  #revision = null;
  #listed = LISTED_AT_ONCE;
  #latestLoad = 0;

  constructor() {
    byId("history-days").addEventListener("change", () => this.#load());
    byId("history-more").addEventListener("click", () => {
      this.#listed += LISTED_AT_ONCE;
      this.#load();
    });
  }

  update(room, revision) {
    const hasTurned = room !== this.#room;
    const hasChanged = revision !== this.#revision;
    this.#room = room;
    this.#revision = revision;
    byId("history-page").hidden = room === null;
    if (hasTurned) {
      this.#latestLoad++;
      this.#listed = LISTED_AT_ONCE;
      show(NOTHING);
    }
    if (room === null) return;
    if (hasTurned) {
      setText(byId("history-title"), room ? `History of ${room}` : "History");
      byId("history-title").focus({ preventScroll: true });
      setText(byId("history-state"), "Reading the logs…");
    }
    if (hasTurned || hasChanged) this.#load();
  }

  async #load() {
    const load = ++this.#latestLoad;
    const query = new URLSearchParams({ days: byId("history-days").value, room: this.#room, listed: this.#listed });
    let history = NOTHING;
    let state;
    try {
      history = await get(`/api/history?${query}`, SLOW_TIMEOUT_MS);
      state = history.total.count ? "Open an alarm to review it." : "There was no alarm.";
    } catch (problem) {
      state = `The history could not be read. ${problem.message}`;
    }
    if (load !== this.#latestLoad) return;
    setText(byId("history-state"), state);
    show(history);
  }
}

function show({ rooms, total, alarms }) {
  const table = byId("history-rooms");
  const focused = byId("history-page").querySelector("a:focus")?.href;
  table.tBodies[0].replaceChildren(...rooms.map((figures) => figuresRow(roomLink(figures), figures)));
  table.tFoot.replaceChildren(...(rooms.length > 1 ? [figuresRow("All", total)] : []));
  byId("history-alarms").replaceChildren(...alarms.map(alarmItem));
  byId("history-more").hidden = alarms.length >= total.count;
  setText(byId("history-more"), `Show more (${total.count - alarms.length} older)`);
  [...byId("history-page").querySelectorAll("a")].find(({ href }) => href === focused)?.focus({ preventScroll: true });
}

function roomLink({ room, is_present }) {
  const anchor = element("a", is_present ? room : `${room} (former)`);
  anchor.href = link({ history: room });
  return anchor;
}

function figuresRow(title, figures) {
  const span = (seconds) => (seconds === null ? "" : exactDuration(seconds));
  const results = Object.keys(RESULTS).map((result) => figures.results[result]);
  const cells = [figures.count, ...results, figures.escalated, span(figures.median_seconds), span(figures.longest_seconds)];
  const heading = element("th");
  heading.scope = "row";
  heading.append(title);
  const row = element("tr");
  row.append(heading, ...cells.map((cell) => element("td", cell, cell === 0 ? "zero" : "")));
  return row;
}

function alarmItem(alarm) {
  const length = alarm.ended ? `on for ${exactDuration(alarm.seconds_on)}` : "still on";
  const parts = [DATE.format(new Date(alarm.clock)), length];
  if (alarm.escalated) parts.push("escalated");
  if (alarm.acknowledged) {
    parts.push(`answered${alarm.who ? ` by ${alarm.who}` : ""} after ${exactDuration(alarm.seconds_to_answer)}`);
  }
  if (alarm.answers.some(({ event }) => event === "outcome_corrected")) parts.push("corrected");
  const anchor = element("a", `${alarm.room}: ${alarm.label}`);
  anchor.href = link({ room: alarm.room, alarm: alarm.id });
  const item = element("li");
  item.append(element("span", RESULTS[alarm.result], `outcome ${alarm.result}`), anchor);
  item.append(element("p", parts.join(" · "), "hint"));
  if (alarm.note) item.append(element("q", alarm.note));
  return item;
}
