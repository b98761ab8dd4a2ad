// The fight's panel: who acts in what order, and the controls that run it.

import { look } from "./api.js";
import { actionButton } from "./buttons.js";
import { field, form, h } from "./dom.js";
import { failure, heading, note } from "./panels.js";
import { styled } from "./reply.js";
import { t } from "./words.js";

export async function fight(table) {
  const answer = await look("init list");
  if (!answer.ok) return failure(answer);
  const { round, turn, order } = answer.data;
  const act = (kind, name) => actionButton(table, kind, t(`init_${name}`), `init ${name}`);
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
