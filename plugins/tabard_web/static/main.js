// The way in: a link to use up, a seat that this browser already has, or word of how to get one.

import { access, request, run } from "./api.js";
import { button, field, form, h } from "./dom.js";
import { languageButtons } from "./menu.js";
import { isInvited, seats } from "./seats.js";
import { openTable } from "./table.js";
import { lang, speakAt, t } from "./words.js";

/** `draw` gives the title and then the content. It is called again in another language. */
function porch(draw, place = { lang: "en" }) {
  const [title, ...content] = draw();
  const mark = h("img", { src: "tabard/icon.svg", alt: "", width: 56, height: 56 });
  const languages = h(
    ".buttons",
    languageButtons("small", place, () => porch(draw, place)),
  );
  document.body.replaceChildren(h("main.porch", mark, h("h1", title), content, languages));
  document.querySelector("input, button:not([lang])")?.focus();
}

/** Text in which `backticks` mark what to type. */
const typed = (text) =>
  h(
    "p",
    text.split("`").map((run, position) => (position % 2 ? h("code", run) : run)),
  );

function turnAway(title, texts) {
  const others = seats.list();
  porch(() => [t(title), texts().map(typed), others.length > 0 && h("nav", others.map(seats.link))]);
}

const excuse = ({ error, text }) =>
  error === "offline" ? [t("offline"), typed(t("unreachable"))] : [t("not_now"), typed(text)];

// It takes a press, so that a scanner that runs a link's scripts does not use the link up either.
async function greet(code) {
  const link = await request("POST", "link", { code });
  if (["bad_link", "bad_field"].includes(link.error)) return spent();
  // The link may be good, so it stays in the address.
  if (link.error)
    return porch(() => [...excuse(link), button("primary", t("try_again"), () => location.reload())]);
  speakAt(link);
  const complaint = h("p.complaint", { role: "alert" });

  async function sit({ name = "" }, { lastChild: submit }) {
    submit.disabled = true;
    const answer = await request("POST", "session", { code, name });
    submit.disabled = false;
    if (answer.token) {
      history.replaceState(null, "", location.pathname);
      enter(answer.token);
    } else if (answer.error === "bad_link") spent();
    else complaint.textContent = answer.text;
  }

  const name = () => field("name", t("your_name"), { value: link.name, required: true, maxlength: 64 });
  const draw = () => [
    t(link.host ? (link.name ? "welcome_back" : "invited") : "welcome", link),
    h("p", t(link.host ? "invited_about" : "welcome_about")),
    form("seat", sit, link.host && name(), h("button.primary", t("sit"))),
    complaint,
  ];
  porch(draw, link);
}

function spent() {
  history.replaceState(null, "", location.pathname);
  turnAway("spent", () => [t("spent_about"), t("friend_about")]);
}

async function enter(token) {
  access.token = token;
  const session = await request("GET", "session");
  if (session.takes_browser_lang && session.lang !== lang) await run("set lang", { language: lang });
  if (!session.error && access.token) return openTable(session);
  if (!access.token) return;
  porch(() => excuse(session));
  setTimeout(enter, 3000, token);
}

access.onlost = (failure) => {
  if (!access.token) return;
  const seat = seats.forget(access.token);
  access.token = null;
  const wayBack = () => (seat && isInvited(seat) ? t("friend_ended", seat) : t("spent_about"));
  turnAway("ended", () => [
    failure.error !== "no_access" ? failure.text : access.isMoving ? t("moved") : wayBack(),
  ]);
};

addEventListener("hashchange", () => location.reload());

if (location.hash.length > 1) greet(location.hash.slice(1));
else if (seats.current()) enter(seats.current());
else turnAway("stranger", () => [t("stranger_about"), t("friend_about")]);
