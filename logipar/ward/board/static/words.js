// Numbers and answers as words.

export const PRIORITIES = ["high", "medium", "low"];
export const OUTCOMES = { real: "Real", assisted: "Assisted", false: "False alarm" };

export function duration(seconds) {
  const whole = Math.max(Math.floor(seconds), 0);
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return `${whole} s`;
  if (hours < 1) return `${minutes} min`;
  return `${hours} h ${minutes % 60} min`;
}

export function exactDuration(seconds) {
  const whole = Math.round(seconds);
  const showsSeconds = whole > 60 && whole < 3600;
  return showsSeconds ? `${duration(whole)} ${whole % 60} s` : duration(whole);
}

// A line may break between the parts, but not inside one.
export function joined(parts) {
  return parts.map((part) => part.replaceAll(" ", "\u00a0")).join(" · ");
}

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function mostUrgent(alarms) {
  return PRIORITIES.map((priority) => alarms.find((alarm) => alarm.priority === priority)).find(Boolean);
}

export function describeAnswer({ who, outcome }) {
  return `Answered${who ? ` by ${who}` : ""}${outcome ? `: ${OUTCOMES[outcome].toLowerCase()}` : ""}`;
}
