// How the bot is doing: its accounts, waiting invitations, tokens, the doctor and the log.

import { h, patch } from "../dom.js";
import { bot, call } from "./api.js";
import { Outcome, card, findingList, following, platformLight, row } from "./parts.js";
import { restartButton } from "./restart.js";
import { usage } from "./usage.js";
import { number, t, time } from "./words.js";

const titleOf = (platform) => ({ qq: "QQ", qqbot: t("qqbot_title"), discord: "Discord" })[platform] ?? platform;

export const running = (page) => [accounts(), requests(page), usage(page), doctor(), log()];

function accounts() {
  const content = () => {
    const { platforms, version, started, commands } = bot.status;
    return [
      Object.keys(platforms).map((name) => h(".line.apart", h("b", titleOf(name)), platformLight(name))),
      h("small", t("uptime", { version, since: time(started), commands: number(commands) })),
    ];
  };
  const outcome = new Outcome();
  return card(t("accounts"), restartButton(outcome, "plain"), outcome.root, following(".stack", content));
}

function requests(page) {
  const list = h("ul.rows");
  const outcome = new Outcome(load);

  function request({ number, kind, id, user, comment }) {
    const about = t(`request_${kind}`, { id, user });
    const decide = (style, verb) => outcome.button(style, t(verb), () => call(`admin ${verb}`, { number }), { about });
    return row(number, about, comment, decide("plain", "accept"), decide("quiet", "decline"));
  }

  async function load() {
    const { ok, data, text } = await call("admin requests");
    patch(list, ok && data.length ? data.map(request) : h("li.note", ok ? t("no_requests") : text));
  }

  page.keepFresh(load);
  return card(t("requests"), null, list, outcome.root);
}

function doctor() {
  const report = h(".stack");
  const outcome = new Outcome(({ ok, data }) => {
    const parts = Map.groupBy(ok ? data : [], ({ part }) => part);
    patch(report, [...parts].map(([part, findings]) => [h("h3", part), findingList(findings)]));
  });
  const run = outcome.button("plain", t("run_doctor"), () => call("status doctor"));
  return card(t("doctor"), run, h("p.note", t("doctor_about")), outcome.root, report);
}

function log() {
  const line = ({ at, level, text }) => h("li", { key: `${at} ${text}`, "data-level": level }, h("time", time(at)), h("p", text));
  const lines = following("ol.log", () => bot.log.toReversed().map(line));
  Object.assign(lines, { tabIndex: 0, ariaLabel: t("log") });
  return card(t("log"), null, h("p.note", t("log_about")), lines);
}
