// The ways to get a character, and to open the forms that change one.

import { askFor } from "./dialogs.js";
import { field } from "./dom.js";
import { nameCharacter } from "./menu.js";
import { t } from "./words.js";

let failures = 0;

/** Open the forms that a link of the sheet names. Their code is loaded only now. */
export async function openForms(table, link, user_id) {
  // A browser remembers a failed import, so another try needs another address.
  const loaded = await import(`./forms.js${failures ? `?${failures}` : ""}`).catch(() => void failures++);
  if (loaded) await loaded.showForms(table, link, user_id);
  else table.toast({ text: t("unreachable") });
}

/** Open the form that builds or imports the viewer's character. */
export const makeCharacter = (table) => openForms(table, { label: t("forms_make"), forms: "make" });

/** Ask for a new name for one's own character, or as a keeper, for the one that `user_id` names. */
export function renameCharacter(table, name, user_id) {
  if (!user_id) return nameCharacter(table);
  async function rename({ new_name }) {
    const isPlayers = table.session.players.some(({ user }) => user === user_id);
    if (isPlayers) return table.run("nickname", { name: new_name, user_id });
    const answer = await table.run("npc rename", { name: user_id, new_name });
    if (answer.ok) table.open("sheet", { sheet: new_name.trim() });
    return answer;
  }
  const input = field("new_name", t("character_name"), { required: true, maxlength: 64 });
  askFor({ title: t("rename"), about: name, input, verb: t("save") }, rename);
}
