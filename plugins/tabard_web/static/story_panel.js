// The Story panel: the story that is being played, or else the choice of one.

import { look } from "./api.js";
import { actionButton, workButton } from "./buttons.js";
import { makeCharacter } from "./character.js";
import { field, form, h } from "./dom.js";
import { heading, note } from "./panels.js";
import { notices, storyStatus } from "./story.js";
import { storyChoice } from "./story_choice.js";
import { gameChoice, noModel } from "./welcome.js";
import { t } from "./words.js";

const KINDS = ["quest", "clue", "person", "fact", "done"];

export async function storyPanel(table) {
  const asked = ["list", "journal", "terms"].map((name) => look(`story ${name}`));
  const [status, list, journal, terms] = await Promise.all([storyStatus(), ...asked]);
  if ([list, journal, terms].some(({ error }) => error === "offline")) return null;
  const { has_gm } = table.session;
  const waiting = h(".requests", { key: "notices" }, notices(table, status));
  const choice = has_gm && list.ok && storyChoice(table, status, list.data);
  const agreed = has_gm && terms.ok && folded("story_terms", termsOf(table, terms.data));
  if (status.state === "none") {
    const past = journal.data?.past ?? [];
    return [
      heading(t(past.length ? "story_next" : "story_start")),
      has_gm ? note(past.length ? "story_next_about" : "story_start_about") : noModel(),
      waiting,
      gameChoice(table),
      choice,
      agreed,
      past.length > 0 &&
        entries(
          "story_past",
          past.map(({ title, summary }) => ({ name: title, text: summary })),
        ),
    ];
  }
  const isRunning = status.state === "running";
  const hasJournal = Boolean(journal.data?.entries); // The story may have ended between the two answers.
  return [
    heading(status.title),
    hasJournal && whereabouts(journal.data),
    waiting,
    isRunning && !status.is_in_play && !table.session.is_keeper && joining(table, status),
    isRunning && playing(table, status),
    hasJournal && journalOf(journal.data),
    status.is_player && [agreed, folded("story_manage", managing(table, status), choice)],
  ];
}

const folded = (key, ...content) => h("details.folded", { key }, h("summary", t(key)), content);

const whereabouts = ({ place, day, time }) =>
  h("p.note", { key: "where" }, [place, t("story_day", { day }), time].filter(Boolean).join(" · "));

/** A button whose answer is read in the chat, to which a phone therefore turns. */
const chatButton = (table, label, action) =>
  workButton("plain", t(label), action, () => {
    table.open("chat");
    return table.run(action);
  });

function joining(table, { has_character, ready }) {
  const join = (kind, label, name) => actionButton(table, kind, label, "story join", { name });
  const make = workButton("plain", t("begin_character"), "make character", () => makeCharacter(table));
  const ways = has_character
    ? join("primary", t("story_join"), "")
    : [ready.map((name) => join("plain", name, name)), make];
  const about = has_character ? "story_join_about" : ready.length ? "story_join_ready" : "story_join_new";
  return h(".request.joining", { key: "join" }, h("p", t(about)), h(".buttons", ways));
}

const playing = (table, { in_play, is_player }) => [
  in_play.length > 0 &&
    h(
      "ul.chips",
      { key: "party", "aria-label": t("story_party") },
      in_play.map((name) => h("li", name)),
    ),
  h(
    ".buttons",
    { key: "play" },
    workButton("primary", t("story_speak"), "speak", () => table.chat.turnToGm()),
    is_player && chatButton(table, "story_hint", "story hint"),
    chatButton(table, "story_recap", "story recap"),
  ),
];

const entries = (key, list) =>
  h(
    ".journal",
    { key },
    h("h3", t(key)),
    h(
      "ul",
      list.map(({ name, text }) => h("li", h("b", name), text && h("p", text))),
    ),
  );

function journalOf(journal) {
  const section = (kind) => {
    const list = journal.entries.filter((entry) => entry.kind === kind);
    return list.length > 0 && entries(`story_${kind}`, list);
  };
  const content = journal.entries.length ? KINDS.map(section) : note("story_journal_none");
  return h("section", { key: "journal", id: "journal" }, heading(t("story_journal")), content);
}

const managing = (table, { state, turn }) => [
  h(
    ".buttons",
    { key: "manage" },
    state === "running" && [
      turn > 0 && chatButton(table, "story_veto", "story veto"),
      chatButton(table, "story_replay", "story retry"),
      actionButton(table, "plain", t("log_off"), "story stop"),
    ],
    actionButton(table, "plain", t("story_end"), "story end"),
  ),
  note("story_manage_about"),
];

function termsOf(table, { tone, length, minutes, avoid }) {
  const pick = (label, text, isChosen) =>
    actionButton(table, "small", label, "story length", { text }, { "aria-pressed": String(isChosen) });
  const choices = (key, buttons) => [
    h("h3", t(key)),
    h(".buttons", { role: "group", "aria-label": t(key) }, buttons),
  ];
  const hours = (count) =>
    pick(t(count ? "story_hours" : "story_untimed", { count }), `${count}h`, minutes === 60 * count);
  const term = (name, verb, more) =>
    form(
      "line",
      async (given) => (await table.run(`story ${name}`, { text: given[name].trim() || "none" })).ok,
      field(name, t(`story_${name}`), { maxlength: 200, placeholder: t(`story_${name}_sample`), ...more }),
      h("button.plain", t(verb)),
    );
  const allow = (text) =>
    actionButton(
      table,
      "small",
      `${text} ✕`,
      "story allow",
      { text },
      { "aria-label": t("story_allow", { text }) },
    );
  return [
    h("h3", t("story_tone")),
    term("tone", "save", { value: tone }),
    choices(
      "story_length",
      ["short", "medium", "long"].map((each) => pick(t(`story_${each}`), each, each === length)),
    ),
    choices("story_time", [0, 1, 2, 3, 4].map(hours)),
    h("h3", t("story_avoid")),
    h(".buttons", avoid.map(allow)),
    term("avoid", "add", { required: true }),
  ];
}
