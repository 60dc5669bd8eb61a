// Secrets that are known by their form: secretlint's recommended rules, and a few that its release for Node 20 lacks.
import { once } from "../base/once.ts";
import { isDistinctive, URL_PASSWORD } from "../base/secrets.ts";
import { looksMadeUp } from "./placeholders.ts";

/** A secret in a text. `name` is a variable's, or says what kind of secret it is. */
export type Found = { start: number; value: string; name: string };

type Report = { message: Record<string, string> | undefined; range: [number, number] };

/** What holdto uses of a secretlint rule. Its engine is asynchronous, and keeps a timing of every call for good. */
type Rule = {
  meta: { id: string };
  create(
    context: { createTranslator(): (id: string, data?: Report["message"]) => unknown; report(report: Report): void },
    options: object,
  ): { file(source: { content: string; filePath: string }): void };
};

/** Comments that switch rules off are an agent's to write. URLs and key files are read here and in files.ts. */
const UNUSED_RULES = ["filter-comments", "basicauth", "database-connection-string", "gcp"];

const MORE_PATTERNS = {
  STRIPE_SECRET: /\b([sr]k_live_[A-Za-z\d]{20,})/dg,
  GITLAB_SECRET: /\b(glpat-[\w-]{20,})/dg,
  GOOGLE_SECRET: /\b(AIza[\w-]{35})(?![\w-])/dg,
  HUGGINGFACE_SECRET: /\b(hf_[A-Za-z]{34})\b/dg,
  ANTHROPIC_SECRET: /\b(sk-ant-[a-z]+\d\d-[\w-]{40,})/dg,
};

const libraryScanner = once(() => {
  const { rules } = require("@secretlint/secretlint-rule-preset-recommend") as { rules: Rule[] };
  let [content, found] = ["", [] as Found[]];
  const scanners = rules.flatMap(({ meta, create }) => {
    const kind = meta.id.replace("@secretlint/secretlint-rule-", "");
    const name = kind === "privatekey" ? "PRIVATE_KEY" : `${kind.toUpperCase().replace("1", "ONE")}_SECRET`;
    const report = ({ message = {}, range: [from, to] }: Report): void => {
      // The AWS rule's range begins at the key's name, so the value that a rule quotes comes first.
      const value = Object.values(message).find((quoted) => quoted.length === to - from) ?? content.slice(from, to);
      found.push({ start: Math.max(from, content.indexOf(value, from)), value, name });
    };
    return UNUSED_RULES.includes(kind) ? [] : create({ createTranslator: () => (_id, data) => data, report }, {});
  });
  return (text: string): Found[] => {
    [content, found] = [text, []];
    for (const scanner of scanners) scanner.file({ content, filePath: "" });
    return found;
  };
});

/** Every key has a stretch that is neither a word nor one of holdto's ids or digests. Without one, no rule is loaded. */
function mayHoldKey(text: string): boolean {
  for (const [run] of text.matchAll(/[A-Za-z\d]{12,}/g)) {
    if (/^([\da-f]{12}|[\da-f]{16}|[\da-f]{64})$/.test(run)) continue;
    if (run.length >= 30 || /\d/.test(run) || run.replace(/[a-z]/g, "").length > run.length / 3) return true;
  }
  return false;
}

/** What the last group of `pattern` matches. It needs the flags `d` and `g`. */
export function matchesOf(text: string, pattern: RegExp, nameOf: (match: string[]) => string): Found[] {
  return Array.from(text.matchAll(pattern), (match) => ({
    start: match.indices?.at(-1)?.[0] ?? match.index,
    value: match.at(-1) ?? "",
    name: nameOf(match),
  }));
}

export function findKeys(text: string): Found[] {
  if (!mayHoldKey(text)) return [];
  const more = Object.entries(MORE_PATTERNS).flatMap(([name, pattern]) => matchesOf(text, pattern, () => name));
  return [...libraryScanner()(text), ...more].filter(({ value }) => !/x{12}|0{20}/i.test(value));
}

export function findUrlPasswords(text: string): Found[] {
  if (!text.includes("@")) return [];
  return matchesOf(text, URL_PASSWORD, () => "URL_PASSWORD").filter(
    ({ value }) => isDistinctive(value) && !looksMadeUp(value),
  );
}
