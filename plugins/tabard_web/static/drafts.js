// Every field of the page, by an id. Those with unsaved text are kept in the browser's tab, over a reload.

import { Field } from "./field.js";

let fields = new Map();
let storedAs = null;

export const drafts = {
  /** Called with each field that has changed. */
  onchange() {},

  /** Take up what was left unsaved at a seat. */
  open(seat) {
    storedAs = `tabard.drafts ${seat}`;
    const kept = JSON.parse(sessionStorage.getItem(storedAs) ?? "[]");
    fields = new Map(kept.map(([id, field]) => [id, new Field(changed, field)]));
  },

  get(id) {
    if (!fields.has(id)) fields.set(id, new Field(changed));
    return fields.get(id);
  },

  /** The unsaved fields whose `about` has this kind, oldest first, each as `[id, field]`. */
  unsaved: (kind) => unsaved().filter(([, field]) => field.about?.kind === kind),

  /** For signing out, which is to leave nothing behind. */
  clear() {
    fields.clear();
    sessionStorage.removeItem(storedAs);
  },
};

const unsaved = () => [...fields].filter(([, field]) => field.state !== "clean");

function changed(field) {
  try {
    if (storedAs) sessionStorage.setItem(storedAs, JSON.stringify(unsaved()));
  } catch {
    // The storage is full. An older copy could send again what has been taken back since.
    sessionStorage.removeItem(storedAs);
  }
  drafts.onchange(field);
}
