// The shells that start bubblewrap in a long job. conformance.js holds them to all that a direct start does.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { processTable } from "../../src/base/processes.ts";
import { DIRECT_STARTS } from "../../src/sandbox/bwrap/starter.ts";
import { needs } from "../support/needs.js";
import { processesNamed, project, uniqueSleep, until } from "../support/project.js";

needs("bwrap").describe("a long job", () => {
  test("that is killed takes its shells and its sandboxes with it", async () => {
    const sleep = uniqueSleep();
    const stages = Array.from({ length: DIRECT_STARTS }, (_, n) => ({
      name: `s${n}`,
      weight: 1 / DIRECT_STARTS,
      command: "test -e done",
    }));
    const p = project({
      "pack/pack.yaml": { key: "many", kind: "isolated", stages },
      "pack/instruction.md": "Wait.",
      "pack/workspace/file": "",
    });
    const { child, done } = p.spawn(["eval", "./pack", "--agent-cmd", sleep]);
    const commandOf = ({ pid }) => readFileSync(`/proc/${pid}/cmdline`, "utf8");
    await until(() => processesNamed(sleep).some((row) => commandOf(row).startsWith("sleep")));
    const [bwrap] = processesNamed(sleep).filter((row) => commandOf(row).includes("bwrap\0--args\0"));
    const shell = processTable().find(({ pid }) => pid === bwrap.parent);
    expect(shell.parent).toBe(child.pid);

    child.kill("SIGKILL");
    await done;
    await until(() => processesNamed(sleep).length === 0 && !processTable().some(({ group }) => group === shell.pid));
  });
});
