import { join } from "node:path";
import { expect, test } from "vitest";
import { coversFor } from "../../src/agents/sandbox/covers.ts";
import { Cleanup } from "../../src/base/concurrency.ts";
import { scratchFolder, writeFiles } from "../support/project.js";

test("a file in the place of a client's folder is covered", async () => {
  const workspace = scratchFolder();
  writeFiles(workspace, { ".codex": "" });
  await using cleanup = new Cleanup();
  const mounts = coversFor({ workspace, start: "", kept: [], replaced: [], sandbox: {} }, scratchFolder(), cleanup);
  expect(mounts.map(({ target }) => target)).toContain(join(workspace, ".codex"));
});
