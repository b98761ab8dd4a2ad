// The ways to begin, at the top of the chat.

import { actionButton, workButton } from "./buttons.js";
import { makeCharacter } from "./character.js";
import { h } from "./dom.js";
import { askWhom } from "./invite.js";
import { consoleLink, tableLanguageButton } from "./menu.js";
import { t } from "./words.js";

export function firstSteps(table, status) {
  const { session } = table;
  const step = (name, work) =>
    workButton(
      "way",
      [h("b", t(`begin_${name}`)), h("small", t(`begin_${name}_about`))],
      `begin ${name}`,
      work,
      {
        id: `begin-${name}`,
      },
    );
  const hasStory = status.state !== "none";
  return [
    !hasStory && gameChoice(table),
    h(
      ".ways",
      { key: "ways" },
      !status.has_character && step("character", () => makeCharacter(table)),
      !hasStory && step("story", () => table.open("story")),
      session.may_invite && step("invite", () => askWhom(table)),
    ),
    !session.has_gm && noModel(),
    !session.is_lang_set && h(".buttons", { key: "language" }, tableLanguageButton(table)),
  ];
}

/** For whoever may set the table's rules. */
export function gameChoice(table) {
  const { may_manage, system, systems } = table.session;
  const game = ([name, title]) =>
    name !== "generic" &&
    actionButton(
      table,
      "plain",
      title,
      "set system",
      { system: name },
      { "aria-pressed": String(title === system) },
    );
  const group = { key: "game", role: "group", "aria-label": t("begin_game") };
  return (
    may_manage && h(".buttons.games", group, h("small", t("begin_game")), Object.entries(systems).map(game))
  );
}

export const noModel = () =>
  h("p.note", { key: "no model" }, t("story_no_model"), " ", consoleLink("begin_model"));
