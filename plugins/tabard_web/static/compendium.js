// The compendium's panel.

import { heading } from "./panels.js";
import { t } from "./words.js";

export const compendium = async () => heading(t("compendium"));
