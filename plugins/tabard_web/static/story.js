// What a story is waiting for, as notices for the chat and the Story panel.

import { look } from "./api.js";
import { actionButton } from "./buttons.js";
import { button, h } from "./dom.js";
import { t } from "./words.js";

/** As it was last heard, which stands while the bot can't be reached. */
let heard = { state: "none", requests: [], checks: [] };
let asking = null;

/** The data of `story status`. The chat and the panel share one request for it. */
export const storyStatus = () =>
  (asking ??= look("story status").then(({ data }) => {
    asking = null;
    return (heard = data ?? heard);
  }));

let failedLoads = 0;

/** The Story panel, which is loaded when it is first opened. A browser tries no address twice. */
export async function story(table) {
  const loaded = await import(`./story_panel.js?${failedLoads}`).catch(() => void failedLoads++);
  return loaded?.storyPanel(table);
}

export function notices(table, status) {
  const { state, requests, checks, reading, awaited, has_failed } = status;
  const others = checks.filter((check) => !check.is_own);
  const names = others.map(({ name, skill }) => `${name} (${skill})`).join(" · ");
  const skip = ({ name }) =>
    status.is_player && actionButton(table, "plain", t("story_skip"), "story skip", { name });
  return [
    state === "paused" && paused(table, status),
    reading && progress(table, reading),
    has_failed && !table.chat.isBusy && failed(table, status),
    checks.filter((check) => check.is_own).map((check) => owed(table, check)),
    others.length > 0 && waiting("checks", t("checks_awaited", { names }), skip(others[0])),
    awaited?.is_own && ownTurn(table, awaited),
    awaited &&
      !awaited.is_own &&
      !checks.length &&
      waiting("turn", t("story_awaited", awaited), skip(awaited)),
    requests.length > 2 && h("small", { key: "count" }, t("requests", { count: requests.length })),
    requests.toSorted((a, b) => b.may_decide - a.may_decide).map((each) => request(table, each)),
  ];
}

const notice = (key, text, ...controls) => h(".request", { key }, h("p", text), h(".line", controls));

function ownTurn(table, { is_asked }) {
  function openFight() {
    table.open("fight");
    document.querySelector("#panel").focus(); // This button may be gone with its tab.
  }
  return notice(
    "own turn",
    t(is_asked ? "story_your_answer" : "story_your_turn"),
    button(is_asked ? "primary" : "plain", t("story_open_fight"), openFight),
  );
}

const waiting = (key, text, control) => h(".awaited", { key }, h("p", text), control);

const paused = (table, status) =>
  notice(
    "paused",
    t("story_paused", status),
    status.may_start && actionButton(table, "primary", t("story_resume"), "story start"),
  );

const failed = (table, { is_player }) =>
  notice(
    "failed",
    t("story_failed"),
    is_player && actionButton(table, "primary", t("try_again"), "story retry"),
  );

function progress(table, reading) {
  const { state, title, done, total } = reading;
  const text = t(`module_${state}`, reading);
  return notice(
    "reading",
    text,
    h("progress", { value: done, max: total, "aria-label": text }),
    state === "stopped" &&
      actionButton(table, "primary", t("story_resume"), "story start", { premise: title }),
    actionButton(
      table,
      "plain",
      t("module_cancel"),
      "story stop",
      {},
      { sure: t("module_cancel_sure", reading) },
    ),
  );
}

const owed = (table, check) =>
  notice(
    `check ${check.skill}`,
    t("check_owed", check),
    actionButton(table, "primary", t("roll_owed", check), "story roll", { skill: check.skill }),
  );

function request(table, { id, text, may_decide, is_own, waits_for }) {
  const decide = (kind, label, verb) => actionButton(table, kind, t(label), `story ${verb}`, { number: id });
  const controls = may_decide
    ? [decide("primary", "approve", "approve"), decide("plain", "deny", "deny")]
    : [h("small", t(`waits_for_${waits_for}`)), is_own && decide("plain", "withdraw", "deny")];
  return notice(`request ${id}`, text, controls);
}
