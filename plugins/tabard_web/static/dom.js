// Building and updating elements. Text only ever becomes a text node, so it can never be markup.

/** `h("button.quiet", {onclick}, "Undo")`. Children that are false, null or undefined are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  const { key, ...given } = rest[0]?.constructor === Object ? rest.shift() : {};
  // Not `key`, which on a form would give the field of that name.
  Object.assign(node, { patchKey: key, handlers: {} });
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(given)) {
    if (name.startsWith("on")) node[name] = node.handlers[name] = value;
    else if (name === "style") Object.entries(value).forEach((pair) => node.style.setProperty(...pair));
    else if (isShown(value)) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...rest.flat(Infinity).filter(isShown));
  return node;
}

const isShown = (value) => value !== false && value !== null && value !== undefined;

/** Give `parent` these children, keeping its own where they match, so focus and typing survive. */
export function patch(parent, ...children) {
  const fresh = [...h("", ...[children]).childNodes];
  const keys = new Set(fresh.map((node) => node.patchKey));
  for (const old of [...parent.childNodes]) if (old.patchKey && !keys.has(old.patchKey)) old.remove();
  const keyed = new Map([...parent.childNodes].map((node) => [node.patchKey, node]));
  fresh.forEach((node, position) => {
    const here = parent.childNodes[position] ?? null;
    const old = node.patchKey ? keyed.get(node.patchKey) : here?.patchKey ? null : here;
    const kept = old?.nodeName === node.nodeName ? update(old, node) : node;
    if (kept !== here) parent.insertBefore(kept, here);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function update(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  // What is being typed keeps its handlers too, and with them the version that it started from.
  if (old.value !== old.defaultValue && "defaultValue" in old) return old;
  const isNew = "defaultValue" in old && old.value !== node.value;
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    if (name === "style") old.style.cssText = node.style.cssText;
    else if (name === "open") continue;
    else if (node.hasAttribute(name)) old.setAttribute(name, node.getAttribute(name));
    else old.removeAttribute(name);
  }
  for (const name in { ...old.handlers, ...node.handlers }) old[name] = node.handlers[name] ?? null;
  old.handlers = node.handlers;
  const chosen = node.tagName === "SELECT" ? node.value : null; // Moving its options would choose another.
  patch(old, [...node.childNodes]);
  if (chosen !== null) old.value = chosen;
  if (isNew) old.value = old.defaultValue;
  if (isNew && old === document.activeElement) old.select();
  return old;
}

export const button = (kind, label, onclick, more = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...more }, label);

/** A form whose submission gets its fields by name. If that gives `true`, it is made ready for another. */
export function form(kind, submit, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    const { target } = event;
    const read = () => Object.fromEntries(new FormData(target));
    const given = read();
    // On a slow line the next may have been begun already.
    if ((await submit(given, target)) !== true || JSON.stringify(read()) !== JSON.stringify(given)) return;
    target.reset();
    if (target.contains(document.activeElement)) target.firstChild.focus();
  }
  return h(`form.${kind}`, { key: `form ${kind}`, onsubmit }, children);
}

export const field = (name, label, more = {}) =>
  h("input", { name, placeholder: label, "aria-label": label, autocomplete: "off", ...more });

/** Enter also picks a word in a Chinese input method, which Safari reports only by its key code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function download(name, blob) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
