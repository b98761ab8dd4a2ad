// The groups that the bot knows, a page at a time, and the list of bans and trust.

import { button, field, h, patch } from "../dom.js";
import { call } from "./api.js";
import { Outcome, badge, card, row } from "./parts.js";
import { number, t, time } from "./words.js";

const MAX_BANS_SHOWN = 50;
const TYPING_PAUSE = 200;

export function groups(page) {
  const list = groupList(page);
  return [list.root, bans(page, list.load)];
}

function groupList(page) {
  const [list, pages] = [h("ul.rows"), h(".line.apart")];
  const outcome = new Outcome(() => load());
  let [start, asked, timer] = [0, 0, null];

  function group({ id, name, at, is_in, is_on, standing }) {
    const about = name || id;
    const act = (word, verb, sure) =>
      outcome.button("small", t(word), () => call(`admin ${verb}`, { group: id }), { about, sure });
    const badges = [
      is_in === false && badge("has_left"),
      is_on === false && badge("is_off", ".warm"),
      is_on === null && badge("unreadable", ".warm"),
      standing && badge(standing, standing === "banned" ? ".warm" : ""),
    ];
    const leaving = t(id.startsWith("discord:") ? "leave_server_sure" : "leave_sure", { name: about });
    return row(
      id,
      [about, badges],
      [name && `${id} · `, at ? t("used_at", { time: time(at) }) : t("never_used")],
      is_on !== null && (is_on ? act("switch_off", "off") : act("switch_on", "on")),
      is_in && act("leave", "leave", leaving),
    );
  }

  function turn(to) {
    start = to;
    load(false);
  }

  async function load(is_fresh = true) {
    const ticket = ++asked;
    const { ok, data, text } = await call("groups list", { words: search.value, start, is_fresh });
    if (ticket !== asked) return;
    if (!ok) return outcome.show({ ok, text });
    const { groups, count, total, page: step } = data;
    if (start && !groups.length) return turn(0);
    patch(list, groups.length ? groups.map(group) : h("li.note", t(total ? "none_found" : "no_groups")));
    const shown = { from: number(start + 1), to: number(start + groups.length), count: number(count) };
    patch(
      pages,
      count > step && [
        button("quiet", t("previous"), () => turn(start - step), { disabled: !start }),
        h("small", { role: "status" }, t("group_count", shown)),
        button("quiet", t("next"), () => turn(start + step), { disabled: start + step >= count }),
      ],
    );
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(turn, TYPING_PAUSE, 0);
  }

  const search = field("words", t("search_groups"), { type: "search", maxlength: 100, oninput });
  page.onshow(load);
  const refresh = button("plain", t("refresh"), () => load());
  return { load, root: card(t("groups"), refresh, search, outcome.root, pages, list) };
}

function bans(page, onchange) {
  const list = h("ul.rows");
  const outcome = new Outcome(() => Promise.all([load(), onchange(false)]));
  let entries = [];

  function entry({ kind, id, standing, reason, at }) {
    const title = [`${t(kind)} ${id}`, badge(standing, standing === "banned" ? ".warm" : "")];
    const lift = outcome.button("small", t("lift"), () => call("ban rm", { kind, id }), { about: id });
    return row(`${kind} ${id}`, title, [time(at), reason && ` · ${reason}`], lift);
  }

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const found = entries.filter(({ id, reason }) => `${id} ${reason}`.toLowerCase().includes(wanted));
    const rest = found.length - MAX_BANS_SHOWN;
    search.hidden = !entries.length;
    patch(
      list,
      found.slice(0, MAX_BANS_SHOWN).map(entry),
      rest > 0 && h("li.note", t("more_rows", { count: number(rest) })),
      !found.length && h("li.note", t(entries.length ? "none_found" : "no_bans")),
    );
  }

  async function load() {
    const answer = await call("ban list");
    if (!answer.ok) return outcome.show(answer);
    entries = answer.data;
    draw();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const given = Object.fromEntries(new FormData(adder));
    if ((await outcome.of(() => call(`ban ${event.submitter.value}`, given)))?.ok) adder.reset();
  }

  const kinds = ["user", "group"].map((value) => h("option", { value }, t(value)));
  const adder = h(
    "form.stack",
    { onsubmit },
    h(
      ".line",
      h("select", { name: "kind", "aria-label": t("ban_kind") }, kinds),
      field("id", t("ban_id"), { required: true, maxlength: 100 }),
    ),
    h(
      ".line",
      field("reason", t("ban_reason"), { maxlength: 200 }),
      h("button.plain", { value: "add" }, t("ban")),
      h("button.plain", { value: "trust" }, t("trust")),
    ),
  );
  const search = field("words", t("search_bans"), { type: "search", maxlength: 100, hidden: true, oninput: draw });
  page.onshow(load);
  return card(t("bans"), null, h("p.note", t("bans_about")), adder, outcome.root, search, list);
}
