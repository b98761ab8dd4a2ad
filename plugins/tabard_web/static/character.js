// The ways to get a character.

import { nameCharacter } from "./menu.js";

/** Open the form that builds or imports the viewer's character. */
export const makeCharacter = (table) => nameCharacter(table);
