// The smaller panels: the group's values, history and the keeper's things.

import { look } from "./api.js";
import { actionButton } from "./buttons.js";
import { button, field, form, h } from "./dom.js";
import { Editor } from "./values.js";
import { t } from "./words.js";

/** While the bot can't be reached, a panel stays as it was. */
export const failure = (answer) => (answer.error === "offline" ? null : h("p.note", answer.text));

export const heading = (title, ...tools) => h(".heading", { key: `heading ${title}` }, h("h2", title), tools);

export const note = (key) => h("p.note", { key }, t(key));

export async function group(table) {
  const answer = await look("kv list", { scope: "group" });
  if (!answer.ok) return failure(answer);
  const editor = new Editor(table, answer.versions, { scope: "group" });
  return [heading(t("group_title")), note("group_about"), editor.list(answer.data), editor.adder()];
}

export async function history(table) {
  const answer = await look("history");
  if (!answer.ok) return failure(answer);
  const { user: me, is_keeper } = table.session;
  const entry = ({ id, user, text, undone, undoes }) => {
    const [, change, byline] = text.match(/^(.*) — (.*)$/s) ?? [text, text];
    const mayUndo = !undone && !undoes.length && (is_keeper || user === me);
    const undo = actionButton(table, "small", t("undo"), "undo", { entry: id });
    return h(
      undone ? "li.undone" : "li",
      { key: id },
      h("", h("p", change), h("small", byline)),
      mayUndo && undo,
    );
  };
  return [
    heading(t("history_title")),
    answer.data.length ? h("ol.entries", answer.data.map(entry)) : note("history_none"),
  ];
}

export async function keeper(table) {
  const [secrets, npcs] = await Promise.all([look("secret list"), look("npc list")]);
  if (!secrets.ok || !npcs.ok) return failure(secrets.ok ? npcs : secrets);
  const editor = new Editor(table, secrets.versions, {}, "secret");
  const reveal = (name) => confirm(t("reveal_sure", { name })) && table.run("secret reveal", { name });
  const secret = ([name, value]) =>
    h(
      ".line",
      { key: name },
      editor.tree([name], value),
      button("small", t("reveal"), () => reveal(name)),
    );
  const npc = (name) =>
    h(
      "li",
      { key: name },
      button("plain", name, () => table.open("sheet", { sheet: name })),
    );
  const enlist = async (given) => (await table.run("npc new", given)).ok;
  const newcomer = [field("name", t("name"), { required: true }), field("values", "hp 7 ac 15")];
  return [
    h(
      "section",
      heading(t("secrets")),
      note("secrets_about"),
      h(".pairs", Object.entries(secrets.data).map(secret)),
      editor.adder(),
    ),
    h(
      "section",
      heading("NPC"),
      note("npcs_about"),
      h("ul.npcs", npcs.data.map(npc)),
      form("line.adder", enlist, newcomer, h("button.plain", t("add"))),
    ),
  ];
}
