// The table: a header, the chat, and one panel at a time beside it.

import * as api from "./api.js";
import { Chat } from "./chat.js";
import { button, h, patch } from "./dom.js";
import { Edits } from "./edits.js";
import { fight } from "./fight.js";
import { header } from "./header.js";
import { logs } from "./logs.js";
import { odds } from "./odds.js";
import { group, history, keeper } from "./panels.js";
import { rolls, styled } from "./reply.js";
import { seats } from "./seats.js";
import { sheet } from "./sheet.js";
import { story } from "./story.js";
import { speak, t } from "./words.js";

const PANELS = { sheet, group, fight, history, odds, logs, keeper };
const isNarrow = matchMedia("(max-width: 52rem)");

export function openTable(session) {
  seats.keep(api.access.token, session);
  speak(session.lang);
  new Table(session);
}

/** Each panel is an async function from the table to its content. */
class Table {
  /** What the panels have been set to, such as whose sheet is open. */
  choices = {};
  edits = new Edits();
  #tab = "sheet";
  #isInChat = true;
  #hasUnread = false;
  #isOnline = true;
  #isRefreshing = false;
  #isStale = false;
  #header = h("header");
  #tabs = h("nav.tabs", { role: "tablist", onkeydown: (event) => this.#step(event) });
  #panel = h("section.panel", { id: "panel", role: "tabpanel", tabindex: 0 });
  #toast = h(".toasts", { role: "status" });
  #toastTimer;

  constructor(session) {
    this.session = session;
    this.chat = new Chat(this);
    this.root = h("main.table", this.#header, this.chat.root, this.#tabs, this.#panel, this.#toast);
    document.body.replaceChildren(this.root);
    isNarrow.onchange = () => this.#draw();
    this.#draw();
    if (!isNarrow.matches) this.chat.focus();
    setInterval(() => document.hidden || this.refresh(), 60_000); // History says how long ago.
    api.follow({
      onframe: ({ events, changed }) => {
        events.forEach((event) => this.chat.add(event));
        this.#hasUnread ||= events.some((event) => event.user !== session.user) && !this.#seesChat;
        if (changed) this.refresh();
        else this.#draw();
      },
      onstatus: (isOnline) => {
        this.#isOnline = isOnline;
        this.#draw();
      },
    });
  }

  get #seesChat() {
    return this.#isInChat || !isNarrow.matches;
  }

  /** Run an action for a press or an edit. The table hears the result; a refusal is shown here. */
  async run(action, given, version, { isQuiet = false } = {}) {
    const answer = await api.run(action, given, version);
    if (answer.ok) this.chat.addUnheard(answer);
    // An edit that landed shows in its own field. One that waits for approval has made no entry.
    const isNews = answer.ok && !this.#seesChat && answer.parts.length && !(isQuiet && answer.entry);
    if (isNews || (!answer.ok && !answer.version)) this.toast(answer);
    this.refresh();
    return answer;
  }

  toast(answer, ...extras) {
    const text = answer.parts?.length ? styled(answer.parts[0].text) : answer.text;
    const close = () => this.#toast.replaceChildren();
    const body = [rolls(this.chat.rollsOf(answer)), h("p", text), extras];
    this.#toast.replaceChildren(h(answer.ok ? ".toast" : ".toast.refused", { onclick: close }, body));
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(close, extras.length ? 20_000 : 6000);
  }

  /** Once a value is saved, an offer to save an earlier edit of it is out of date. */
  dropOffer(key) {
    if (this.#toast.querySelector("button")?.patchKey === key) this.#toast.replaceChildren();
  }

  /** One round of looking at a time, however often the table changes. */
  async refresh() {
    this.#isStale = true;
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    try {
      while (this.#isStale && api.access.token) {
        this.#isStale = false;
        await this.#look();
        if (this.#isStale) await new Promise((wake) => setTimeout(wake, 100));
      }
    } finally {
      this.#isRefreshing = false;
    }
  }

  async #look() {
    const session = await api.request("GET", "session");
    if (session.error) return;
    if (this.session.is_keeper && !session.is_keeper) {
      this.choices = {};
      this.#panel.replaceChildren();
      if (this.#tab === "keeper") this.#tab = "sheet";
    }
    speak((this.session = session).lang);
    this.#draw();
    const { count, settled } = this.edits;
    await settled;
    const tab = this.#tab;
    const [content, told] = await Promise.all([PANELS[tab](this), story(this)]);
    if (count !== this.edits.count) this.#isStale = true;
    else if (tab === this.#tab && content) patch(this.#panel, content);
    this.chat.showStory(told);
  }

  open(tab, choices = {}) {
    this.#isInChat = tab === "chat";
    if (this.#isInChat) this.#hasUnread = false;
    else if (tab !== this.#tab || Object.keys(choices).length) {
      this.#tab = tab;
      this.choices.sought = "";
      this.#panel.replaceChildren();
    }
    Object.assign(this.choices, choices);
    this.#draw();
    if (this.#isInChat) this.chat.scrollToEnd();
    this.refresh();
  }

  #draw() {
    const current = isNarrow.matches && this.#isInChat ? "chat" : this.#tab;
    const panels = Object.keys(PANELS).filter((name) => name !== "keeper" || this.session.is_keeper);
    const tab = (name) =>
      button(name === "chat" && this.#hasUnread ? "tab.unread" : "tab", t(name), () => this.open(name), {
        key: name,
        id: `tab-${name}`,
        role: "tab",
        "aria-selected": String(name === current),
        tabindex: name === current ? 0 : -1,
      });
    patch(this.#tabs, (isNarrow.matches ? ["chat", ...panels] : panels).map(tab));
    patch(this.#header, header(this, this.#isOnline));
    this.#panel.setAttribute("aria-labelledby", `tab-${this.#tab}`);
    this.root.dataset.showing = current;
    this.chat.draw();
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
