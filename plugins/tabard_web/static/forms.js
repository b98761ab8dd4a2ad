// The forms that the rules describe for a sheet, in a dialog. No game's rule is known here.

import { look, newKey, request, run } from "./api.js";
import { workButton } from "./buttons.js";
import { dialog } from "./dialogs.js";
import { form, h, patch } from "./dom.js";
import { argumentsOf, drawInputs, fileOf, tally } from "./inputs.js";
import { styled } from "./reply.js";
import { restoreForm, submitForm } from "./typing.js";
import { t } from "./words.js";

const COMMAND = /(^|[\s：])[/.][a-z]/;

/** `earlier` is the answer that led here, which is shown above the forms. */
export const showForms = (table, link, user_id, earlier) => new Forms(table, link, user_id).open(earlier);

class Forms {
  #table;
  #link;
  #user;
  #body = h(".forms", h("p.note", { role: "status" }, t("waiting")));
  #box;
  #forms = [];
  /** The last answer, and the name of the form that it is shown in. With no name, it is shown at the top. */
  #said = {};
  /** The latest submission. */
  #submitted;

  constructor(table, link, user_id) {
    [this.#table, this.#link, this.#user] = [table, link, user_id];
    // A browser can't point at a wrong entry that is folded away.
    const unfold = ({ target }) => target.closest("details")?.setAttribute("open", "");
    this.#body.addEventListener("invalid", unfold, true);
  }

  async open(earlier) {
    this.#said = { answer: earlier };
    this.#box = dialog(this.#link.label, this.#body);
    await this.#table.earlierEdits();
    await this.#load();
    // On a phone, a focused input would raise the keyboard over the form.
    const first = this.#body.querySelector(":is(input, select, summary, button)");
    if (matchMedia("(pointer: fine)").matches) first?.focus({ preventScroll: true });
  }

  async #load() {
    const { forms, subject } = this.#link;
    const answer = await look("sheet show", { forms, subject, user_id: this.#user });
    if (answer.ok) {
      this.#forms = answer.data.forms;
      // It is part of the place by which a form's unsent entries are kept.
      this.#body.patchKey = JSON.stringify([answer.versions[""], forms, subject]);
    } else if (!this.#said.answer) this.#said = { answer };
    this.#draw();
  }

  #draw() {
    const [forms, { answer }] = [this.#forms, this.#said];
    const isPlaced = forms.some(({ name }) => name === this.#said.name);
    const mayBeDone = answer?.ok || forms.every(({ stays }) => stays);
    patch(
      this.#body,
      status(!isPlaced && answer),
      !forms.length && !answer && h("p.note", t("forms_none")),
      forms.map((each) => this.#section(each)),
      mayBeDone &&
        h(
          ".line.end.done",
          { key: "done" },
          workButton("primary", t("forms_done"), "forms done", () => this.#finish()),
        ),
    );
  }

  #section(described) {
    const { name, title, about, folded, verb, buttons, budget } = described;
    const id = `${this.#link.forms} ${this.#link.subject} ${name}`;
    const press = (call) =>
      workButton("plain", call.label, `${id} ${call.label}`, async () => {
        if (await this.#send(described, call.action, call.arguments)) this.#nodeOf(name)?.reset();
      });
    // The form does the work. The button only keeps a second tap from counting.
    const kind = folded || described === this.#forms[0] ? "primary" : "plain";
    const submit = workButton(kind, verb, id, () => {}, { type: "submit" });
    const content = form(
      "asking",
      (_, node) => (this.#submitted = this.#submit(described, node)),
      about && h("p.about", { tabindex: about.length > 400 && 0 }, about),
      drawInputs(described),
      budget > 0 && h("output.points", { key: "points" }),
      status(this.#said.name === name && this.#said.answer),
      h(".buttons", { key: "buttons" }, submit, buttons.map(press)),
    );
    const count = (node) => tally(described, node.querySelector("form"));
    const recount = ({ currentTarget }) => setTimeout(count, 0, currentTarget); // A reset tells before it acts.
    const shared = { key: name, "data-form": name, oninput: recount, onreset: recount };
    // It comes last, so that the form has been given its unsent entries by then.
    const counter = h("span", { hidden: true, onshow: (node) => count(node.parentNode) });
    if (!folded) return h("section", shared, title && h("h3", title), content, counter);
    // The scrolling waits for the click to unfold it.
    const onclick = ({ currentTarget: { parentNode } }) =>
      requestAnimationFrame(() => parentNode.open && parentNode.scrollIntoView({ block: "nearest" }));
    const summary = h("summary", { onclick }, h("span", h("b", title), h("small", folded)));
    return h("details", { ...shared, open: this.#forms.length === 1 }, summary, content, counter);
  }

  #nodeOf(name) {
    return this.#body.querySelector(`[data-form="${name}"] > form`);
  }

  async #submit(described, node) {
    const given = argumentsOf(described, node);
    const { file, pasted, fault } = await fileOf(described, node, given);
    if (given && !fault) return this.#send(described, described.call.action, { ...given, ...pasted }, file);
    this.#say(described.name, { ok: !fault, text: fault ?? t("forms_unchanged") });
    return !fault;
  }

  /** True if the bot took the call. */
  async #send({ name, then, stays }, action, given, file) {
    const table = this.#table;
    this.#say(name, { text: t("waiting"), isAwaited: true });
    const answer = await (file ? upload(action, given, file) : run(action, given));
    if (answer.ok) table.chat.addUnheard(answer);
    table.refresh();
    const isOpen = this.#box.open;
    if (!answer.ok && isOpen) this.#say(name, answer);
    else if (isOpen && (stays || answer.data?.held)) {
      this.#said = { name, answer };
      await this.#load();
      this.#reveal();
    } else if (isOpen && then) await showForms(table, then, this.#user, answer);
    else {
      this.#box.close();
      if (!answer.ok || !table.chat.root.checkVisibility({ visibilityProperty: true })) table.toast(answer);
    }
    return answer.ok === true;
  }

  #say(name, answer) {
    this.#said = { name, answer };
    this.#draw();
    if (!answer.isAwaited) this.#reveal();
  }

  #reveal() {
    this.#body.querySelector(".said:not(:empty)")?.scrollIntoView({ block: "nearest" });
  }

  /** Choices that were changed and not saved are saved first, since Done reads as keeping them. */
  async #finish() {
    await this.#submitted;
    await new Promise((wake) => setTimeout(wake)); // By then its form has been cleared.
    for (const { name } of this.#forms.every(({ folded }) => folded) ? this.#forms : []) {
      const [node, described] = [this.#nodeOf(name), this.#forms.find((each) => each.name === name)];
      if (!node || !restoreForm(node).text) continue;
      node.parentNode.open = true;
      if (node.reportValidity()) await submitForm(node, () => this.#submit(described, node));
      if (restoreForm(node).text) return;
    }
    this.#box.close();
  }
}

function upload(action, given, file) {
  const where = `actions/${action.replace(" ", "/")}?${new URLSearchParams({ ...given, file: file.name })}`;
  const headers = { "Idempotency-Key": newKey(), "Content-Type": "application/octet-stream" };
  return request("POST", where, file, headers);
}

/** The place for an answer. It is there while empty too, so that a screen reader hears what comes. */
function status(answer) {
  const kind = !answer || answer.isAwaited ? "" : answer.ok ? ".taken" : ".complaint";
  const lines = answer && wordsOf(answer).map((each) => h("p", each));
  return h(`.said${kind}`, { key: "said", role: "status" }, lines);
}

/** A success's lines about what to type next are left out, since the forms offer the same. */
function wordsOf({ ok, text, parts, data }) {
  if (!parts?.length) return [text];
  if (!ok || data?.held) return parts.map((part) => styled(part.text));
  const lines = [[]];
  for (const each of parts.flatMap((part) => [...part.text, ["\n"]]))
    if (each[0] === "\n") lines.push([]);
    else lines.at(-1).push(each);
  const isHint = (line, at) => at > 0 && COMMAND.test(line.map(([words]) => words).join(""));
  return lines.filter((line, at) => line.length && !isHint(line, at)).map(styled);
}
