// A context's `pin`: files that must stay as they were when it entered.
import { join } from "node:path";
import picomatch from "picomatch";
import { entryAt, filesUnder, followLinks, targetAt } from "../../base/disk.ts";
import { Fault } from "../../base/errors.ts";
import { listSome, shellQuote } from "../../base/text.ts";
import { pathMatcher } from "../../contract/scope.ts";
import type { ContextRule } from "../rule-set.ts";
import type { RulesSession } from "../session.ts";
import { type Content, contentAt, keeper, keptFile } from "./contents.ts";

const MAX_FILES = 200_000;
const MAX_NAMED = 10;
/** Entered only by a glob that starts inside them. */
const PASSED_OVER = [".git", "node_modules", "__pycache__", ".DS_Store"];

/** Ignored files count too, or a line in .gitignore would hide one. A glob that names a folder takes all in it. */
function pathsMatching(workspace: string, written: string): string[] {
  const glob = written.replace(/^\.\/|\/$/g, "");
  const { base, isGlob } = picomatch.scan(glob, { unescape: true });
  if (!isGlob && !targetAt(join(workspace, base))?.isDirectory()) return [base];
  const matches = pathMatcher([glob]);
  const { paths, complete } = filesUnder(join(workspace, base), MAX_FILES, (_path, { name }) =>
    PASSED_OVER.includes(name),
  );
  if (!complete) throw new Fault(`pin "${written}" has more than ${MAX_FILES} files to look through. Narrow it`);
  return paths.map((path) => join(base, path)).filter((path) => matches(path));
}

/** A link is pinned by what it leads to. */
function digestsOf(workspace: string, { pin }: ContextRule, keep?: (content: Content) => void): Map<string, string> {
  const digests = new Map<string, string>();
  for (const path of pin.flatMap((glob) => pathsMatching(workspace, glob))) {
    const content = contentAt(followLinks(join(workspace, path))) ?? contentAt(join(workspace, path));
    if (content) digests.set(path, content.digest);
    if (content) keep?.(content);
  }
  return digests;
}

export function takePins({ workspace, folder }: RulesSession, rule: ContextRule): Record<string, string> {
  return Object.fromEntries(digestsOf(workspace, rule, keeper(folder)));
}

/** The reason to refuse a Stop, with the way back, if the files differ from `pins`. */
export function changedPins(
  session: RulesSession,
  rule: ContextRule,
  pins: Record<string, string>,
): string | undefined {
  const [then, now] = [new Map(Object.entries(pins)), digestsOf(session.workspace, rule)];
  const changed = [...new Set([...then.keys(), ...now.keys()])]
    .filter((path) => then.get(path) !== now.get(path))
    .sort();
  if (changed.length === 0) return undefined;
  const fixes = changed.slice(0, MAX_NAMED).map((path) => {
    const digest = then.get(path);
    if (!digest) return `${path} is new: remove it.`;
    const copy = keptFile(session.folder, digest);
    const where = entryAt(copy) ? ` Its earlier content is in ${shellQuote(copy)}` : "";
    return `${path} was ${now.has(path) ? "changed" : "deleted"}: put it back.${where}`;
  });
  const more = changed.length > MAX_NAMED ? [`Also ${listSome(changed.slice(MAX_NAMED))}.`] : [];
  return ["These files must stay as they were when the context began.", ...fixes, ...more].join("\n");
}
