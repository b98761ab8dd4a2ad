// Moving in from SealDice: an upload, the report of its dry run, and then the import.

import { h, patch } from "../dom.js";
import { call, send } from "./api.js";
import { Outcome, card } from "./parts.js";
import { number, t } from "./words.js";

const POLL = 1000;
const AT_WORK = ["uploading", "checking", "importing"];
const ENDED = ["done", "failed"];

/** `onimported` is called once an import has ended, which has made a backup. */
export function imports(page, onimported) {
  const [uploader, state, outcome] = [h(""), h(".stack"), new Outcome(load)];
  let [timer, lastStage] = [null, null];

  async function load() {
    const answer = await call("import show");
    clearTimeout(timer);
    if (answer.ok) draw(answer.data);
    if (AT_WORK.includes(lastStage)) timer = setTimeout(load, POLL);
  }

  function draw({ stage, name, progress, report, fault, max_bytes }) {
    // A small import is over before it is first seen at work.
    if (ENDED.includes(stage) && stage !== lastStage) onimported();
    lastStage = stage;
    const isAtWork = AT_WORK.includes(stage);
    const upload = (file) => send("import upload", file);
    const discard = (word) => outcome.button("quiet", t(word), () => call("import discard"));
    patch(uploader, isAtWork ? [] : outcome.picker(t("import_upload"), { suffixes: [".zip"], max_bytes }, upload));
    patch(state, [
      isAtWork ? [h("p", { role: "status" }, t(`import_${stage}`, { name })), meter(progress)] : null,
      fault ? h("p.complaint", { role: "status" }, fault) : null,
      report.map(section),
      stage === "checked"
        ? h(".line", outcome.button("primary", t("import_start"), () => call("import start")), discard("cancel"))
        : null,
      stage === "done" ? h(".line", discard("import_close")) : null,
    ]);
  }

  page.onshow(load);
  return card(t("import_title"), null, h("p.note", t("import_about")), uploader, outcome.root, state);
}

function meter(progress) {
  if (!progress) return h("progress", { "aria-label": t("working") });
  const [doing, done, total] = progress;
  const count = t("import_count", { doing, done: number(done), total: number(total) });
  return [h("progress", { "aria-label": doing, max: total, value: done }), h("small", count)];
}

const section = ({ heading, lines }) =>
  h(".report", h("p", heading), lines.length > 0 ? h("ul", lines.map((line) => h("li", line))) : null);
