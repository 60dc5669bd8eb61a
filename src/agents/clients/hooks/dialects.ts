// The three clients share one layout for hooks. These are their differences.
export type ClientName = "claude" | "codex" | "gemini";

export type HookKind = "start" | "prompt" | "before tool" | "after tool" | "stop" | "settings changed" | "end";

export type HookDialect = {
  /** From the root of the project. */
  settingsFile: string;
  /** One person's settings, which override those. */
  localSettingsFile?: string;
  /** The events that holdto listens to, by the client's names. */
  events: Record<string, HookKind>;
  /** What a second is, in a handler's `timeout`. */
  second: number;
  /** Variables that the settings file sets for the client itself. */
  env?: Record<string, string>;
  /** How it lets the user see a message as a session ends. */
  lastWords: "reply" | "stderr" | "terminal";
  /** What the user must do before the client runs a project's hooks. */
  trustStep: string;
};

/** The time limit that the client is given for each event. A hook that overruns it permits, so ours answer before. */
export const HOOK_SECONDS: Record<HookKind, number> = {
  start: 120,
  prompt: 120,
  "before tool": 3600,
  "after tool": 120,
  stop: 6 * 3600,
  "settings changed": 120,
  // The most that Codex allows.
  end: 3,
};

const SHARED_EVENTS: HookDialect["events"] = {
  SessionStart: "start",
  UserPromptSubmit: "prompt",
  PreToolUse: "before tool",
  Stop: "stop",
  SubagentStop: "stop",
  SessionEnd: "end",
};

export const HOOK_DIALECTS: Record<ClientName, HookDialect> = {
  claude: {
    settingsFile: ".claude/settings.json",
    localSettingsFile: ".claude/settings.local.json",
    events: { ...SHARED_EVENTS, ConfigChange: "settings changed" },
    second: 1,
    // It overrides the ninth refusal in a row otherwise, before a run's budget has had its say.
    env: { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: "1000" },
    lastWords: "stderr",
    trustStep:
      "Start `claude` at the project's root, not in a subfolder, and accept its trust dialog, and see that no settings file has disableAllHooks or allowManagedHooksOnly.",
  },
  codex: {
    settingsFile: ".codex/hooks.json",
    events: SHARED_EVENTS,
    second: 1,
    lastWords: "terminal",
    trustStep:
      "Start `codex` in the project, trust it, and then trust each of holdto's hooks under /hooks. Codex skips an untrusted hook without a word.",
  },
  gemini: {
    settingsFile: ".gemini/settings.json",
    events: {
      SessionStart: "start",
      BeforeAgent: "prompt",
      BeforeTool: "before tool",
      AfterTool: "after tool",
      AfterAgent: "stop",
      SessionEnd: "end",
    },
    second: 1000,
    lastWords: "reply",
    trustStep:
      "Start `gemini` at the project's root, not in a subfolder, and trust it, or set GEMINI_CLI_TRUST_WORKSPACE=true. With --skip-trust it runs no project hooks.",
  },
};

export const CLIENT_NAMES = Object.keys(HOOK_DIALECTS) as ClientName[];

/** A client that has no event for compaction is listened to after each tool call instead. */
export function announcesCompaction(client: ClientName): boolean {
  return !Object.values(HOOK_DIALECTS[client].events).includes("after tool");
}
