// A character's sheet. A name that can be checked is a button that rolls it.

import { look } from "./api.js";
import { actionButton } from "./buttons.js";
import { renameCharacter } from "./character.js";
import { button, h, patch } from "./dom.js";
import { formulaOf, isNumber, textOf } from "./edits.js";
import { control, list } from "./lists.js";
import { failure } from "./panels.js";
import { Editor } from "./values.js";
import { t } from "./words.js";

const TILE_LABEL_CHARS = 6;
const STATE_SHOWN = 4; // Further values of the first section are folded away while they are empty.
const MAX_ROWS_WITHOUT_FIND = 20; // A longer sheet has Find.
const TOO_WIDE = /.{4}|\p{Script=Han}|\n|^[[{]/u; // For a number's box.

export async function sheet(table) {
  const { session, choices } = table;
  const user_id = choices.sheet || undefined;
  const [answer, npcs] = await Promise.all([
    look("sheet show", { as_form: true, user_id }),
    session.is_keeper && look("npc list"),
  ]);
  if (user_id !== (choices.sheet || undefined)) return sheet(table); // Another was picked meanwhile.
  if (!answer.ok) {
    if (user_id && !answer.error) table.open("sheet", { sheet: "" });
    return failure(answer);
  }
  const { name, tools, lists, is_filled } = answer.data;
  const listed = new Set(lists.flatMap((each) => each.keys));
  const sections = answer.data.sections
    .map((each) => ({ ...each, rows: each.rows.filter((row) => !listed.has(row.key)) }))
    .filter((each) => each.rows.length > 0);
  const mayEdit = !user_id || session.is_keeper;
  const editor = new Editor(table, answer.versions, { user_id });
  editor.owner = name;
  const rows = sections.flatMap((each) => each.rows);
  const isEmpty = rows.every((row) => !row.is_stored);
  const hasFind = rows.length + lists.flatMap((each) => each.items).length > MAX_ROWS_WITHOUT_FIND;
  const drawSections = (node) => patch(node, shown(sections, lists, hasFind && choices.sought, editor));
  const seek = ({ target }) => {
    choices.sought = target.value;
    drawSections(document.querySelector(".sections"));
    table.drawStrays();
  };
  const finder = h("input", {
    key: "finder",
    type: "search",
    placeholder: t("find"),
    "aria-label": t("find"),
    autocomplete: "off",
    oninput: seek,
  });
  const rename = () => renameCharacter(table, name, user_id);
  const title = mayEdit ? button("rename", name, rename, { title: t("rename") }) : name;
  const health = rows.find((row) => row.is_health && row.is_stored && isNumber(row.value));
  return [
    h(".heading", h("h2", title), hasFind && finder, chooser(table, npcs.data || [])),
    h(
      "fieldset",
      { key: `of ${editor.record}`, disabled: !mayEdit },
      h(
        ".buttons.sheet-tools",
        { key: "tools" },
        tools.map((each) => control(editor, is_filled ? "small" : "primary", each)),
      ),
      isEmpty && h("p.note", { key: "empty" }, t("sheet_empty")),
      h(".sections", { key: "sections", onshow: drawSections }),
      editor.adder(),
    ),
    health?.value <= 0 && h("p.down", { key: "down", role: "status" }, t("at_zero", { name, value: health.value })),
  ];
}

const bare = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** The sections and the lists, each list after the section that it names. */
function whole(sections, lists, editor) {
  const named = sections.filter((each) => each.name);
  const after = (name) => lists.filter((each) => each.after === name).map((each) => list(each, editor));
  const rest = lists.filter((each) => !named.some(({ name }) => name === each.after));
  return [
    named.map((each) => [section(each, editor), after(each.name)]),
    rest.map((each) => list(each, editor)),
    sections.filter((each) => !each.name).map((each) => section(each, editor)),
  ];
}

/** The whole sheet, or only the rows and items that have the sought text in one of their names. */
function shown(sections, lists, sought, editor) {
  const wanted = bare(sought || "");
  if (!wanted) return whole(sections, lists, editor);
  const isFound = (row) => row.spellings.some((name) => bare(name).includes(wanted));
  const found = sections.flatMap((each) => {
    const keys = each.rows.filter(isFound).flatMap((row) => [row.key, row.maximum]);
    const rows = each.rows.filter((row) => keys.includes(row.key));
    return rows.length ? [section({ ...each, rows }, editor, true)] : [];
  });
  for (const each of lists) {
    const isAll = bare(each.title).includes(wanted);
    const items = each.items.filter(({ name }) => isAll || bare(name).includes(wanted));
    if (isAll || items.length) found.push(list({ ...each, items }, editor, true));
  }
  return found.length ? found : h("p.note", { key: "none" }, t("found_none"));
}

function chooser(table, npcs) {
  const others = table.session.players.filter(({ user }) => user !== table.session.user);
  const option = (value, label) =>
    h("option", { key: `option ${value}`, value, selected: value === (table.choices.sheet ?? "") }, label);
  const onchange = ({ target }) => table.open("sheet", { sheet: target.value });
  const options = [
    option("", t("my_sheet")),
    others.map(({ user, name }) => option(user, name)),
    npcs.map((name) => option(name, `${name} (NPC)`)),
  ];
  return (
    others.length + npcs.length > 0 && h("select", { "aria-label": t("whose_sheet"), onchange }, options)
  );
}

function section({ name, title, rows }, editor, isFound = false) {
  const byKey = new Map(rows.map((row) => [row.key, row]));
  const maximums = new Set(rows.map((row) => row.maximum));
  const isText = ({ value }) => value !== null && !isNumber(value) && TOO_WIDE.test(textOf(value));
  const isLong = (row) => (formulaOf(row.value) ? textOf(row.value).length > 3 : isText(row));
  const gauges = rows.filter((row) => byKey.has(row.maximum));
  const trained = rows.filter((row) => row.training);
  const singles = rows.filter((row) => !gauges.includes(row) && !maximums.has(row.key) && !row.training);
  const isFolded = name === "state" && !isFound;
  const rare = isFolded ? singles.slice(STATE_SHOWN).filter((row) => row.value === null) : [];
  const plain = singles.filter((row) => !rare.includes(row));
  const isAbilities = ["abilities", "characteristics"].includes(name);
  const kind = isAbilities && rows.every((row) => row.label.length <= TILE_LABEL_CHARS) ? ".tiles" : ".cells";
  const isInUse =
    name === "state" || isAbilities || rows.some((row) => row.is_stored || row.is_checked);
  return h(
    "details.section",
    { key: `${isFound ? "found" : "section"} ${name}`, open: isFound || isInUse },
    h("summary", title ?? t("other_values")),
    h(
      ".gauges",
      gauges.map((row) => gauge(row, byKey.get(row.maximum), editor)),
    ),
    trained.length > 0 &&
      h(
        ".trained",
        { key: "trained" },
        h(
          ".columns",
          ["total_bonus", "training", "extra"].map((key) => h("small", t(key))),
        ),
        trained.map((row) => cell(row, editor)),
      ),
    h(
      kind,
      plain.filter((row) => !isLong(row)).map((row) => cell(row, editor)),
    ),
    h(
      ".pairs",
      plain
        .filter(isLong)
        .map((row) =>
          formulaOf(row.value)
            ? cell(row, editor, ".pair")
            : editor.tree([row.key], row.words ?? row.value, row.label),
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

function input(row, editor) {
  const options = { label: row.label, isStored: row.is_stored };
  if (row.training) Object.assign(options, { label: t("extra_of", row), placeholder: "+0" });
  if (row.choices) {
    // The first choice is what nothing counts as.
    options.choices = row.choices.map(({ value, label }, at) => [
      at || row.value === value ? `${value}` : "",
      label,
    ]);
  }
  return editor.input([row.key], row.value, options);
}

function cell(row, editor, kind = ".cell") {
  const { table, where } = editor;
  const roll = formulaOf(row.value)
    ? row.expression && ["roll", { ...where, expression: row.expression }]
    : row.is_checked && ["check", { ...where, skill: row.key }];
  const hasBonus = row.bonus !== null && (row.bonus !== row.value || !row.is_stored || Boolean(row.training));
  const total = hasBonus ? (row.bonus < 0 ? `−${-row.bonus}` : `+${row.bonus}`) : row.number;
  const name = [h("span", row.label), total !== undefined && h("b", total)];
  const about = t("roll_it", row);
  return h(
    kind,
    { key: row.key },
    roll
      ? actionButton(table, "skill", name, ...roll, { title: about, "aria-label": about })
      : h("span.name", { title: row.label }, row.label),
    row.training && input(row.training, editor),
    input(row, editor),
  );
}

function gauge(row, most, editor) {
  const [now, full] = [row, most].map(({ value }) => Number(value));
  const share = full > 0 ? Math.max(0, Math.min(1, now / full)) : 0;
  const isCountable = row.value === null || isNumber(row.value);
  const step = (sign, delta) =>
    isCountable &&
    actionButton(
      editor.table,
      "step",
      sign,
      "kv add",
      { ...editor.where, key: row.key, delta },
      { repeats: true, isQuiet: true, "aria-label": `${row.label} ${sign}1` },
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
