// A sheet's lists, such as its attacks or its bag, and the buttons that the rules put on it.

import { actionButton, workButton } from "./buttons.js";
import { openForms } from "./character.js";
import { h } from "./dom.js";

/** What last had the focus outside a dialog, and the list that it was in. */
let focused = {};

addEventListener("focusin", ({ target }) => {
  if (!target.closest("dialog")) focused = { node: target, listing: target.closest("[data-list]") };
});
// An item may be removed while its dialog is open, which then has nowhere to give the focus back.
addEventListener("close", () => setTimeout(catchFocus), true);

/** Give a list the focus that was lost with one of its buttons. If the list went too, the panel gets it. */
function catchFocus() {
  const { node, listing } = focused;
  if (!listing || node.isConnected || document.activeElement !== document.body) return;
  (listing.isConnected ? listing.firstChild : document.querySelector("#panel"))?.focus({ preventScroll: true });
}

/** A control either runs an action or opens forms. */
export function control({ table, where }, kind, offered, { label = offered.label, ...more } = {}) {
  const { action, arguments: given, forms, subject } = offered;
  if (action) return actionButton(table, kind, label, action, given, more);
  const open = () => openForms(table, offered, where.user_id);
  return workButton(kind, label, `forms ${forms} ${subject}`, open, { "aria-haspopup": "dialog", ...more });
}

export function list({ name, title, items, controls, is_folded }, editor, isFound = false) {
  const isOpen = isFound || (items.length > 0 && !is_folded);
  return h(
    "details.section.listing",
    { key: `${isFound ? "found in" : "list"} ${name}`, "data-list": name, open: isOpen, onshow: catchFocus },
    h("summary", title, items.length > 0 && h("small", items.length)),
    h(
      "ul",
      items.map((each) => item(each, editor)),
    ),
    h(
      ".buttons",
      controls.map((each) => control(editor, "small", each)),
    ),
  );
}

function item({ name, detail, controls, steps, link }, editor) {
  const about = [h("span", name), detail && h("small", detail)];
  const named = ({ label }) => ({ label, "aria-label": `${label} ${name}` });
  return h(
    "li",
    { key: `${steps.length} ${link?.subject ?? name}` },
    link ? control(editor, "item", link, { label: about, key: "item" }) : h(".item", about),
    // Forms that are opened from an item have its name as their title.
    controls.map((each) => control(editor, "small", { ...each, label: name }, named(each))),
    steps.map((each) => control(editor, "step", each, { ...named(each), repeats: true, isQuiet: true })),
  );
}
