// A tile for each room, always in the same place, and the line that sums them up.

import { byId, fromTemplate, setText, showEach } from "./dom.js";
import { link } from "./places.js";
import { counted, describeAnswer, duration, joined, mostUrgent } from "./words.js";

const COLUMNS_TO_A_ROW = 1.2; // so that 20 rooms make 5 by 4
// Worst first.
const CONDITIONS = {
  alarm: "in alarm",
  answered: "answered",
  unwatched: "not watched",
  impaired: "impaired",
  paused: "paused",
};

// A tile whose alarm waits opens that alarm, if `answer` is given, and any other its room.
export function showRooms(rooms, isLive, answer) {
  const columns = Math.ceil(Math.sqrt(rooms.length * COLUMNS_TO_A_ROW)) || 1;
  byId("rooms").style.setProperty("--columns", columns);
  byId("rooms").style.setProperty("--rows", Math.ceil(rooms.length / columns));
  const create = () => fromTemplate("tile-template");
  showEach(byId("rooms"), rooms, create, (item, room) => {
    updateTile(item, isLive ? room : unknown(room));
    item.firstElementChild.onclick = (event) => {
      if (!answer || !room.alarms.length) return;
      event.preventDefault();
      answer.open(room, room.alarms[0]);
    };
  });
}

export function summary(rooms) {
  const present = Object.keys(CONDITIONS).filter((condition) => rooms.some((room) => room.condition === condition));
  const describe = (condition) => {
    const names = rooms.filter((room) => room.condition === condition).map((room) => room.name);
    if (condition === "alarm" && names.length === 1) return `Alarm: ${names[0]}`;
    return `${names.length} ${CONDITIONS[condition]}`;
  };
  const text = joined(present.map(describe));
  const priority = mostUrgent(rooms.flatMap((room) => room.alarms))?.priority ?? "";
  return { condition: present[0] ?? "well", priority, text: text || `No alarm in ${counted(rooms.length, "room")}` };
}

// What is left of a room once the ward has gone quiet.
export function unknown(room) {
  return { ...room, condition: "unknown", headline: "Unknown", seconds: null, notices: [] };
}

export function noticesOf(room) {
  if (room.condition === "unknown") return [];
  const waiting = room.alarms.length ? [`Waiting: ${room.alarms[0].label}`] : [];
  const answer = room.answers.findLast(({ is_on }) => is_on) ?? room.answers.at(-1);
  const answered = answer ? [`${describeAnswer(answer)}${answer.is_on ? ", still on" : ""}`] : [];
  const notices = [...waiting, ...(answer?.is_on ? answered : []), ...room.notices, ...(answer?.is_on ? [] : answered)];
  const working = room.views.length ? `${room.views.length > 1 ? "Cameras" : "Camera"} working` : "Sensors working";
  return notices.length || room.condition !== "well" ? notices : [working];
}

function updateTile(item, room) {
  const tile = item.firstElementChild;
  tile.href = link({ room: room.name });
  tile.dataset.condition = room.condition;
  tile.dataset.priority = room.condition === "alarm" ? room.alarms[0].priority : "";
  setText(tile.querySelector(".name"), room.name);
  setText(tile.querySelector(".time"), room.seconds === null ? "" : duration(room.seconds));
  setText(tile.querySelector(".headline"), room.headline);
  setText(tile.querySelector(".notice"), noticesOf(room).join(" · "));
}
