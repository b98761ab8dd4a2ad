// This page's own edits. They go one at a time, so that each knows what the last one left.

import { asJson, edit, isUnanswered, newKey } from "./api.js";
import { drafts } from "./drafts.js";

export const formulaOf = (value) => (Object.keys(value ?? {}).join() === "formula" ? value.formula : null);

export const isNumber = (value) => typeof value === "number" || typeof value === "bigint";

/** A value as its box shows it: text that would be read as a number or a list is put in quotation marks. */
export function textOf(value) {
  if (typeof formulaOf(value) === "string") return value.formula;
  try {
    if (typeof value === "string" && /^\S([^\r]*\S)?$/.test(value)) JSON.parse(value);
    return asJson(value);
  } catch {
    return value;
  }
}

/** The action and the arguments that store a text at a place, as typed. An empty text deletes. */
export function callFor({ command, where, path, choices }, text) {
  const given = { ...where, [command === "kv" ? "key" : "name"]: path.join(".") };
  if (!text) return [`${command} del`, given];
  return [
    `${command} set`,
    { ...given, value: text, ...(command === "kv" && !choices && { as_on_sheet: true }) },
  ];
}

export class Edits {
  /** How many have begun. A look that one of them overlaps may be out of date. */
  count = 0;
  /** Resolves once all that have begun are over. */
  settled = Promise.resolve();
  #underWay = new Set();
  #inLine = new Set();
  #onanswer;

  /** `onanswer` is given each answer to a box's edit, and the box's field. */
  constructor(onanswer) {
    this.#onanswer = onanswer;
  }

  /** `work` gives an answer. */
  inTurn(work) {
    this.count++;
    const done = this.settled.then(work);
    this.#underWay.add(done);
    this.settled = done.catch(reportError).then(() => this.#underWay.delete(done));
    return done;
  }

  /** Wait for every edit made so far. Gives the answer to one that did not land, if there is one. */
  async failure() {
    this.resume();
    return (await Promise.all(this.#underWay)).find((answer) => answer?.ok === false);
  }

  commit(field) {
    if (field.commit(newKey())) this.#line(field);
  }

  insist(field) {
    field.insist(newKey());
    this.#line(field);
  }

  /** Send again whatever has had no answer. */
  resume() {
    for (const [, field] of drafts.unsaved("box")) if (field.isWaiting) this.#line(field);
  }

  #line(field) {
    if (this.#inLine.has(field)) return;
    this.#inLine.add(field);
    this.inTurn(() => this.#send(field).finally(() => this.#inLine.delete(field)));
  }

  async #send(field) {
    let answer;
    while (field.sent.length) {
      const [[sent], { base }] = [field.sent, field];
      answer = await edit(...callFor(field.about, sent.text), base.version, sent.key);
      if (field.sent[0] !== sent) continue; // It was discarded meanwhile.
      const wasWaiting = field.isWaiting;
      if (answer.ok) field.saved({ text: left(answer, sent, base), version: answer.version ?? base.version });
      else if (isUnanswered(answer)) field.unanswered(answer);
      else if (answer.version) field.conflicted(answer);
      else field.refused({ text: answer.text, parts: answer.parts });
      this.#onanswer(answer, field, wasWaiting);
      if (field.isWaiting) break;
    }
    return answer;
  }
}

/** The text of what an edit left. One that waits for approval has changed nothing yet. */
function left({ data }, sent, base) {
  if (data?.held) return base.text;
  return sent.text && data && "value" in data ? textOf(data.value) : sent.text;
}
