// Buttons that run an action. A second tap does nothing, whichever button is under the finger by then.

import { button } from "./dom.js";

const REST = 500; // Milliseconds. Two taps closer than this are one press, and nobody reads a button sooner.
const FINGER = 12; // How many pixels a second tap may be from the first.
const CHANGES = { subtree: true, childList: true, attributeFilter: ["data-press", "data-offer"] };

/** How many reasons each button has to ignore a press, by its id, which outlasts a redraw. */
const holds = new Map();

const rest = () => new Promise((wake) => setTimeout(wake, REST));
const drawn = () => [...document.querySelectorAll("[data-press]")];

/**
 * `given` holds the action's arguments, which name the item that the button was drawn for.
 *
 * `more` holds attributes, and any of these:
 * - `repeats`: every tap counts, as on +1.
 * - `isQuiet`: a success needs no toast.
 * - `sure`: a question to be answered yes first.
 */
export function actionButton(table, kind, label, action, given = {}, { isQuiet, sure, ...more } = {}) {
  async function work() {
    if (sure && !confirm(sure)) return;
    await table.run(action, given, null, { isQuiet });
    await table.refresh(); // Until the page is redrawn, it may show an item that is gone.
  }
  return workButton(kind, label, `${action} ${JSON.stringify(given)}`, work, more);
}

/** A button for any async `work`. Those with one `id` are one button, wherever and however often drawn. */
export function workButton(kind, label, id, work, { repeats = false, ...more } = {}) {
  function onclick(event) {
    const stopWatching = watch(placeOf(event), id);
    const done = Promise.all([work(), rest()]).catch(reportError);
    if (!repeats) hold(id, done);
    done.then(rest).then(stopWatching);
  }
  const state = { "data-press": id, "aria-disabled": holds.has(id) && "true" };
  return button(kind, label, onclick, { key: id, ...state, ...more });
}

// Any button with a `data-press` can be held, a form's too.
addEventListener(
  "click",
  (event) => {
    if (!holds.has(event.target.closest?.("[data-press]")?.dataset.press)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

async function hold(id, until) {
  count(id, 1);
  await until;
  count(id, -1);
}

function count(id, step) {
  const reasons = (holds.get(id) ?? 0) + step;
  if (reasons) holds.set(id, reasons);
  else holds.delete(id);
  mark();
}

// A panel's buttons may be built before a hold begins or ends, and put on the page after.
new MutationObserver(mark).observe(document.body, CHANGES);

/** Not `disabled`, which would take the keyboard's focus away. */
function mark() {
  for (const node of drawn()) node.ariaDisabled = holds.has(node.dataset.press) ? "true" : null;
}

/** Where a press landed. One by the keyboard has no place of its own, so it takes the button's middle. */
function placeOf({ detail, clientX, clientY, currentTarget }) {
  const { x, y, width, height } = currentTarget.getBoundingClientRect();
  return detail ? { x: clientX, y: clientY } : { x: x + width / 2, y: y + height / 2 };
}

/** Hold for a moment each other button that comes to lie where a press landed. Gives the way to stop. */
function watch({ x, y }, pressed) {
  const isNear = (node) => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    const isThere = x > left - FINGER && x < right + FINGER && y > top - FINGER && y < bottom + FINGER;
    return isThere && node.checkVisibility({ visibilityProperty: true });
  };
  const near = () => drawn().flatMap((node) => (isNear(node) ? [node.dataset.press] : []));
  let known = near();
  const onchange = () => {
    const before = known;
    known = near();
    for (const id of known) if (id !== pressed && !before.includes(id)) hold(id, rest());
  };
  const onscroll = () => (known = near()); // Whoever scrolls to a button means it.
  const changes = new MutationObserver(onchange);
  changes.observe(document.body, CHANGES);
  addEventListener("scroll", onscroll, true);
  return () => {
    changes.disconnect();
    removeEventListener("scroll", onscroll, true);
  };
}
