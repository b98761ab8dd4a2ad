// The table: a header, the chat, and one panel at a time beside it.

import * as api from "./api.js";
import { boxOf, drawBox, focusedBox, isInSight, keepingFocus, strays } from "./box.js";
import { Chat } from "./chat.js";
import { compendium } from "./compendium.js";
import { button, h, patch } from "./dom.js";
import { drafts } from "./drafts.js";
import { Edits } from "./edits.js";
import { fight } from "./fight.js";
import { header } from "./header.js";
import { logs } from "./logs.js";
import { odds } from "./odds.js";
import { reviewOffers } from "./offers.js";
import { group, history, keeper } from "./panels.js";
import { rolls, styled } from "./reply.js";
import { seats } from "./seats.js";
import { sheet } from "./sheet.js";
import { story, storyStatus } from "./story.js";
import { speakAt, t } from "./words.js";

const PANELS = { sheet, story, fight, compendium, group, history, odds, logs, keeper };
const isNarrow = matchMedia("(max-width: 52rem)");

export function openTable(session) {
  seats.keep(api.access.token, session);
  speakAt(session);
  drafts.open(`${session.user} ${session.table}`);
  new Table(session);
}

/** Each panel is an async function from the table to its content. */
class Table {
  /** What the panels have been set to, such as whose sheet is open. */
  choices = {};
  edits = new Edits((...outcome) => this.#edited(...outcome));
  #tab;
  #isInChat;
  #hasUnread = false;
  #isOnline = true;
  #isRefreshing = false;
  /** Each is called once a look that began after it was added has been drawn. */
  #awaiting = [];
  #retryTimer = null;
  #failures = 0;
  #header = h("header");
  #tabs = h("nav.tabs", { role: "tablist", onkeydown: (event) => this.#step(event) });
  #panel = h("section.panel", { id: "panel", role: "tabpanel", tabindex: 0 });
  #toast = h(".toasts", { role: "status" });
  #toastTimer;

  constructor(session) {
    this.session = session;
    const { tab, isInChat = true } = seats.view();
    [this.#tab, this.#isInChat] = [this.#homeOf(tab), isInChat];
    this.chat = new Chat(this);
    this.root = h("main.table", this.#header, this.chat.root, this.#tabs, this.#panel, this.#toast);
    document.body.replaceChildren(this.root);
    drafts.onchange = (field) => this.#drawField(field);
    isNarrow.onchange = () => this.#draw();
    this.#draw();
    if (!isNarrow.matches) this.chat.focus();
    setInterval(() => document.hidden || this.refresh(), 60_000); // History says how long ago.
    api.follow({
      onframe: ({ events, changed, working, reset }) => {
        const wasBusy = this.chat.isBusy;
        if (reset) this.chat.clear();
        events.forEach((event) => this.chat.add(event));
        this.chat.showWork(working);
        this.#hasUnread ||= events.some((event) => event.user !== session.user) && !this.#seesChat;
        if (changed || reset || wasBusy !== this.chat.isBusy) this.refresh();
        else this.#draw();
      },
      onstatus: (isOnline) => {
        this.#isOnline = isOnline;
        if (!isOnline) this.chat.showWork(false);
        this.#draw();
      },
    });
  }

  /** The panel that is open, or on a phone, that was open last. */
  get tab() {
    return this.#tab;
  }

  get #seesChat() {
    return this.#isInChat || !isNarrow.matches;
  }

  get #panels() {
    return Object.keys(PANELS).filter((name) => name !== "keeper" || this.session.is_keeper);
  }

  /** Wait until all that has been typed into boxes is saved. If some of it is not, gives why not to go on. */
  async earlierEdits() {
    this.#commitFocused();
    const failure = await this.edits.failure();
    return failure && (api.isUnanswered(failure) ? failure : { ok: false, text: t("edit_first") });
  }

  /** Safari leaves the cursor in a box when a button is tapped. */
  #commitFocused() {
    const box = focusedBox();
    if (box) this.edits.commit(box.field);
  }

  /**
   * Run an action, after earlier edits. The table hears the result; a refusal is shown here.
   * A quiet one is itself an edit: it shows in the panel, and what follows waits for it.
   */
  async run(action, given, version, { isQuiet = false } = {}) {
    const send = () => api.run(action, given, version);
    if (isQuiet) this.#commitFocused();
    const answer = await (isQuiet ? this.edits.inTurn(send) : ((await this.earlierEdits()) ?? send()));
    if (answer.ok) this.#tell(answer, isQuiet);
    else this.toast(answer);
    this.refresh();
    return answer;
  }

  #tell(answer, isQuiet) {
    this.chat.addUnheard(answer);
    // An edit shows in its own box, but not what it set off, nor that it waits for approval.
    const isAllShown = isQuiet && answer.entry && !answer.text.includes("\n");
    if (!this.#seesChat && answer.parts.length && !isAllShown) this.toast(answer);
  }

  #edited(answer, field, wasWaiting) {
    if (field.isWaiting) this.retrySoon();
    else this.refresh();
    if (answer.ok) return this.#tell(answer, true);
    const box = boxOf(field);
    if (isInSight(box)) box.lastChild.scrollIntoView({ block: "nearest" });
    else if (!(wasWaiting && field.isWaiting))
      this.toast({
        text: t("not_saved", { label: field.about.label, tab: t(this.#homeOf(field.about.tab)) }),
      });
  }

  /** The tab that stands for a panel and shows its unsaved text, now that the panel may be gone. */
  #homeOf(tab) {
    return this.#panels.includes(tab) ? tab : "sheet";
  }

  #drawField(field) {
    if (field.about?.kind === "line") this.chat.outbox.draw();
    const box = boxOf(field);
    if (box) drawBox(this, box);
    if (box?.closest(".strays") && field.state === "clean") this.drawStrays();
    this.#drawTabs();
  }

  drawStrays() {
    const list = strays(this, (tab) => this.#homeOf(tab) === this.#tab);
    const place = this.#panel.querySelector(".strays");
    if (place) patch(place, list.length > 0 && [h("h3", t("strays")), list]);
  }

  toast(answer) {
    const texts = answer.parts?.length ? answer.parts.map(({ text }) => styled(text)) : [answer.text];
    const close = () => this.#toast.replaceChildren();
    const body = [rolls(this.chat.rollsOf(answer)), texts.map((text) => h("p", text))];
    this.#toast.replaceChildren(h(answer.ok ? ".toast" : ".toast.refused", { onclick: close }, body));
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(close, 6000);
  }

  /** One round of looking at a time, however often the table changes. Resolves once the page is redrawn. */
  refresh() {
    const done = new Promise((wake) => this.#awaiting.push(wake));
    if (!this.#isRefreshing) this.#lookWhileAwaited();
    return done;
  }

  async #lookWhileAwaited() {
    this.#isRefreshing = true;
    while (this.#awaiting.length) {
      const awaiting = this.#awaiting.splice(0);
      const isOutdated = api.access.token && (await this.#look().catch(reportError));
      if (isOutdated) this.#awaiting.push(...awaiting);
      else reviewOffers().then(() => awaiting.forEach((wake) => wake()));
      if (this.#awaiting.length) await new Promise((wake) => setTimeout(wake, 100));
    }
    this.#isRefreshing = false;
  }

  /** A short cut in the line leaves the socket open, so no news would come to set off another try. */
  retrySoon() {
    this.#retryTimer ??= setTimeout(
      () => {
        this.#retryTimer = null;
        this.refresh();
      },
      Math.min(1000 * 2 ** this.#failures++, 5000),
    );
  }

  /** True if an edit or a change of session overlapped the look, which is then not drawn. */
  async #look() {
    if (!this.#retryTimer) {
      this.edits.resume();
      this.chat.outbox.resume();
    }
    const { count, settled } = this.edits;
    await settled;
    speakAt(this.session);
    this.#draw();
    const tab = this.#tab;
    const looks = [api.request("GET", "session"), PANELS[tab](this), storyStatus()];
    const session = await looks[0];
    if (!session.error && JSON.stringify(session) !== JSON.stringify(this.session)) {
      this.#takeUp(session);
      return true;
    }
    const [, content, status] = await Promise.all(looks);
    if (count !== this.edits.count) return true;
    if (session.error) this.retrySoon();
    if (tab === this.#tab) this.#drawPanel(content);
    this.chat.showStory(status);
    if (!this.#retryTimer) this.#failures = 0;
    return false;
  }

  #takeUp(session) {
    if (this.session.is_keeper && !session.is_keeper) {
      this.choices = {};
      this.#panel.replaceChildren();
      if (this.#tab === "keeper") this.#tab = "sheet";
    }
    speakAt((this.session = session));
    this.#draw();
  }

  /** With no content, the bot could not be reached, and a panel that has been drawn stays as it was. */
  #drawPanel(content) {
    if (!content) this.retrySoon();
    if (!content && this.#panel.querySelector(".strays")) return;
    this.#panel.patchKey = this.#tab;
    keepingFocus(() => {
      patch(
        this.#panel,
        h(".strays", { key: "strays", onshow() {} }),
        content ?? h("p.note", t("will_load")),
      );
      this.drawStrays();
    });
  }

  open(tab, choices = {}) {
    this.#commitFocused();
    this.#isInChat = tab === "chat";
    if (this.#isInChat) this.#hasUnread = false;
    else if (tab !== this.#tab || Object.keys(choices).length) {
      this.#tab = tab;
      this.choices.sought = "";
      this.#panel.replaceChildren();
    }
    Object.assign(this.choices, choices);
    this.#draw();
    if (this.#isInChat) {
      this.#toast.querySelector(".toast:not(.refused)")?.remove(); // The chat has the same words.
      this.chat.scrollToEnd();
    }
    this.refresh();
    seats.keepView({ tab: this.#tab, isInChat: this.#isInChat });
  }

  get #current() {
    return isNarrow.matches && this.#isInChat ? "chat" : this.#tab;
  }

  #draw() {
    this.#drawTabs();
    patch(this.#header, header(this, this.#isOnline));
    this.#panel.setAttribute("aria-labelledby", `tab-${this.#tab}`);
    this.root.dataset.showing = this.#current;
    this.chat.draw();
  }

  #drawTabs() {
    const left = drafts.unsaved("box").filter(([, { state }]) => state !== "saving");
    const marked = new Set(left.map(([, { about }]) => this.#homeOf(about.tab)));
    if (this.#hasUnread || this.chat.outbox.root.hasChildNodes()) marked.add("chat");
    marked.delete(this.#current);
    const tab = (name) =>
      button(marked.has(name) ? "tab.unread" : "tab", t(name), () => this.open(name), {
        key: name,
        id: `tab-${name}`,
        role: "tab",
        "aria-selected": String(name === this.#current),
        tabindex: name === this.#current ? 0 : -1,
      });
    this.#tabs.ariaLabel = t("tabs");
    this.#tabs.ariaOrientation = isNarrow.matches ? "horizontal" : "vertical";
    patch(this.#tabs, (isNarrow.matches ? ["chat", ...this.#panels] : this.#panels).map(tab));
  }

  #step(event) {
    const tabs = [...this.#tabs.children];
    const here = tabs.indexOf(event.target);
    const [back, on] = [here - 1, (here + 1) % tabs.length];
    const next = { ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, Home: 0, End: -1 }[
      event.key
    ];
    if (next === undefined) return;
    event.preventDefault();
    tabs.at(next).click();
    tabs.at(next).focus();
  }
}
