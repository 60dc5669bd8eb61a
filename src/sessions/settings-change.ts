import { readFileSync } from "node:fs";
import { ifPresent } from "../base/errors.ts";
import { HOOK_DIALECTS } from "../clients/hooks/dialects.ts";
import type { HookReply } from "../clients/hooks/payloads.ts";
import { installedHooks, readSettings } from "../clients/hooks/settings.ts";
import { hasRules } from "../rules/rule-set.ts";
import type { AgentSession } from "./session-file.ts";

function dropsHooks({ event: { client }, data }: AgentSession, file: string): boolean {
  const isProjects = file === `${data.workspace}/${HOOK_DIALECTS[client].settingsFile}`;
  try {
    const settings = readSettings(ifPresent(() => readFileSync(file, "utf8")) ?? "", file);
    return Boolean(settings.disableAllHooks) || (isProjects && installedHooks(client, settings).includes(undefined));
  } catch {
    return isProjects;
  }
}

/** Claude Code reloads its settings in mid-session. It keeps the old ones if the change is refused. */
export function atSettingsChange(session: AgentSession, file: string): HookReply {
  const { hold, rules } = session.data;
  const isHeld = hold !== undefined && !hold.released;
  const isRefused =
    (isHeld && file.startsWith(`${session.data.workspace}/.claude/settings`)) ||
    ((isHeld || hasRules(rules)) && dropsHooks(session, file));
  if (!isRefused) return {};
  const refusal = `holdto: ${file} has changed. This session keeps the settings that it had; a new one gets the change.`;
  return { refusal, notices: [refusal] };
}
