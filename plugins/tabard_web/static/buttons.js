// Buttons that run an action.

import { button } from "./dom.js";

/** `given` holds the action's arguments, which name the item that the button was drawn for. */
export const actionButton = (table, kind, label, action, given = {}, more = {}) =>
  button(kind, label, () => table.run(action, given), { key: `${action} ${JSON.stringify(given)}`, ...more });
