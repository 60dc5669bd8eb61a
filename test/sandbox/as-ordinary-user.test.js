import { statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect } from "vitest";
import { chooseSandbox, openSandbox } from "../../src/sandbox/choose.ts";
import { needs } from "../support/needs.js";
import { NOBODY, scratchFolder } from "../support/project.js";
import { SLOW } from "../support/slow.js";
import { describeBackEnds } from "./conformance.js";
import { describeLimits } from "./limits.js";

const ordinaryId = process.getuid() || NOBODY;

// Each test file has a process of its own, so giving up root here affects no other.
if (process.getuid() === 0) {
  beforeAll(() => {
    process.chdir("/");
    process.setgroups([]);
    process.setgid(NOBODY);
    process.setuid(NOBODY);
  });
  describe("as an ordinary user", SLOW, () => {
    describeBackEnds();
    describeLimits();
  });
}

needs("bwrap").test("what a command writes belongs to the ordinary user, and it cannot read root's files", async () => {
  const [scratch, folder] = [scratchFolder(), scratchFolder()];
  const sandbox = openSandbox(await chooseSandbox("bwrap", scratch), scratch);
  const mounts = [{ mode: "write", source: folder, target: "/out" }];
  await using instance = await sandbox.open({ view: "system", network: "none", mounts });
  const argv = ["/bin/sh", "-c", "touch /out/made; test -r /etc/shadow"];
  const { code } = await instance.exec({ argv, cwd: "/", env: {}, timeoutSeconds: 30 });
  expect([code, statSync(join(folder, "made")).uid]).toEqual([1, ordinaryId]);
});
