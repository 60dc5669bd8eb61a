import { runOffline } from "./offline.js";

/** Each client as a user who trusts the project would start it. The prompt goes last. */
export const TRUSTING = {
  claude: ["claude", "--permission-mode", "acceptEdits", "--allowedTools=Bash", "-p"],
  codex: ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust", "--trust"],
  gemini: ["gemini", "--approval-mode", "yolo", "-p"],
};

/** A context so full that the client compacts it before the next request. */
export const FULL = { input: 990_000, output: 10 };

/** Runs `argv` in project `p` against a scripted model. `asked` has the text of each main request. */
export async function offline(p, client, argv, script, env = { GEMINI_CLI_TRUST_WORKSPACE: "true" }) {
  const { HOLDTO_HOME, HOLDTO_LET_SLEEP, HOLDTO_CONTAINER_ENGINE, HOME: home } = p.env;
  const result = await runOffline({
    client,
    script,
    argv,
    cwd: p.dir,
    home,
    env: { HOLDTO_HOME, HOLDTO_LET_SLEEP, HOLDTO_CONTAINER_ENGINE, ...env },
  });
  return { ...result, asked: result.requests.filter(({ main }) => main).map(({ text }) => text) };
}
