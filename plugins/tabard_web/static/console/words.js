// The console's own phrases, in the language that this browser has chosen, or else in its own.

import { h } from "../dom.js";

const words = await (await fetch(new URL("words.json", import.meta.url))).json();

const CHOICE = "tabard.lang"; // The table's page keeps its choice there too.
const chosen = localStorage.getItem(CHOICE) ?? navigator.language;

export const lang = chosen.startsWith("zh") ? "zh" : "en";
document.documentElement.lang = lang === "zh" ? "zh-Hans" : "en";

export function switchLanguage() {
  localStorage.setItem(CHOICE, lang === "zh" ? "en" : "zh");
  location.reload();
}

export const has = (key) => key in words;

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const t = (key, values = {}) => fill(words[key][lang], values);

/** A phrase as nodes, with what is between backticks as code. A value is never taken for either. */
export const rich = (key, values = {}) =>
  words[key][lang].split("`").map((run, at) => (at % 2 ? h("code", run) : fill(run, values)));

export const number = (count) => count.toLocaleString(lang);

export const size = (bytes) =>
  bytes < 1e6 ? `${number(Math.ceil(bytes / 1e3))} kB` : `${number(Math.round(bytes / 1e5) / 10)} MB`;

export function time(seconds) {
  const then = new Date(seconds * 1000);
  const year = then.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  return then.toLocaleString(lang, { year, month: "short", day: "numeric", ...clock });
}
