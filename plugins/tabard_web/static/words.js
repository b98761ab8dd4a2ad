// The page's own phrases. Replies come already worded.

const words = await (await fetch("tabard/words.json")).json();

export let lang;

export function speak(language) {
  lang = language;
  document.documentElement.lang = lang === "zh" ? "zh-Hans" : "en";
}

export const t = (key, values = {}) => words[key][lang].replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const time = (seconds) => {
  const then = new Date(seconds * 1000);
  const day = then.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return then.toLocaleString(lang, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
};

speak(navigator.language.startsWith("zh") ? "zh" : "en");
