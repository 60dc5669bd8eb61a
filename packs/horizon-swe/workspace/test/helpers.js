import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const BIN = here("../bin/ledger.js");

export function sampleFolder() {
  const folder = mkdtempSync(join(tmpdir(), "ledger-"));
  cpSync(here("fixtures/data"), folder, { recursive: true });
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function cli(folder, args, input) {
  return spawnSync(process.execPath, [BIN, ...args, "--data", folder], { input, encoding: "utf8" });
}

export async function start(t, folder = sampleFolder()) {
  const env = { ...process.env, PORT: "0" };
  const child = spawn(process.execPath, [BIN, "serve", "--data", folder], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const kill = () => {
    child.kill("SIGKILL");
    return closed;
  };
  t.after(kill);
  const [banner] = await Promise.race([once(child.stdout, "data"), closed]);
  const url = `http://127.0.0.1:${/listening on (\d+)/.exec(banner)[1]}`;
  const send = async (path, init) => {
    const response = await fetch(url + path, init);
    return { status: response.status, headers: response.headers, body: await response.json() };
  };
  const post = (path, body, headers) =>
    send(path, { method: "POST", body: JSON.stringify(body), headers: { "x-client": "shop-1", ...headers } });
  return { folder, kill, post, get: (path) => send(path) };
}

export const move = (from, to, amount) => ({
  legs: [
    { account: from, amount: -amount },
    { account: to, amount },
  ],
});
