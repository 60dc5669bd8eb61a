import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { needs } from "../support/needs.js";
import { QUICK } from "../support/packs.js";
import { processesNamed, project, uniqueSleep, until } from "../support/project.js";

needs("bwrap").test("a job that is killed takes its sandboxes with it", async () => {
  const sleep = uniqueSleep();
  const { child, done } = project(QUICK).spawn(["eval", "./quick", "--agent-cmd", sleep]);
  const commands = () => processesNamed(sleep).map(({ pid }) => readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  await until(() => commands().some((command) => command.startsWith("sleep")));
  expect(commands()).toContainEqual(expect.stringContaining("bwrap"));

  child.kill("SIGKILL");
  await done;
  await until(() => processesNamed(sleep).length === 0);
});
