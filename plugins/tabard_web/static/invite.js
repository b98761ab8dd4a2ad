// Links to a seat: for a new friend, for one who needs theirs back, or for one's own other device.

import { access, request, run } from "./api.js";
import { workButton } from "./buttons.js";
import { dialog } from "./dialogs.js";
import { button, h } from "./dom.js";
import { isInvited } from "./seats.js";
import { t } from "./words.js";

export const inviteButton = (table) => workButton("plain", t("invite"), "invite", () => askWhom(table));

export function askWhom(table) {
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
  showLink(t("invitation"), friend ? t("return_about", friend) : t("invitation_about"), answer.data.link);
}

export async function moveSeat() {
  const answer = await request("POST", "session/move");
  if (answer.error) return access.token && dialog(t("move"), h("p.complaint", answer.text));
  access.isMoving = true;
  showLink(t("move"), t("move_about"), answer.link);
}

const isLocal = (address) => ["127.0.0.1", "[::1]", "localhost"].includes(new URL(address).hostname);

function showLink(title, about, given) {
  // A bot with no public address knows only its local one, but this page may have reached it by another.
  const address = isLocal(given) && !isLocal(location) ? new URL(new URL(given).hash, location).href : given;
  const link = h("input", { value: address, readonly: true, "aria-label": title });
  const copy = button("primary", t("copy"), async () => {
    link.select();
    // The clipboard's own interface is missing on a page that is served over plain HTTP.
    await (navigator.clipboard?.writeText(link.value) ?? document.execCommand("copy"));
    copy.textContent = t("copied");
  });
  dialog(title, h("p", about), h(".line", link, copy), isLocal(address) && h("p.note", t("local_only")));
  copy.focus();
}
