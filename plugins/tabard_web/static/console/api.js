// The console's requests, and what it knows of the bot. The token travels only in a header.

import { download } from "../dom.js";
import { lang, t } from "./words.js";

const TOKEN = "tabard.console";

/** What to do once the session has ended. */
export const session = { isOpen: () => TOKEN in localStorage, onlost() {} };

/** Never throws: a failure is `{ok: false, error, text}`. A file in answer is downloaded. */
async function post(path, body) {
  try {
    const response = await fetch(`../api/console/${path}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${localStorage.getItem(TOKEN)}`, "Accept-Language": lang },
      body: body instanceof File ? body : JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
    });
    const name = response.headers.get("Content-Disposition")?.split("''")[1];
    if (name) {
      download(decodeURIComponent(name), await response.blob());
      return { ok: true, text: "" };
    }
    const isFromProxy = response.status === 413 && !response.headers.get("Content-Type")?.includes("json");
    if (isFromProxy) return { ok: false, error: "too_large", text: t("proxy_limit") };
    if (response.status === 401) end();
    return await response.json();
  } catch {
    return { ok: false, error: "offline", text: t("offline") };
  }
}

function end() {
  localStorage.removeItem(TOKEN);
  session.onlost();
}

export async function signIn(code) {
  const answer = await post("sign-in", { code });
  if (answer.token) localStorage.setItem(TOKEN, answer.token);
  return answer;
}

export async function signOut() {
  const answer = await post("sign-out", {});
  if (answer.ok) end();
  return answer;
}

const path = (action) => `actions/${action.replace(" ", "/")}`;

export const call = (action, given = {}) => post(path(action), given);

export const send = (action, file, given = {}) =>
  post(`${path(action)}?${new URLSearchParams({ ...given, file: file.name })}`, file);

/** The latest `status`, `settings` and `log`. Whatever shows them is drawn again when they change. */
export const bot = {
  isOnline: true,
  watchers: [],
  asked: 0,
  answered: 0,

  watch(draw) {
    this.watchers.push(draw);
    draw();
  },

  /** Gives the first failure, if there is one. */
  async refresh() {
    const ticket = ++this.asked;
    const answers = await Promise.all(["status show", "status log", "settings show"].map((name) => call(name)));
    const [status, log, settings] = answers;
    if (ticket > this.answered) {
      this.answered = ticket;
      this.isOnline = status.ok;
      if (status.ok) this.status = status.data;
      if (log.ok) this.log = log.data;
      if (settings.ok) Object.assign(this, settings.data, { fault: settings.text });
      this.watchers.forEach((draw) => draw());
    }
    return answers.find((answer) => !answer.ok);
  },
};
