// The ways to a story: a module from the list, one that is uploaded, or a premise.

import { sendFile } from "./api.js";
import { workButton } from "./buttons.js";
import { button, field, form, h } from "./dom.js";
import { note } from "./panels.js";
import { t } from "./words.js";

/** `list` is the data of `story list`. */
export function storyChoice(table, status, list) {
  const mayStart = status.may_start || status.state !== "none";
  const module = (source) => (title) =>
    h(
      "li",
      { key: `${source} ${title}` },
      h("", h("p", title), h("small", t(`module_${source}`, { game: list.games[title] }))),
      mayStart &&
        workButton("plain", t("story_begin"), `story start ${title}`, () => start(table, "list", title), {
          "aria-label": t("story_begin_title", { title }),
        }),
    );
  const premise = field("premise", t("story_premise"), {
    required: true,
    maxlength: 2000,
    placeholder: t("story_premise_sample"),
  });
  const invent = h("button.plain", { "data-press": "premise" }, t("story_invent"));
  return [
    !mayStart && note("story_host_starts"),
    h("h3", t("module_choose")),
    h(
      "ul.entries.modules",
      ["uploads", "operators", "shipped"].map((each) => list[each].map(module(each))),
    ),
    outcome(table, "list"),
    uploader(table, status.max_module_bytes),
    mayStart && [
      h("h3", t("story_premise")),
      form("line", (given) => start(table, "premise", given.premise), premise, invent),
      outcome(table, "premise"),
    ],
  ];
}

/** What came of the last try, beside the control that made it. */
function outcome(table, place) {
  const { ok, text } = table.choices.story?.place === place ? table.choices.story : {};
  return h(
    ok ? "p.outcome" : "p.outcome.complaint",
    { key: place, id: `outcome-${place}`, role: "status" },
    text,
  );
}

function tell(table, place, { ok, text }) {
  table.choices.story = { place, ok, text };
  return table.refresh();
}

async function start(table, place, premise) {
  tell(table, place, { ok: true, text: t("waiting") });
  const first = await table.run("story start", { premise });
  const answer = first.sequel ?? first;
  if (answer.ok) table.open("chat");
  await tell(table, place, answer.ok ? { ok: true } : answer);
  return answer.ok;
}

function uploader(table, maxBytes) {
  const megabytes = maxBytes / 1e6;
  async function send({ target }) {
    const [file] = target.files;
    if (!file) return;
    target.value = ""; // Or the same file could not be picked again once it is mended.
    if (file.size > maxBytes)
      return tell(table, "file", { text: t("module_too_large", { name: file.name, megabytes }) });
    tell(table, "file", { ok: true, text: t("module_sending", file) });
    tell(table, "file", await sendFile("story upload", file));
  }
  const pick = () => document.getElementById("module-file").click();
  return [
    h("input", {
      key: "picker",
      id: "module-file",
      type: "file",
      accept: ".docx,.pdf,.txt,.md,.doc",
      hidden: true,
      onchange: send,
    }),
    button("plain", t("module_send"), pick, { key: "upload", "aria-describedby": "outcome-file" }),
    outcome(table, "file"),
    h("p.note", t("module_about", { megabytes })),
  ];
}
