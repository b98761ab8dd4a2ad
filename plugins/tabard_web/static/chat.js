// What is said at the table, and the line to type in.

import { isUnanswered } from "./api.js";
import { Attach } from "./attach.js";
import { actionButton } from "./buttons.js";
import { button, h, isComposing, patch } from "./dom.js";
import { drafts } from "./drafts.js";
import { Hints } from "./hints.js";
import { Outbox } from "./outbox.js";
import { part, rolls } from "./reply.js";
import { notices } from "./story.js";
import { firstSteps } from "./welcome.js";
import { t, time } from "./words.js";

const MAX_SHOWN = 500;
const DOORS = { qq: "QQ", qqbot: "QQ", discord: "Discord" };
const NARRATOR = "gm:narrator";
const COMMAND = /^[/／.．。]\p{L}/u;
const TO_GM = /^[/.。]gm\s+/;

const talk = (text) => [
  TO_GM.test(text) && h("small.to-gm", t("to_gm_said")),
  h("p", text.replace(TO_GM, "")),
];

export class Chat {
  #table;
  #hints;
  #last;
  #story;
  #sample;
  #isToGm = false;
  #draft = drafts.get("chat");
  #sent = [];
  #recalled = 0;
  #waiting = 0;
  #isAnswerLate = false;
  #isBotWorking = false;
  #dice = new Map();
  #greeting = h("");
  #offers = h(".offers");
  #samples = h("");
  #welcome = h(".welcome", this.#greeting, this.#offers, this.#samples);
  #lines = h(".lines", { role: "log" });
  #pending = h("p.pending", { role: "status" });
  #scroller = h(".scroller", { tabindex: 0 }, this.#welcome, this.#lines, this.#pending);
  #above = h(".requests");
  #shortcuts = h(".shortcuts");
  #input = h("textarea", { rows: 1, enterkeyhint: "send", autocapitalize: "off", spellcheck: "false" });
  #attach = new Attach(() => this.focus());
  #submit = button("primary", "", () => this.#send());

  constructor(table) {
    this.#table = table;
    this.#hints = new Hints(this.#input, table, (text) => this.#type(text));
    this.outbox = new Outbox(table, this);
    this.#input.value = this.#draft.text;
    this.#input.onkeydown = (event) => this.#press(event);
    this.#input.oninput = () => this.#type(this.#input.value);
    const line = h(".line", this.#attach.controls, this.#input, this.#submit);
    this.root = h(
      "section.chat",
      this.#scroller,
      h(
        ".composer",
        this.#hints.root,
        this.outbox.root,
        this.#above,
        this.#attach.root,
        this.#shortcuts,
        line,
      ),
    );
    // Whoever is reading the newest line goes on seeing it when the keyboard or a request takes room.
    let isAtEnd = true;
    this.#scroller.onscroll = () => (isAtEnd = this.#isAtEnd);
    new ResizeObserver(() => isAtEnd && this.scrollToEnd()).observe(this.#scroller);
    queueMicrotask(() => this.#draft.text && this.#fit());
  }

  get #isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - clientHeight < 80;
  }

  draw() {
    const { session } = this.#table;
    const quick = (sides) =>
      actionButton(this.#table, "small", `d${sides}`, "roll", { expression: `d${sides}` });
    const sample = (text) =>
      h(
        "li",
        button("sample", text, () => {
          this.takeBack(text);
          this.#sample = text;
        }),
      );
    const usual = t(session.die === 100 ? "samples_percentile" : "samples").split("|");
    const samples = (session.samples.length ? session.samples : usual).filter(
      (text) => session.has_gm || !TO_GM.test(text),
    );
    const hearer = (label, isToGm) =>
      button("small", t(label), () => this.#turnTo(isToGm), {
        "aria-pressed": String(isToGm === this.#isToGm),
      });
    const hearers = { key: "hearers", role: "group", "aria-label": t("to_whom") };
    patch(this.#greeting, h("h2", this.#story || t("chat_welcome")), this.#story && h("p", t("story_about")));
    patch(this.#samples, !this.#story && [h("p", t("chat_about")), h("ul", samples.map(sample))]);
    patch(
      this.#shortcuts,
      session.has_gm && h(".hearers", hearers, hearer("to_gm", true), hearer("to_table", false)),
      [4, 6, 8, 10, 12, 20, 100].map(quick),
    );
    this.outbox.draw();
    this.#attach.draw();
    const prompt = this.#isToGm ? "to_gm_sample" : this.#story ? "to_table_sample" : "say_something";
    this.#input.placeholder = this.#input.ariaLabel = t(prompt);
    this.#input.classList.toggle("to-gm", this.#isToGm);
    this.#scroller.ariaLabel = t("chat");
    this.#submit.textContent = t("send");
    this.#drawPending();
  }

  /** Show the line, ready for words to the game master. */
  turnToGm() {
    this.#table.open("chat");
    this.#turnTo(true);
  }

  #turnTo(isToGm) {
    this.#isToGm = isToGm;
    this.draw();
    this.focus();
  }

  /** Whether an answer is on its way, to this page's line or to anyone's. */
  get isBusy() {
    return this.#isBotWorking || this.#waiting > 0;
  }

  /** Show whether the bot is at slow work for anyone at the table. */
  showWork(isWorking) {
    this.#isBotWorking = isWorking;
    this.#drawPending();
  }

  #drawPending() {
    const text = this.#isBotWorking ? t("working") : this.#isAnswerLate ? t("waiting") : "";
    if (text === this.#pending.textContent) return; // A screen reader would say it again.
    const follows = this.#isAtEnd;
    this.#pending.textContent = text;
    if (follows) this.scrollToEnd();
  }

  focus() {
    this.#input.focus();
  }

  scrollToEnd() {
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  /** `status` is the data of `story status`. */
  showStory(status) {
    const follows = this.#isAtEnd && this.#lines.hasChildNodes();
    const title = status.state === "running" ? status.title : undefined;
    if (title !== this.#story) this.#isToGm = Boolean(title);
    this.#isToGm &&= this.#table.session.has_gm;
    this.#story = title;
    patch(this.#offers, firstSteps(this.#table, status));
    this.draw();
    const hadFocus = this.#above.querySelector(":focus-visible");
    patch(this.#above, notices(this.#table, status));
    if (hadFocus && !hadFocus.isConnected) this.focus(); // The keyboard goes on from the line.
    if (follows) this.scrollToEnd();
  }

  /** An answer's dice, with their shapes if the socket has brought them already. */
  rollsOf(answer) {
    return (
      this.#dice.get(answer.event) ??
      (answer.rolls ?? []).map(({ faces }) => ({ dice: faces.slice(0, 100).map((f) => [f]) }))
    );
  }

  clear() {
    this.#lines.replaceChildren();
    this.#last = null;
  }

  add(event) {
    const { kind, user, door, at } = event;
    if (kind === "recall") {
      for (const id of event.ids) document.getElementById(`event-${id}`)?.remove();
      this.#last = null;
      return;
    }
    const isNarration = kind === "reply" && (door === "gm" || user === NARRATOR);
    const name = isNarration ? t("game_master") : event.name;
    const isSameVoice = this.#last?.voice === `${user} ${door} ${name}` && at - this.#last.at < 180;
    const voice = h(
      ".voice",
      h("b", name),
      !isNarration && DOORS[door] && h("span", DOORS[door]),
      h("time", time(at)),
    );
    const body =
      kind === "talk"
        ? talk(event.parts[0].text[0][0])
        : h(
            ".card",
            rolls(event.rolls),
            event.parts.map((each) => part(each, this.#table, user)),
          );
    this.#last = { voice: `${user} ${door} ${name}`, at };
    this.#dice.set(event.id, event.rolls);
    if (this.#dice.size > 20) this.#dice.delete(this.#dice.keys().next().value);
    this.#append(
      h(
        `article.${isNarration ? "narration" : kind}`,
        { id: `event-${event.id}` },
        !isSameVoice && voice,
        body,
      ),
      user === this.#table.session.user,
    );
  }

  /** Show what came back to this page alone: refusals, files, and replies that the table isn't sent. */
  addUnheard(answer, typed = null, file = null) {
    const parts = answer.parts ?? [{ audience: "table", text: [[answer.text, "plain"]] }];
    const own = answer.event
      ? parts.filter((each) => each.files).map(({ files }) => ({ audience: "table", text: [], files }))
      : parts;
    if (own.length && !(answer.repeated && answer.entry)) {
      const card = h(
        answer.ok ? ".card" : ".card.refused",
        own.map((each) => part(each, this.#table)),
        // A phone has no ↑ to bring a refused line back.
        typed &&
          !answer.ok &&
          !answer.error &&
          button("small", t("take_back"), () => this.takeBack(typed, file)),
      );
      this.#append(h("article.reply", card), true);
      this.#last = null;
    }
    if (answer.sequel) this.addUnheard(answer.sequel);
  }

  #append(article, isOwn) {
    const follows = isOwn || this.#isAtEnd;
    this.#lines.append(article);
    if (this.#lines.childElementCount > MAX_SHOWN) this.#lines.firstChild.remove();
    if (follows) this.scrollToEnd();
  }

  get isEmpty() {
    return !this.#input.value.trim();
  }

  /** Put a text in the line, with its file if it had one. What someone had typed there is set aside. */
  takeBack(text, file = null) {
    if (file) this.#attach.put(file);
    if (!this.isEmpty && this.#input.value !== this.#sample) this.outbox.setAside(this.#input.value);
    this.#type(text);
  }

  #type(text) {
    if (this.#input.value !== text) this.#input.value = text;
    if (text) this.#draft.type(text);
    else this.#draft.discard();
    this.#fit();
    this.#input.focus();
    this.#hints.update();
  }

  #fit() {
    this.#input.style.height = "auto";
    this.#input.style.height = `${this.#input.scrollHeight + 2}px`;
  }

  #press(event) {
    if (isComposing(event)) return;
    const recall = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const isRecalling = this.#input.value === (this.#sent[this.#recalled] ?? "");
    if (recall && isRecalling) {
      this.#recalled = Math.max(0, Math.min(this.#sent.length, this.#recalled + recall));
      this.#type(this.#sent[this.#recalled] ?? "");
    } else if (!this.#hints.press(event)) {
      if (event.key !== "Enter" || event.shiftKey) return;
      this.#send();
    }
    event.preventDefault();
  }

  #send() {
    const text = this.#input.value.trim();
    if (!text) return;
    this.#recalled = this.#sent.push(text);
    this.#type("");
    const file = this.#attach.take();
    this.outbox.send(this.#isToGm && !file && !COMMAND.test(text) ? `/gm ${text}` : text, file);
  }

  /** Show the answer to a line once it has come, and give it. */
  async waitFor(coming, typed, file) {
    this.#waiting++;
    const slow = setTimeout(() => {
      this.#isAnswerLate = true;
      this.#drawPending();
      this.scrollToEnd();
    }, 700);
    const answer = await coming;
    clearTimeout(slow);
    if (!--this.#waiting) this.#isAnswerLate = false;
    this.#drawPending();
    if (!isUnanswered(answer)) this.addUnheard(answer, typed, file);
    if (answer.ok === false || answer.sequel) this.#table.refresh(); // A failed turn can now be offered again.
    return answer;
  }
}
