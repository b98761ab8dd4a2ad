// What a story is waiting for, and the first steps at a table that has none.

import { look, sendFile } from "./api.js";
import { actionButton, workButton } from "./buttons.js";
import { askFor, dialog } from "./dialogs.js";
import { field, h } from "./dom.js";
import { nameCharacter, tableLanguageButton } from "./menu.js";
import { t } from "./words.js";

/** As it was last heard, which stands while the bot can't be reached. */
let status = { state: "none", requests: [], checks: [] };

/** A running story's `title`, the `requests` that go above the chat's line, and the end of the chat's `welcome`. */
export async function story(table) {
  status = (await look("story status")).data ?? status;
  const { state, title, requests, checks, reading } = status;
  const awaited = checks.filter((check) => !check.is_own).map(({ name, skill }) => `${name} (${skill})`);
  return {
    title: state === "running" ? title : undefined,
    requests: [
      state === "paused" && paused(table),
      reading && progress(table, reading),
      checks.filter((check) => check.is_own).map((check) => owed(table, check)),
      awaited.length > 0 && h("small", { key: "awaited" }, t("checks_awaited", { names: awaited.join(" · ") })),
      requests.length > 2 && h("small", { key: "count" }, t("requests", { count: requests.length })),
      requests.toSorted((a, b) => b.may_decide - a.may_decide).map((each) => request(table, each)),
    ],
    welcome: firstSteps(table),
  };
}

const notice = (key, text, ...controls) => h(".request", { key }, h("p", text), h(".line", controls));

const paused = (table) =>
  notice(
    "paused",
    t("story_paused", status),
    status.may_start && actionButton(table, "primary", t("story_resume"), "story start"),
  );

const progress = (table, reading) =>
  notice(
    "reading",
    t(`module_${reading.state}`, reading),
    reading.state === "stopped" &&
      actionButton(table, "primary", t("story_resume"), "story start", { premise: reading.title }),
  );

const owed = (table, check) =>
  notice(
    `check ${check.skill}`,
    t("check_owed", check),
    actionButton(table, "primary", t("roll_owed", check), "check", { skill: check.skill }),
  );

function request(table, { id, text, may_decide, is_own, waits_for }) {
  const decide = (kind, label, verb) => actionButton(table, kind, t(label), `story ${verb}`, { number: id });
  const controls = may_decide
    ? [decide("primary", "approve", "approve"), decide("plain", "deny", "deny")]
    : [h("small", t(`waits_for_${waits_for}`)), is_own && decide("plain", "withdraw", "deny")];
  return notice(`request ${id}`, text, controls);
}

function firstSteps(table) {
  const { session } = table;
  const hasNone = status.state === "none";
  return [
    h(
      ".buttons",
      { key: "steps" },
      hasNone && status.may_start && workButton("primary", t("story_start"), "start", () => start(table)),
      session.has_gm && !status.turn && workButton("plain", t("module_send"), "module", () => sendModule(table)),
      session.character === session.name &&
        workButton("plain", t("name_character"), "name", () => nameCharacter(table)),
      !session.is_lang_set && tableLanguageButton(table),
    ),
    !session.has_gm && session.may_manage && h("p.note", { key: "no model" }, t("story_no_model")),
  ];
}

function start(table) {
  const input = field("premise", t("story_premise"), { maxlength: 2000 });
  askFor({ title: t("story_start"), about: t("story_start_about"), input, verb: t("story_begin") }, (given) =>
    table.run("story start", given),
  );
}

/** The file goes as soon as it is picked. A refusal leaves the box open, with its text. */
function sendModule(table) {
  const word = h("p", { role: "status" });
  const say = (kind, text) => Object.assign(word, { className: kind, textContent: text });
  const input = h("input", { type: "file", accept: ".docx,.pdf,.txt,.md,.doc", "aria-label": t("module_send") });
  const box = dialog(t("module_send"), h("p", t("module_about")), input, word);
  input.onchange = async () => {
    if (!input.files.length) return;
    input.disabled = true;
    say("note", t("waiting"));
    const answer = await sendFile("story upload", input.files[0]);
    Object.assign(input, { disabled: false, value: "" });
    if (answer.ok) box.close();
    else say("complaint", answer.text);
    table.refresh();
  };
}
