// The fight's panel: who acts in what order, and the controls that the server says this viewer has.

import { look } from "./api.js";
import { actionButton } from "./buttons.js";
import { field, form, h } from "./dom.js";
import { failure, heading, note } from "./panels.js";
import { styled } from "./reply.js";
import { t } from "./words.js";

export async function fight(table) {
  const answer = await look("init list", { with_controls: true });
  if (!answer.ok) return failure(answer);
  const { round, order, controls } = answer.data;
  const rows = order.map((each, at) => row(table, { ...each, ...controls.fighters[at] }));
  const numbers = answer.parts.find(({ audience }) => audience === "keepers");
  const needs = !table.session.is_keeper && controls.join_needs;
  const stop = controls.may_stop && actionButton(table, "quiet", t("init_stop"), "init stop");
  return [
    heading(round ? t("round", { round }) : t("fight_title"), stop),
    turnButtons(table, round, controls),
    needs && h("p.note", { key: "needs" }, t("fight_needs", { value: needs })),
    rows.length ? h("ol.order", { key: "order" }, rows) : note("fight_none"),
    numbers &&
      h(".part.private", { key: "numbers" }, h("small", t("keepers_only")), h("p", styled(numbers.text))),
    controls.monster_values && monsterForm(table, controls.monster_values),
  ];
}

/** They lie above the order, so that they stay in place as it grows. */
function turnButtons(table, round, { turn_id, may_pass, may_join, is_rolled }) {
  const act = (kind, word, action, given) => actionButton(table, kind, t(word), action, given, { key: action });
  const buttons = [
    may_pass && act("primary", round ? "init_next" : "init_start", "init next", { turn_id }),
    may_join && act("plain", is_rolled ? "init_roll" : "init_join", "init join", { only_once: true }),
  ];
  return h(".line.turns", { key: "turns" }, buttons);
}

/** A row that the viewer can act on opens to show its controls. */
function row(table, fighter) {
  const { id, name, initiative, health, effects, vitals, note, is_up, may_edit, may_remove } = fighter;
  const who = { name, fighter_id: id };
  const face = [
    h("span.place", initiative ?? "?"),
    h("span.who", h("b", name), h("small", [vitals, ...effects, note].filter(Boolean).join(" · "))),
    health && h("span.health", { "data-health": health }, t(health)),
  ];
  const tools = [
    may_edit && health && pointsForm(table, who),
    may_remove && actionButton(table, "quiet", t("init_remove"), "init remove", who),
  ].filter(Boolean);
  return h(
    "li",
    { key: id, "aria-current": is_up && "step" },
    tools.length ? h("details", h("summary.fighter", face), h(".tools", tools)) : h(".fighter", face),
  );
}

/** Enter deals damage, as the first of its two buttons does. */
function pointsForm(table, who) {
  const change = async ({ amount }, { pressed }) =>
    (await table.run("init hp", { ...who, amount, kind: pressed })).ok;
  const submit = (kind) =>
    h("button.plain", { onclick: ({ target }) => (target.form.pressed = kind) }, t(`init_${kind}`));
  const amount = field("amount", t("init_amount"), { required: true, maxlength: 200, placeholder: "5, 1d6" });
  return form("line", change, amount, submit("damage"), submit("healing"));
}

function monsterForm(table, wanted) {
  async function add(given) {
    const values = Object.fromEntries(wanted.map(({ key }) => [key, given[`value ${key}`]]));
    return (await table.run("init add", { name: given.name, values })).ok;
  }
  const box = ({ key, label }) =>
    h("label", h("small", label), field(`value ${key}`, null, { maxlength: 200 }));
  return form(
    "adder.monster",
    add,
    field("name", t("monster"), { required: true, maxlength: 60 }),
    wanted.map(box),
    h("button.plain", t("add")),
  );
}
