// The life of typed text, from the first key until the bot has taken it. No element is known here.
//
//   clean ─type→ editing ─commit→ saving ─saved→ clean
//                                   ├─unanswered→ failed, and is sent again with the same key
//                                   ├─refused───→ failed, until it is typed in or insisted on
//                                   └─conflicted→ conflict, until it is insisted on
//
// Typed text is replaced only once it is saved or discarded.

const NOTHING = { text: "", version: null };

export class Field {
  state = "clean";
  text = "";
  /** What the typing began from. A save replaces this version and no other. */
  base = NOTHING;
  /** What is stored, as last seen. After a conflict it is null until it is seen again. */
  stored = NOTHING;
  /** The commits that have had no answer, oldest first, each as `{text, key}`. */
  sent = [];
  /** Whether there has been typing since the last commit. */
  isTyped = false;
  /** The answer that the last attempt failed with. */
  why = null;
  /** Its owner's notes on where the text is to go. */
  about = null;
  #onchange;

  /** `kept` is what `JSON.stringify` made of a field before a reload. */
  constructor(onchange = () => {}, kept = {}) {
    Object.assign(this, kept);
    if (this.state === "saving") this.state = "failed"; // Its answer went to a page that is gone.
    this.#onchange = onchange;
  }

  /** The bot may or may not have it. */
  get isWaiting() {
    return this.state === "failed" && this.sent.length > 0;
  }

  toJSON() {
    return { ...this, stored: null };
  }

  see(stored) {
    this.stored = stored;
    if (this.state === "clean") [this.base, this.text] = [stored, stored.text];
    else if (this.state === "conflict" && stored.text === this.text.trim()) this.discard();
  }

  type(text) {
    [this.text, this.isTyped] = [text, true];
    this.#become(this.state === "conflict" || this.sent.length ? this.state : "editing");
  }

  /** The typing is over. True if that leaves something new to send. */
  commit(key) {
    if (!this.isTyped || this.state === "conflict") return false;
    const isNew = this.sent.length > 0 || this.text.trim() !== this.base.text;
    if (isNew) this.insist(key);
    else this.discard();
    return isNew;
  }

  /** Send the text as it stands. In a conflict, it is to replace the other's text that was shown. */
  insist(key) {
    if (this.state === "conflict") {
      this.base = this.stored ?? { ...this.base, version: this.why.version };
      this.why = null;
    }
    this.sent.push({ text: this.text.trim(), key });
    this.isTyped = false;
    this.#become(this.isWaiting && this.sent.length > 1 ? "failed" : "saving");
  }

  saved(stored) {
    this.sent.shift();
    [this.base, this.stored, this.why] = [stored, stored, null];
    if (this.sent.length) this.#become("saving");
    else if (this.isTyped) this.#become("editing");
    else this.discard();
  }

  unanswered(why) {
    this.why = why;
    this.#become("failed");
  }

  refused(why) {
    this.sent.shift();
    this.why = why;
    this.#become(this.sent.length ? "saving" : this.isTyped ? "editing" : "failed");
  }

  /** `why.version` is that of the value which stood in the way. */
  conflicted(why) {
    [this.sent, this.stored, this.why] = [[], null, why];
    this.#become("conflict");
  }

  discard() {
    this.base = this.stored ??= this.base;
    [this.text, this.sent, this.isTyped, this.why] = [this.base.text, [], false, null];
    this.#become("clean");
  }

  #become(state) {
    this.state = state;
    this.#onchange(this);
  }
}
