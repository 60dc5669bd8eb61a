// What makes the hook fast must not change its answers.
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CONFIG_PATTERNS, DEPENDENCY_PATTERNS, TEST_PATTERNS } from "../../src/contract/protected.ts";
import { standingIn } from "../../src/contract/scope.ts";
import { narrowedTo, prefilterOf } from "../../src/sessions/prefilter.ts";
import { agentSession, gate } from "../support/hooks.js";
import { project } from "../support/project.js";

test("a scope narrowed to a path gives it the standing that the whole scope does", () => {
  const patterns = { tests: TEST_PATTERNS, config: CONFIG_PATTERNS, dependencies: DEPENDENCY_PATTERNS };
  const scope = { edit: [], protect: [], checkFiles: [], testFiles: [], patterns };
  const [cues, whole] = [prefilterOf(scope), standingIn(scope)];
  const pattern = fc.constantFrom(...Object.values(patterns).flat());
  const agrees = (written, pick, filler, folder) => {
    const choose = (text) =>
      text.replace(/\{([^{}]*)\}/g, (_all, list) => list.split(",").at(pick % list.split(",").length));
    const name = choose(choose(written))
      .replace(/\[(.).*?\]/, "$1")
      .replaceAll("*", filler);
    const path = `${folder}${name.replace(/\/$/, "/file")}`;
    expect([standingIn(narrowedTo([path], scope, cues))(path), whole(path) === "open"]).toEqual([whole(path), false]);
  };
  const property = fc.property(pattern, fc.nat(), fc.constantFrom("", "x"), fc.constantFrom("", "a/"), agrees);
  fc.assert(property, { seed: 4, numRuns: 1000 });
  expect(narrowedTo(["src/total.ts"], scope, cues).patterns).toEqual({ tests: [], config: [], dependencies: [] });
});

test("bytecode that cannot be used is made again", async () => {
  const p = project(gate("no", { event: "PreCommandInvoke" }, "echo No.; exit 1"));
  const session = agentSession(p);
  await session.prompt("Begin");
  const folder = "../state/sessions/.bytecode";
  const kept = `${folder}/${readdirSync(p.path(folder))[0]}`;
  for (const damage of ["", "junk"]) {
    p.write({ [kept]: damage });
    expect((await session.shell("ls | wc")).refusal).toContain("No.");
    expect(p.read(kept).length).toBeGreaterThan(10_000);
  }
});
