// What a story is waiting for.

import { look } from "./api.js";
import { button, h } from "./dom.js";
import { t } from "./words.js";

/** The story's title, and its requests, which are shown above the chat's line since it waits for them. */
export async function story(table) {
  const { data } = await look("story status");
  const request = ({ id, text, may_decide }) => {
    const decide = (kind, verb) => button(kind, t(verb), () => table.run(`story ${verb}`, { number: id }));
    const choice = may_decide
      ? [decide("primary", "approve"), decide("plain", "deny")]
      : h("small", t("undecided"));
    return h(".request", { key: `request ${id}` }, h("p", text), h(".line", choice));
  };
  const requests = (data?.requests ?? []).map(request);
  const count = requests.length > 2 && h("small", { key: "count" }, t("requests", { count: requests.length }));
  return { title: data?.title, requests: [count, requests] };
}
