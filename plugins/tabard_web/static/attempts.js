// Running an action from a panel that shows the outcome itself, so that no toast need cover it.

import { run } from "./api.js";
import { workButton } from "./buttons.js";
import { h } from "./dom.js";

/** Gives whether it worked. A refusal is shown at `place`, or else as a toast. */
export async function attempt(table, action, given, place) {
  const answer = (await table.earlierEdits()) ?? (await run(action, given));
  table.choices.refusal = answer.ok ? null : { place, text: answer.text };
  if (answer.ok) table.chat.addUnheard(answer);
  else if (!place) table.toast(answer);
  table.refresh();
  return answer.ok;
}

/** A button for some async `work`, which takes no other press until the page shows what came of it. */
export const attemptButton = (table, kind, label, id, work, more) =>
  workButton(kind, label, id, () => work().then(() => table.refresh()), more);

/** The cause of the last attempt's refusal, if that was made at this place. */
export const complaint = ({ choices: { refusal } }, place) =>
  refusal?.place === place &&
  h("p.complaint", { key: refusal.text, role: "alert", onshow: revealOnce }, refusal.text);

/** An `onshow` that scrolls to an element when it is new. */
export function revealOnce(node) {
  if (!node.isRevealed) node.scrollIntoView({ block: "nearest" });
  node.isRevealed = true;
}
