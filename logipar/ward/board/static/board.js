// The board. Everything on it is drawn from the connection's latest answer, and only while that is fresh.

import { AlarmList } from "./alarms.js";
import { AnswerDialog } from "./answer.js";
import { Connection } from "./connection.js";
import { byId, setText } from "./dom.js";
import { HandoverPage } from "./handover_page.js";
import { HistoryPage } from "./history_page.js";
import { IncidentPage } from "./incident_page.js";
import { currentPlace } from "./places.js";
import { RoomPage } from "./room_page.js";
import { showRooms, summary, unknown } from "./rooms.js";
import { Speaker } from "./sound.js";
import { WakeLock } from "./wake_lock.js";
import { duration, mostUrgent } from "./words.js";

const EXPIRY_WARNING_SECONDS = 15 * 60;
const ROLES = ["wall", "look", "answer", "manage"];

const connection = new Connection(show);
const speaker = new Speaker(show);
const wakeLock = new WakeLock(show);
const answer = new AnswerDialog();
const alarmList = new AlarmList(answer);
const roomPage = new RoomPage();
const historyPage = new HistoryPage();
const incidentPage = new IncidentPage(answer);
const handoverPage = new HandoverPage();

function show() {
  const ward = connection.ward;
  const rooms = ward?.rooms ?? [];
  const isLive = connection.isLive;
  try {
    sound(rooms, isLive);
    // A phone shows its old picture of a page while it wakes, so a hidden page is drawn as unknown.
    const isShownLive = isLive && !document.hidden;
    const rights = rightsOf(ward);
    showHeader(rooms, isLive, isShownLive);
    showBanners(ward, isShownLive);
    if (!rights.mayAnswer) answer.close();
    answer.update(rooms);
    alarmList.update(rooms, { isLive: isShownLive, ...rights });
    showRooms(rooms, isShownLive, rights.mayAnswer && answer);
    showPage(ward, rooms, isShownLive, rights);
    document.body.dataset.live = isShownLive;
  } catch (error) {
    showLost("This page has failed", "Reload it. Until then, check the rooms in person.");
    speaker.play("lost");
    console.error(error);
  }
}

function rightsOf(ward) {
  const has = (role) => !connection.isShutOut && ROLES.indexOf(ward?.role) >= ROLES.indexOf(role);
  return { mayLook: has("look"), mayAnswer: has("answer"), mayManage: has("manage"), allowsPictures: ward?.pictures };
}

function sound(rooms, isLive) {
  const waiting = rooms.flatMap((room) => room.alarms);
  const first = mostUrgent(waiting.filter(({ name }) => name !== "not_watched"));
  const isUnwatched = waiting.some(({ name }) => name === "not_watched") || rooms.some((room) => room.is_unheard);
  const isEscalated = waiting.some((alarm) => alarm.is_escalated);
  const isLost = !isLive && Boolean(connection.ward || connection.problem);
  if (first && first.priority !== "low") speaker.play(first.priority, { isEscalated });
  else if (isLost) speaker.play("lost");
  else speaker.play(isUnwatched ? "unwatched" : first ? "low" : null, { isEscalated });
}

function showHeader(rooms, isLive, isShownLive) {
  const notLive = { condition: "unknown", text: "Not connected" };
  const { condition, priority = "", text } = isShownLive ? summary(rooms) : notLive;
  setText(byId("summary"), text);
  Object.assign(byId("summary").dataset, { condition, priority });
  // A tab's title can outlast its page, so it never says that all is well.
  const title = isLive ? summary(rooms) : notLive;
  document.title = title.condition === "well" ? "Ward board" : `${title.text} · Ward board`;
  setText(byId("clock"), isShownLive ? new Date().toLocaleTimeString() : "");
  setText(byId("user"), connection.ward?.user ?? "");
}

function showBanners(ward, isLive) {
  byId("muted").hidden = !speaker.isBlocked;
  byId("may-lock").hidden = !wakeLock.mayLock;
  const mend = wakeLock.wasRefusedInTap ? "Switch off this device's automatic lock." : "Tap here to keep it on.";
  setText(byId("may-lock-text"), mend);
  byId("expiring").hidden = !isLive || ward.session_seconds_left > EXPIRY_WARNING_SECONDS;
  byId("ward-problem").hidden = !isLive || !ward.problems.length;
  byId("lost-sign-in").hidden = !connection.isSignedOut;
  if (isLive) {
    byId("lost").hidden = true;
    const [problem = "", ...others] = ward.problems;
    setText(byId("ward-problem-text"), others.length ? `${problem} And ${others.length} more.` : problem);
    setText(byId("expiring-text"), `This screen signs out in ${duration(ward.session_seconds_left)}.`);
  } else if (connection.isSignedOut) {
    showLost("Signed out", "No new alarm will show or sound here.");
  } else if (ward || connection.problem) {
    const since = ward ? `Last heard at ${connection.lastHeard.toLocaleTimeString()}. ` : "";
    const reason = connection.problem?.status ? `${connection.problem.message} ` : "";
    showLost("Connection lost", `${reason}${since}Check the rooms in person.`);
  }
}

function showLost(title, detail) {
  document.body.dataset.live = false;
  byId("lost").hidden = false;
  setText(byId("lost-title"), title);
  setText(byId("lost-detail"), detail);
}

// The waiting alarms show beside each page. A screen that may not look back has only the rooms.
function showPage(ward, rooms, isLive, rights) {
  const place = rights.mayLook ? currentPlace() : { page: "rooms" };
  const room = place.page === "room" ? rooms.find(({ name }) => name === place.room) : undefined;
  const page = place.page === "room" && !room ? "rooms" : place.page;
  byId("rooms").hidden = page !== "rooms";
  document.querySelector("nav").hidden = !rights.mayLook;
  for (const name of ["rooms", "history", "handover"]) byId(`${name}-link`).ariaCurrent = name === page ? "page" : null;
  roomPage.update(room && !isLive ? unknown(room) : room, rights);
  historyPage.update(page === "history" ? place.room : null, ward?.revision);
  incidentPage.update(page === "incident" ? place : null, rooms, rights.mayAnswer);
  handoverPage.update(page === "handover", ward?.revision);
}

document.addEventListener("visibilitychange", show);
window.addEventListener("hashchange", () => {
  show();
  window.scrollTo(0, 0);
});
connection.start();
