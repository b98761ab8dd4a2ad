// The page's own phrases. Replies come already worded.

const words = await (await fetch("tabard/words.json")).json();

const CHOICE = "tabard.lang";

export const LANGUAGES = { en: "English", zh: "中文" };

export let lang;

const preferred = navigator.languages.map((tag) => tag.split("-")[0]).find((each) => each in LANGUAGES);

const usualAt = (place) => preferred ?? place.lang;

/** `place` is a session or a link's greeting, which has its table's language. */
export function speakAt(place) {
  const chosen = localStorage.getItem(CHOICE);
  speak(chosen in LANGUAGES ? chosen : usualAt(place));
}

/** Keep a language for this browser. Choosing the usual one goes back to following the browser. */
export function chooseLanguage(language, place) {
  if (language === usualAt(place)) localStorage.removeItem(CHOICE);
  else localStorage.setItem(CHOICE, language);
  speakAt(place);
}

function speak(language) {
  lang = language;
  document.documentElement.lang = lang === "zh" ? "zh-Hans" : "en";
}

export const t = (key, values = {}) => words[key][lang].replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const time = (seconds) => {
  const then = new Date(seconds * 1000);
  const day = then.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return then.toLocaleString(lang, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
};

speakAt({ lang: "en" });
