// Makes the version of a Rust file that is judged: the agent's product code, with the frozen tests.
import { type Edit, edited } from "../doctests/edits.ts";
import { withFrozenDoctests } from "./doctests.ts";
import { stillToImport } from "./imports.ts";
import type { Body, Item } from "./items.ts";
import type { Parsed } from "./salvage.ts";

const NOTHING: Body = { attributes: [], items: [], start: 0, end: 0 };

/** A type may have many `impl` blocks, whose bounds may change, so they are told apart by what they hold. */
function sameImpl(item: Item, frozen: Body): Item | undefined {
  const keys = new Set(item.body?.items.map(({ key }) => key));
  const sharing = frozen.items.filter(
    ({ kind, name, isTest, body }) =>
      kind === "impl" && name === item.name && !isTest && body?.items.some(({ key }) => keys.has(key)),
  );
  return sharing.find(({ key }) => key === item.key) ?? sharing[0];
}

class Restorer {
  readonly edits: Edit[] = [];
  /** An `impl` that is split in two must not get its tests twice. */
  readonly #restored = new Set<Item>();
  readonly #frozen: string;
  readonly #proposed: string;

  constructor(frozen: string, proposed: string) {
    this.#frozen = frozen;
    this.#proposed = proposed;
  }

  #remove({ start, end }: { start: number; end: number }): void {
    this.edits.push({ start: this.#proposed.slice(0, start).trimEnd().length, end, text: "" });
  }

  /** Puts each frozen test where the agent's version of it is. Gives the items that were replaced. */
  #restoreTests(frozen: Body, proposed: Body): Set<Item> {
    const replaced = new Set<Item>();
    for (const [index, test] of frozen.items.entries()) {
      if (!test.isTest) continue;
      const isRestored = this.#restored.has(test);
      this.#restored.add(test);
      const text =
        test.kind === "use"
          ? stillToImport(test, this.#frozen, proposed.items, this.#proposed)
          : this.#frozen.slice(test.start, test.end);
      const namesakes = proposed.items.filter((item) => item.key === test.key && !replaced.has(item));
      const hasTwin = frozen.items.some(({ key, isTest }) => key === test.key && !isTest);
      const own = namesakes.find(({ isTest }) => isTest) ?? (hasTwin ? undefined : namesakes[0]);
      // An import that only tests needed, and that the product now needs too.
      if (own && !own.isTest && own.kind === "use") continue;
      if (own) {
        replaced.add(own);
        this.edits.push({ start: own.start, end: own.end, text: isRestored ? "" : text });
        continue;
      }
      if (isRestored || text === "") continue;
      // Macros are in scope only below their definition, so order matters.
      const later = new Set(frozen.items.slice(index + 1).map(({ key }) => key));
      const next = proposed.items.find(({ key }) => later.has(key));
      const at = next?.start ?? proposed.end;
      this.edits.push({ start: at, end: at, text: next ? `${text}\n\n` : `\n\n${text}` });
    }
    return replaced;
  }

  restore(frozen: Body, proposed: Body): void {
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
      const was = item.kind === "impl" ? sameImpl(item, frozen) : (namesakes[nth] ?? namesakes.at(-1));
      if (item.kind !== "impl") for (const test of was?.body?.items ?? []) this.#restored.delete(test);
      if (item.body) this.restore(was?.body ?? NOTHING, item.body);
    }
  }
}

/** `proposed` with its tests taken out, and those of `frozen` put in. */
export function withFrozenTests(frozen: Parsed, proposed: Parsed): string {
  const restorer = new Restorer(frozen.source, proposed.source);
  restorer.restore(frozen.body, proposed.body);
  return withFrozenDoctests(frozen.source, edited(proposed.source, restorer.edits));
}
