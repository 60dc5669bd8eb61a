// What rules are told. The names and shapes are those of the rule format, so scripts depend on them.

export type Invocation = {
  /** The program's name, without its folder. */
  bin: string;
  /** Unquoted, with the program first. What only running the line would tell stays as written. */
  argv: string[];
  /** By name without dashes. Only `--name=value` carries a value; any other form gives "". */
  flags: Record<string, string[]>;
  /** Relative to the workspace, which is "."; absolute outside it; "" when it cannot be told. */
  cwd: string;
  env: Record<string, string>;
  stdin: string;
  stdinKnown: boolean;
};

/** Fields of features that holdto does not have. They are always empty, so that scripts which read them still run. */
export const UNUSED_FIELDS = { newMarkers: [], oldMarkers: [], citations: [] } as const;

/** `path` is relative to the workspace, or absolute outside it. The contents are read when they are first asked for. */
export type PreFileEvent =
  | {
      kind: "PreFileCreate" | "PreFileUpdate";
      path: string;
      oldContent: string;
      newContent: string;
      resultKnown: boolean;
    }
  | { kind: "PreFileDelete"; path: string; oldContent: string; oldContentKnown: boolean };

/** `seen`: the Stop before this one was given the same content. */
export type PostFileEvent = { path: string; oldContent: string; seen: boolean } & (
  | { kind: "PostFileCreate" | "PostFileUpdate"; newContent: string; newContentKnown: boolean }
  | { kind: "PostFileDelete" }
);

export type RuleEvent =
  | PreFileEvent
  | PostFileEvent
  | { kind: "PreCommandInvoke"; raw: string; invocations: Invocation[] }
  | { kind: "PreToolUse"; tool: string; input: Record<string, unknown> }
  | { kind: "Stop" };

export type EventKind = RuleEvent["kind"];

export const MAX_OLD_BYTES = 8 * 2 ** 20;
export const MAX_NEW_BYTES = 64 * 2 ** 20;
