// Stored values, edited in place. Every save names the version that it replaces.

import { box } from "./box.js";
import { field, form, h } from "./dom.js";
import { callFor, formulaOf, textOf } from "./edits.js";
import { t } from "./words.js";

/** One look at a record: a sheet, the group's values or the secrets. */
export class Editor {
  /** Whose sheet it is, if it is one. */
  owner = null;
  #told = new WeakSet();

  /** `where` holds the arguments that reach the record. */
  constructor(table, versions, where, command = "kv") {
    Object.assign(this, { table, where, command, versions: new Map(Object.entries(versions)) });
  }

  /** Differs for each character and campaign. */
  get record() {
    return this.versions.get("");
  }

  /** `path` is the key, then the steps into its value. A value that is not stored shows its base, faintly. */
  input(path, value, { label = path.join("."), isStored = true, isLong = false, ...more } = {}) {
    const { table, where, command, owner } = this;
    const versions = path.map((_, depth) => this.versions.get(path.slice(0, depth + 1).join(".")));
    const shown = value === null && !isStored ? "" : textOf(value);
    const stored = { text: isStored ? shown : "", version: versions.at(-1) ?? versions[0] ?? this.record };
    const about = {
      kind: "box",
      ...{ command, where, path, label, isLong, owner },
      placeholder: !isStored && (shown || "–"),
      isText: typeof value === "string" && shown === value,
      isFixed: versions.includes(""),
      ...more,
    };
    return box(table, JSON.stringify([this.record, ...path]), (field) => {
      field.about = { ...about, tab: table.tab };
      // A look may be drawn again after a save, and is then older than what the field knows.
      if (!this.#told.has(field)) field.see(stored);
      this.#told.add(field);
    });
  }

  /** Any value under its name. An object or a list opens into its parts. */
  tree(path, value, label = path.at(-1)) {
    const key = path.at(-1);
    const parts = value && typeof value === "object" && !formulaOf(value) ? Object.entries(value) : [];
    // A dot in a name would be read as a step, and a list of words reads best whole.
    const isWhole =
      parts.some(([step]) => step.includes(".")) || (Array.isArray(value) && textOf(value).length < 32);
    if (!parts.length || isWhole)
      return h(".pair", { key }, h("span", label), this.input(path, value, { isLong: true }));
    const branch = ([step, part]) => this.tree([...path, step], part);
    const isSmall = path.length === 1 && parts.length <= 6;
    return h(
      "details.tree",
      { key, open: isSmall },
      h("summary", label, h("small", parts.length)),
      parts.map(branch),
    );
  }

  list(values) {
    return h(
      ".pairs",
      { key: "values" },
      Object.entries(values).map(([key, value]) => this.tree([key], value)),
    );
  }

  adder() {
    const { table, command, where, record } = this;
    const add = async ({ key, value }) => {
      const call = callFor({ command, where, path: [key.trim()] }, value.trim());
      return (await table.run(...call, record, { isQuiet: true })).ok;
    };
    const filled = { required: true, pattern: ".*\\S.*" };
    const inputs = [field("key", t("name"), filled), field("value", t("value"), filled)];
    return form("line.adder", add, inputs, h("button.plain", t("add")));
  }
}
