// The compendium's panel, and its search, which the fight's panel also has for monsters.

import { look } from "./api.js";
import { attempt, complaint, revealOnce } from "./attempts.js";
import { workButton } from "./buttons.js";
import { button, field, form, h } from "./dom.js";
import { failure, heading, note } from "./panels.js";
import { t } from "./words.js";

const PAUSE = 150; // Milliseconds without a key before a search is sent.
const STEP = 30; // How many more matches are listed at a time.
const MAX_LISTED = 1000;
const MAX_COPIES = 50;

let timer;

export async function compendium(table) {
  const { system } = table.session;
  if (table.choices.search?.system !== system) table.choices.search = { system, text: "", kind: "", limit: STEP };
  const { search } = table.choices;
  const found = await find(search);
  if (!found.ok) return failure(found);
  const { kinds, notice } = found.data;
  const chip = ([kind, label]) =>
    button("small", label, () => change(table, search, { kind }), { "aria-pressed": String(kind === search.kind) });
  return [
    heading(t("compendium_title")),
    searchBox(table, search, t("compendium_search")),
    h(".buttons.kinds", { key: "kinds" }, [["", t("compendium_all")], ...Object.entries(kinds)].map(chip)),
    search.text.trim() || search.kind
      ? results(table, search, found)
      : [note("compendium_about"), notice && h("p.note", { key: "notice" }, notice)],
  ];
}

/** A search for monsters to add, which lists none until something is typed. */
export async function monsterSearch(table) {
  const search = (table.choices.monsters ??= { text: "", kind: "monster", limit: STEP });
  const found = search.text.trim() && (await find(search));
  const shown = found && (found.ok ? results(table, search, found) : h("p.complaint", found.text));
  return [searchBox(table, search, t("compendium_monsters")), shown || null];
}

/** The matches, and as `entry` the one that is open. */
async function find({ text, kind, limit, open }) {
  const [found, entry] = await Promise.all([
    look("lookup", { name: text, kind, list_up_to: limit }),
    open && look("lookup", { kind: open.kind, name: open.name, is_whole: true }),
  ]);
  return { ...found, entry: entry?.ok && entry.data };
}

function change(table, search, changes, pause = 0) {
  Object.assign(search, { limit: STEP, open: null }, changes);
  clearTimeout(timer);
  timer = setTimeout(() => table.refresh(), pause);
}

const searchBox = (table, search, label) =>
  field("sought", label, {
    key: "search",
    class: "search",
    type: "search",
    maxlength: 100,
    oninput: ({ target }) => change(table, search, { text: target.value }, PAUSE),
    onshow: (box) => box.value === search.text || (box.value = search.text),
  });

function results(table, search, { data: { kinds, matches, is_near, has_more }, entry }) {
  const { limit } = search;
  const match = ({ kind, name, label, is_secret }) => {
    const isOpen = entry?.kind === kind && entry.name === name;
    const toggle = () => change(table, search, { limit, open: isOpen ? null : { kind, name } });
    const about = [label !== name && name, !search.kind && kinds[kind], is_secret && t("keepers_only")];
    const face = [h("b", label), h("small", about.filter(Boolean).join(" · "))];
    return h(
      "li",
      { key: `${kind} ${name}`, onshow: (node) => (isOpen ? revealOnce(node) : (node.isRevealed = false)) },
      button("match", face, toggle, { "aria-expanded": String(isOpen) }),
      isOpen && whole(table, entry),
    );
  };
  const extend = () => change(table, search, { open: search.open, limit: Math.min(limit + STEP, MAX_LISTED) });
  const word = is_near ? t("compendium_near") : matches.length ? "" : t("compendium_none");
  return h(
    ".results",
    { key: "results" },
    h("p.note", { role: "status" }, word),
    h("ul", matches.map(match)),
    has_more && limit < MAX_LISTED && button("plain", t("compendium_more"), extend),
  );
}

function whole(table, { name, rows, credit, may_add }) {
  const row = ({ label, text }) => h("p", label && h("strong", label, " "), text);
  return h(".entry", may_add && adder(table, name), rows.map(row), h("small", credit));
}

function adder(table, monster) {
  const place = `add ${monster}`;
  async function add({ count, ally }) {
    if (!(await attempt(table, "init madd", { monster, count, ally: Boolean(ally) }, place))) return false;
    table.choices.monsters = null;
    table.open("fight");
    document.querySelector("#panel").focus();
    await table.refresh(); // Until then the form is on the page, and would add the monster again.
    return true;
  }
  const count = field("count", null, { type: "number", value: 1, min: 1, max: MAX_COPIES, required: true });
  return [
    form(
      "copies",
      add,
      h("label", h("small", t("compendium_count")), count),
      h("label", h("input", { type: "checkbox", name: "ally" }), h("small", t("compendium_ally"))),
      workButton("primary", t("compendium_add"), place, () => {}, { type: "submit" }),
    ),
    complaint(table, place),
  ];
}
