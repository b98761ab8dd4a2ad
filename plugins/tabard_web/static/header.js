// The top of the page: where this is, and who is here.

import { workButton } from "./buttons.js";
import { h } from "./dom.js";
import { inviteButton } from "./invite.js";
import { menu } from "./menu.js";
import { t } from "./words.js";

export function header(table, isOnline) {
  const { session } = table;
  const title = session.campaign === "default" ? "Tabard" : session.campaign;
  document.title = title === "Tabard" ? title : `${title} · Tabard`;
  return [
    h("img", { src: "tabard/icon.svg", alt: "", width: 28, height: 28 }),
    h("h1", title),
    h(
      "p.where",
      { role: "status" },
      isOnline ? `${session.system} · ${session.table}` : h("b", t("reconnecting")),
    ),
    session.may_invite && inviteButton(table),
    workButton("quiet.me", session.name, "menu", () => menu(table), { "aria-haspopup": "dialog" }),
  ];
}
