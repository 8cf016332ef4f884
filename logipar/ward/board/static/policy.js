// A resident's policy: for each alarm, whether it is on, its delay, and its hours.

import { byId, fromTemplate, setText } from "./dom.js";
import { get, post, roomPath } from "./requests.js";

const MINUTE = 60;
const PROOF_TIMEOUT_MS = 60000;

export class PolicyEditor {
  #room = null;

  async turnTo(room, mayChange) {
    this.#room = room;
    byId("policy-alarms").replaceChildren();
    setText(byId("policy-state"), "");
    if (!room) return;
    try {
      const { alarms } = await get(roomPath(room, "policy"));
      if (room !== this.#room) return;
      byId("policy-alarms").replaceChildren(...alarms.map((alarm) => alarmForm(room, alarm, mayChange)));
    } catch (problem) {
      setText(byId("policy-state"), `The policy could not be read. ${problem.message}`);
    }
  }
}

function alarmForm(room, alarm, mayChange) {
  const form = fromTemplate("policy-template");
  const news = form.querySelector("[role=status]");
  const fields = form.querySelector("fieldset");
  let saved = alarm;
  form.dataset.alarm = alarm.name;
  setText(form.querySelector("legend"), `${alarm.label} (${alarm.priority})`);
  fields.disabled = !mayChange;
  fill(form, saved);

  form.addEventListener("input", () => say(news, "Not saved yet", true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    const { from, to } = form.elements;
    if (Boolean(from.value) !== Boolean(to.value)) return say(news, "Give both times, or neither for all hours.", true);
    // Only what was changed here, so that a colleague's change to the rest stays.
    const isChanged = ([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[key]);
    const changes = Object.fromEntries(Object.entries(read(form)).filter(isChanged));
    form.ariaBusy = "true";
    say(news, "Checking the proofs…", false);
    try {
      const answer = await post(roomPath(room, "policy"), { alarm: alarm.name, ...changes }, PROOF_TIMEOUT_MS);
      saved = answer.alarms.find(({ name }) => name === alarm.name);
      fill(form, saved);
      say(news, `Saved, and in use. ${answer.proved}`, false);
    } catch (problem) {
      // Some failures come after the change, so only the ward can say what is in force.
      const now = await get(roomPath(room, "policy")).catch(() => null);
      saved = now?.alarms.find(({ name }) => name === alarm.name) ?? saved;
      fill(form, saved);
      say(news, `${problem.message} ${now ? "This is what is in force now." : "Reload to see what is in force."}`, true);
    }
    form.ariaBusy = "false";
  });
  return form;
}

function fill(form, { enabled, delay, between }) {
  const fields = form.elements;
  const unit = delay >= MINUTE && delay % MINUTE === 0 ? MINUTE : 1;
  fields.enabled.checked = enabled;
  fields.delay.value = delay / unit;
  fields.unit.value = unit;
  [fields.from.value, fields.to.value] = between ?? ["", ""];
}

function read(form) {
  const { enabled, delay, unit, from, to } = form.elements;
  return {
    enabled: enabled.checked,
    delay: Number(delay.value) * Number(unit.value),
    between: from.value ? [from.value, to.value] : null,
  };
}

function say(news, text, isProblem) {
  setText(news, text);
  news.classList.toggle("warning", isProblem);
}
