// Does what a user does under /hooks: records, in the throw-away HOME, that this folder's hooks are trusted.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const server = spawn("codex", ["app-server"], { stdio: ["pipe", "pipe", "ignore"] });
const send = (id, method, params) => server.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
send(1, "initialize", { clientInfo: { name: "test", version: "1" } });
for await (const line of createInterface({ input: server.stdout })) {
  const { id, result } = JSON.parse(line);
  if (id === 1) send(2, "hooks/list", { cwds: [process.cwd()] });
  if (id !== 2) continue;
  for (const { key, currentHash } of result.data.flatMap(({ hooks }) => hooks)) {
    appendFileSync(
      `${process.env.HOME}/.codex/config.toml`,
      `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
    );
  }
  server.stdin.end();
}
