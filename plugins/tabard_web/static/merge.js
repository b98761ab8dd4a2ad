// Comparing and joining versions of a text.

/** The stretch of `before`, from `start` to `end`, that was replaced by `put`. Both are strings or lists. */
export function difference(before, after) {
  const most = Math.min(before.length, after.length);
  let [start, tail] = [0, 0];
  while (start < most && before[start] === after[start]) start++;
  while (start + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { start, end: before.length - tail, put: after.slice(start, after.length - tail) };
}

/** A text with both people's changes to `base`. Where those overlap, it has both texts whole. */
export function merge(base, theirs, mine) {
  if (base && mine.includes(theirs) && theirs.includes(base)) return mine; // It has been merged by hand.
  const letters = [...base];
  const [first, second] = [theirs, mine]
    .map((text) => difference(letters, [...text]))
    .sort((one, other) => one.start - other.start || one.end - other.end);
  if (!base || first.end > second.start) return `${theirs}\n${mine}`;
  const between = letters.slice(first.end, second.start);
  return [letters.slice(0, first.start), first.put, between, second.put, letters.slice(second.end)]
    .flat()
    .join("");
}
