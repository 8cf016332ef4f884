// A screen that locks itself stops the sound. Safari grants the lock only within a tap, and every browser lets go of it
// whenever the page is hidden.

export class WakeLock {
  wasRefusedInTap = false;
  #lock = null;
  #isAsking = false;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    for (const gesture of ["click", "keyup"]) document.addEventListener(gesture, () => this.#ask({ isInTap: true }));
    document.addEventListener("visibilitychange", () => this.#ask({ isInTap: false }));
    this.#ask({ isInTap: false });
  }

  get mayLock() {
    return !this.#isAsking && (this.#lock?.released ?? true);
  }

  async #ask({ isInTap }) {
    if (document.hidden || !this.mayLock) return;
    this.#isAsking = !isInTap; // so that no banner comes and goes as the page opens
    try {
      this.#lock = await navigator.wakeLock.request("screen");
      this.#lock.addEventListener("release", this.#onChange);
      this.wasRefusedInTap = false;
    } catch {
      this.wasRefusedInTap ||= isInTap;
    }
    this.#isAsking = false;
    queueMicrotask(this.#onChange);
  }
}
