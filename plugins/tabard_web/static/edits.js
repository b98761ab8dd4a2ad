// This page's own edits. They go one at a time, so that each knows what the last one left.

export class Edits {
  /** How many have begun. A look that one of them overlaps may be out of date. */
  count = 0;
  /** Resolves once all that have begun are over. */
  settled = Promise.resolve();
  #landed = [];

  inTurn(work) {
    this.count++;
    const done = this.settled.then(work);
    this.settled = done.catch(reportError);
    return done;
  }

  note(key, before, after) {
    this.#landed.push({ key, before, after });
  }

  /** Gives a key's version as it was just read, moved on by whatever this page has saved since. */
  follow(versions) {
    const since = this.#landed.length;
    return (key) => {
      let version = versions[key] ?? versions[""];
      for (const edit of this.#landed.slice(since))
        if (edit.key === key && edit.before === version) version = edit.after;
      return version;
    };
  }
}
