// A stored value's box: its field's text, and under it whatever stands in the way of saving that.

import { button, h, isComposing, patch } from "./dom.js";
import { drafts } from "./drafts.js";
import { merge } from "./merge.js";
import { styled } from "./reply.js";
import { enter } from "./typing.js";
import { t } from "./words.js";

const drawn = () => [...document.querySelectorAll(".box")];

export const boxOf = (field) => drawn().find((node) => node.field === field);

export const focusedBox = () => document.activeElement?.closest(".box");

export function isInSight(node) {
  if (!node?.firstChild.offsetParent) return false;
  const { top, bottom } = node.firstChild.getBoundingClientRect();
  const frame = node.closest(".panel").getBoundingClientRect();
  return !node.closest("details:not([open])") && top >= frame.top && bottom <= frame.bottom;
}

/** If `redraw` moves the box that is being typed in to another place, the cursor goes with it. */
export function keepingFocus(redraw) {
  const before = focusedBox();
  const { selectionStart, selectionEnd } = before?.firstChild ?? {};
  redraw();
  const after = before && !before.isConnected && boxOf(before.field)?.firstChild;
  if (!after) return;
  after.focus();
  after.setSelectionRange?.(selectionStart, selectionEnd);
}

/** `onshow` is told of the field whenever the box is put on the page, or patched there. */
export const box = (table, id, onshow = () => {}) =>
  h("span.box", {
    key: id,
    onshow(node) {
      if (!node.field) node.addEventListener("focusout", (event) => leave(table, node, event));
      node.field = drafts.get(id);
      onshow(node.field);
      drawBox(table, node);
    },
  });

export function drawBox(table, node) {
  const { field } = node;
  const { state, text, about } = field;
  const isFocused = node.contains(document.activeElement);
  const trouble = troubleOf(table, field, isFocused);
  node.dataset.state = state;
  patch(node, (about.choices ? picker : control)(table, field, Boolean(trouble)), trouble);
  // A minus sign subtracts, so a negative number is changed in the form that sets it.
  const isSigned = isFocused && state === "clean" && !about.isText && /^-[\d.]+$/.test(text);
  enter(node.firstChild, isSigned ? `=${text}` : text);
}

async function leave(table, node, { relatedTarget }) {
  await null; // A box also loses the focus as a patch takes it off the page, in the middle of a word.
  if (!node.isConnected || node.contains(relatedTarget)) return;
  table.edits.commit(node.field);
  drawBox(table, node);
}

function control(table, field, hasTrouble) {
  const { label, placeholder, isLong, isFixed } = field.about;
  return h(isLong ? "textarea.value" : "input.value", {
    ...(isLong && { rows: 1, spellcheck: "false" }),
    placeholder,
    disabled: isFixed && field.state === "clean",
    "aria-label": label,
    "aria-invalid": hasTrouble && "true",
    autocomplete: "off",
    enterkeyhint: "next",
    oninput: ({ target }) => field.type(target.value),
    onkeydown: (event) => press(event, table, field),
    onfocus({ target }) {
      if (field.state !== "clean") return;
      drawBox(table, target.parentNode);
      if (!isLong || /^-?[\d.]+$/.test(field.text)) target.select();
    },
  });
}

function picker(table, field) {
  const { label, choices } = field.about;
  const isListed = choices.some(([text]) => text === field.text);
  function onchange({ target }) {
    field.type(target.value);
    table.edits.commit(field);
  }
  return h(
    "select.choice",
    { "aria-label": label, "data-unset": !field.text, onchange },
    [...choices, ...(isListed ? [] : [[field.text, field.text]])].map(([value, name]) =>
      h("option", { value }, name),
    ),
  );
}

/** Enter saves and goes on to the next value, and Escape takes back what was typed. */
function press(event, table, field) {
  const { key, target } = event;
  if (isComposing(event)) return;
  if (key === "Escape" && field.state !== "saving") field.discard();
  if (key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  const isRead = field.state === "conflict" && field.stored && field.isTyped;
  if (isRead || (field.state === "failed" && !field.isWaiting)) table.edits.insist(field);
  const inputs = [...target.closest(".panel").querySelectorAll(".value:enabled")];
  const next = inputs
    .slice(inputs.indexOf(target) + 1)
    .find((input) => !input.closest("details:not([open])"));
  if (next) next.focus();
  else target.blur();
}

function troubleOf(table, field, isFocused) {
  const { state, why, stored, base, about } = field;
  // The box keeps the focus, so that a press here does not count as leaving it.
  const offer = (name, onclick) =>
    button("small", t(name), onclick, { key: name, onmousedown: (event) => event.preventDefault() });
  const save = (name) => offer(name, () => table.edits.insist(field));
  const discard = (name = "discard") => offer(name, () => field.discard());
  const trouble = (said, ...offers) => h(".trouble", { role: "status" }, said, h(".buttons", offers));

  if (field.isWaiting) return trouble(h("p", t("will_save")), discard());
  if (state === "conflict" && stored) {
    const keepBoth = () => {
      field.type(merge(base.text, stored.text, field.text.trim()));
      table.edits.insist(field);
    };
    return trouble(
      [
        h("p", t(stored.text ? "changed_to" : "deleted_meanwhile")),
        stored.text && h("p.theirs", stored.text),
      ],
      about.isText && Boolean(field.text.trim()) && offer("keep_both", keepBoth),
      save("keep_mine"),
      discard("keep_theirs"),
    );
  }
  if (why) {
    const said = h("p", why.parts?.length ? styled(why.parts[0].text) : why.text);
    return trouble(said, state === "conflict" && about.isAdrift && save("keep_mine"), discard());
  }
  return state === "editing" && !isFocused && trouble(h("p", t("not_saved_yet")), save("save"), discard());
}

/** Boxes for unsaved text whose own is not on the page, as when its value has been deleted. */
export function strays(table, isHere) {
  const own = new Set(drawn().flatMap((node) => (node.closest(".strays") ? [] : [node.field])));
  const stray = ([id, { about }]) =>
    h(
      ".pair",
      { key: id },
      h("span", [about.owner, about.label].filter(Boolean).join(" · ")),
      box(table, id, (field) => (field.about = { ...about, isAdrift: true })),
    );
  return drafts
    .unsaved("box")
    .filter(([, field]) => !own.has(field) && isHere(field.about.tab))
    .map(stray);
}
