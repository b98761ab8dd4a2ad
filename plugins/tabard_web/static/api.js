// The HTTP API and the live socket. The token travels in a header, never in a cookie or an address.

import { lang, t } from "./words.js";

const RETRIES = [500, 1500, 4000];
const SILENCE = 45_000; // The server says something at least twice in this long.
const PATIENCE = 30_000; // For a look or an edit, on a line that has gone dead without closing.
const IN_DOUBT = 300_000; // For this long, a press that repeats an unanswered one is the same press.

/** The token, whether a link to move it has been made, and what to do once it is no longer good. */
export const access = { token: null, isMoving: false, onlost() {} };

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const path = (action) => `actions/${action.replace(" ", "/")}`;
const query = (given) => new URLSearchParams(Object.entries(given).filter(([, value]) => value));

/** A whole number of more digits than a JavaScript number holds is a `BigInt`. */
const exact = (_, value, { source } = {}) =>
  /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;

const parse = (text) => (/\d{16}/.test(text) ? JSON.parse(text, exact) : JSON.parse(text));

export const asJson = (whole) =>
  JSON.stringify(whole, (_, value) =>
    typeof value === "bigint" ? JSON.rawJSON(value) : (value?.toWellFormed?.() ?? value),
  );

function send(method, where, body, headers = {}, patience = 0) {
  const own = { Authorization: `Bearer ${access.token}`, "Accept-Language": lang };
  return fetch(`api/v1/${where}`, {
    method,
    headers: { ...own, "Content-Type": "application/json", ...headers },
    body: body instanceof File ? body : body && asJson(body),
    signal: patience ? AbortSignal.timeout(patience) : null,
  });
}

export const unreachable = () => ({ ok: false, error: "offline", text: t("unreachable") });

/** The bot may or may not have carried the request out, and may answer if it is asked again. */
export const isUnanswered = ({ error }) => ["offline", "store", "unconfirmed"].includes(error);

/** Never throws: a failure is `{ok: false, error, text}`. A call with `headers` may wait long for a model. */
export async function request(method, where, body, headers, patience = !headers && PATIENCE) {
  try {
    const response = await send(method, where, body, headers, patience);
    const isFromProxy = response.status === 413 && !response.headers.get("Content-Type")?.includes("json");
    if (isFromProxy) return { ok: false, error: "too_large", text: t("proxy_limit") };
    const answer = parse(await response.text());
    if (response.status === 401 || answer.error === "barred") access.onlost(answer);
    return answer;
  } catch {
    return unreachable();
  }
}

/** What has a key is safe to send again. */
const terms = (key, version) => ({ "Idempotency-Key": key, ...(version && { "If-Match": `"${version}"` }) });

export function say(text, key, file) {
  if (!file) return request("POST", "say", { text }, terms(key));
  const headers = { ...terms(key), "Content-Type": "application/octet-stream" };
  return request("POST", `say/file?${query({ text, file: file.name })}`, file, headers);
}

/** Run an action that takes a file. */
export function sendFile(action, file) {
  const headers = { ...terms(newKey()), "Content-Type": "application/octet-stream" };
  return request("POST", `${path(action)}?${query({ file: file.name })}`, file, headers);
}

/** One try at an edit. Its sender keeps the key for the next. */
export const edit = (action, given, version, key) =>
  request("POST", path(action), given, terms(key, version), PATIENCE);

const inDoubt = new Map();

export async function run(action, given = {}, version = null) {
  const call = asJson([action, given]);
  const key = inDoubt.get(call)?.until > Date.now() ? inDoubt.get(call).key : newKey();
  inDoubt.delete(call);
  let answer;
  for (const pause of [...RETRIES, 0]) {
    answer = await request("POST", path(action), given, terms(key, version));
    if (answer.error !== "offline") break;
    await sleep(pause);
  }
  if (isUnanswered(answer)) inDoubt.set(call, { key, until: Date.now() + IN_DOUBT });
  return answer;
}

export const look = (action, given = {}) => request("GET", `${path(action)}?${query(given)}`);

/** An action's file, as `{name, blob}`, or else its refusal. */
export async function fetchFile(action, given) {
  try {
    const headers = { Accept: "application/octet-stream" };
    const response = await send("GET", `${path(action)}?${query(given)}`, undefined, headers);
    const name = response.headers.get("Content-Disposition")?.split("''")[1];
    return name ? { name: decodeURIComponent(name), blob: await response.blob() } : await response.json();
  } catch {
    return unreachable();
  }
}

/** Follow the table for good, taking up after the last event whenever the line has dropped. */
export function follow({ onframe, onstatus }) {
  let socket,
    timer,
    after = "",
    failures = 0;

  function connect(delay) {
    clearTimeout(timer);
    if (socket) socket.onclose = socket.onmessage = socket.onopen = null;
    socket?.close();
    timer = setTimeout(open, delay);
  }

  function drop() {
    onstatus(false);
    connect(Math.min(500 * 2 ** failures++, 8000) * (0.5 + Math.random() / 2));
  }

  function expectWord() {
    clearTimeout(timer);
    timer = setTimeout(drop, SILENCE);
  }

  function open() {
    if (!access.token) return;
    socket = new WebSocket(new URL("api/v1/live", location.href).href.replace(/^http/, "ws"));
    expectWord();
    socket.onopen = () => socket.send(JSON.stringify({ token: access.token, after }));
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      after = frame.events.at(-1)?.id ?? (frame.reset ? "" : after);
      failures = 0;
      expectWord();
      onstatus(true);
      onframe(frame);
    };
    socket.onclose = ({ code }) => {
      if (code >= 4000) request("GET", "session"); // Its answer says why, in words.
      drop();
    };
  }

  const hurry = () => failures && !document.hidden && connect(0);
  addEventListener("online", hurry);
  document.addEventListener("visibilitychange", hurry);
  open();
}
