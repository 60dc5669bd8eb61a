// Rust keeps tests beside product code, and packages and build output in the tree, so paths alone cannot sort a change.
import { posix } from "node:path";
import type { Digest } from "../../base/hash.ts";
import { isWithin, parentsOf } from "../../base/paths.ts";
import { patternMatcher, type Scope, WHY_LEFT_OUT } from "../../contract/scope.ts";
import type { Change, FileEntry, Trees } from "../../store/trees.ts";
import { NO_FILE, type Parsed, withFrozenTests } from "./frozen-tests.ts";
import { type Body, bare, modulesFolder, needsTest, parseFile, pathAttribute } from "./items.ts";
import { spell, tokenize } from "./tokens.ts";

/** Why a change is left out, and what is `judged` in its place, if not the frozen file. */
export type Sorted = { why: string; isTest?: boolean; judged?: FileEntry };

/** Ways for product code to change what a frozen test means, or to bring in tests that are never sorted. */
const TRICKS: [RegExp, string][] = [
  [/macro_rules!(r#)?(assert|assert_eq|assert_ne|panic)[{([]/g, "it redefines a macro that tests assert with"],
  [/([[,]path=|include![([{])(r#*)?"[^"]*(?<!\.rs)"#*[\])}]/g, "it takes code from a file that is not named .rs"],
];

function trickIn(frozen: string, proposed: string): string | undefined {
  const [before = "", after = ""] = [frozen, proposed].map((source) => spell(tokenize(source) ?? []));
  return TRICKS.find(([sign]) => (after.match(sign)?.length ?? 0) > (before.match(sign)?.length ?? 0))?.[1];
}

/** The files and folders of the modules in `body` that exist only for tests. */
function testModules(body: Body, file: string, folder: string): string[] {
  return body.items.flatMap((item) => {
    if (item.kind !== "mod") return [];
    const own = posix.join(folder, bare(item.name));
    if (!item.isTest) return item.body ? testModules(item.body, file, own) : [];
    const named = pathAttribute(item);
    return named ? [posix.join(posix.dirname(file), named)] : item.body ? [own] : [own, `${own}.rs`];
  });
}

export class RustSorter {
  readonly #trees: Trees;
  readonly #base: Digest;
  readonly #work: Digest;
  readonly #scope: Scope;
  readonly #testModules = new Map<string, Promise<string[]>>();

  constructor(trees: Trees, base: Digest, work: Digest, scope: Scope) {
    this.#trees = trees;
    this.#base = base;
    this.#work = work;
    this.#scope = scope;
  }

  async #parse(entry: FileEntry): Promise<Parsed | undefined> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.#trees.chunks(entry)) chunks.push(chunk);
    const source = Buffer.concat(chunks).toString();
    const body = parseFile(source);
    return body && { source, body };
  }

  async #declaredIn(tree: Digest, folder: string): Promise<string[]> {
    const entry = folder === "" ? { kind: "tree", digest: tree } : await this.#trees.find(tree, folder);
    const found: string[] = [];
    for (const name of entry?.kind === "tree" ? (await this.#trees.folder(entry.digest)).keys() : []) {
      const file = posix.join(folder, name);
      const source = name.endsWith(".rs") ? await this.#trees.textAt(tree, file) : undefined;
      const body = source && /\bmod\s+[\w#]+\s*;/.test(source) && parseFile(source);
      if (body) found.push(...testModules(body, file, modulesFolder(file)));
    }
    return found;
  }

  /** As src/tests.rs is, under `#[cfg(test)] mod tests;`. */
  async #isTestModule(tree: Digest, path: string): Promise<boolean> {
    for (const folder of ["", ...parentsOf(path)]) {
      const key = `${tree}/${folder}`;
      if (!this.#testModules.has(key)) this.#testModules.set(key, this.#declaredIn(tree, folder));
      if ((await this.#testModules.get(key))?.some((module) => isWithin(module, path))) return true;
    }
    return false;
  }

  /** A module keeps its tests when it moves between a.rs and a/mod.rs. */
  async #movedFrom(path: string): Promise<FileEntry | undefined> {
    const other = path.endsWith("/mod.rs") ? `${posix.dirname(path)}.rs` : path.replace(/\.rs$/, "/mod.rs");
    const entry = await this.#trees.find(this.#base, other);
    return entry?.kind === "tree" || (await this.#trees.find(this.#work, other)) ? undefined : entry;
  }

  async #sortSource({ path, before, after }: Change): Promise<Sorted | undefined> {
    const was = before ?? (await this.#movedFrom(path));
    const frozen = was && was.kind !== "link" ? await this.#parse(was) : NO_FILE;
    const isAllTests =
      frozen?.body.attributes.some(needsTest) || (await this.#isTestModule(before ? this.#base : this.#work, path));
    const isNamed = this.#scope.edit.includes(path);
    if (isAllTests || patternMatcher(this.#scope.patterns.tests)(path))
      return isNamed ? undefined : { why: WHY_LEFT_OUT.test, isTest: true };
    if (!after) return undefined;
    if (after.kind === "link") return { why: "a Rust file cannot become a link" };
    const proposed = await this.#parse(after);
    // A frozen file that cannot be read has no tests to put back, and mending it may be the goal.
    if (!frozen) return undefined;
    if (!proposed) return this.#sortUnreadable(frozen, after);
    const trick = trickIn(frozen.source, proposed.source);
    if (trick) return { why: trick };
    const text = withFrozenTests(frozen, proposed);
    if (text === proposed.source) return undefined;
    const judged = text === frozen.source && before ? undefined : await this.#trees.putText(text, after.kind);
    return { why: "the tests in it are frozen; the rest of it is judged", isTest: true, judged };
  }

  /** A fragment for `include!` is not a list of items, and is judged as it is unless tests are at stake. */
  async #sortUnreadable(frozen: Parsed, after: FileEntry): Promise<Sorted | undefined> {
    const texts = [frozen.source, (await this.#trees.text(after)) ?? "test"];
    const why = "it has a syntax error, so its tests cannot be told from the rest. `cargo check` shows where";
    return texts.some((text) => /\btest\b/.test(text)) ? { why } : undefined;
  }

  /** Undefined when the change is judged as it is. */
  async sort(change: Change): Promise<Sorted | undefined> {
    const inBase = (folder: string, name: string) => this.#trees.find(this.#base, posix.join(folder, name));
    for (const folder of parentsOf(change.path)) {
      // Cargo does not look at a vendored package again once it has built it.
      if (await inBase(folder, ".cargo-checksum.json")) return { why: WHY_LEFT_OUT.dependency };
      if (posix.basename(folder) === "target" && (await inBase(folder, "../Cargo.toml")))
        return { why: "it is Cargo's build output" };
    }
    return change.path.endsWith(".rs") ? this.#sortSource(change) : undefined;
  }
}
