// The smaller panels: the group's values, the fight, history, the keeper's things and approvals.

import { look } from "./api.js";
import { button, field, form, h } from "./dom.js";
import { styled } from "./reply.js";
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

export async function fight(table) {
  const answer = await look("init list");
  if (!answer.ok) return failure(answer);
  const { round, turn, order } = answer.data;
  const act = (kind, name) => button(kind, t(`init_${name}`), () => table.run(`init ${name}`), { key: name });
  const fighter = ({ name, initiative, health, effects, vitals, note }) =>
    h(
      "li",
      { key: name, "aria-current": name === turn && "step" },
      h("span.place", initiative ?? "?"),
      h("", h("b", name), h("small", [vitals, ...effects, note].filter(Boolean).join(" · "))),
      health && h("span.health", { "data-health": health }, t(health)),
    );
  const add = async ({ name, hp }) => (await table.run("init add", { name, ...(hp && { hp }) })).ok;
  const numbers = answer.parts.find(({ audience }) => audience === "keepers");
  const monster = [field("name", t("monster"), { required: true }), field("hp", "HP")];
  return [
    heading(round ? t("round", { round }) : t("fight_title")),
    order.length ? h("ol.order", order.map(fighter)) : note("fight_none"),
    h(
      ".line",
      { key: "turns" },
      order.length > 0 && act("primary", "next"),
      act("plain", "join"),
      order.length > 0 && act("quiet", "end"),
    ),
    numbers &&
      h(".part.private", { key: "numbers" }, h("small", t("keepers_only")), h("p", styled(numbers.text))),
    table.session.is_keeper && form("line.adder", add, monster, h("button.plain", t("add"))),
  ];
}

export async function history(table) {
  const answer = await look("history");
  if (!answer.ok) return failure(answer);
  const { user: me, is_keeper } = table.session;
  const entry = ({ id, user, text, undone, undoes }) => {
    const [, change, byline] = text.match(/^(.*) — (.*)$/s) ?? [text, text];
    const mayUndo = !undone && !undoes.length && (is_keeper || user === me);
    const undo = button("small", t("undo"), () => table.run("undo", { entry: id }));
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

/** The story's title, and its requests, which are shown above the chat's line since it waits for them. */
export async function story(table) {
  const { data } = await look("story status");
  const request = ({ id, text, may_decide }) => {
    const decide = (kind, verb) => button(kind, t(verb), () => table.run(`story ${verb}`, { number: id }));
    const choice = may_decide
      ? [decide("primary", "approve"), decide("plain", "deny")]
      : h("small", t("undecided"));
    return h(".request", { key: `request ${id}` }, h("p", text), h(".line", choice));
  };
  const requests = (data?.requests ?? []).map(request);
  const count = requests.length > 2 && h("small", { key: "count" }, t("requests", { count: requests.length }));
  return { title: data?.title, requests: [count, requests] };
}
