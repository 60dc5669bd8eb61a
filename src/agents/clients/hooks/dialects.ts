import { claudeHooks } from "../claude/hooks.ts";
import { codexHooks } from "../codex/hooks.ts";
import { geminiHooks } from "../gemini/hooks.ts";

export const HOOK_DIALECTS = { claude: claudeHooks, codex: codexHooks, gemini: geminiHooks };

export type ClientName = keyof typeof HOOK_DIALECTS;
export const CLIENT_NAMES = Object.keys(HOOK_DIALECTS) as ClientName[];

/** A client that has no event for compaction is listened to after each tool call instead. */
export function announcesCompaction(client: ClientName): boolean {
  return !Object.values(HOOK_DIALECTS[client].events).includes("after tool");
}
