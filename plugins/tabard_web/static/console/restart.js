// Restarting the bot, and waiting for it to come back.

import { h } from "../dom.js";
import { bot, call } from "./api.js";
import { t } from "./words.js";

const PATIENCE = 150_000; // Milliseconds. A stopping bot may first finish an import.

export const restartButton = (outcome, kind) =>
  bot.status.can_restart
    ? outcome.button(kind, t("restart"), () => restart(outcome), { sure: t("restart_sure") })
    : h("small", t("restart_yourself"));

async function restart(outcome) {
  const { started, address } = bot.status;
  const answer = await call("status restart");
  if (!answer.ok) return answer;
  if (new URL(answer.data.address).port !== new URL(address).port) return { ok: true, text: t("moved", answer.data) };
  outcome.show(answer);
  return new Promise((wake) => {
    bot.watch(() => bot.status.started !== started && wake({ ok: true, text: t("restarted") }));
    setTimeout(wake, PATIENCE, { ok: false, text: t("not_back") });
  });
}
