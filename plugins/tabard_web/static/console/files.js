// The operator's own files: a card for each kind that the bot reads.

import { h, patch } from "../dom.js";
import { call, send } from "./api.js";
import { Outcome, card, row } from "./parts.js";
import { has, number, rich, size, t, time } from "./words.js";

const ORDER = ["decks", "scenarios", "compendium", "persona.toml"];

export async function files(page) {
  const cards = [];

  async function load() {
    const answer = await call("files list");
    if (answer.ok) for (const each of cards) each.draw(answer.data.find(({ kind }) => kind === each.kind));
    return answer;
  }

  const { ok, data, text } = await load();
  if (!ok) throw new Error(text);
  const place = ({ kind }) => (ORDER.includes(kind) ? ORDER.indexOf(kind) : ORDER.length);
  cards.push(...data.toSorted((a, b) => place(a) - place(b)).map((each) => kindCard(each, load)));
  page.onshow(load);
  return cards.map(({ root }) => root);
}

/** A plugin's kind or folder, which the console has no words for, goes by its name. */
const named = (prefix, name) => (has(`${prefix}_${name}`) ? t(`${prefix}_${name}`) : name);

function kindCard(described, reload) {
  const { kind, subfolders } = described;
  const [title, list, outcome] = [named("kind", kind), h("ul.rows"), new Outcome(reload)];
  const options = subfolders.map((value) => h("option", { value }, named("folder", value)));
  const folder = options.length > 0 && h("select", { "aria-label": t("subfolder") }, options);

  async function upload(file) {
    const given = { kind, subfolder: folder.value ?? "" };
    const answer = await send("files upload", file, given);
    if (answer.data?.field !== "replace") return answer;
    if (confirm(`${answer.text} ${t("replace_sure")}`))
      return send("files upload", file, { ...given, replace: true });
    return { ok: false, text: t("not_replaced", file) };
  }

  function file({ name, size: bytes, at }) {
    const act = (word, action, sure) =>
      outcome.button("small", t(word), () => call(action, { kind, name }), { about: name, sure });
    const remove = act("delete", "files remove", t("delete_sure", { name }));
    return row(name, name, `${size(bytes)} · ${time(at)}`, act("download", "files download"), remove);
  }

  const check = outcome.button("plain", t("check"), () => call("files check", { kind }), { about: title });

  function draw({ files, count }) {
    const rest = count > files.length && h("li.note", t("more_files", { count: number(count - files.length) }));
    patch(list, files.map(file), rest, !count && h("li.note", t("no_files")));
    check.hidden = !count;
  }

  const defaults = kind === "persona.toml" && outcome.button("small", t("default_wording"), () => call("persona template"));
  const root = card(
    title,
    check,
    has(`about_${kind}`) && h("p.note", rich(`about_${kind}`)),
    (folder || defaults) && h(".buttons", folder, defaults),
    outcome.picker(t("upload_to", { kind: title }), described, upload),
    outcome.root,
    list,
  );
  return { kind, root, draw };
}
