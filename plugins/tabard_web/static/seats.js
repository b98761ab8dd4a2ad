// The tokens that this browser holds. Each tab stays at its own table, and a new tab opens the latest.

import { button } from "./dom.js";

const stored = () => JSON.parse(localStorage.getItem("tabard.seats") ?? "[]");
const store = (list) => localStorage.setItem("tabard.seats", JSON.stringify(list));

export const isInvited = ({ user }) => user.startsWith("web:");

export const seats = {
  list: stored,

  current: () => sessionStorage.getItem("tabard.token") ?? stored()[0]?.token,

  keep(token, { user, table, name }) {
    if (token !== sessionStorage.getItem("tabard.token")) sessionStorage.removeItem("tabard.view");
    sessionStorage.setItem("tabard.token", token);
    store([{ token, user, table, name }, ...stored().filter((s) => s.user !== user || s.table !== table)]);
  },

  /** What was open at the current seat before a reload. */
  view: () => JSON.parse(sessionStorage.getItem("tabard.view") ?? "{}"),

  keepView: (view) => sessionStorage.setItem("tabard.view", JSON.stringify(view)),

  /** Gives the seat that it was. */
  forget(token) {
    const held = stored();
    sessionStorage.removeItem("tabard.token");
    sessionStorage.removeItem("tabard.view");
    store(held.filter((seat) => seat.token !== token));
    return held.find((seat) => seat.token === token);
  },

  link: (seat) =>
    button("quiet", `${seat.name} · ${seat.table}`, () => {
      sessionStorage.setItem("tabard.token", seat.token);
      location.reload();
    }),
};
