// What the viewer's character can do to one fighter. The server lists the acts, and the page knows no rule.

import { attempt, attemptButton, complaint } from "./attempts.js";
import { h } from "./dom.js";
import { t } from "./words.js";

const idOf = ({ verb, name }) => `${verb} ${name}`;

/** The acts that can be aimed at a fighter, the likeliest first. */
export function actsOn({ actor }, { is_actor, is_foe }) {
  const aims = is_actor ? [null, "help"] : is_foe ? ["harm", "help"] : ["help", "harm"];
  return aims.flatMap((aim) => (actor?.acts ?? []).filter((act) => act.aim === aim));
}

/** What has been picked so far is kept on `holder`, the element whose `onshow` draws this. */
export function actForm(table, { actor, fighters, turn_id }, target, acts, holder) {
  const picks = (holder.picks ??= {});
  const act = acts.find((each) => idOf(each) === picks.act) ?? acts[0];
  const picked = ({ label, options }) => options.find((each) => each.label === picks.options?.[label]) ?? options[0];
  const options = act.choices.map(picked);
  const room = Math.max(act.max_targets, ...options.map((each) => each.max_targets)) - 1;
  const others = fighters.filter((each) => each !== target && !(each.is_actor && act.aim === "harm"));
  const more = others.filter(({ id }) => picks.targets?.includes(id)).slice(0, Math.max(0, room));
  const place = `act ${target.id} ${turn_id} ${idOf(act)}`;

  const pick = (change) => {
    Object.assign(picks, change);
    holder.onshow(holder);
  };
  async function work() {
    const given = Object.assign({ user_id: actor.user_id }, act.arguments, ...options.map((each) => each.arguments));
    if (act.aim) given.target = [target, ...more].map(({ name }) => name).join(",");
    if (await attempt(table, act.action, given, place)) pick({ options: {}, targets: [] });
  }
  const group = ([verb, some]) =>
    h(
      "optgroup",
      { label: verb },
      some.map((each) => h("option", { value: idOf(each) }, each.name)),
    );
  const choice = (each) =>
    picker(
      each.label,
      picked(each).label,
      each.options.map(({ label }) => h("option", { value: label }, label)),
      (label) => pick({ options: { ...picks.options, [each.label]: label } }),
    );
  const tick = (other) => {
    const checked = more.includes(other);
    const onchange = () =>
      pick({ targets: (checked ? more.filter((each) => each !== other) : [...more, other]).map(({ id }) => id) });
    const onshow = (box) => (box.checked = checked);
    const disabled = !checked && more.length >= room;
    return h("label", { key: other.id }, h("input", { type: "checkbox", disabled, onchange, onshow }), other.name);
  };
  const go = attemptButton(table, "primary", act.verb, place, work, { key: "go" });
  const groups = [...Map.groupBy(acts, ({ verb }) => verb)].map(group);
  return h(
    ".act",
    { key: "act" },
    picker(t("act_of", actor), idOf(act), groups, (id) => pick({ act: id, options: {}, targets: [] })),
    h("small", { key: "detail" }, act.detail),
    act.aim &&
      room > 0 &&
      others.length > 0 &&
      h(
        "fieldset.targets",
        { key: "targets" },
        h("legend", h("small", t(room < others.length ? "act_up_to" : "act_others", { count: room }))),
        others.map(tick),
      ),
    h(".options", { key: "options" }, act.choices.map(choice), go),
    complaint(table, place),
  );
}

function picker(label, value, options, onpick) {
  const handlers = { onchange: ({ target }) => onpick(target.value), onshow: (node) => (node.value = value) };
  return h("label", { key: label }, h("small", label), h("select", { "aria-label": label, ...handlers }, options));
}
