// Making, moving and restoring backups.

import { button, field, h, patch } from "../dom.js";
import { call, send } from "./api.js";
import { imports } from "./imports.js";
import { Outcome, card, row } from "./parts.js";
import { has, size, t, time } from "./words.js";

export function backups(page) {
  const [uploader, list, outcome] = [h(""), h("ul.rows"), new Outcome(load)];

  function backup(each, canRestorePart) {
    const { name } = each;
    const kind = `backup_${name.replace(/-\d.*/, "")}`;
    const act = (word, action, sure) =>
      outcome.button("small", t(word), () => call(action, { name }), { about: name, sure });
    return row(
      name,
      [time(each.at), has(kind) && ` · ${t(kind)}`],
      `${name} · ${size(each.size)}`,
      act("download", "backups download"),
      button("small", t("restore"), () => askToRestore(each, canRestorePart, outcome), {
        "aria-label": `${t("restore")}: ${name}`,
      }),
      act("delete", "backups remove", t("delete_sure", { name })),
    );
  }

  async function load() {
    const answer = await call("backups list");
    if (!answer.ok) return outcome.show(answer);
    const { backups, max_bytes, can_restore_part } = answer.data;
    const upload = (file) => send("backups upload", file);
    patch(uploader, outcome.picker(t("upload_backup"), { suffixes: [".zip"], max_bytes }, upload));
    patch(list, backups.map((each) => backup(each, can_restore_part)), !backups.length && h("li.note", t("no_files")));
  }

  page.onshow(load);
  const make = outcome.button("primary", t("back_up"), () => call("backups make"));
  const own = card(t("backups"), make, h("p.note", t("backups_about")), uploader, outcome.root, list);
  return [own, imports(page, load)];
}

/** A refusal leaves the box open, with what was typed. */
function askToRestore({ name, at }, canRestorePart, listOutcome) {
  const outcome = new Outcome();
  const owner = field("owner", t("restore_owner"), { maxlength: 120, hidden: true, pattern: String.raw`.*\S.*` });
  const kinds = canRestorePart ? ["all", "tables", "users"] : ["all"];
  const kind = h(
    "select",
    { "aria-label": t("restore_what"), onchange: () => (owner.required = !(owner.hidden = kind.value === "all")) },
    kinds.map((value) => h("option", { value }, t(`restore_${value}`))),
  );

  async function onsubmit(event) {
    event.preventDefault();
    const part = kind.value === "all" ? {} : { kind: kind.value, owner: owner.value };
    const answer = await outcome.of(() => call("backups restore", { name, ...part }));
    if (answer?.ok) box.close();
    if (answer && !box.open) listOutcome.of(async () => answer);
  }

  const title = t("restore_title", { time: time(at) });
  const buttons = h(".line.end", button("quiet", t("cancel"), () => box.close()), h("button.primary", t("restore")));
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove() },
    h("form.stack", { onsubmit }, h("h2", title), h("p", t("restore_about")), kind, owner, outcome.root, buttons),
  );
  document.body.append(box);
  box.showModal();
}
