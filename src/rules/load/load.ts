// Finds the rules among the files, and loads all that can be. Whatever is not enforced is said, by name.
import { join } from "node:path";
import * as z from "zod";
import { bytesAt } from "../../base/disk.ts";
import { decodeText, isRecord, parseJson } from "../../base/text.ts";
import type { RuleFiles } from "../copy.ts";
import { folderOf, RULE_HOMES, type RuleSet, titleOf } from "../rule-set.ts";
import { type Config, readConfig } from "./config.ts";
import { type Found, fileOf, findRules } from "./find.ts";
import { type Loaded, readRule } from "./rule.ts";
import { RuleFile } from "./rule-file.ts";

type Read = Found & Loaded & { file: RuleFile };

const qualified = ({ nature, name }: Found): string => `${nature}/${name}`;

/** File-guards and structure files, each with its name for `disabled`. */
function unsupportedIn({ files }: RuleFiles): { name: string; problem: string }[] {
  return [...files.keys()].flatMap((path) => {
    const match = /^[^/]+\/file-guard\/(?:structure|([^/]+)\/file-guard)\.yaml$/.exec(path);
    if (!match) return [];
    const guard = match[1];
    const [name, title, feature] = guard
      ? [`file-guard/${guard}`, `file-guard "${guard}"`, "file-guards"]
      : ["structure", "structure", "structure rules"];
    const fix = `Write it as a gate, or list ${name} under disabled in config.yaml.`;
    return { name, problem: `${title} is not enforced: ${path}:1:1: holdto does not support ${feature}. ${fix}` };
  });
}

/** Only a plugin that is known by its name to carry rules. */
function pluginProblems(workspace: string): string[] {
  const enabled = ["settings.json", "settings.local.json"].flatMap((name) => {
    const settings = parseJson(decodeText(bytesAt(join(workspace, ".claude", name), 2 ** 20) ?? Buffer.alloc(0)));
    return Object.entries(isRecord(settings) && isRecord(settings.enabledPlugins) ? settings.enabledPlugins : {});
  });
  return [...new Map(enabled)].flatMap(([plugin, on]) =>
    on && plugin.includes("sloprail")
      ? `The rules of plugin "${plugin}" are not enforced: holdto does not support plugins. Copy those you want into .holdto/.`
      : [],
  );
}

function isSwitchedOn(found: Found, file: RuleFile, config: Config): boolean {
  const shipped = found.nature === "context" || file.read(z.boolean(), file.data?.enabled ?? true, ["enabled"]);
  return shipped !== false || config.enabled.includes(qualified(found));
}

/** A rule that requires a context which can never be active would refuse for ever, so it is left out as well. */
function dropDependents(rules: Read[]): void {
  const isLive = (name: string): boolean => rules.some((read) => read.rule?.nature === "context" && read.name === name);
  const never = (name: string): string =>
    `context "${name}" is broken or disabled, so it is never active. Fix or enable it.`;
  for (let dropped = true; dropped; ) {
    dropped = false;
    for (const read of rules) {
      const unmet = read.rule && read.uses.find(({ name, required }) => required && !isLive(name));
      if (!unmet) continue;
      read.rule = read.file.fault(unmet.path, never(unmet.name));
      dropped = true;
    }
  }
  for (const { rule, uses, file } of rules) {
    const idle = rule && uses.find(({ name }) => !isLive(name));
    if (idle) file.warnings.push(file.at(idle.path, never(idle.name)));
  }
}

/** `copy` is a folder that holds `files`. */
export function loadRules(files: RuleFiles, copy: string, workspace: string): Omit<RuleSet, "digest"> {
  const problems = files.leftOut.map(({ path, why }) => `${path} is left out of the rules: ${why}.`);
  const found = findRules(files, problems);
  const unsupported = unsupportedIn(files);
  const labels = RULE_HOMES.map((home) => `${home}/config.yaml`).filter((label) => files.files.has(label));
  const config = readConfig(copy, labels, [...found.map(qualified), ...unsupported.map(({ name }) => name)]);
  const contexts = found.filter(({ nature }) => nature === "context").map(({ name }) => name);

  const read = found.flatMap((rule): Read[] => {
    if (config.disabled.includes(qualified(rule))) return [];
    const file = new RuleFile(join(copy, fileOf(rule)), fileOf(rule));
    if (!isSwitchedOn(rule, file, config)) return [];
    return [{ ...rule, file, ...readRule({ ...rule, file, folder: join(workspace, folderOf(rule)), contexts }) }];
  });
  dropDependents(read);
  const rules = read.flatMap(({ rule }) => rule ?? []);
  const live = rules.filter((rule) => rule.nature === "context");
  return {
    contexts: live,
    gates: rules.filter((rule) => rule.nature === "gate"),
    idleContexts: contexts.filter((name) => !live.some((rule) => rule.name === name)),
    refusalCap: config.refusalCap,
    problems: [
      ...problems,
      ...config.problems,
      ...read.flatMap(({ file, ...rule }) => [
        ...file.faults.map((fault) => `${titleOf(rule)} is not enforced: ${fault}`),
        ...file.warnings.map((warning) => `${titleOf(rule)}: ${warning}`),
      ]),
      ...unsupported.filter(({ name }) => !config.disabled.includes(name)).map(({ problem }) => problem),
      ...pluginProblems(workspace),
    ],
  };
}
