// The chat's last few replies, for a phone, which can't show the chat beside the fight.

import { h } from "./dom.js";
import { t } from "./words.js";

const MAX_SHOWN = 6;
const PUBLIC_TEXT = ".part:not(.private) > p";

let watcher;

export function latest(table) {
  const log = table.chat.root.querySelector("[role=log]");
  const list = h("ol", { tabindex: 0, "aria-label": t("fight_latest"), onshow: (node) => copy(log, node) });
  // A reply that changes nothing, such as a miss, redraws no panel.
  watcher?.disconnect();
  watcher = new MutationObserver(() => copy(log, document.querySelector(".latest ol")));
  watcher.observe(log, { childList: true });
  return h("details.latest", { key: "latest", open: true }, h("summary", t("fight_latest")), list);
}

function copy(log, list) {
  if (!list?.checkVisibility()) return;
  const replies = [...log.children].filter((each) => each.querySelector(PUBLIC_TEXT)).slice(-MAX_SHOWN);
  const shown = [...list.children].map(({ reply }) => reply);
  if (shown.length === replies.length && shown.every((reply, at) => reply === replies[at])) return;
  const item = (reply) => {
    const texts = [...reply.querySelectorAll(PUBLIC_TEXT)].map((text) => text.cloneNode(true));
    return Object.assign(h("li", texts), { reply });
  };
  list.replaceChildren(...replies.map(item));
  // A narration must not push out the rolls that it tells of.
  const rolled = shown.length && [...list.children].slice(-2).findLast(({ reply }) => reply.matches(".reply"));
  list.scrollTop = (rolled || list.lastChild)?.offsetTop;
}
