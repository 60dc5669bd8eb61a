// What a tool call is about to do. It runs before every tool call, so it loads and reads as little as it can.

import type { Edit, ToolCall } from "../agents/clients/tool-call.ts";
import { bytesAt, entryAt, followLinks } from "../base/disk.ts";
import { once } from "../base/once.ts";
import type { ShellStep } from "../shell/steps.ts";
import { programName } from "../shell/wrappers.ts";
import { type Change, Draft, type Text } from "../shell/writes/draft.ts";
import { predictWrites } from "../shell/writes/predict.ts";
import { type Invocation, MAX_OLD_BYTES, type PreFileEvent, type RuleEvent, UNUSED_FIELDS } from "./events.ts";

export type Effects = {
  invocations: Invocation[];
  /** In the order of the call. A creation is here only if its bytes can be told. */
  files: PreFileEvent[];
  /** Every path that the call may create, change or delete, with the folders that it removes or moves whole. */
  touched: string[];
  /** Why the command line could be read only in part, if that is so. The lists above are then incomplete. */
  unread?: string;
  /** The command line redirects a file to some program's input. */
  readsFile?: boolean;
  /** Folders that hold more files than were listed. */
  cutShort?: string[];
};

function nameIn(workspace: string, path: string): string {
  if (path === workspace) return ".";
  const prefix = workspace.endsWith("/") ? workspace : `${workspace}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : path;
}

function flagsIn(argv: string[]): Record<string, string[]> {
  const flags = new Map<string, string[]>();
  for (const word of argv.slice(1)) {
    if (word === "--") break;
    const [, name, value = ""] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) continue;
    if (!flags.has(name)) flags.set(name, []);
    flags.get(name)?.push(word.startsWith("--") ? value : "");
  }
  return Object.fromEntries(flags);
}

function invocationOf({ args, cwd, env, stdin }: ShellStep, workspace: string): Invocation {
  const argv = args.map(({ text }) => text);
  const given = stdin && "text" in stdin && stdin.known ? stdin.text : undefined;
  return {
    bin: programName(argv[0] ?? ""),
    argv,
    flags: flagsIn(argv),
    cwd: cwd === undefined ? "" : nameIn(workspace, followLinks(cwd)),
    env,
    stdin: given ?? "",
    stdinKnown: given !== undefined,
  };
}

function applyEdit(edit: Edit, draft: Draft): void {
  if (edit.kind === "delete") {
    draft.remove(edit.path);
    return;
  }
  const source = edit.from ?? edit.path;
  const old = draft.isFile(source) ? draft.text(source) : undefined;
  draft.write(
    edit.path,
    once(() => edit.result(old?.())),
  );
}

function fileEvent(path: string, change: Change, existed: boolean, old: Text): PreFileEvent | undefined {
  if (change.kind === "delete") {
    if (!existed) return undefined;
    return {
      kind: "PreFileDelete",
      path,
      ...UNUSED_FIELDS,
      get oldContent() {
        return old() ?? "";
      },
      get oldContentKnown() {
        return old() !== undefined;
      },
    };
  }
  const { text } = change;
  if (!existed && !text) return undefined;
  return {
    kind: existed ? "PreFileUpdate" : "PreFileCreate",
    path,
    ...UNUSED_FIELDS,
    get oldContent() {
      return old() ?? "";
    },
    get newContent() {
      return text?.() ?? "";
    },
    get resultKnown() {
      return text?.() !== undefined;
    },
  };
}

/** For a call in the `past`, every file is taken to have existed, and none is read. */
export async function effectsOf(call: ToolCall, workspace: string, { past = false } = {}): Promise<Effects> {
  const root = followLinks(workspace);
  const draft = new Draft(past);
  const { steps, gap, readsFile } = call.command
    ? (await import("../shell/trace.ts")).trace(call.command, call.cwd)
    : { steps: [] };
  predictWrites(steps, draft);
  for (const edit of call.edits) applyEdit(edit, draft);
  const files = [...draft.changes].flatMap(([path, change]) => {
    const old = once(() => (past ? undefined : bytesAt(path, MAX_OLD_BYTES)?.toString()));
    return fileEvent(nameIn(root, path), change, past || entryAt(path) !== undefined, old) ?? [];
  });
  return {
    invocations: steps.filter(({ args }) => args.length > 0).map((step) => invocationOf(step, root)),
    files,
    touched: [...new Set([...draft.changes.keys(), ...draft.clearedFolders])].map((path) => nameIn(root, path)),
    ...(gap && { unread: gap }),
    ...(readsFile && { readsFile }),
    ...(draft.cutShort.size > 0 && { cutShort: [...draft.cutShort].map((path) => nameIn(root, path)) }),
  };
}

/** All that rules are told before a call: the tool, its command if it has one, and each file. */
export function eventsOf({ tool, input, command }: ToolCall, { invocations, files }: Effects): RuleEvent[] {
  const ran = { kind: "PreCommandInvoke" as const, raw: command ?? "", invocations, citations: [] };
  return [{ kind: "PreToolUse", tool, input }, ...(command === undefined ? [] : [ran]), ...files];
}
