// Stored values, edited in place. Every save names the version that it replaces.

import { button, field, form, h, isComposing } from "./dom.js";
import { t } from "./words.js";

export const formulaOf = (value) => (Object.keys(value ?? {}).join() === "formula" ? value.formula : null);

/** A value as it is typed: text that would be read as a number or a list is put in quotation marks. */
function typed(value) {
  try {
    if (typeof value === "string" && /^\S([^\r]*\S)?$/.test(value)) JSON.parse(value);
    return JSON.stringify(value);
  } catch {
    return value;
  }
}

/** A number as it is stored, from one written as on a sheet: `+5`, `０５`, `60%`. */
function asNumber(text) {
  const [, sign, digits] = text.normalize("NFKC").match(/^([-−+]?)0*(\d+(?:[.。]\d+)?)%?$/) ?? [];
  return digits && `${sign && sign !== "+" ? "-" : ""}${digits.replace("。", ".")}`;
}

/** One record on the page: a sheet, the group's values or the secrets. */
export class Editor {
  /** `where` holds the arguments that reach the record. */
  constructor(table, versions, where, command = "kv") {
    Object.assign(this, { table, versions, where, command, versionOf: table.edits.follow(versions) });
  }

  /** `path` is the key, then the steps into its value. An empty text deletes. */
  async #save(path, text, version = this.versionOf(path[0])) {
    const key = { [this.command === "kv" ? "key" : "name"]: path.join(".") };
    const given = { ...this.where, ...key, ...(text && { value: text }) };
    const action = `${this.command} ${text ? "set" : "del"}`;
    const answer = await this.table.run(action, given, version, { isQuiet: true });
    if (answer.ok) {
      if (answer.version) this.table.edits.note(path[0], version, answer.version);
      this.table.dropOffer(path.join("."));
    } else if (answer.version) this.#offer(answer, path, text, answer.version);
    return answer.ok;
  }

  /** Say why an edit was not saved, with a button that saves it after all. */
  #offer(why, path, text, version) {
    const label = text ? t("save_anyway", { value: text.slice(0, 24) }) : t("delete_anyway");
    const insist = () => this.table.edits.inTurn(() => this.#save(path, text, version));
    this.table.toast(why, button("small", label, insist, { key: path.join(".") }));
  }

  /** A value that is not stored shows its base, faintly. */
  input(path, value, { label = path.join("."), isStored = true, isLong = false, isChecked = false } = {}) {
    const formula = formulaOf(value);
    const isNumber = typeof value === "number" || (value === null && isChecked);
    const text = formula ?? (value === null && !isStored ? "" : typed(value));
    const save = async (target, wanted) => {
      const number = isNumber && asNumber(wanted);
      const stored = formula && wanted ? JSON.stringify({ formula: wanted }) : number || wanted;
      const isSlip = isNumber && wanted !== "" && !number;
      if (isSlip) this.#offer({ text: t("not_a_number", { label }) }, path, wanted);
      const isSaved = !isSlip && (wanted || target.defaultValue) && (await this.#save(path, stored));
      if (isSaved) target.defaultValue = wanted;
      if (target.value.trim() === wanted) target.value = target.defaultValue;
      this.table.refresh();
    };
    const onchange = ({ target }) => {
      const wanted = target.value.trim();
      this.table.edits.inTurn(() => save(target, wanted));
    };
    const traits = {
      placeholder: !isStored && (text || "–"),
      "aria-label": label,
      autocomplete: "off",
      enterkeyhint: "next",
      onchange,
      onkeydown: move,
    };
    return isLong
      ? h("textarea.value", { ...traits, rows: 1, spellcheck: "false" }, text)
      : h("input.value", { ...traits, value: isStored && text, onfocus: ({ target }) => target.select() });
  }

  /** Any value under its name. An object or a list opens into its parts. */
  tree(path, value) {
    const name = path.at(-1);
    const parts = value && typeof value === "object" && !formulaOf(value) ? Object.entries(value) : [];
    // A dot in a name would be read as a step, and a list of words reads best whole.
    const isWhole =
      parts.some(([step]) => step.includes(".")) || (Array.isArray(value) && typed(value).length < 32);
    if (!parts.length || isWhole)
      return h("label.pair", { key: name }, h("span", name), this.input(path, value, { isLong: true }));
    const branch = ([step, part]) => this.tree([...path, step], part);
    const isSmall = path.length === 1 && parts.length <= 6;
    return h(
      "details.tree",
      { key: name, open: isSmall },
      h("summary", name, h("small", parts.length)),
      parts.map(branch),
    );
  }

  list(values) {
    return h(
      ".pairs",
      Object.entries(values).map(([key, value]) => this.tree([key], value)),
    );
  }

  adder() {
    const add = ({ key, value }) =>
      this.table.edits.inTurn(() => this.#save([key.trim()], value.trim(), this.versions[""]));
    const inputs = [
      field("key", t("name"), { required: true }),
      field("value", t("value"), { required: true }),
    ];
    return form("line.adder", add, inputs, h("button.plain", t("add")));
  }
}

/** Enter saves and goes on to the next value, and Escape takes back what was typed. */
function move(event) {
  const { key, target } = event;
  if (key === "Escape") target.value = target.defaultValue;
  if (key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  const inputs = [...target.closest(".panel").querySelectorAll(".value")];
  const next = inputs
    .slice(inputs.indexOf(target) + 1)
    .find((input) => !input.closest("details:not([open])"));
  if (next) next.focus();
  else target.blur();
}
