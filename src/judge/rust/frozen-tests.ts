// Makes the version of a Rust file that is judged: the agent's product code, with the frozen tests.
import type { Attribute, Body, Item } from "./items.ts";

export type Parsed = { source: string; body: Body };

type Edit = { start: number; end: number; text: string };

const NOTHING: Body = { attributes: [], items: [], start: 0, end: 0 };
export const NO_FILE: Parsed = { source: "", body: NOTHING };

/** The code blocks in an item's documentation, which are tests. Prose is free to change. */
function doctestsOf(attributes: Attribute[]): string {
  const docs = attributes.filter(({ isDoc }) => isDoc).map(({ text }) => text);
  const code: string[] = [];
  let fence: string | undefined;
  for (const doc of docs) {
    const line = doc.replace(/^\/\/[/!]/, "").trimEnd();
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (fence || mark || /```|~~~|<!--|^doc=include/.test(line)) code.push(line);
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
  }
  return code.join("\n");
}

class Restorer {
  readonly edits: Edit[] = [];
  readonly #frozen: string;
  readonly #proposed: string;

  constructor(frozen: string, proposed: string) {
    this.#frozen = frozen;
    this.#proposed = proposed;
  }

  #remove({ start, end }: { start: number; end: number }): void {
    this.edits.push({ start: this.#proposed.slice(0, start).trimEnd().length, end, text: "" });
  }

  /** Doctests that the agent adds to an item that had none stay: they have no frozen one's place to take. */
  #restoreDocs(frozen: Attribute[], proposed: Attribute[], at: number): void {
    const wanted = doctestsOf(frozen);
    if (wanted === "" || wanted === doctestsOf(proposed)) return;
    const indent = /[ \t]*$/.exec(this.#proposed.slice(Math.max(0, at - 200), at))?.[0];
    const docs = frozen.filter(({ isDoc }) => isDoc).map(({ start, end }) => this.#frozen.slice(start, end));
    this.edits.push({ start: at, end: at, text: docs.map((doc) => `${doc}\n${indent}`).join("") });
    for (const { start, end } of proposed.filter(({ isDoc }) => isDoc)) {
      this.edits.push({ start, end: this.#proposed.length - this.#proposed.slice(end).trimStart().length, text: "" });
    }
  }

  /** Puts each frozen test where the agent's version of it is. Gives the items that were replaced. */
  #restoreTests(frozen: Body, proposed: Body): Set<Item> {
    const replaced = new Set<Item>();
    for (const [index, test] of frozen.items.entries()) {
      if (!test.isTest) continue;
      const text = this.#frozen.slice(test.start, test.end);
      const namesakes = proposed.items.filter((item) => item.key === test.key && !replaced.has(item));
      const hasTwin = frozen.items.some(({ key, isTest }) => key === test.key && !isTest);
      const own = namesakes.find(({ isTest }) => isTest) ?? (hasTwin ? undefined : namesakes[0]);
      // An import that only tests needed, and that the product now needs too.
      if (own && !own.isTest && own.kind === "use") continue;
      if (own) {
        replaced.add(own);
        this.edits.push({ start: own.start, end: own.end, text });
        continue;
      }
      // Macros are in scope only below their definition, so order matters.
      const later = new Set(frozen.items.slice(index + 1).map(({ key }) => key));
      const next = proposed.items.find(({ key }) => later.has(key));
      const at = next?.start ?? proposed.end;
      this.edits.push({ start: at, end: at, text: next ? `${text}\n\n` : `\n\n${text}` });
    }
    return replaced;
  }

  restore(frozen: Body, proposed: Body): void {
    this.#restoreDocs(frozen.attributes, proposed.attributes, proposed.start);
    const replaced = this.#restoreTests(frozen, proposed);
    const times = new Map<string, number>();
    for (const item of proposed.items.filter((each) => !replaced.has(each))) {
      if (item.isTest) {
        this.#remove(item);
        continue;
      }
      const namesakes = frozen.items.filter(({ key, isTest }) => key === item.key && !isTest);
      const nth = times.get(item.key) ?? 0;
      times.set(item.key, nth + 1);
      // A type may have many `impl` blocks, so they are told apart by what they hold.
      const keys = new Set(item.body?.items.map(({ key }) => key));
      const sharing = namesakes.find(
        ({ body }) => item.kind === "impl" && body?.items.some(({ key }) => keys.has(key)),
      );
      const was = item.kind === "impl" ? sharing : (namesakes[nth] ?? namesakes.at(-1));
      this.#restoreDocs(was?.attributes ?? [], item.attributes, item.start);
      if (item.body) this.restore(was?.body ?? NOTHING, item.body);
    }
  }
}

/** `proposed` with its tests taken out, and those of `frozen` put in. */
export function withFrozenTests(frozen: Parsed, proposed: Parsed): string {
  const restorer = new Restorer(frozen.source, proposed.source);
  restorer.restore(frozen.body, proposed.body);
  let [text, at] = ["", 0];
  for (const edit of restorer.edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    text += proposed.source.slice(at, Math.max(at, edit.start)) + edit.text;
    at = Math.max(at, edit.end);
  }
  return text + proposed.source.slice(at);
}
