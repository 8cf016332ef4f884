// A shift's handover, which the ward writes.

import { byId, setText } from "./dom.js";
import { getArticle } from "./requests.js";

export class HandoverPage {
  #isShown = false;
  #revision = null;
  #latestLoad = 0;

  constructor() {
    byId("shift").addEventListener("change", () => this.#load());
    byId("shift").addEventListener("submit", (event) => event.preventDefault());
    byId("handover-print").addEventListener("click", () => window.print());
  }

  update(isShown, revision) {
    const hasTurned = isShown !== this.#isShown;
    const hasChanged = revision !== this.#revision;
    this.#isShown = isShown;
    this.#revision = revision;
    byId("handover-page").hidden = !isShown;
    if (hasTurned) {
      this.#latestLoad++;
      byId("handover").replaceChildren();
    }
    if (isShown && hasTurned) byId("handover-title").focus({ preventScroll: true });
    if (isShown && (hasTurned || hasChanged)) this.#load();
  }

  async #load() {
    const load = ++this.#latestLoad;
    const query = chosenShift();
    byId("handover-csv").href = `/api/handover.csv?${query}`;
    setText(byId("handover-state"), "Reading the logs…");
    let shown = [];
    let state = "";
    try {
      shown = [await getArticle(`/api/handover?${query}`)];
    } catch (problem) {
      state = `The handover could not be read. ${problem.message}`;
    }
    if (load !== this.#latestLoad) return;
    byId("handover").replaceChildren(...shown);
    setText(byId("handover-state"), state);
  }
}

function chosenShift() {
  const { hours, since, until } = byId("shift").elements;
  const isOwn = !hours.value;
  since.parentElement.hidden = until.parentElement.hidden = !isOwn;
  if (!isOwn) return new URLSearchParams({ hours: hours.value });
  const given = [since, until].filter(({ value }) => value);
  return new URLSearchParams(given.map(({ name, value }) => [name, new Date(value).toISOString()]));
}
