// What the console's pages are made of.

import { button, h, patch } from "../dom.js";
import { bot } from "./api.js";
import { size, t } from "./words.js";

export const card = (title, tools, ...content) =>
  h("section.card", { "aria-label": title }, h(".heading", h("h2", title), tools), content);

/** An element that shows what `content` gives, whenever there is news of the bot. */
export function following(selector, content) {
  const node = h(selector);
  bot.watch(() => patch(node, content()));
  return node;
}

/** The place where a card's work is reported. It does one piece of work at a time, so a second press is lost. */
export class Outcome {
  root = h(".outcome", { role: "status" });
  #isBusy = false;

  constructor(afterwards = () => {}) {
    this.afterwards = afterwards;
  }

  /** It takes one answer, or a list of them. */
  show(answers) {
    const told = [answers].flat().filter(({ text }) => text);
    const report = ({ ok, text, data }) => [
      h(ok ? "p.done" : "p.complaint", text),
      data?.faults?.length > 0 && h("ul.faults", data.faults.map((fault) => h("li", fault))),
    ];
    patch(this.root, told.map(report));
    if (told.length) this.root.scrollIntoView({ block: "nearest" });
  }

  async of(work) {
    if (this.#isBusy) return null;
    this.#isBusy = true;
    patch(this.root, h("p.note", t("working")));
    try {
      const answer = await work();
      await this.afterwards(answer);
      this.show(answer);
      return answer;
    } finally {
      this.#isBusy = false;
    }
  }

  /** `sure` is a question to be answered yes first, and `about` tells the button from its like in a list. */
  button(kind, label, work, { sure, about } = {}) {
    const named = { key: label, "aria-label": about && `${label}: ${about}` };
    return button(kind, label, () => this.#isBusy || (sure && !confirm(sure)) || this.of(work), named);
  }

  /** A control that gives `work` each file that is picked. One that is too large is refused before it is sent. */
  picker(label, { suffixes, max_bytes }, work) {
    async function sendAll(files) {
      const answers = [];
      for (const file of files) {
        const tooLarge = { ok: false, text: t("too_large", { name: file.name, size: size(max_bytes) }) };
        answers.push(file.size > max_bytes ? tooLarge : await work(file));
      }
      return answers;
    }
    const onchange = async ({ target }) => {
      await this.of(() => sendAll([...target.files]));
      target.value = "";
    };
    const takes = t("takes", { suffixes: suffixes.join(" "), size: size(max_bytes) });
    const input = h("input", { type: "file", multiple: true, "aria-label": label, onchange });
    return h(".line", h("label.plain.picker", t("upload"), input), h("small", takes));
  }
}

/** A row of a list: what it is, a line about it, and its buttons. */
export const row = (key, title, about, ...buttons) =>
  h("li.row", { key }, h("", h("p", title), h("small", about)), h(".buttons", buttons));

export const badge = (key, kind = "") => h(`span.badge${kind}`, t(key));

export const light = (state, text) => h("span.light", { "data-state": state, role: "status" }, text);

export function platformLight(name) {
  const { accounts = [], logged_out = [] } = bot.status.platforms[name] ?? {};
  if (!bot.isOnline) return light("off", t("unknown"));
  if (logged_out.length) return light("failing", t("logged_out", { accounts: logged_out.join(", ") }));
  if (accounts.length) return light("on", t("connected", { accounts: accounts.join(", ") }));
  return light("off", t("disconnected"));
}

export function copyable(label, value) {
  async function copy({ currentTarget }) {
    await navigator.clipboard.writeText(value);
    currentTarget.textContent = t("copied");
  }
  return h(".line", h("input", { value, readonly: true, "aria-label": label }), button("plain", t("copy"), copy));
}

export const findingList = (findings) =>
  h(
    "ul.findings",
    findings.map(({ level, text, advice }) =>
      h("li", { "data-level": level }, badge(`level_${level}`), h("", h("p", text), advice && h("small", advice))),
    ),
  );
