// What a press on one's own name opens: the character's name, the language, other seats and devices, and signing out.

import { access, request } from "./api.js";
import { actionButton, workButton } from "./buttons.js";
import { askFor, dialog } from "./dialogs.js";
import { button, field, h } from "./dom.js";
import { drafts } from "./drafts.js";
import { moveSeat } from "./invite.js";
import { isInvited, seats } from "./seats.js";
import { LANGUAGES, chooseLanguage, lang, t } from "./words.js";

export function menu(table) {
  const { session } = table;
  const others = seats.list().filter((seat) => seat.token !== access.token);
  const rename = workButton("plain", t("rename"), "name", () => nameCharacter(table));
  dialog(
    session.name,
    h("p", t(session.is_keeper ? "you_keep" : "you_play", session)),
    h("h3", t("character")),
    h(".line.apart", h("b", session.character), rename),
    h("h3", t("language")),
    languages(table),
    h("h3", t("players")),
    h(
      "ul.chips",
      session.players.map((player) => h("li", player.name)),
    ),
    others.length > 0 && [h("h3", t("other_tables")), h("nav", others.map(seats.link))],
    h("p", consoleLink("menu_console")),
    h(
      ".buttons.apart",
      workButton("plain", t("move"), "move", moveSeat),
      workButton("plain", t("sign_out"), "sign out", () => signOut(session)),
    ),
  );
}

/** Only for a browser that has been in the operator's console. */
export const consoleLink = (label) =>
  localStorage.getItem("tabard.console") !== null && h("a", { href: "tabard/console" }, t(label));

export function nameCharacter(table) {
  const input = field("nickname", t("character_name"), { required: true, maxlength: 64 });
  input.placeholder = table.session.character;
  askFor(
    { title: t("name_character"), about: t("name_character_about"), input, verb: t("keep_name") },
    async (given) => {
      const answer = await table.run("nickname", { name: given.nickname });
      await table.refresh(); // Until then, the menu would open with the old name.
      return answer;
    },
  );
}

/** For a keeper whose page is in another language than the table's replies. */
export const tableLanguageButton = (table) =>
  table.session.may_manage &&
  table.session.lang !== lang &&
  actionButton(table, "plain", t("table_language"), "set lang", { language: lang });

/** A button for each language. `place` is as for `speakAt`. */
export const languageButtons = (kind, place, onchosen) =>
  Object.entries(LANGUAGES).map(([language, name]) => {
    const choose = () => {
      chooseLanguage(language, place);
      onchosen();
    };
    return button(kind, name, choose, { lang: language, "aria-pressed": String(language === lang) });
  });

function languages(table) {
  const redraw = () => {
    table.refresh();
    menu(table);
  };
  const forTable = tableLanguageButton(table);
  if (forTable) forTable.addEventListener("click", () => forTable.closest("dialog").close());
  return [
    h(".buttons", languageButtons("plain", table.session, redraw), forTable),
    !forTable && table.session.lang !== lang && h("p.note", t("keepers_language")),
  ];
}

async function signOut(session) {
  if (isInvited(session) && !confirm(t("sign_out_sure"))) return;
  const answer = await request("DELETE", "session");
  if (answer.ok) {
    drafts.clear(); // Unsaved text may be a secret, and the next to use this tab someone else.
    access.isMoving = false;
    access.onlost({ error: "no_access" });
  } else if (access.token) dialog(t("sign_out"), h("p.complaint", answer.text));
}
