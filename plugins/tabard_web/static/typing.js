// What has been typed or picked in a control, and keeping a form's entries until they are taken.

import { drafts } from "./drafts.js";
import { difference } from "./merge.js";

const isTicked = ({ type }) => type === "checkbox" || type === "radio";

export const entryOf = (control) => (isTicked(control) ? control.checked : control.value);

/** What a control holds until somebody changes it. */
export function defaultOf(control) {
  if (isTicked(control)) return control.defaultChecked;
  if (!control.options) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value ?? "";
}

/** The cursor stays beside the same words, and nothing becomes selected that was not. */
export function enter(control, entry) {
  if (entryOf(control) === entry) return;
  if (isTicked(control)) return void (control.checked = entry);
  const { value, selectionStart: from, selectionEnd: to } = control;
  control.value = entry;
  if (control !== document.activeElement || typeof from !== "number") return;
  if (value && to - from === value.length) return control.select();
  const { start, end, put } = difference(value, entry);
  const cursor = to < start ? to : Math.max(to, end) - end + start + put.length;
  if (from < to && to <= start) control.setSelectionRange(from, to);
  else control.setSelectionRange(from >= end ? cursor - (to - from) : cursor, cursor);
}

/** Each form on the page that has been given its field's text. */
const fields = new WeakMap();

const controlsOf = (form) => [...form.querySelectorAll(":is(input, textarea, select)[name]")];
const nameOf = ({ name, type, value }) => (type === "radio" ? `${name} ${value}` : name);

/** A form is known by its place: its own key, and those of all that it is in. */
const placeOf = (node) => (node ? [...placeOf(node.parentElement), node.patchKey].filter(Boolean) : []);

/** Give a form that is new on the page what was last typed in its place. */
export function restoreForm(form) {
  if (fields.has(form)) return fields.get(form);
  const field = drafts.get(JSON.stringify(placeOf(form)));
  fields.set(form, field);
  while (field.isWaiting) field.refused(null); // It was sent before a reload, and is not sent again unasked.
  const entries = new Map(JSON.parse(field.text || "[]"));
  for (const control of controlsOf(form))
    if (entries.has(nameOf(control))) enter(control, entries.get(nameOf(control)));
  return field;
}

function textOf(form) {
  const changed = controlsOf(form).filter((control) => entryOf(control) !== defaultOf(control));
  return changed.length ? JSON.stringify(changed.map((control) => [nameOf(control), entryOf(control)])) : "";
}

export const noteForm = (form) => restoreForm(form).type(textOf(form));

export function forgetForm(form) {
  const field = restoreForm(form);
  if (field.state !== "clean") field.discard();
}

/** What is on its way is not submitted again, and what was begun meanwhile is not cleared. */
export async function submitForm(form, submit) {
  const [field, text] = [restoreForm(form), textOf(form)];
  if (field.sent.at(-1)?.text === text) return;
  field.type(text);
  field.insist();
  let isTaken = false;
  try {
    isTaken = (await submit(Object.fromEntries(new FormData(form)), form)) === true;
  } finally {
    if (isTaken) field.saved({ text: "", version: null });
    else field.refused(null);
  }
  // After a change of tab and back, another element stands in its place.
  const shown = [...document.forms].find((each) => fields.get(each) === field);
  if (field.state !== "clean" || !shown) return;
  shown.reset();
  if (shown.contains(document.activeElement)) controlsOf(shown)[0]?.focus();
}
