// The board's sounds. Each is a loop that the browser plays by itself, so it goes on in a hidden tab.

const BEEP_SECONDS = 0.18;
const SOUNDS = {
  high: { hertz: 988, beepsAt: [0, 0.22, 0.44, 0.8, 1.02], everySeconds: 2.5 },
  medium: { hertz: 740, beepsAt: [0, 0.35, 0.7], everySeconds: 5 },
  low: { hertz: 587, beepsAt: [0], everySeconds: 8 },
  unwatched: { hertz: 494, beepsAt: [0, 0.7], everySeconds: 6 },
  lost: { hertz: 392, beepsAt: [0, 0.35], everySeconds: 4 },
  ready: { hertz: 660, beepsAt: [0], everySeconds: 0.3 },
};
const ESCALATED_PACE = 0.6;
const LOUDNESS = 0.8;

export class Speaker {
  #context = new AudioContext();
  #playing = null;
  #source = null;

  constructor(onChange) {
    if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's silent switch mutes it
    this.#context.addEventListener("statechange", onChange);
    // A browser allows sound only after a tap or a key.
    for (const gesture of ["click", "keyup"]) document.addEventListener(gesture, () => this.#allow());
  }

  get isBlocked() {
    return this.#context.state !== "running";
  }

  // `name` is a key of SOUNDS, or null for silence. An escalated sound comes more often.
  play(name, { isEscalated = false } = {}) {
    const playing = name && `${name} ${isEscalated}`;
    if (playing === this.#playing) return;
    const everySeconds = name && SOUNDS[name].everySeconds * (isEscalated ? ESCALATED_PACE : 1);
    this.#source?.stop();
    this.#source = name && this.#start({ ...SOUNDS[name], everySeconds }, { loop: true });
    this.#playing = playing;
  }

  async #allow() {
    if (!this.isBlocked) return;
    await this.#context.resume();
    if (!this.#playing) this.#start(SOUNDS.ready, { loop: false });
  }

  #start(sound, { loop }) {
    const source = new AudioBufferSourceNode(this.#context, { buffer: this.#buffer(sound), loop });
    source.connect(this.#context.destination);
    source.start();
    return source;
  }

  #buffer({ hertz, beepsAt, everySeconds }) {
    const rate = this.#context.sampleRate;
    const buffer = this.#context.createBuffer(1, Math.ceil(everySeconds * rate), rate);
    const samples = buffer.getChannelData(0);
    const beepLength = Math.floor(BEEP_SECONDS * rate);
    for (const seconds of beepsAt) {
      const first = Math.floor(seconds * rate);
      for (let index = 0; index < beepLength; index++) {
        const fade = Math.min(4 * Math.sin((Math.PI * index) / beepLength), 1); // or each beep would click
        samples[first + index] = LOUDNESS * fade * Math.sin((2 * Math.PI * hertz * index) / rate);
      }
    }
    return buffer;
  }
}
