// Command hints above the line: names while one is being typed, then its examples.

import { request } from "./api.js";
import { h, patch } from "./dom.js";
import { t } from "./words.js";

const MOST = 6;

export class Hints {
  root = h("ul.hints", { id: "hints", role: "listbox", hidden: true });
  #input;
  #table;
  #type;
  #commands = [];
  #loadedFor;
  #offered = [];
  #chosen = -1;

  constructor(input, table, type) {
    [this.#input, this.#table, this.#type] = [input, table, type];
    input.setAttribute("aria-controls", "hints");
    input.setAttribute("aria-autocomplete", "list");
    input.onblur = () => this.#show([]);
    this.root.onmousedown = (event) => event.preventDefault(); // The line keeps the focus.
  }

  async update() {
    const { lang, system, is_keeper } = this.#table.session;
    const wanted = `${lang} ${system} ${is_keeper}`;
    if (this.#loadedFor !== wanted && /^[/.。]/.test(this.#input.value)) {
      this.#loadedFor = wanted;
      const commands = await request("GET", "commands");
      if (commands.error) this.#loadedFor = null;
      else this.#commands = commands;
    }
    this.#chosen = -1;
    this.#show(this.#matching(this.#input.value));
  }

  /** True if the key was one for the list. */
  press({ key, shiftKey }) {
    const count = this.#offered.length;
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    const completes = key === "Tab" && !shiftKey && !this.#offered[0]?.isExample;
    if (!count) return false;
    if (step) this.#chosen = (Math.max(this.#chosen, step < 0 ? 0 : -1) + step + count) % count;
    else if (completes || (key === "Enter" && this.#chosen >= 0))
      this.#type(this.#offered[Math.max(this.#chosen, 0)].text);
    else if (key === "Escape") this.#offered = [];
    else return false;
    this.#show(this.#offered);
    return true;
  }

  #matching(line) {
    const [, prefix, word, gap, rest] = line.toLowerCase().match(/^([/.。])(\S*)( *)(.*)$/) ?? [];
    if (!prefix) return [];
    const named = ({ name, about }) => ({ text: `${prefix}${name} `, about });
    const exact = this.#commands.filter(({ spellings }) => spellings.includes(word));
    if (!gap) {
      const begun = this.#commands.filter(({ spellings }) => spellings.some((each) => each.startsWith(word)));
      const byCommand = new Map([...exact, ...begun].reverse().map((each) => [each.spellings[0], each]));
      const firsts = [...new Set([...exact, ...begun])].filter(
        (each) => byCommand.get(each.spellings[0]) === each,
      );
      return (firsts.length > 1 ? firsts : begun).map(named);
    }
    const subcommand = ({ name }) => name.split(" ")[1] ?? "";
    const chosen = exact.find((each) => !subcommand(each) || rest.startsWith(`${subcommand(each)} `));
    if (!chosen) return exact.filter((each) => subcommand(each).startsWith(rest)).map(named);
    if (rest.slice(subcommand(chosen).length).trim()) return [];
    return chosen.examples.map((text, position) => ({
      text,
      about: !position && chosen.about,
      isExample: true,
    }));
  }

  #show(offered) {
    this.#offered = offered.slice(0, MOST);
    const option = ({ text, about }, position) =>
      h(
        "li",
        {
          id: `hint-${position}`,
          role: "option",
          "aria-selected": String(position === this.#chosen),
          onclick: () => this.#type(text),
        },
        h("code", text),
        h("span", about),
      );
    patch(this.root, this.#offered.map(option));
    this.root.ariaLabel = t("commands");
    this.root.hidden = !offered.length;
    if (this.#chosen < 0 || !offered.length) this.#input.removeAttribute("aria-activedescendant");
    else this.#input.setAttribute("aria-activedescendant", `hint-${this.#chosen}`);
  }
}
