// Boxes over the page.

import { button, form, h } from "./dom.js";
import { t } from "./words.js";

/** It takes the place of any that is open. */
export function dialog(title, ...content) {
  document.querySelector("dialog[open]")?.close();
  const close = button("quiet", "✕", () => box.close(), { "aria-label": t("close"), "data-press": "close" });
  const box = h("dialog", { "aria-label": title }, h(".heading", h("h2", title), close), content);
  box.onclose = () => box.remove();
  document.body.append(box);
  box.showModal();
  return box;
}

/** Ask for what `input` holds, and give it to `send`. A refusal leaves the box open, with its text. */
export function askFor({ title, about, input, verb }, send) {
  const word = h("p", { role: "status" });
  const say = (kind, text) => Object.assign(word, { className: kind, textContent: text });
  async function submit(given) {
    say("note", t("waiting"));
    const answer = await send(given);
    if (answer.ok) box.close();
    else say("complaint", answer.text);
    return answer.ok;
  }
  const go = h("button.primary", { "data-press": `submit ${input.name}` }, verb);
  const box = dialog(title, h("p", about), form("line", submit, input, go), word);
  input.focus();
}
