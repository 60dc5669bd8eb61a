// Rules after loading: plain JSON, small enough to read on every tool call.
import type { EventKind } from "./events.ts";
import type { Code } from "./match/code.ts";

/** The folders of a workspace that hold rules. Where both have a rule of one name, the first wins. */
export const RULE_HOMES = [".holdto", ".sloprail"];

export const DEFAULT_REFUSAL_CAP = 8;

export type Trigger = { kinds: EventKind[]; match?: Code };

/** A path from the rule's folder, and then its arguments. */
export type Script = string[];

export type Requirement = { context: string; when?: Script };
export type Check = { script: Script; prepare?: Script };

/** `home` is one of `RULE_HOMES`. */
type Common = { name: string; home: string; on: Trigger[]; require: Requirement[] };

export type ContextRule = Common & { nature: "context"; enter: Script; exit: Script; pin: string[] };
export type GateRule = Common & { nature: "gate"; checks: Check[] };
export type Rule = ContextRule | GateRule;

export type RuleSet = {
  /** Both in the order of their names. */
  contexts: ContextRule[];
  gates: GateRule[];
  /** Contexts that exist but are switched off or broken. They are never active. */
  idleContexts: string[];
  /** How many Stops in a row may be refused. 0: any number. */
  refusalCap: number;
  /** Of the pinned files. */
  digest: string;
  /** For the user: every fault found at load, with its place, cause and fix. */
  problems: string[];
};

export const NO_RULES: RuleSet = {
  contexts: [],
  gates: [],
  idleContexts: [],
  refusalCap: DEFAULT_REFUSAL_CAP,
  digest: "",
  problems: [],
};

export const hasRules = ({ contexts, gates }: RuleSet): boolean => contexts.length + gates.length > 0;

type Named = Pick<Rule, "nature" | "name">;

export const titleOf = ({ nature, name }: Named): string => `${nature} "${name}"`;

/** Relative to the workspace. */
export const folderOf = ({ home, nature, name }: Named & { home: string }): string => `${home}/${nature}/${name}`;

export function listensTo(rule: Rule, kindPrefix: string): boolean {
  return rule.on.some(({ kinds }) => kinds.some((kind) => kind.startsWith(kindPrefix)));
}
