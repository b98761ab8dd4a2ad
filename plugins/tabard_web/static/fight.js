// The fight's panel: who acts in what order, and the controls that the server says this viewer has.

import { actForm, actsOn } from "./acts.js";
import { look } from "./api.js";
import { attempt, attemptButton, complaint, revealOnce } from "./attempts.js";
import { monsterSearch } from "./compendium.js";
import { field, form, h, patch } from "./dom.js";
import { latest } from "./latest.js";
import { failure, heading, note } from "./panels.js";
import { styled } from "./reply.js";
import { t } from "./words.js";

export async function fight(table) {
  const { choices, session } = table;
  const [answer, search] = await Promise.all([
    look("init list", { with_controls: true }),
    session.is_keeper && monsterSearch(table),
  ]);
  if (!answer.ok) return failure(answer);
  const { round, order } = answer.data;
  const fighters = order.map((each, at) => ({ ...each, ...answer.data.controls.fighters[at] }));
  const controls = { ...answer.data.controls, fighters };
  const numbers = answer.parts.find(({ audience }) => audience === "keepers");
  const needs = !session.is_keeper && controls.join_needs;
  const stop = controls.may_stop && press(table, "quiet", t("init_stop"), "init stop");
  const rows = fighters.map((each) => row(table, controls, each));
  choices.hasFought ||= rows.length > 0; // The blow that ends a fight is still to be read.
  return [
    heading(round ? t("round", { round }) : t("fight_title"), stop),
    controls.questions.map((each) => question(table, each)),
    turnButtons(table, round, controls),
    needs && h("p.note", { key: "needs" }, t("fight_needs", { value: needs })),
    rows.length ? h("ol.order", { key: "order" }, rows) : note("fight_none"),
    numbers &&
      h(".part.private", { key: "numbers" }, h("small", t("keepers_only")), h("p", styled(numbers.text))),
    controls.is_automatic !== null && automaticSwitch(table, controls.is_automatic),
    controls.monster_values &&
      h(
        "section.reserves",
        { key: "monsters" },
        h("h3", t("fight_monsters")),
        controls.has_stat_blocks && [search, note("fight_own_monster")],
        monsterForm(table, controls.monster_values),
        complaint(table, "monster"),
      ),
    choices.hasFought && latest(table),
  ];
}

const press = (table, kind, label, action, given = {}, more = {}) =>
  attemptButton(table, kind, label, `${action} ${JSON.stringify(given)}`, () => attempt(table, action, given), more);

function question(table, { text, answers }) {
  const buttons = answers.map((each, at) =>
    press(table, at ? "plain" : "primary", each.label, each.action, each.arguments),
  );
  const key = JSON.stringify(answers);
  return h(".decision", { key, role: "alert", onshow: revealOnce }, h("p", text), h(".buttons", buttons));
}

/** They lie above the order, so that they stay in place as it grows. */
function turnButtons(table, round, { turn_id, may_pass, may_join, is_rolled, actor, fighters }) {
  const act = (kind, word, action, given) => press(table, kind, t(word), action, given, { key: action });
  const isUp = fighters.some(({ is_up, is_actor }) => is_up && is_actor);
  const hint = actor?.acts.length > 0 && t(isUp ? "fight_your_turn" : "fight_how", actor);
  return h(
    ".line.turns",
    { key: "turns" },
    may_pass && act(isUp ? "plain" : "primary", round ? "init_next" : "init_start", "init next", { turn_id }),
    may_join && act("plain", is_rolled ? "init_roll" : "init_join", "init join", { only_once: true }),
    hint && h(isUp ? "p" : "p.note", { key: "hint", role: "status" }, hint),
  );
}

function automaticSwitch(table, isOn) {
  const work = () => attempt(table, "init auto", { switch: isOn ? "off" : "on" });
  const state = { role: "switch", "aria-checked": String(isOn) };
  return attemptButton(table, "switch", t("fight_auto"), "init auto", work, state);
}

/** A row that the viewer can act on opens to show its controls, which are built only then. */
function row(table, controls, fighter) {
  const { id, name, initiative, health, effects, vitals, note, is_up, may_edit, may_remove } = fighter;
  const [who, acts] = [{ name, fighter_id: id }, actsOn(controls, fighter)];
  const face = [
    h("span.place", initiative ?? "?"),
    h("span.who", h("b", name), h("small", [vitals, ...effects, note].filter(Boolean).join(" · "))),
    health && h("span.health", { "data-health": health }, t(health)),
  ];
  const tools = (details) => [
    acts.length > 0 && actForm(table, controls, fighter, acts, details),
    may_edit && health && [pointsForm(table, who), complaint(table, `points ${id}`)],
    may_remove && press(table, "quiet", t("init_remove"), "init remove", who),
  ];
  const onshow = (details) => patch(details.lastChild, details.open && tools(details));
  function ontoggle({ target: details }) {
    onshow(details);
    if (details.open) details.scrollIntoView({ block: "nearest" });
  }
  const hasTools = acts.length > 0 || (may_edit && health) || may_remove;
  return h(
    "li",
    { key: id, "aria-current": is_up && "step" },
    hasTools
      ? h("details", { name: "fighter", onshow, ontoggle }, h("summary.fighter", face), h(".tools", { onshow() {} }))
      : h(".fighter", face),
  );
}

/** Enter deals damage, as the first of its two buttons does. */
function pointsForm(table, who) {
  const change = ({ amount }, { pressed }) =>
    attempt(table, "init hp", { ...who, amount, kind: pressed }, `points ${who.fighter_id}`);
  const submit = (kind) =>
    h("button.plain", { onclick: ({ target }) => (target.form.pressed = kind) }, t(`init_${kind}`));
  const amount = field("amount", t("init_amount"), { required: true, maxlength: 200, placeholder: "5, 1d6" });
  return form("line", change, amount, submit("damage"), submit("healing"));
}

function monsterForm(table, wanted) {
  function add(given) {
    const values = Object.fromEntries(wanted.map(({ key }) => [key, given[`value ${key}`]]));
    return attempt(table, "init add", { name: given.name, values }, "monster");
  }
  const box = ({ key, label }) =>
    h("label", h("small", label), field(`value ${key}`, null, { maxlength: 200 }));
  return form(
    "monster",
    add,
    field("name", t("monster"), { required: true, maxlength: 60 }),
    wanted.map(box),
    h("button.plain", t("add")),
  );
}
