// The chance of each total, as a chart.

import { isUnanswered, look } from "./api.js";
import { button, field, form, h } from "./dom.js";
import { heading } from "./panels.js";
import { t } from "./words.js";

/** A chance that is neither certain nor impossible, however near it comes. */
function percent(chance) {
  const text = (chance * 100).toFixed(1);
  return { "0.0": "<0.1%", "100.0": ">99.9%" }[text] ?? `${text}%`;
}

/** Working out can take seconds, so it is done again only once something that it rests on has changed. */
async function answerTo({ choices, session }, expression) {
  const records = await Promise.all(["user", "group"].map((scope) => look("kv list", { scope })));
  const failed = records.find(isUnanswered);
  if (failed) return failed;
  const { system, die, lang } = session;
  const grounds = JSON.stringify([expression, system, die, lang, records.map(({ versions }) => versions)]);
  if (choices.answered?.grounds === grounds) return choices.answered.answer;
  const answer = await look("odds", { expression });
  choices.answered = answer.ok ? { grounds, answer } : null;
  return answer;
}

export async function odds(table) {
  const { choices } = table;
  const expression = (choices.odds ??= "3d6");
  const answer = await answerTo(table, expression);
  if (choices.odds !== expression) return odds(table); // Another was asked for meanwhile.
  if (isUnanswered(answer)) return null;
  const ask = ({ dice }, { elements }) => {
    choices.odds = elements.dice.defaultValue = dice;
    table.refresh();
    return true;
  };
  const dice = field("dice", t("odds_expression"), {
    value: expression,
    required: true,
    autocapitalize: "off",
  });
  const sample = (text) =>
    h(
      "li",
      button("sample", text, () => {
        document.querySelector(".panel form").reset();
        table.open("odds", { odds: text });
      }),
    );
  const own = table.session.samples.map((line) => line.match(/^[./]r (.+)/)?.[1]).find(Boolean);
  return [
    heading(t("odds")),
    form("line", ask, dice, h("button.plain", t("work_out"))),
    answer.ok ? chart(answer.data, expression) : h("p.complaint", answer.text),
    h("ul.samples", { key: "samples" }, [own ?? "2d20kh1+5>=15", "4d6kh3", "8d6", "2d6!"].map(sample)),
  ];
}

function chart({ bars, mean, lowest, highest, percentage, method }, expression) {
  const tallest = Math.max(...bars.map((bar) => bar.chance));
  const every = Math.ceil(bars.length / (String(bars.at(-1).to).length > 3 ? 4 : 9));
  const figure = (label, value) => h("", h("dt", t(label)), h("dd", value));
  const readout = (text) => () => (document.querySelector(".readout").textContent = text);
  const share = (some) =>
    some.length === bars.length && method === "exact"
      ? "100%"
      : percent(some.reduce((sum, bar) => sum + bar.chance, 0));
  const column = (bar, position) => {
    const total = bar.from === bar.to ? bar.from : `${bar.from}–${bar.to}`;
    const text = t("odds_bar", {
      total,
      from: bar.from,
      chance: share(bars.slice(position, position + 1)),
      more: share(bars.slice(position)),
    });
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
      percentage && figure("odds_chance", percentage),
      figure("odds_mean", Number(mean.toFixed(2))),
      figure("odds_range", `${lowest ?? "−∞"} – ${highest ?? "∞"}`),
    ),
    h("ol.chart", { "data-top": share([{ chance: tallest }]) }, bars.map(column)),
    h("figcaption.readout.note", t(method === "sampled" ? "odds_sampled" : "odds_point")),
  );
}
