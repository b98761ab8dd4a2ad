// The chart of the tokens that the model has used, by day and by table.

import { button, h, patch } from "../dom.js";
import { call } from "./api.js";
import { card } from "./parts.js";
import { number, t } from "./words.js";

export function usage(page) {
  const body = h(".stack");
  let chosen = "";

  function choose(day) {
    chosen = day === chosen ? "" : day;
    load();
  }

  async function load() {
    const day = chosen;
    const { ok, data, text } = await call("model usage", { day });
    if (day === chosen) patch(body, ok ? charts(data, day, choose) : h("p.note", text));
  }

  page.keepFresh(load);
  return card(t("tokens"), null, body);
}

function charts({ days, tables, others, budget }, chosen, choose) {
  const today = { tokens: number(days.at(-1).tokens), budget: number(budget) };
  const rows = others ? [...tables, { table: t("other_tables"), tokens: others }] : tables;
  return [
    h("p", t(budget ? "tokens_of" : "tokens_today", today)),
    h("h3", t("tokens_by_day")),
    byDay(days, chosen, choose),
    h(".line.apart", h("small", days[0].day), h("small", days.at(-1).day)),
    h("h3", chosen ? t("tables_on", { day: chosen }) : t("tables_all")),
    rows.length ? byTable(rows) : h("p.note", t("no_tokens")),
  ];
}

/** Gives a function that draws one of the rows as a bar, in proportion to the largest. */
function bars(rows) {
  const most = Math.max(1, ...rows.map(({ tokens }) => tokens));
  return ({ tokens }) => h("i", { style: { "--share": tokens / most } });
}

function byDay(days, chosen, choose) {
  const bar = bars(days);
  const column = (each) => {
    const title = t("tokens_on", { day: each.day, tokens: number(each.tokens) });
    const state = { title, "aria-label": title, "aria-pressed": String(each.day === chosen), disabled: !each.tokens };
    return button("day", bar(each), () => choose(each.day), state);
  };
  return h(".days", days.map(column));
}

function byTable(rows) {
  const bar = bars(rows);
  return h(
    "ul.shares",
    rows.map((each) => h("li", h("span", each.table), h("b", number(each.tokens)), bar(each))),
  );
}
