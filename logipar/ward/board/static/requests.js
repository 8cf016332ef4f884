// Requests to the ward. Each either answers in time or throws an Error with words for the staff.

const TIMEOUT_MS = 20000;
const NO_ANSWER = "The ward does not answer.";
export const SLOW_TIMEOUT_MS = 180000; // for logs that the ward has not summed up yet

export function roomPath(name, action) {
  return `/api/rooms/${encodeURIComponent(name)}/${action}`;
}

export function get(path, timeoutMs = TIMEOUT_MS) {
  return request(path, {}, timeoutMs);
}

export function post(path, body = {}, timeoutMs = TIMEOUT_MS) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return request(path, options, timeoutMs);
}

// The article of a page that the ward has written. The browser parses it, so no script turns text into markup.
export async function getArticle(path) {
  const loading = new XMLHttpRequest();
  loading.open("GET", path);
  Object.assign(loading, { responseType: "document", timeout: SLOW_TIMEOUT_MS });
  await new Promise((done) => {
    loading.addEventListener("loadend", done);
    loading.send();
  });
  const article = loading.response?.querySelector("article");
  if (article) return article;
  if (loading.status) await get(path); // for the words of its refusal
  throw new Error(NO_ANSWER);
}

async function request(path, options, timeoutMs) {
  let response, answer;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(timeoutMs) });
    answer = await response.json();
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
