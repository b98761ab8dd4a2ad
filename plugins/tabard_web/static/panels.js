// The smaller panels: the group's values, history and the keeper's things.

import { look } from "./api.js";
import { actionButton } from "./buttons.js";
import { button, field, form, h } from "./dom.js";
import { askAbout, offer } from "./offers.js";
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
  const standing = answer.data.filter(({ undone, undoes }) => !undone && !undoes.length).map(({ id }) => id);
  await askAbout(standing.map((id) => ["undo", { entry: id }]));
  const entry = ({ id, text, undone }) => {
    const [, change, byline] = text.match(/^(.*) — (.*)$/s) ?? [text, text];
    const undo = ["undo", { entry: id }];
    return h(
      undone ? "li.undone" : "li",
      { key: id },
      h("", h("p", change), h("small", byline)),
      standing.includes(id) && actionButton(table, "small", t("undo"), ...undo, offer(...undo)),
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
  const reveal = (label, name) =>
    actionButton(table, "small", label, "secret reveal", { name }, { sure: t("reveal_sure", { name }) });
  const secret = ([name, value]) => {
    // A part with a dot in its name has no path.
    const steps = value?.constructor === Object ? Object.keys(value).filter((step) => !step.includes(".")) : [];
    const parts = steps.map((step) => `${name}.${step}`);
    return h(
      ".secret",
      { key: name },
      h(".line", editor.tree([name], value), reveal(t(parts.length ? "reveal_all" : "reveal"), name)),
      parts.length > 0 &&
        h(
          ".buttons",
          parts.map((path) => reveal(t("reveal_part", { name: path }), path)),
        ),
    );
  };
  const npc = (name) =>
    h(
      "li",
      { key: name },
      button("plain", name, () => table.open("sheet", { sheet: name })),
    );
  const enlist = async (given) => (await table.run("npc new", given)).ok;
  const newcomer = [field("name", t("name"), { required: true }), field("values", t(table.session.die === 100 ? "npc_percentile" : "npc_values"))];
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
