// A sheet's lists, such as its attacks or its bag, and the buttons that the rules put on it.

import { actionButton, workButton } from "./buttons.js";
import { openForms } from "./character.js";
import { h } from "./dom.js";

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
    { key: `${isFound ? "found in" : "list"} ${name}`, "data-list": name, open: isOpen },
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

function item({ name, detail, controls, link, is_count }, editor) {
  const about = [h("span", name), detail && h("small", detail)];
  // Forms that are opened from an item have its name as their title.
  const press = (each) =>
    control(editor, is_count ? "step" : "small", each.forms ? { ...each, label: name } : each, {
      label: each.label,
      "aria-label": `${each.label} ${name}`,
      ...(is_count && { repeats: true, isQuiet: true }),
    });
  return h(
    "li",
    { key: `${is_count} ${link?.subject ?? name}` },
    link ? control(editor, "item", link, { label: about, key: "item" }) : h(".item", about),
    controls.map(press),
  );
}
