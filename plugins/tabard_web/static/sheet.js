// A character's sheet. A name that can be checked is a button that rolls it.

import { look } from "./api.js";
import { button, field, h } from "./dom.js";
import { failure } from "./panels.js";
import { Editor, formulaOf } from "./values.js";
import { t } from "./words.js";

const STATE_SHOWN = 4; // Further values of the first section are folded away while they are empty.

export async function sheet(table) {
  const { session, choices } = table;
  const user_id = choices.sheet || undefined;
  const [answer, npcs] = await Promise.all([
    look("sheet show", { as_form: true, user_id }),
    session.is_keeper && look("npc list"),
  ]);
  if (!answer.ok) {
    if (user_id && !answer.error) table.open("sheet", { sheet: "" });
    return failure(answer);
  }
  const { name, sections } = answer.data;
  const editor = new Editor(table, answer.versions, { user_id });
  const rows = sections.flatMap((each) => each.rows);
  const isEmpty = rows.every((row) => !row.is_stored);
  const sought = choices.sought?.trim().toLowerCase();
  const found = rows.filter(({ key, label }) => `${key} ${label}`.toLowerCase().includes(sought));
  const seek = ({ target }) => {
    choices.sought = target.value;
    table.refresh();
  };
  const finder = field("sought", t("find"), { key: "finder", type: "search", oninput: seek });
  const body = [
    isEmpty && h("p.note", { key: "empty" }, t("sheet_empty")),
    sought
      ? h(
          ".cells",
          { key: "found" },
          found.map((row) => cell(row, editor)),
        )
      : sections.map((each) => section(each, editor)),
    Boolean(sought) && !found.length && h("p.note", { key: "none" }, t("found_none")),
    editor.adder(),
  ];
  return [
    h(".heading", h("h2", name), rows.length > 20 && finder, chooser(table, npcs.data || [])),
    h(
      "fieldset",
      { key: `of ${answer.versions[""]}`, disabled: Boolean(user_id) && !session.is_keeper },
      body,
    ),
  ];
}

function chooser(table, npcs) {
  const others = table.session.players.filter(({ user }) => user !== table.session.user);
  const option = (value, label) =>
    h("option", { key: `option ${value}`, value, selected: value === (table.choices.sheet ?? "") }, label);
  const onchange = ({ target }) => {
    table.choices.sheet = target.value;
    table.refresh();
  };
  const options = [
    option("", t("my_sheet")),
    others.map(({ user, name }) => option(user, name)),
    npcs.map((name) => option(name, `${name} (NPC)`)),
  ];
  return (
    others.length + npcs.length > 0 && h("select", { "aria-label": t("whose_sheet"), onchange }, options)
  );
}

function section({ name, title, rows }, editor) {
  const byKey = new Map(rows.map((row) => [row.key, row]));
  const maximums = new Set(rows.map((row) => row.maximum));
  const isText = ({ value }) =>
    value !== null && typeof value !== "number" && JSON.stringify(value).length > 7;
  const gauges = rows.filter((row) => byKey.has(row.maximum));
  const singles = rows.filter((row) => !gauges.includes(row) && !maximums.has(row.key));
  const rare = name === "state" ? singles.slice(STATE_SHOWN).filter((row) => row.value === null) : [];
  const plain = singles.filter((row) => !rare.includes(row));
  const isInUse = name === "state" || rows.some((row) => row.is_stored || row.is_checked);
  const kind = ["abilities", "characteristics"].includes(name) ? ".tiles" : ".cells";
  return h(
    "details.section",
    { key: `section ${name}`, open: isInUse },
    h("summary", title ?? t("other_values")),
    h(
      ".gauges",
      gauges.map((row) => gauge(row, byKey.get(row.maximum), editor)),
    ),
    h(
      kind,
      plain.filter((row) => !isText(row)).map((row) => cell(row, editor)),
    ),
    h(
      ".pairs",
      plain
        .filter(isText)
        .map((row) =>
          formulaOf(row.value) ? cell(row, editor, ".pair") : editor.tree([row.key], row.value),
        ),
    ),
    rare.length > 0 &&
      h(
        "details.rare",
        h("summary", t("more")),
        h(
          ".cells",
          rare.map((row) => cell(row, editor)),
        ),
      ),
  );
}

const input = (row, editor) =>
  editor.input([row.key], row.value, { label: row.label, isStored: row.is_stored, isChecked: row.is_checked });

function cell(row, editor, kind = ".cell") {
  const { table, where } = editor;
  const roll = formulaOf(row.value)
    ? () => table.run("roll", { ...where, expression: row.key })
    : row.is_checked && (() => table.run("check", { ...where, skill: row.key }));
  const hasBonus = row.bonus !== null && (row.bonus !== row.value || !row.is_stored);
  const name = [h("span", row.label), hasBonus && h("b", row.bonus < 0 ? `−${-row.bonus}` : `+${row.bonus}`)];
  const about = t("roll_it", row);
  return h(
    kind,
    { key: row.key },
    roll
      ? button("skill", name, roll, { title: about, "aria-label": about })
      : h("span.name", { title: row.label }, row.label),
    input(row, editor),
  );
}

function gauge(row, most, editor) {
  const share = most.value > 0 ? Math.max(0, Math.min(1, row.value / most.value)) : 0;
  const step = (sign, delta) =>
    button(
      "step",
      sign,
      () => editor.table.run("kv add", { ...editor.where, key: row.key, delta }, null, { isQuiet: true }),
      {
        "aria-label": `${row.label} ${sign}1`,
      },
    );
  return h(
    ".gauge",
    { key: row.key },
    h("span.name", row.label),
    h(".bar", h("i", { style: { "--share": share || 0 } })),
    step("−", "-1"),
    input(row, editor),
    h("span.of", "/"),
    input(most, editor),
    step("+", "1"),
  );
}
