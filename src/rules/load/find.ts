// Which files are rules. One that is meant as a rule or a config, and lies where none is read, is reported.
import { basename, dirname } from "node:path";
import { byCodeUnit } from "../../base/hash.ts";
import type { RuleFiles } from "../copy.ts";
import { folderOf, type Rule, titleOf } from "../rule-set.ts";

export type Found = Pick<Rule, "nature" | "name" | "home">;

const MAX_NAME_BYTES = 100;
/** An editor may add ".txt" unasked. */
const YAML_FILE = /^(.+)\.ya?ml(\.txt)?$/i;
const NOT_RULES = /^(_.*|tests?|file-guard)$/;

export const fileOf = (found: Found): string => `${folderOf(found)}/${found.nature}.yaml`;

const natureIn = (word = ""): Rule["nature"] | undefined =>
  (["gate", "context"] as const).find((nature) => [nature, `${nature}s`].includes(word.toLowerCase()));

/** The rule that the file at `path` looks meant to be. */
function ruleMeantBy(path: string): Found | undefined {
  const [home = "", ...folders] = dirname(path).split("/");
  const stem = YAML_FILE.exec(basename(path))?.[1];
  const [byFolder, byName] = [natureIn(folders[0]), natureIn(stem)];
  const nature = byFolder ?? byName;
  if (!stem || !nature) return undefined;
  const inner = folders.slice(byFolder ? 1 : 0);
  const rule = { nature, name: inner.at(-1) ?? stem, home };
  const isData = inner.some((folder) => NOT_RULES.test(folder)) || (inner.length > 1 && !byName);
  return path === fileOf(rule) || !isData ? rule : undefined;
}

export function findRules({ files }: RuleFiles, problems: string[]): Found[] {
  const found = new Map<string, Found>();
  const isInARule = (path: string): boolean => {
    const [home, nature, name] = path.split("/");
    return files.has(`${home}/${nature}/${name}/${nature}.yaml`);
  };
  for (const path of files.keys()) {
    const [, home] = /^([^/]+)\/config\.ya?ml(\.txt)?$/i.exec(path) ?? [];
    if (home && !files.has(`${home}/config.yaml`)) problems.push(`${path} is not read. Name it config.yaml.`);
    const rule = ruleMeantBy(path);
    if (!rule) continue;
    const first = found.get(titleOf(rule));
    const lost = (why: string): number => problems.push(`${titleOf(rule)} is not enforced: ${path}:1:1: ${why}`);
    if (path !== fileOf(rule)) {
      if (!files.has(fileOf(rule)) && !isInARule(path)) lost(`no rule is read from here. Move it to ${fileOf(rule)}.`);
    } else if (Buffer.byteLength(rule.name) > MAX_NAME_BYTES) lost("its name is too long. Rename the folder.");
    else if (first) lost(`${fileOf(first)} has the same name and takes its place. Remove or rename one.`);
    else found.set(titleOf(rule), rule);
  }
  return [...found.values()].sort((a, b) => byCodeUnit(a.name, b.name));
}
