// The chance of each total, as a chart.

import { look } from "./api.js";
import { button, field, form, h } from "./dom.js";
import { heading } from "./panels.js";
import { t } from "./words.js";

const percent = (chance) => (chance > 0 && chance < 0.0005 ? "<0.1%" : `${(chance * 100).toFixed(1)}%`);

export async function odds(table) {
  const { choices } = table;
  const expression = (choices.odds ??= "3d6");
  // A plain sum can take seconds and never changes. One with names follows the sheet.
  const hasNames = /[^\dd\s+\-*<>=]/i.test(expression);
  if (choices.answered?.expression !== expression || (hasNames && choices.answered.isQuick)) {
    const start = performance.now();
    const answer = await look("odds", { expression });
    choices.answered = {
      expression: answer.error ? null : expression,
      answer,
      isQuick: performance.now() - start < 300,
    };
  }
  const { answer } = choices.answered;
  const ask = ({ dice }, fields) => {
    choices.odds = fields.firstChild.defaultValue = dice;
    table.refresh();
  };
  const dice = field("dice", t("odds_expression"), {
    value: expression,
    required: true,
    autocapitalize: "off",
  });
  const sample = (text) =>
    h(
      "li",
      button("sample", text, () => table.open("odds", { odds: text })),
    );
  return [
    heading(t("odds")),
    form("line", ask, dice, h("button.plain", t("work_out"))),
    answer.ok ? chart(answer.data, expression) : h("p.complaint", answer.text),
    h("ul.samples", { key: "samples" }, ["2d20kh1+5>=15", "4d6kh3", "8d6", "2d6!"].map(sample)),
  ];
}

function chart({ bars, mean, lowest, highest, chance, method }, expression) {
  const tallest = Math.max(...bars.map((bar) => bar.chance));
  const every = Math.ceil(bars.length / (String(bars.at(-1).to).length > 3 ? 4 : 9));
  const figure = (label, value) => h("", h("dt", t(label)), h("dd", value));
  const readout = (text) => () => (document.querySelector(".readout").textContent = text);
  let atLeast = 1;
  const column = (bar, position) => {
    const total = bar.from === bar.to ? bar.from : `${bar.from}–${bar.to}`;
    const text = t("odds_bar", {
      total,
      from: bar.from,
      chance: percent(bar.chance),
      more: percent(Math.max(0, atLeast)),
    });
    atLeast -= bar.chance;
    return h(
      "li",
      { tabindex: 0, "aria-label": text, onpointerenter: readout(text), onfocus: readout(text) },
      h("i", { style: { "--share": bar.chance / tallest } }),
      position % every === 0 && h("span", bar.from),
    );
  };
  return h(
    "figure",
    { key: `chart ${expression}` },
    h(
      "dl.figures",
      chance !== undefined && figure("odds_chance", percent(chance)),
      figure("odds_mean", Number(mean.toFixed(2))),
      figure("odds_range", `${lowest ?? "−∞"} – ${highest ?? "∞"}`),
    ),
    h("ol.chart", { "data-top": percent(tallest) }, bars.map(column)),
    h("figcaption.readout.note", t(method === "sampled" ? "odds_sampled" : "odds_point")),
  );
}
