import { expect } from "vitest";

const NAMES = {
  claude: { prompt: "UserPromptSubmit", tool: "PreToolUse", stop: "Stop", shell: "Bash" },
  codex: { prompt: "UserPromptSubmit", tool: "PreToolUse", stop: "Stop", shell: "Bash" },
  gemini: { prompt: "BeforeAgent", tool: "BeforeTool", stop: "AfterAgent", shell: "run_shell_command" },
};

const WRITES = {
  claude: (path, content) => ["Write", { file_path: path, content }],
  codex: (path, content) => [
    "apply_patch",
    { command: `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\n` },
  ],
  gemini: (path, content) => ["write_file", { file_path: path, content }],
};

/** Calls the hook as a client would, for one session in project `p`. Each call gives `{ refusal, context, notice }`. */
export function agentSession(p, { client = "claude", id = "one", env } = {}) {
  const names = NAMES[client];
  async function send(hook_event_name, fields) {
    const payload = { session_id: id, transcript_path: `${p.root}/transcript`, cwd: p.dir, hook_event_name, ...fields };
    return answerOf(await p.holdto("hook", client, { input: JSON.stringify(payload), env }));
  }
  const tool = (tool_name, tool_input, fields) => send(names.tool, { tool_name, tool_input, ...fields });
  return {
    send,
    tool,
    prompt: (prompt, fields) => send(names.prompt, { prompt, ...fields }),
    shell: (command, fields) => tool(names.shell, { command }, fields),
    write: (path, content = "x", fields) => tool(...WRITES[client](p.path(path), content), fields),
    stop: (fields) => send(names.stop, fields),
  };
}

export function answerOf({ code, stdout, stderr }) {
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([0, 2], stderr).toContain(code);
  const { reason, systemMessage, hookSpecificOutput: more } = JSON.parse(stdout || "{}");
  const notice = code === 2 ? stderr : systemMessage;
  return { refusal: reason ?? more?.permissionDecisionReason, context: more?.additionalContext, notice };
}

/** A gate whose one check is this shell script. `more` adds keys. */
export const gate = (name, on, script, more) => ({
  [`.holdto/gate/${name}/gate.yaml`]: { on: [on].flat(), checks: [{ script: "./check.sh" }], ...more },
  [`.holdto/gate/${name}/check.sh`]: `#!/bin/sh\n${script}\n`,
});

export const has = (text) => expect.stringContaining(text);

/** A context whose `enter` and `exit` are these shell scripts. `more` adds keys. */
export const context = (name, on, { enter = "true", exit = "false", ...more } = {}) => ({
  [`.holdto/context/${name}/context.yaml`]: { on: [on].flat(), enter: "./enter.sh", exit: "./exit.sh", ...more },
  [`.holdto/context/${name}/enter.sh`]: `#!/bin/sh\n${enter}\n`,
  [`.holdto/context/${name}/exit.sh`]: `#!/bin/sh\n${exit}\n`,
});

/** A line of shell that keeps a script's input, for `logged` to give back. */
export const LOG_INPUT = 'cat >>"$SR_WORKSPACE/../log"';

/** What scripts have logged since this was last called. */
export function logged(p) {
  const lines = p.has("../log") ? p.read("../log").split("\n").filter(Boolean) : [];
  p.write({ "../log": "" });
  return lines.map((line) => JSON.parse(line));
}
