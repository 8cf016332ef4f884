// Plays an incident's stick figures over the outline of its beds. Paper gets a few stills in place of it.

import { element, fromTemplate, setAttributes, setText, svgElement } from "./dom.js";
import { HEIGHT, figureShape } from "./figures.js";

const STEP_MS = 100;
const STILLS_AT_SECONDS = [-20, -8, -4, -2, 0, 5]; // from the alarm

export function addReplay(article) {
  const section = article.querySelector("[data-replay]");
  if (!section) return;
  const replay = JSON.parse(section.dataset.replay);
  const aspects = new Map(replay.moments.flatMap(([, , figures]) => figures.map(({ view, aspect }) => [view, aspect])));
  const player = fromTemplate("replay-template");
  const [slider, button, clock] = ["input", "button", "output"].map((tag) => player.querySelector(tag));
  const momentAt = (share) => replay.moments.findLast(([at]) => at <= share) ?? replay.moments[0];
  const picturesAt = (share) => [...aspects].map(([view, aspect]) => picture(view, aspect, replay, momentAt(share)));
  let timer = null;

  function show() {
    const share = Number(slider.value);
    player.querySelector(".views").replaceChildren(...picturesAt(share));
    setText(clock, momentAt(share)[1]);
    const x = `${100 * share}%`;
    for (const line of article.querySelectorAll("line.now")) setAttributes(line, { x1: x, x2: x });
  }

  function play(isOn) {
    clearInterval(timer);
    timer = isOn ? setInterval(step, STEP_MS) : null;
    setText(button, isOn ? "Stop" : "Play");
  }

  function step() {
    slider.value = Number(slider.value) + STEP_MS / 1000 / replay.seconds;
    show();
    if (Number(slider.value) >= 1 || !player.isConnected) play(false);
  }

  button.addEventListener("click", () => {
    if (!timer && Number(slider.value) >= 1) slider.value = 0;
    play(!timer);
  });
  slider.addEventListener("input", show);
  slider.value = replay.raised;
  for (const seconds of STILLS_AT_SECONDS) {
    const share = replay.raised + seconds / replay.seconds;
    const still = element("figure");
    still.append(...picturesAt(share), element("figcaption", momentAt(share)[1]));
    player.querySelector(".stills").append(still);
  }
  section.append(player);
  show();
}

function picture(view, aspect, { beds }, [, , figures]) {
  const svg = svgElement("svg", { viewBox: `0 0 ${aspect * HEIGHT} ${HEIGHT}`, role: "img", "aria-label": view });
  for (const bed of beds.filter((bed) => bed.view === view)) {
    const points = bed.points.map(([x, y]) => [x * aspect * HEIGHT, y * HEIGHT]);
    svg.append(svgElement("polygon", { class: "bed-outline", points: points.join(" ") }));
  }
  svg.append(...figures.filter((figure) => figure.view === view).map(figureShape));
  return svg;
}
