// Follows the ward, and knows whether what it last heard is still fresh.

import { get } from "./requests.js";

const FRESH_MS = 4000;
const CHECK_MS = 250;
const RETRY_MS = 1000;
const UNAUTHORISED = 401;
const CLOSED = 503;

export class Connection {
  ward = null; // the latest answer
  problem = null; // of the latest request
  #askedAt = null; // when that answer was asked for: one that was held up on its way is old when it comes
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  // While a phone sleeps one clock stops, and the other can be set back. So both must agree.
  get isLive() {
    if (!this.#askedAt || this.isSignedOut) return false;
    const ages = [Date.now() - this.#askedAt.wall, performance.now() - this.#askedAt.steady];
    return ages.every((age) => age >= 0 && age < FRESH_MS);
  }

  get isSignedOut() {
    return this.problem?.status === UNAUTHORISED;
  }

  // As when the users file is damaged, and nobody can tell who may see what.
  get isShutOut() {
    return this.isSignedOut || this.problem?.status === CLOSED;
  }

  get lastHeard() {
    return this.#askedAt && new Date(this.#askedAt.wall);
  }

  start() {
    let wasLive = false;
    const check = () => {
      if (this.isLive !== wasLive) this.#onChange();
      wasLive = this.isLive;
    };
    setInterval(check, CHECK_MS);
    document.addEventListener("resume", check);
    window.addEventListener("pageshow", check);
    this.#follow();
  }

  async #follow() {
    for (;;) {
      const askedAt = { wall: Date.now(), steady: performance.now() };
      try {
        this.ward = await get(this.isLive ? "/api/rooms?wait" : "/api/rooms", FRESH_MS);
        this.problem = null;
        this.#askedAt = askedAt;
      } catch (problem) {
        this.problem = problem;
      }
      this.#onChange();
      if (this.problem) await new Promise((wake) => setTimeout(wake, RETRY_MS));
    }
  }
}
