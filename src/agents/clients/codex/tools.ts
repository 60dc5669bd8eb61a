import { resolve } from "node:path";
import { claudeCall } from "../claude/tools.ts";
import { type Fields, text } from "../json.ts";
import type { ToolCall } from "../tool-call.ts";
import { patchEdits } from "./patch.ts";

/** Hooks are given the first name. Transcripts have the one that the model used. */
const SHELL_TOOLS = ["Bash", "exec_command", "shell_command", "shell", "local_shell"];

function commandLine(command: unknown): string {
  if (!Array.isArray(command)) return text(command);
  return command.map((word) => `'${text(word).replaceAll("'", `'\\''`)}'`).join(" ");
}

export function codexCall(name: string, input: Fields, cwd: string): ToolCall {
  if (name === "apply_patch") {
    // One patch may do the work of several of Claude Code's tools, so it keeps its own name.
    const command = text(input.command ?? input.input ?? input.patch);
    return { tool: name, input: { command }, cwd, edits: patchEdits(command, cwd) };
  }
  if (SHELL_TOOLS.includes(name)) {
    const { cmd, ...rest } = input;
    return claudeCall(
      "Bash",
      { ...rest, command: commandLine(input.command ?? cmd) },
      resolve(cwd, text(input.workdir)),
    );
  }
  if (name === "spawn_agent") return claudeCall("Agent", { prompt: input.message, ...input }, cwd);
  return claudeCall(name, input, cwd);
}
