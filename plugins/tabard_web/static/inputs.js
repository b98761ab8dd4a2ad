// The inputs of a form that the rules describe, and the arguments that their answers come to.

import { h } from "./dom.js";
import { t } from "./words.js";

const MAX_PASTED = 20_000; // Characters. With its escapes, this still fits in a request's arguments.

/** Neighbours that have the same group, each as `[group, members]`. */
function runs(members, groupOf) {
  const found = [];
  for (const each of members) {
    if (found.at(-1)?.[0] !== groupOf(each)) found.push([groupOf(each), []]);
    found.at(-1)[1].push(each);
  }
  return found;
}

const groupsOf = (options) => runs(options, ([, , group]) => group);

const labelled = ({ name, label, kind }, ...control) =>
  h(`label.question.${kind}`, { key: name }, h("span", label), control);

const tick = (name, label, checked) =>
  h("label.tick", { key: name }, h("input", { type: "checkbox", name, checked }), h("span", label));

/** Each kind of input. `id` is unique on the page. */
const KINDS = {
  text(asked, id) {
    const { name, value, options, most, is_required, hint, words } = asked;
    const isQuoted = words.startsWith('"');
    const input = h("input", {
      ...{ name, value, placeholder: hint, required: is_required, maxlength: most, autocomplete: "off" },
      list: options.length > 0 && id,
      ...(isQuoted && { pattern: '[^"＂“”「」]*', title: t("forms_no_quotes") }),
    });
    const suggested = options.map(([each]) => h("option", { value: each }));
    return [labelled(asked, input), options.length > 0 && h("datalist", { id }, suggested)];
  },

  number(asked) {
    const { name, value, least: min, most: max, is_required: required } = asked;
    return labelled(asked, h("input", { type: "number", name, value, min, max, required }));
  },

  one({ name, label, value: picked, options }, id) {
    const option = ([value, text]) =>
      h("option", { key: `is ${value}`, value, selected: value === picked }, text);
    const group = ([label, members]) =>
      label ? h("optgroup", { label }, members.map(option)) : members.map(option);
    return h(
      ".question",
      { key: name },
      h("label", { for: id }, label),
      h("select", { id, name }, groupsOf(options).map(group)),
    );
  },

  many({ name, label, value, options }) {
    const option = ([each, text]) => tick(`${name} ${each}`, text, value.includes(each));
    return h(
      "fieldset.question.many",
      { key: name },
      h("legend", label, h("output", { "data-count": name })),
      groupsOf(options).map(([group, members]) => [group && h("h3", group), h(".ticks", members.map(option))]),
    );
  },

  flag: ({ name, label }) => h(".question.flag", { key: name }, tick(name, label, false)),

  // The picker has no name, since a file can't be kept with the form's other entries.
  file(asked, id) {
    const oninput = ({ target }) => (target.form.querySelector("[type=file]").value = "");
    const ondrop = (event) => event.stopPropagation(); // The page would give the file to the chat.
    return [
      labelled(asked, h("input", { type: "file", ondrop })),
      h(
        ".question.file",
        h("label", { for: id }, t("forms_paste")),
        h("textarea", { id, name: asked.name, rows: 3, spellcheck: "false", oninput }),
      ),
    ];
  },
};

export const drawInputs = ({ name, inputs }) =>
  runs(inputs, ({ group }) => group).map(([group, members]) => {
    const drawn = h(
      ".questions",
      { key: `asks ${group}` },
      members.map((asked) => KINDS[asked.kind](asked, `ask-${name}-${asked.name}`)),
    );
    return group ? h("details.rare", { key: group }, h("summary", group), drawn) : drawn;
  });

// `namedItem` finds a control even if it is called `length` or `item`.
const controlOf = (node, name) => node.elements.namedItem(name);

const picksOf = ({ name, options }, node) =>
  options.map(([value]) => value).filter((value) => controlOf(node, `${name} ${value}`).checked);

/** Show how many picks and points a form has used, and keep it from being sent with too many picks. */
export function tally({ inputs, budget }, node) {
  for (const asked of inputs.filter(({ kind }) => kind === "many")) {
    const { name, most, options } = asked;
    const count = picksOf(asked, node).length;
    show(node.querySelector(`[data-count="${name}"]`), t("forms_picked", { count, most }), count > most);
    const fault = count > most ? t("forms_too_many", { most }) : "";
    options.forEach(([value], at) => controlOf(node, `${name} ${value}`).setCustomValidity(at ? "" : fault));
  }
  if (!budget) return;
  const cost = ({ name, costs }) => {
    const number = controlOf(node, name).valueAsNumber;
    return Object.keys(costs).length ? costs[number] : number;
  };
  const spent = inputs.reduce((sum, asked) => sum + (asked.kind === "number" ? cost(asked) : 0), 0);
  const said = Number.isNaN(spent) ? "" : t("forms_points", { spent, budget });
  show(node.querySelector("output.points"), said, spent > budget);
}

function show(output, text, isOver) {
  if (output.value !== text) output.value = text;
  output.classList.toggle("complaint", isOver);
}

/** What one input sends, which may be nothing. */
function answerTo(asked, node) {
  const { name, kind, value, words, if_changed } = asked;
  const worded = (answer) => words.replace("{}", () => answer);
  if (kind === "file") return "";
  if (kind === "flag") return controlOf(node, name).checked ? worded("true") : "";
  if (kind === "many") {
    const [picks, old] = [picksOf(asked, node), if_changed ? value : []];
    const dropped = old.filter((each) => !picks.includes(each)).map((each) => `-${each}`);
    return [...picks.filter((each) => !old.includes(each)), ...dropped].map(worded).join(", ");
  }
  const control = controlOf(node, name);
  const answer = kind === "number" && control.value ? String(control.valueAsNumber) : control.value.trim();
  return answer && !(if_changed && answer === String(value)) ? worded(answer) : "";
}

/** The arguments of a form's call, or null if it is for changes and has none. */
export function argumentsOf({ call, inputs }, node) {
  const answers = inputs.map((asked) => [asked, answerTo(asked, node)]).filter(([, answer]) => answer);
  const isForChanges = inputs.some(({ if_changed }) => if_changed);
  if (isForChanges && answers.every(([{ kind }]) => kind === "flag")) return null;
  const given = { ...call.arguments };
  for (const [{ argument }, answer] of answers)
    given[argument] = argument in given ? `${given[argument]} ${answer}` : answer;
  return given;
}

/**
 * What a form's file input sends: a `{file}`, or the `{pasted}` argument, or else its `{fault}`.
 * Text goes as a file if it is long, or if its argument is among those `given` already.
 */
export async function fileOf({ inputs }, node, given) {
  const asked = inputs.find(({ kind }) => kind === "file");
  if (!asked) return {};
  const [[picked], text] = [node.querySelector("[type=file]").files, controlOf(node, asked.name).value.trim()];
  if (!picked && !text) return { fault: t("forms_no_file") };
  const isArgument = !picked && text.length <= MAX_PASTED && !(asked.argument in given);
  if (isArgument) return { pasted: { [asked.argument]: text } };
  const { name, size } = picked ?? new File([text], t("forms_pasted"));
  if (size > asked.most) return { fault: t("forms_too_large", { name, limit: asked.most / 1e6 }) };
  // A file that has been saved again since it was picked can't be read.
  const content = picked ? await picked.arrayBuffer().catch(() => null) : text;
  return content ? { file: new File([content], name) } : { fault: t("forms_unreadable", { name }) };
}
