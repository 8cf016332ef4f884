// The address ends in nothing, #room=NAME, #room=NAME&alarm=ID, #history, #history=NAME or #handover.

export function link(place) {
  return `#${new URLSearchParams(place)}`;
}

export function currentPlace() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("history")) return { page: "history", room: given.get("history") };
  if (given.has("handover")) return { page: "handover" };
  if (given.get("alarm")) return { page: "incident", room: given.get("room"), alarm: given.get("alarm") };
  return given.has("room") ? { page: "room", room: given.get("room") } : { page: "rooms" };
}
