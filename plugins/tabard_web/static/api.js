// The HTTP API and the live socket. The token travels in a header, never in a cookie or an address.

import { lang, t } from "./words.js";

const RETRIES = [500, 1500, 4000];
const SILENCE = 45_000; // The server says something at least twice in this long.

/** The token, and what to do once it is no longer good. */
export const access = { token: null, onlost() {} };

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const path = (action) => `actions/${action.replace(" ", "/")}`;
const query = (given) => new URLSearchParams(Object.entries(given).filter(([, value]) => value));

function send(method, where, body, headers = {}) {
  const own = { Authorization: `Bearer ${access.token}`, "Accept-Language": lang };
  return fetch(`api/v1/${where}`, {
    method,
    headers: { ...own, "Content-Type": "application/json", ...headers },
    body: body && JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
  });
}

/** Never throws: a failure is `{ok: false, error, text}`. What has a key is safe to send again. */
export async function request(method, where, body, headers = {}) {
  for (const pause of headers["Idempotency-Key"] ? [...RETRIES, 0] : [0]) {
    try {
      const response = await send(method, where, body, headers);
      const answer = await response.json();
      if (response.status === 401 || answer.error === "barred") access.onlost(answer);
      return answer;
    } catch {
      await sleep(pause);
    }
  }
  return { ok: false, error: "offline", text: t("unreachable") };
}

export const say = (text) => request("POST", "say", { text }, { "Idempotency-Key": newKey() });

export const run = (action, given = {}, version = null) =>
  request("POST", path(action), given, {
    "Idempotency-Key": newKey(),
    ...(version && { "If-Match": `"${version}"` }),
  });

export const look = (action, given = {}) => request("GET", `${path(action)}?${query(given)}`);

/** An action's file, as `{name, blob}`, or else its refusal. */
export async function fetchFile(action, given) {
  try {
    const headers = { Accept: "application/octet-stream" };
    const response = await send("GET", `${path(action)}?${query(given)}`, undefined, headers);
    const name = response.headers.get("Content-Disposition")?.split("''")[1];
    return name ? { name: decodeURIComponent(name), blob: await response.blob() } : await response.json();
  } catch {
    return { ok: false, text: t("unreachable") };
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
      after = frame.events.at(-1)?.id ?? after;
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
