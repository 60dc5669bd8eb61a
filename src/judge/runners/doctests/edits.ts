export type Edit = { start: number; end: number; text: string };

/** Where edits overlap, the text of each is kept, and all that any of them covers goes. */
export function edited(source: string, edits: Edit[]): string {
  let [text, at] = ["", 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    text += source.slice(at, Math.max(at, edit.start)) + edit.text;
    at = Math.max(at, edit.end);
  }
  return text + source.slice(at);
}

/** The spaces just before `at`. */
export function indentAt(source: string, at: number): string {
  return /[ \t]*$/.exec(source.slice(Math.max(0, at - 200), at))?.[0] ?? "";
}

/** Whether each of `wanted` is in `found`, as many times. */
export function holdsAll(wanted: string[], found: string[]): boolean {
  const left = [...found];
  return wanted.every((each) => left.includes(each) && left.splice(left.indexOf(each), 1));
}
