import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { withLimits } from "../../src/sandbox/choose.ts";
import { ownCgroup } from "../../src/sandbox/limits/cgroup.ts";
import { CHECK, smallProject } from "../stress/support.js";
import { needs } from "../support/needs.js";
import { uniqueSleep, until } from "../support/project.js";

test.each([0, -1, 1.5, Number.NaN, 2 ** 40])("a cap of %d is refused", (memoryMb) => {
  expect(() => withLimits({ name: "none" }, { memoryMb })).toThrow(/--max-memory-mb is .* Give a whole number/);
});

const CAP = ["--max-processes", "60"];
const CROWD = `import threading, time
threading.stack_size(65536)
try:
    for _ in range(100): threading.Thread(target=time.sleep, args=(20,), daemon=True).start()
    time.sleep(20)
except RuntimeError: pass`;
const TOO_MANY = expect.stringMatching(/more than \d+ processes.*--max-processes/);

needs("bwrap", "python").describe("the cap on processes", () => {
  test("a check that hits a cap is unmet, though it would pass without the command that hit it", async () => {
    const p = smallProject({
      "crowd.py": CROWD,
      "answer.sh": "echo no",
      "cases.jsonl": ["a", "b"].map((arg) => JSON.stringify({ args: [arg], stdout: "yes" })).join("\n"),
      "holdto.yaml": `goal: Say yes
checks:
  - { name: say, program: sh answer.sh, passRate: 0.5, cases: cases.jsonl }`,
    });
    await p.start("--no-compare", ...CAP);
    const { checks } = await p.score({ "answer.sh": "test $1 = a || python3 crowd.py; echo yes" });
    expect(checks).toMatchObject([{ outcome: "unmet", reason: TOO_MANY }]);
  });

  test("a trial whose agent hits a cap is graded once, with that reason", async () => {
    const p = smallProject();
    const { trials } = await p.json("eval", "../quick", ...CAP, "--agent-cmd", `python3 -c '${CROWD}'`);
    expect(trials).toMatchObject([{ outcome: "unmet", reason: TOO_MANY }]);
    expect(trials[0].retries ?? 0).toBe(0);
  });

  test.skipIf(!ownCgroup())("an agent gets a cgroup, which goes when holdto is killed", async () => {
    const p = smallProject();
    const { child } = p.spawn(["run", "Say yes", ...CHECK, "--agent-cmd", uniqueSleep()]);
    const groups = () =>
      Object.values(ownCgroup()).flatMap((folder) =>
        readdirSync(folder).filter((name) => name.startsWith(`holdto-${child.pid}.`)),
      );
    await until(() => groups().length === 2);
    child.kill("SIGKILL");
    await until(() => groups().length === 0);
  });
});
