// Links for friends: one who is new, or one who needs their seat back.

import { run } from "./api.js";
import { workButton } from "./buttons.js";
import { dialog } from "./dialogs.js";
import { button, h } from "./dom.js";
import { isInvited } from "./seats.js";
import { t } from "./words.js";

export const inviteButton = (table) => workButton("plain", t("invite"), "invite", () => askWhom(table));

function askWhom(table) {
  const friends = table.session.players.filter((each) => isInvited(each) && each.user !== table.session.user);
  if (!friends.length) return invite(table);
  const choice = (kind, label, friend) =>
    workButton(kind, label, `invite ${friend?.user}`, () => invite(table, friend));
  dialog(
    t("invitation"),
    h(".line", choice("primary", t("someone_new"))),
    h("p", t("friends_about")),
    h(
      ".buttons",
      friends.map((friend) => choice("plain", friend.name, friend)),
    ),
  );
}

async function invite(table, friend) {
  const answer = await run("web invite", { user_id: friend?.user });
  if (!answer.ok || !answer.data) return dialog(t("invitation"), h("p.complaint", answer.text));
  const link = h("input", { value: answer.data.link, readonly: true, "aria-label": t("invitation") });
  const isLocal = ["127.0.0.1", "[::1]", "localhost"].includes(new URL(answer.data.link).hostname);
  const copy = button("primary", t("copy"), async () => {
    link.select();
    // The clipboard's own interface is missing on a page that is served over plain HTTP.
    await (navigator.clipboard?.writeText(link.value) ?? document.execCommand("copy"));
    copy.textContent = t("copied");
  });
  dialog(
    t("invitation"),
    h("p", friend ? t("return_about", friend) : t("invitation_about")),
    h(".line", link, copy),
    isLocal && h("p.note", t("local_only")),
  );
  copy.focus();
}
