// A form of settings. Only what was changed is sent, and a refusal stands beside its field.

import { button, h, patch } from "../dom.js";
import { bot, call } from "./api.js";
import { badge, card, copyable, findingList } from "./parts.js";
import { has, rich, t } from "./words.js";

const POLICIES = ["accept", "ask", "decline"];
const CHOICES = {
  HOST: ["127.0.0.1", "0.0.0.0"],
  TABARD_LANG: ["zh", "en"],
  TABARD_LLM_MODE: ["tools", "json"],
  TABARD_LLM_PARALLEL: ["true", "false"],
  TABARD_DISCORD_MESSAGE_CONTENT: ["true", "false"],
  TABARD_FRIEND_REQUESTS: POLICIES,
  TABARD_GROUP_INVITES: POLICIES,
  TABARD_KICK_BAN: ["none", "user", "group", "both"],
};
const MADE_HERE = "ONEBOT_ACCESS_TOKEN";

let forms = 0;

export class SettingsForm {
  root = h("form.settings", { novalidate: true, onsubmit: (event) => this.#submit(event), oninput: ({ target }) => this.#typed(target) });
  #id = `form-${forms++}`;
  #state = {};
  #madeToken = null;

  /**
   * `test` names the setting whose service is tried before saving. `before` and `after` give, for a setting's
   * name, what stands around its field, and `onsaved` what stands under a successful save.
   */
  constructor(names, { test, before = () => null, after = () => null, onsaved = () => null } = {}) {
    Object.assign(this, { names, test, before, after, onsaved });
    queueMicrotask(() => bot.watch(() => this.draw())); // The functions above may refer to this form.
  }

  control(name) {
    return this.root.elements[name];
  }

  draw() {
    if (this.#state.started && this.#state.started !== bot.status.started) this.#state = {}; // It has restarted.
    const { isBusy, note, complaint, findings = [], isSaved, hasFailedTest } = this.#state;
    const untested = hasFailedTest && button("quiet", t("save_untested"), () => this.#save(this.#changes()));
    patch(
      this.root,
      this.names.map((name) => [this.before(name), this.#field(name)]),
      h(
        ".buttons",
        { key: "buttons" },
        h("button.primary", { "aria-disabled": isBusy && "true" }, t(this.test ? "test_and_save" : "save")),
        untested,
      ),
      h(
        ".outcome",
        { key: "outcome", role: "status" },
        findings.length > 0 && findingList(findings),
        note && h(isSaved ? "p.done" : "p.note", note),
        complaint && h("p.complaint", complaint),
        isSaved && this.onsaved(),
      ),
    );
  }

  #field(name) {
    const setting = bot.settings[name];
    const [id, fault] = [`${this.#id}-${name}`, this.#state.field === name && this.#state.fault];
    const common = { id, name, "aria-invalid": fault && "true", "aria-describedby": `${id}-fault ${id}-about` };
    const mark = setting.is_overridden ? "overridden" : setting.is_waiting ? "waiting" : "needs_restart";
    const isMarked = setting.is_overridden || setting.is_waiting || setting.needs_restart;
    return h(
      ".field",
      { key: name },
      h(".label", h("label", { for: id }, t(name)), isMarked && badge(mark, mark === "waiting" ? ".warm" : "")),
      h(".line", control(setting, { ...common, disabled: setting.is_overridden }), this.#keyButtons(name, setting)),
      h("p.complaint", { id: `${id}-fault`, role: "alert" }, fault),
      h("small", { id: `${id}-about` }, has(`about_${name}`) && [rich(`about_${name}`), " "], h("code.name", name)),
      name === MADE_HERE && this.#madeToken && [h("small", t("new_token")), copyable(t("new_token"), this.#madeToken)],
      this.after(name),
    );
  }

  #keyButtons(name, { is_secret, is_set, is_overridden }) {
    if (!is_secret || is_overridden) return null;
    const label = t(name);
    const remove = () => confirm(t("remove_key_sure", { label })) && this.#save({ [name]: "" });
    return [
      name === MADE_HERE && button("plain", t("make_token"), () => this.#makeToken()),
      is_set && button("quiet", t("remove_key"), remove, { "aria-label": t("remove_key_of", { label }) }),
    ];
  }

  /** The bot never gives a key out, so one that must be copied elsewhere is made in the browser. */
  #makeToken() {
    this.#madeToken = this.control(MADE_HERE).value = crypto.randomUUID().replaceAll("-", "");
    this.draw();
  }

  #typed({ name }) {
    if (name === MADE_HERE) this.#madeToken = null;
    this.draw();
  }

  /** Show a refusal of some other request beside the field that it is about. */
  refuse(answer) {
    this.#state = outcomeOf(answer, this.names);
    this.draw();
  }

  #changes() {
    const typed = this.names.map((name) => [name, this.control(name).value]);
    return Object.fromEntries(typed.filter(([name, value]) => value.trim() !== shownValue(name)));
  }

  #submit(event) {
    event.preventDefault();
    const values = this.#changes();
    const test = values[this.test] === "" ? "" : this.test; // Clearing it switches the service off.
    if (test || Object.keys(values).length) return this.#save(values, test);
    this.#state = { note: t("unchanged") };
    this.draw();
  }

  async #save(values, test = "") {
    if (this.#state.isBusy) return;
    this.#state = { isBusy: true, note: t(test ? "testing" : "working") };
    this.draw();
    const answer = await call("settings save", { values, test });
    this.#state = outcomeOf(answer, this.names);
    if (this.#state.isSaved) {
      await bot.refresh();
      for (const [name, sent] of Object.entries(values))
        if (this.control(name).value === sent) this.control(name).value = shownValue(name);
    }
    this.draw();
    this.control(this.#state.field)?.focus();
  }
}

/** A list with no choice of its own for "not set" shows the default as chosen. */
function shownValue(name) {
  const setting = bot.settings[name];
  return setting.value || (CHOICES[name] ? setting.default : "");
}

function control(setting, common) {
  const [choices, value] = [CHOICES[common.name], shownValue(common.name)];
  if (choices) {
    const label = (choice) => (!choice ? t("automatic") : has(`choice_${choice}`) ? t(`choice_${choice}`) : choice);
    const offered = new Set([setting.default, ...choices, value]);
    const option = (choice) => h("option", { value: choice, selected: choice === value }, label(choice));
    return h("select", common, [...offered].map(option));
  }
  const plain = { ...common, maxlength: 4000, spellcheck: "false", autocapitalize: "off" };
  if (!setting.is_secret) return h("input", { ...plain, value, placeholder: setting.default, autocomplete: "off" });
  const placeholder = setting.is_set && t("key_set");
  return h("input", { ...plain, type: "password", placeholder, autocomplete: "new-password" });
}

function outcomeOf({ ok, text, data }, names) {
  if (data?.is_saved) return { isSaved: true, started: bot.status.started, note: text, findings: data.findings };
  if (!ok && names.includes(data?.field)) return { field: data.field, fault: text };
  if (!ok) return { complaint: data?.field && has(data.field) ? `${t(data.field)}: ${text}` : text };
  const blamed = data.findings.find(({ setting }) => names.includes(setting));
  return {
    hasFailedTest: true,
    complaint: text,
    findings: data.findings.filter((each) => each !== blamed),
    field: blamed?.setting,
    fault: blamed && `${blamed.text}\n${blamed.advice}`,
  };
}

const PARTS = {
  part_model: ["TABLES", "TABLE_BUDGET", "TOTAL_BUDGET", "MODE", "TIMEOUT", "MEMORY", "PARALLEL", "EXTRA_BODY"].map(
    (name) => `TABARD_LLM_${name}`,
  ),
  part_hosting: [
    "TABARD_GROUP_INVITES",
    "TABARD_FRIEND_REQUESTS",
    "TABARD_FRIEND_PASSPHRASE",
    "TABARD_RATE_LIMIT",
    "TABARD_KICK_BAN",
    "TABARD_IDLE_DAYS",
  ],
  part_bot: ["TABARD_LANG", "TABARD_BACKUPS", "PORT"],
  part_platforms: [
    "TABARD_QQ_FILE_HOSTS",
    "TABARD_QQ_API",
    "TABARD_DISCORD_MESSAGE_CONTENT",
    "TABARD_DISCORD_SHARD",
    "TABARD_DISCORD_API",
  ],
};

/** The page of the settings that setting up doesn't need. */
export const settings = () => [
  h("p.note", t("saved_in", bot)),
  Object.entries(PARTS).map(([title, names]) => card(t(title), null, new SettingsForm(names).root)),
];
