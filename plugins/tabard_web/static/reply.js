// A reply's neutral parts as elements: styled runs, fields, buttons, files and dice.

import { actionButton, workButton } from "./buttons.js";
import { download, h } from "./dom.js";
import { offer } from "./offers.js";
import { t } from "./words.js";

const TAGS = { strong: "strong", struck: "s", code: "code", mention: "mark" };
const NARRATOR = "gm:narrator";

export const styled = (runs) =>
  joined(runs).map(([text, style, src]) => {
    if (src) return h("img", { src, alt: text, onerror: ({ target }) => target.replaceWith(text) });
    return TAGS[style] ? h(TAGS[style], style === "mention" ? `@${text}` : text) : text;
  });

/** The runs, with its address after each one that stands for a picture. */
function withAddresses(runs, pictures = []) {
  const left = [...pictures];
  return runs.map((run) => (run[1] === "picture" ? [...run, left.shift()] : run));
}

/** A command with a value in it comes as several runs, and is to be drawn in one box. */
function joined(runs) {
  const whole = [];
  for (const [text, style, src] of runs) {
    if (style === "code" && whole.at(-1)?.[1] === style) whole.at(-1)[0] += text;
    else whole.push([text, style, src]);
  }
  return whole;
}

export function part({ audience, text, fields, buttons, files, pictures }, table, author = table.session.user) {
  const offered = (buttons ?? []).filter(({ action }) => !isAwaited(action, author));
  const cell = ([label, value, isWide]) =>
    h(isWide ? ".wide" : "", h("dt", styled(label)), h("dd", styled(value)));
  const press = ({ label, action, arguments: given, lapses }) =>
    actionButton(table, "small", label, action, given, lapses && offer(action, given));
  const save = ({ name, base64 }) =>
    base64 === undefined
      ? h("small", t("large_file", { name }))
      : workButton("small", `↓ ${name}`, `save ${name}`, () =>
          download(name, new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))])),
        );
  return h(
    audience === "table" ? ".part" : ".part.private",
    audience !== "table" && h("small", t(audience === "keepers" ? "keepers_only" : "you_only")),
    paragraphs(withAddresses(text, pictures)),
    fields && h("dl", fields.map(cell)),
    (offered.length > 0 || Boolean(files)) && h(".buttons", offered.map(press), files?.map(save)),
  );
}

/** What a story waits for is drawn above the chat's line instead, for those who may answer, until they do. */
const isAwaited = (action, author) =>
  ["story approve", "story deny"].includes(action) || (action === "check" && author === NARRATOR);

/** A game master's receipts, which start at its first `▸` line, are set apart from its words. */
function paragraphs(runs) {
  const start = runs.findIndex(([text], at) => text.startsWith("▸") && runs[at - 1]?.[0] === "\n");
  if (start < 0) return h("p", styled(runs));
  return [h("p", styled(runs.slice(0, start - 1))), h("p.receipts", styled(runs.slice(start)))];
}

export function rolls(list) {
  const thrown = list.filter((roll) => roll.dice.length);
  return (
    thrown.length > 0 &&
    h(
      ".rolls",
      thrown.map((roll) => h(".roll", { title: roll.expression }, roll.dice.map(die))),
    )
  );
}

function die([face, sides, isDropped]) {
  const luck = isDropped ? "dropped" : sides === 20 && { 1: "worst", 20: "best" }[face];
  return h("span.die", { "data-sides": sides, "data-luck": luck }, String(face).replace("-", "−"));
}
