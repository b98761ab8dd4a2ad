// The table's logs, to read and to download.

import { fetchFile, look } from "./api.js";
import { actionButton, workButton } from "./buttons.js";
import { button, download, h } from "./dom.js";
import { failure, heading, note } from "./panels.js";
import { t, time } from "./words.js";

const FORMATS = { text: "TXT", markdown: "Markdown", html: "HTML" };

export async function logs(table) {
  if (table.choices.log) return reader(table, table.choices.log, table.choices.page);
  const answer = await look("log list");
  if (!answer.ok) return failure(answer);
  const open = answer.data.find(({ state }) => state !== "ended");
  const act = (verb) => actionButton(table, "plain", t(`log_${verb}`), `log ${verb}`, { name: open?.name });
  const entry = ({ name, lines, state, started }) =>
    h(
      "li",
      { key: name },
      h(
        "",
        h("p", name),
        h("small", [time(started), t("log_lines", { lines }), t(`log_${state}`)].join(" · ")),
      ),
      button("small", t("log_read"), () => table.open("logs", { log: name, page: 1 })),
    );
  return [
    heading(t("logs"), open ? [act(open.state === "recording" ? "off" : "on"), act("end")] : act("new")),
    answer.data.length ? h("ol.entries", answer.data.map(entry)) : note("logs_none"),
  ];
}

async function reader(table, name, page) {
  const answer = await look("log read", { name, page, size: 100 });
  const back = button("quiet", t("back"), () => table.open("logs", { log: null }));
  if (!answer.ok) return [heading(name, back), failure(answer)];
  const { lines, pages } = answer.data;
  const save = ([format, label]) =>
    workButton("small", `↓ ${label}`, `save ${name} ${format}`, async () => {
      const file = await fetchFile("log get", { name, format });
      if (file.blob) download(file.name, file.blob);
      else table.toast(file);
    });
  const turn = (label, to) =>
    button("plain", t(label), () => table.open("logs", { page: to }), { disabled: to < 1 || to > pages });
  const line = ({ at, name, text, kind }) =>
    h("li", { "data-kind": kind }, h(".voice", h("b", name), h("time", time(at))), h("p", text));
  return [
    heading(name, back),
    h(".buttons", Object.entries(FORMATS).map(save)),
    h("ol.transcript", lines.map(line)),
    pages > 1 &&
      h(".line.pager", turn("earlier", page - 1), h("span", `${page} / ${pages}`), turn("later", page + 1)),
  ];
}
