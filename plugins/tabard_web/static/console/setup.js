// The first page: a model, QQ, Discord, the operators, and letting other devices in.

import { button, h } from "../dom.js";
import { bot, call } from "./api.js";
import { Outcome, card, copyable, following, light, platformLight } from "./parts.js";
import { SettingsForm } from "./settings.js";
import { rich, t, time } from "./words.js";

const [ADDRESS, KEY, MODEL] = ["TABARD_LLM_BASE_URL", "TABARD_LLM_API_KEY", "TABARD_LLM_MODEL"];

export async function setup() {
  const { data: providers, error, text } = await call("model providers");
  if (error) throw new Error(text);
  return [
    providers && model(providers),
    qq(),
    discord(),
    card(t("operators_title"), null, h("p.note", t("operators_about")), new SettingsForm(["SUPERUSERS"]).root),
    card(
      t("devices_title"),
      null,
      h("p.note", t("devices_about")),
      new SettingsForm(["HOST", "TABARD_PUBLIC_URL", "ONEBOT_ACCESS_TOKEN"]).root,
    ),
  ];
}

/** The table is opened at this page's own address, whichever the link names. */
export async function openTable() {
  const answer = await call("table open");
  if (answer.ok) location.assign(`../tabard${new URL(answer.data.link).hash}`);
  return answer;
}

function model(providers) {
  let listed = null;
  const opening = new Outcome();

  function choose({ target }) {
    // A key that was typed for one provider must not go to the next.
    for (const name of [ADDRESS, KEY, MODEL]) form.control(name).value = name === ADDRESS ? target.value : "";
    listed = null;
    form.draw();
  }

  async function list() {
    listed = t("working");
    form.draw();
    const answer = await call("model names", { address: form.control(ADDRESS).value, key: form.control(KEY).value });
    listed = answer.ok && (answer.data.length ? answer.data : t("no_models"));
    if (answer.ok) form.draw();
    else form.refuse(answer);
  }

  function provider() {
    const { value, is_overridden } = bot.settings[ADDRESS];
    const typed = form.control(ADDRESS)?.value ?? value;
    const option = ({ name, address }) => h("option", { value: address, selected: address === typed }, name);
    const options = [{ name: t("provider_other"), address: "" }, ...providers].map(option);
    const select = h("select", { id: "provider", onchange: choose, disabled: is_overridden }, options);
    return h(".field", { key: "provider" }, h(".label", h("label", { for: "provider" }, t("provider"))), select);
  }

  function names() {
    const onchange = ({ target }) => target.value && (form.control(MODEL).value = target.value);
    const options = Array.isArray(listed) && listed.map((name) => h("option", name));
    const first = h("option", { value: "" }, t("choose_model"));
    return [
      h(".buttons", button("small", t("list_models"), list)),
      options
        ? h("select", { "aria-label": t("choose_model"), onchange }, first, options)
        : h("small", { role: "status" }, listed),
    ];
  }

  const form = new SettingsForm([ADDRESS, KEY, MODEL], {
    test: MODEL,
    before: (name) => name === ADDRESS && provider(),
    after: (name) => name === MODEL && !bot.settings[MODEL].is_overridden && names(),
    onsaved: () =>
      bot.status.model && h(".line", h("p", t("play_now")), opening.button("primary", t("open_table"), openTable)),
  });
  const state = () => (bot.status.model ? light("on", t("model_on", bot.status)) : light("off", t("model_off")));
  return card(t("model_title"), following("", state), h("p.note", t("model_about")), form.root, opening.root);
}

/** A platform's steps are folded away, since most operators need only one of the two. */
function platform(name, title, ...steps) {
  function warning() {
    const isOwn = ({ source, level }) => source.startsWith(`tabard_${name}`) && level !== "info";
    const last = !bot.status.platforms[name]?.accounts.length && bot.log.findLast(isOwn);
    return last && h("p.complaint", t(`${name}_fault`), " ", t("last_warning", { time: time(last.at), text: last.text }));
  }
  return h(
    "details.card",
    { id: `setup-${name}` },
    h("summary.heading", h("h2", title), following("", () => platformLight(name))),
    h("ol.steps", steps.map((step) => h("li", step))),
    following("", warning),
  );
}

function qq() {
  const address = () => copyable(t("qq_address"), `${bot.status.address.replace("http", "ws")}/onebot/v11/ws`);
  return platform(
    "qq",
    "QQ",
    h("p", t("qq_1")),
    [h("p", t("qq_2")), following("", address)],
    [h("p", t("qq_3")), new SettingsForm(["ONEBOT_ACCESS_TOKEN"]).root],
    [h("p", t("qq_milky")), new SettingsForm(["TABARD_MILKY_URL", "TABARD_MILKY_TOKEN"], { test: "TABARD_MILKY_URL" }).root],
    h("p", rich("qq_4")),
  );
}

function discord() {
  const link = (href, text) => h("a", { href, target: "_blank", rel: "noreferrer" }, text);
  const invitation = () => {
    const address = bot.status.platforms.discord?.invitation;
    return address && link(address, t("discord_invite"));
  };
  const test = "TABARD_DISCORD_TOKEN";
  return platform(
    "discord",
    "Discord",
    h("p", t("discord_1"), " ", link("https://discord.com/developers/applications", t("discord_portal"))),
    [h("p", t("discord_2")), new SettingsForm([test, "TABARD_DISCORD_PROXY"], { test }).root],
    h("p", t("discord_3")),
    [h("p", rich("discord_4")), following("", invitation)],
  );
}
