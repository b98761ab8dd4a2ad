// The way into the console, and the frame around its pages.

import { button, h, patch } from "../dom.js";
import { bot, session, signIn, signOut } from "./api.js";
import { backups } from "./backups.js";
import { files } from "./files.js";
import { groups } from "./groups.js";
import { Outcome, following } from "./parts.js";
import { restartButton } from "./restart.js";
import { running } from "./running.js";
import { settings } from "./settings.js";
import { openTable, setup } from "./setup.js";
import { lang, rich, switchLanguage, t } from "./words.js";

const PAGES = { setup, running, groups, files, backups, settings };
const POLL = 2000;
const SLOW_POLL = 10_000;

const mark = (size) => h("img", { src: "icon.svg", alt: "", width: size, height: size });

const languageButton = () =>
  button("quiet", lang === "zh" ? "English" : "中文", switchLanguage, { lang: lang === "zh" ? "en" : "zh-Hans" });

function porch(...content) {
  document.body.replaceChildren(h("main.porch", mark(56), h("h1", t("title")), content, languageButton()));
}

// It takes a press, so that a scanner that runs a link's scripts does not use the link up.
function greet(code) {
  const outcome = new Outcome();
  const open = outcome.button("primary", t("enter"), async () => {
    const answer = await signIn(code);
    if (!answer.token && !(answer.error === "bad_console_link" && session.isOpen())) return answer;
    history.replaceState(null, "", location.pathname);
    return enter();
  });
  porch(h("p.note", t("enter_about")), open, outcome.root);
  open.focus();
}

async function enter() {
  const failure = await bot.refresh();
  if (!failure) new Frame();
  else if (session.isOpen()) {
    porch(h("p.complaint", failure.text));
    setTimeout(enter, POLL);
  }
  return { ok: true };
}

/** One page. It is built when it is first opened and then kept, so that what is typed there stays. */
class Page {
  #onshow = [];

  constructor(name) {
    this.name = name;
    this.root = h(".page", { id: `page-${name}`, role: "tabpanel", "aria-labelledby": `tab-${name}`, hidden: true });
  }

  onshow(load) {
    this.#onshow.push(load);
  }

  keepFresh(load) {
    this.onshow(load);
    setInterval(() => !document.hidden && this.root.checkVisibility() && load(), SLOW_POLL);
  }

  async show() {
    try {
      await (this.built ??= this.#build());
      this.#onshow.forEach((load) => load());
    } catch (error) {
      this.built = null;
      setTimeout(() => this.root.checkVisibility() && this.show(), POLL);
      this.root.replaceChildren(h("p.complaint", error.message));
    }
  }

  async #build() {
    this.root.replaceChildren(h(".stack", [await PAGES[this.name](this)]));
  }
}

class Frame {
  #pages = Object.keys(PAGES).map((name) => new Page(name));
  #tabs = h("nav.tabs", { role: "tablist", onkeydown: (event) => this.#step(event) });
  #outcome = new Outcome();
  #restarting = new Outcome();

  constructor() {
    const header = h(
      "header",
      mark(28),
      h("h1", t("console")),
      this.#outcome.button("plain", t("open_table"), openTable),
      languageButton(),
      this.#outcome.button("quiet", t("sign_out"), signOut),
    );
    const outcomes = [this.#outcome, this.#restarting];
    const notices = h(".notices", following("", () => this.#notices()), outcomes.map(({ root }) => root));
    this.#tabs.addEventListener("click", () => outcomes.forEach((each) => each.show([])));
    const pages = this.#pages.map(({ root }) => root);
    document.body.replaceChildren(h("main.console", header, this.#tabs, notices, pages));
    this.#open(sessionStorage.getItem("tabard.console.page") ?? "setup");
    this.#poll();
  }

  async #poll() {
    while (session.isOpen()) {
      await new Promise((wake) => setTimeout(wake, POLL));
      if (!document.hidden) await bot.refresh();
    }
  }

  #notices() {
    if (!bot.isOnline) return h("p.notice", { role: "status" }, t("reconnecting"));
    const waiting = Object.keys(bot.settings).filter((name) => bot.settings[name].is_waiting);
    const names = waiting.map((name) => t(name)).join(t("comma"));
    const restart = restartButton(this.#restarting, "primary");
    return [
      bot.fault ? h("p.notice", bot.fault) : null,
      waiting.length > 0 && h(".notice.line", h("p", t("restart_needed", { names })), restart),
    ];
  }

  #open(name) {
    sessionStorage.setItem("tabard.console.page", name);
    const tab = (page) =>
      button("tab", t(`tab_${page.name}`), () => this.#open(page.name), {
        id: `tab-${page.name}`,
        role: "tab",
        "aria-selected": String(page.name === name),
        tabindex: page.name === name ? 0 : -1,
      });
    patch(this.#tabs, this.#pages.map(tab));
    for (const page of this.#pages) if (!(page.root.hidden = page.name !== name)) page.show();
  }

  #step({ key, target }) {
    const tabs = [...this.#tabs.children];
    const here = tabs.indexOf(target);
    const next = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[key];
    if (next === undefined) return;
    tabs.at(next).click();
    tabs.at(next).focus();
  }
}

document.title = t("title");
session.onlost = () => porch(h("p", rich("signed_out")));
addEventListener("hashchange", () => location.reload());

// The bot would refuse too, but by then the link's secret would have crossed the network in the clear.
if (!isSecureContext) porch(h("p", t("needs_https")));
else if (location.hash.length > 1) greet(location.hash.slice(1));
else if (session.isOpen()) enter();
else session.onlost();
