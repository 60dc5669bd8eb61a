import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { needs } from "../support/needs.js";
import { calls, scriptedModel } from "../support/packs.js";
import { project } from "../support/project.js";

const GOAL = ["Say yes", "--check", "grep -q yes answer", "--max-attempts", "1", "--json"];
const FILES = { answer: "no", ".gitignore": "dist\nnode_modules\n", "dist/old": "LEFT", "node_modules/a/b": "NEEDED" };

/** The agent looks around, and then does the work. */
async function seenBy(flag) {
  const server = createServer((_, response) => response.end("UPSTREAM")).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const p = project(FILES);
  p.git("commit", "--allow-empty", "-m", "HISTORY");
  const command = `git log --all --format=%s; git status --short; cat dist/old node_modules/a/b
    node -e 'fetch("http://127.0.0.1:${server.address().port}").then((r) => r.text()).then(console.log, () => {})'
    echo yes >answer`;
  const { flags, requests } = await scriptedModel([calls("shell", { command })]);
  const { json } = await p.holdto("run", ...GOAL, flag, ...flags);
  expect([json.status, (await p.holdto("promote")).code]).toEqual(["verified", 0]);
  expect(p.git("log", "--format=%s", `holdto/${json.id}`)).toContain("HISTORY");
  return ["HISTORY", "LEFT", "NEEDED", "UPSTREAM"].filter((word) => JSON.stringify(requests).includes(word));
}

needs("bwrap").test("a clean room has the dependencies, and no history, old build or network", async () => {
  expect(await seenBy("--worktree")).toEqual(["HISTORY", "LEFT", "NEEDED", "UPSTREAM"]);
  expect(await seenBy("--clean-room")).toEqual(["NEEDED"]);
});

needs("bwrap").test(
  "history outside the workspace is hidden too, and an agent that keeps the network is named",
  async () => {
    const p = project(FILES);
    const outside = join(p.dir, "../shown/history");
    p.write({ "../shown/bin/tool": "" });
    p.git("init", "--separate-git-dir", outside);
    const env = { PATH: `${join(p.dir, "../shown")}:${process.env.PATH}` };
    const agent = ["--agent-cmd", `test -e ${outside}/HEAD || echo yes >answer`];
    const run = (flag) => p.holdto("run", ...GOAL.slice(0, -1), flag, ...agent, { env });
    expect((await run("--worktree")).code).toBe(3);
    const { code, stderr } = await run("--clean-room");
    expect([code, stderr]).toEqual([0, expect.stringContaining("keeps the network")]);
  },
);

test("a clean room is refused with no sandbox", async () => {
  const { code, json } = await project(FILES).holdto(
    "run",
    ...GOAL,
    "--clean-room",
    "--sandbox",
    "none",
    "--agent-cmd",
    ":",
  );
  expect([code, json.error]).toEqual([2, expect.stringContaining("--clean-room needs a sandbox")]);
});
