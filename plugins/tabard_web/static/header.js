// The top of the page: where this is, who is here, invitations and signing out.

import { access, request, run } from "./api.js";
import { button, field, h } from "./dom.js";
import { seats } from "./seats.js";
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
    session.may_invite && button("plain", t("invite"), () => invite(table), { key: "invite" }),
    button("quiet.me", session.name, () => menu(table), { key: "me", "aria-haspopup": "dialog" }),
  ];
}

export function dialog(title, ...content) {
  const close = button("quiet", "✕", () => box.close(), { "aria-label": t("close") });
  const box = h("dialog", { "aria-label": title }, h(".heading", h("h2", title), close), content);
  box.onclose = () => box.remove();
  document.body.append(box);
  box.showModal();
  return box;
}

async function invite(table) {
  const answer = await run("web invite");
  if (!answer.ok || !answer.data) return table.toast(answer);
  const link = field("link", t("invitation"), { value: answer.data.link, readonly: true });
  const isLocal = ["127.0.0.1", "[::1]"].includes(new URL(answer.data.link).hostname);
  const copy = button("primary", t("copy"), async () => {
    link.select();
    // The clipboard's own interface is missing on a page that is served over plain HTTP.
    await (navigator.clipboard?.writeText(link.value) ?? document.execCommand("copy"));
    copy.textContent = t("copied");
  });
  dialog(
    t("invitation"),
    h("p", t("invitation_about")),
    h(".line", link, copy),
    isLocal && h("p.note", t("local_only")),
  );
  copy.focus();
}

function menu({ session }) {
  const others = seats.list().filter((seat) => seat.token !== access.token);
  const leave = async () => {
    const answer = await request("DELETE", "session");
    if (answer.ok) access.onlost({ error: "no_access" });
  };
  dialog(
    session.name,
    h("p", t(session.is_keeper ? "you_keep" : "you_play", session)),
    h("h3", t("players")),
    h(
      "ul.chips",
      session.players.map((player) => h("li", player.name)),
    ),
    others.length > 0 && [h("h3", t("other_tables")), h("nav", others.map(seats.link))],
    h(".line.end", button("plain", t("sign_out"), leave)),
  );
}
