// Building and updating elements. Text only ever becomes a text node, so it can never be markup.

import { defaultOf, enter, entryOf, forgetForm, noteForm, restoreForm, submitForm } from "./typing.js";

/**
 * `h("button.quiet", {onclick}, "Undo")`. Children that are false, null or undefined are left out.
 *
 * `onshow` is called with the element after each `patch` around it. Given no children, it fills itself.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  const { key, ...given } = rest[0]?.constructor === Object ? rest.shift() : {};
  // Not `key`, which on a form would give the field of that name.
  Object.assign(node, { patchKey: key, handlers: {}, isToBeOpen: given.open });
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(given)) {
    if (name.startsWith("on")) node[name] = node.handlers[name] = value;
    else if (name === "style") Object.entries(value).forEach((pair) => node.style.setProperty(...pair));
    else if (isShown(value)) node.setAttribute(name, value === true ? "" : value);
  }
  if (given.onshow) node.dataset.onshow = "";
  node.append(...rest.flat(Infinity).filter(isShown));
  return node;
}

const isShown = (value) => value !== false && value !== null && value !== undefined;

/** Give `parent` these children, keeping its own where they match, so focus and typing survive. */
export function patch(parent, ...children) {
  match(parent, [...h("", ...[children]).childNodes]);
  for (const node of parent.querySelectorAll("[data-onshow]")) if (node.isConnected) node.onshow(node);
}

function match(parent, fresh) {
  const keys = new Set(fresh.map((node) => node.patchKey));
  for (const old of [...parent.childNodes]) if (old.patchKey && !keys.has(old.patchKey)) old.remove();
  const keyed = new Map([...parent.childNodes].map((node) => [node.patchKey, node]));
  fresh.forEach((node, position) => {
    const here = parent.childNodes[position] ?? null;
    const old = node.patchKey ? keyed.get(node.patchKey) : here?.patchKey ? null : here;
    const kept = old?.nodeName === node.nodeName ? update(old, node) : node;
    // Moving an element takes its focus and ends an input method's word, so the others move instead.
    if (kept.contains(document.activeElement))
      while (parent.childNodes[position] !== kept) parent.append(parent.childNodes[position]);
    else if (kept !== here) parent.insertBefore(kept, here);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function update(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  const isControl = old.matches("input, textarea, select");
  const entry = isControl && (entryOf(old) === defaultOf(old) ? defaultOf(node) : entryOf(old));
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    if (name === "style") old.style.cssText = node.style.cssText;
    else if (name === "open" || old.getAttribute(name) === node.getAttribute(name)) continue;
    else if (node.hasAttribute(name)) old.setAttribute(name, node.getAttribute(name));
    else old.removeAttribute(name);
  }
  for (const name in { ...old.handlers, ...node.handlers }) old[name] = node.handlers[name] ?? null;
  old.handlers = node.handlers;
  // What is open is the reader's to decide, until there is a new reason to open it.
  if (node.isToBeOpen && !old.isToBeOpen) old.open = true;
  old.isToBeOpen = node.isToBeOpen;
  if (node.hasChildNodes() || !node.onshow) match(old, [...node.childNodes]);
  if (isControl) enter(old, entry);
  if (old.selectedIndex === -1) enter(old, defaultOf(old)); // What was picked is no longer offered.
  return old;
}

export const button = (kind, label, onclick, more = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...more }, label);

/**
 * A form whose submission gets its fields by name. If that gives `true`, it is made ready for another.
 * Until then its entries are kept, over a refresh, a change of tab and a reload.
 */
export function form(kind, submit, ...children) {
  const node = h(
    `form.${kind}`,
    {
      onshow: restoreForm,
      oninput: ({ currentTarget }) => noteForm(currentTarget),
      onreset: ({ currentTarget }) => forgetForm(currentTarget),
      onsubmit(event) {
        event.preventDefault();
        submitForm(event.currentTarget, submit);
      },
    },
    children,
  );
  node.patchKey = `form ${kind} ${[...node.querySelectorAll("[name]")].map(({ name }) => name)}`;
  queueMicrotask(() => node.isConnected && restoreForm(node)); // Not every form is put there by `patch`.
  return node;
}

const DOUBLE_CLICK = 700; // The most milliseconds between its halves.
let submitPressedAt = -Infinity;

// A form may be answered before a double click's second half, which then lands on whatever has taken its place.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.timeStamp - submitPressedAt < DOUBLE_CLICK) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.target.closest?.("form button")?.type === "submit") submitPressedAt = event.timeStamp;
  },
  true,
);

export const field = (name, label, more = {}) =>
  h("input", { name, placeholder: label, "aria-label": label, autocomplete: "off", ...more });

/** Enter also picks a word in a Chinese input method, which Safari reports only by its key code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function download(name, blob) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
