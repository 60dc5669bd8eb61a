// Reads one context.yaml or gate.yaml. Each entry is read by itself, so that all the faults are found at once.
import { resolve } from "node:path";
import { parse } from "unbash";
import * as z from "zod";
import { bytesAt } from "../../base/disk.ts";
import { isRecord, oneLine } from "../../base/text.ts";
import { type Path, suggest } from "../../contract/explain.ts";
import type { EventKind } from "../events.ts";
import { compileMatch } from "../match/check.ts";
import { MatchError } from "../match/code.ts";
import type { Check, Requirement, Rule, Script, Trigger } from "../rule-set.ts";
import { whyUnrunnable } from "../scripts/runnable.ts";
import type { RuleFile } from "./rule-file.ts";

/** `folder` is the rule's own, in the workspace. `contexts` are all that are declared. */
export type Source = Pick<Rule, "nature" | "name" | "home"> & { file: RuleFile; folder: string; contexts: string[] };

/** `uses` are the contexts that it requires or matches on. */
export type Loaded = { rule: Rule | undefined; uses: { name: string; required: boolean; path: Path }[] };
type Reader = Source & Pick<Loaded, "uses">;

const Text = z.string().trim().min(1);
const TriggerEntry = z.object({ event: Text, match: z.union([z.string(), z.boolean()]).nullish() });
const RequireEntry = z.object({ context: Text, when: Text.nullish() });
const CheckEntry = z.object({ script: Text, prepare: Text.nullish() });
const Glob = Text.refine((glob) => !/^[/!]|(^|\/)\.\.(\/|$)/.test(glob), "must be a glob inside the workspace");

const BEFORE = ["PreFileCreate", "PreFileUpdate", "PreFileWrite", "PreFileDelete", "PreCommandInvoke", "PreToolUse"];
const EVENTS = {
  gate: [...BEFORE, "Stop"],
  context: [...BEFORE, "PostFileCreate", "PostFileUpdate", "PostFileWrite", "PostFileDelete"],
};
const KEYS = { gate: ["on", "require", "checks", "enabled"], context: ["on", "require", "enter", "exit", "pin"] };
const JUDGE_KEYS = [
  "judge",
  "model",
  "timeout",
  "allowed_tools",
  "disallowed_tools",
  "response_schema",
  "post_process",
];
const FEATURE_KEYS = new Map([
  ["skill", "skills"],
  ["citation", "citations"],
  ...JUDGE_KEYS.map((key) => [key, "model judges"] as const),
]);
const FEATURES_IN_SCRIPTS = {
  markers: /\b(new|old)Markers\b|\bsr-mark\b/,
  citations: /\.citations\b|\btrajectory cite\b|\bsr-file\b/,
  tags: /\bPostTagWrite\b/,
  "model judges": /\bsr-agent\b/,
  "file-guards": /\bsr-checks\b/,
  "this command of sr-session": /\bsr[- ]session (query|trajectory (describe|tool-result))\b/,
};

function entries<T>({ file }: Reader, key: string, read: (entry: unknown, path: Path) => T | undefined): T[] {
  return file.list(z.unknown(), key).flatMap((entry, index) => read(entry, [key, index]) ?? []);
}

function readEntry<T>(
  { file }: Reader,
  schema: z.ZodType<T> & { shape: object },
  entry: unknown,
  path: Path,
): T | undefined {
  const key = Object.keys(isRecord(entry) ? entry : {}).find((name) => FEATURE_KEYS.has(name));
  if (key) {
    return file.fault(
      [...path, key],
      `holdto does not support ${FEATURE_KEYS.get(key)}. Remove "${key}", or use a script.`,
    );
  }
  file.warnOfTypos(entry, Object.keys(schema.shape), path);
  return file.read(schema, entry, path);
}

/** Quotes group words, but no shell runs them. */
function wordsOf(line: string): string[] | undefined {
  const { commands, errors } = parse(line);
  const command = commands.length === 1 && !errors?.length ? commands[0]?.command : undefined;
  if (command?.type !== "Command" || !command.name || command.prefix.length + command.redirects.length > 0)
    return undefined;
  return [command.name.value, ...command.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))];
}

function readScript({ file, folder }: Reader, line: string | null | undefined, path: Path): Script | undefined {
  if (!line) return undefined;
  const words = wordsOf(line);
  if (!words)
    return file.fault(path, "this must be a script's path and plain arguments. Put shell syntax in the script.");
  const program = resolve(folder, words[0] ?? "");
  const name = oneLine(words[0] ?? "", 100);
  const why = whyUnrunnable(program);
  if (why) file.warnings.push(file.at(path, `${name} ${why} Until then the rule refuses.`));
  const code = (bytesAt(program, 2 ** 20)?.toString() ?? "").replace(/^[ \t]*(#|\/\/).*/gm, "");
  for (const [feature, sign] of Object.entries(FEATURES_IN_SCRIPTS)) {
    const found = sign.exec(code)?.[0];
    const message = `${name} uses ${found}, but holdto does not support ${feature}. Rewrite that part.`;
    if (found) file.warnings.push(file.at(path, message));
  }
  return words;
}

function kindsOf({ file, nature }: Reader, event: string, path: Path): EventKind[] | undefined {
  if (EVENTS[nature].includes(event)) {
    const kinds = event.endsWith("Write") ? ["Create", "Update"].map((end) => event.replace("Write", end)) : [event];
    return kinds as EventKind[];
  }
  if (event === "PostTagWrite") return file.fault(path, "holdto does not support tags. Use another event.");
  if (event === "Stop") return file.fault(path, "a context cannot listen to Stop. Its exit script runs then.");
  if (EVENTS.context.includes(event)) {
    return file.fault(
      path,
      `a gate cannot refuse ${event}, which is past. Track it with a context, and gate the Stop.`,
    );
  }
  return file.fault(path, `there is no event "${oneLine(event, 40)}". ${suggest(event, EVENTS[nature])}`);
}

function undeclared(name: string, contexts: string[]): string {
  return `there is no context "${oneLine(name, 60)}". ${contexts.length > 0 ? suggest(name, contexts) : "Declare it."}`;
}

function readTrigger(reader: Reader, entry: unknown, path: Path): Trigger | undefined {
  const { file, contexts } = reader;
  const trigger = readEntry(reader, TriggerEntry, entry, path);
  const kinds = trigger && kindsOf(reader, trigger.event, [...path, "event"]);
  const source = String(trigger?.match ?? "");
  if (!kinds || !source.trim()) return kinds && { kinds };
  const place = [...path, "match"];
  try {
    const compiled = compileMatch(source, kinds);
    for (const { name, at } of compiled.contexts) {
      if (contexts.includes(name)) reader.uses.push({ name, required: false, path: place });
      else file.warnings.push(file.within(place, at, undeclared(name, contexts)));
    }
    return { kinds, match: compiled.code };
  } catch (error) {
    if (!(error instanceof MatchError)) throw error;
    file.faults.push(file.within(place, error.at, error.message));
    return undefined;
  }
}

function readRequirement(reader: Reader, entry: unknown, path: Path): Requirement | undefined {
  const { context, when } = readEntry(reader, RequireEntry, entry, path) ?? {};
  if (context === undefined) return undefined;
  if (!reader.contexts.includes(context)) return reader.file.fault(path, undeclared(context, reader.contexts));
  reader.uses.push({ name: context, required: true, path });
  const script = readScript(reader, when, [...path, "when"]);
  return { context, ...(script && { when: script }) };
}

function readCheck(reader: Reader, entry: unknown, path: Path): Check | undefined {
  const check = readEntry(reader, CheckEntry, entry, path);
  const script = readScript(reader, check?.script, [...path, "script"]);
  const prepare = readScript(reader, check?.prepare, [...path, "prepare"]);
  return script && { script, ...(prepare && { prepare }) };
}

function readParts(reader: Reader, data: Record<string, unknown>): Rule | undefined {
  const { file, nature, name, home } = reader;
  const isEmpty = (key: string): boolean => z.array(z.never()).nullish().safeParse(data[key]).success;
  file.warnOfTypos(data, KEYS[nature], []);
  if (isEmpty("on")) file.fault(["on"], "on is missing. List the events, as in on: [{ event: PreToolUse }].");
  const on = entries(reader, "on", (entry, path) => readTrigger(reader, entry, path));
  const require = entries(reader, "require", (entry, path) => readRequirement(reader, entry, path));
  if (nature === "gate") {
    if (isEmpty("require") && isEmpty("checks")) file.fault([], "a gate needs require or checks. Add one of them.");
    if (data.pin) file.fault(["pin"], "only a context can pin files. Move pin to a context.");
    return {
      nature,
      name,
      home,
      on,
      require,
      checks: entries(reader, "checks", (entry, path) => readCheck(reader, entry, path)),
    };
  }
  if (data.checks) file.fault(["checks"], "a context can only track. Move the checks to a gate that requires it.");
  const [enter, exit] = ["enter", "exit"].map((key) => readScript(reader, file.read(Text, data[key], [key]), [key]));
  const pin = entries(reader, "pin", (entry, path) => file.read(Glob, entry, path));
  return enter && exit && { nature, name, home, on, require, enter, exit, pin };
}

/** Faults and warnings are left in the file. A rule with a fault is not given. */
export function readRule(source: Source): Loaded {
  const reader: Reader = { ...source, uses: [] };
  const rule = source.file.data && readParts(reader, source.file.data);
  return { rule: source.file.faults.length > 0 ? undefined : rule, uses: reader.uses };
}
