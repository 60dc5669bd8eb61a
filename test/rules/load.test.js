import { chmodSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { pinRules } from "../../src/rules/pin.ts";
import { context, gate, has } from "../support/hooks.js";
import { project, scratchFolder, writeFiles } from "../support/project.js";

const STOP = { event: "Stop" };
const GOOD = gate("good", STOP, "true");
const ON = "on: [{ event: Stop }]\n";
const CHECKS = "checks: [{ script: ./check.sh }]\n";
const BOMB = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 1)}]\n`).join("");
const bad = (text) => ({ ...gate("bad", STOP, "true"), ".holdto/gate/bad/gate.yaml": text });

async function load(files, prepare) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  prepare?.(folder);
  const rules = await pinRules(folder, scratchFolder());
  return { ...rules, names: [...rules.contexts, ...rules.gates].map(({ name }) => name) };
}

test("no rules is valid, and other files and unknown keys are passed over", async () => {
  expect(await load({})).toMatchObject({ names: [], problems: [] });
  const others = { ".holdto/README.md": "", ".holdto/_lib/x.sh": "", ".holdto/gate/good/tests/case.yaml": "{" };
  for (const path of ["gate/good/data.yaml", "gate/good/cases/a/gate.yaml", "gate/_lib/a.yaml", "tests/a/gate.yaml"]) {
    others[`.holdto/${path}`] = "{";
  }
  const rules = await load({ ...gate("good", STOP, "true", { description: "Mine" }), ...others });
  expect(rules).toMatchObject({ names: ["good"], problems: [], refusalCap: 8 });
});

test("both folders are read, and of two rules with one name the user is told which holds", async () => {
  const moved = Object.entries({ ...GOOD, ...gate("old", STOP, "true") }).map(([path, content]) => [
    path.replace(".holdto", ".sloprail"),
    content,
  ]);
  expect(await load({ ...GOOD, ...Object.fromEntries(moved) })).toMatchObject({
    gates: [{ home: ".holdto" }, { home: ".sloprail" }],
    problems: [has(".holdto/gate/good/gate.yaml has the same name")],
  });
});

test.each([
  ["bad YAML", bad("on: [\n"), "gate.yaml:2:1"],
  ["a Markdown fence", bad(`\`\`\`yaml\n${ON}${CHECKS}\`\`\``), "1:1: this is a Markdown fence"],
  ["a no-break space", bad(ON + CHECKS.replace(" ", "\u00a0")), "2:8: this is a no-break space"],
  ["a no-break indent", bad(`on:\n- event: Stop\n\u00a0 match: false\n${CHECKS}`), "3:1: this is a no-break space"],
  ["no triggers", bad(CHECKS), "on is missing"],
  ["nothing to check", bad(ON), "needs require or checks"],
  ["an unknown event", bad(`on: [{ event: PreFileWrit }]\n${CHECKS}`), 'Did you mean "PreFileWrite"'],
  ["a gate on a past event", bad(`on: [{ event: PostFileWrite }]\n${CHECKS}`), "a gate cannot refuse PostFileWrite"],
  ["a context on Stop", context("bad", STOP), "cannot listen to Stop"],
  ["a context with checks", context("bad", { event: "PreToolUse" }, { checks: [] }), "can only track"],
  ["a pin outside", context("bad", { event: "PreToolUse" }, { pin: ["../x"] }), "inside the workspace"],
  ["an undeclared context", bad(`${ON}require: [{ context: nope }]`), 'no context "nope"'],
  ["shell syntax", bad(`${ON}checks: [{ script: a | b }]`), "Put shell syntax in the script"],
  [
    "a match that YAML takes for a tag",
    bad(`on:\n- event: Stop\n  match: !context.a.active\n${CHECKS}`),
    "needs quotes",
  ],
  ["curly quotes", gate("bad", { event: "PreToolUse", match: "event.tool == “Bash”" }, ""), "a curly quote"],
  ["a key twice", bad(ON + CHECKS + ON), "3:1: Map keys must be unique"],
  ["two documents", bad(`${ON}---\n${CHECKS}`), "Remove the --- line"],
  ["deep lists", bad(`${ON}checks: ${"[".repeat(400_000)}`), "nested more than 100 deep"],
  ["an alias of itself", bad(`on: &a [*a]\n${CHECKS}`), "an alias of itself"],
  ["an alias bomb", bad(ON + CHECKS + BOMB), "aliases stand for too much"],
  ["too many entries", bad(`on: [${"1, ".repeat(1001)}]\n${CHECKS}`), "more than 1000 entries"],
  ["too much text", bad(`${ON + CHECKS}#${"x".repeat(2 ** 20)}`), "limit of 1 MB"],
  ["a misplaced file", { ".holdto/gates/bad/gate.yml": ON }, "Move it to .holdto/gate/bad/gate.yaml"],
  ["a file of another name", { ".holdto/gate/bad/rule.yaml": ON }, "Move it to .holdto/gate/bad/gate.yaml"],
  ["an editor's suffix", { ".holdto/gate/bad/Gate.yaml.txt": ON }, "Move it to .holdto/gate/bad/gate.yaml"],
  ["a folder too few", { ".holdto/bad/context.yaml": ON }, "Move it to .holdto/context/bad/context.yaml"],
  ["a folder too many", { ".holdto/gate/team/bad/gate.yaml": ON }, "Move it to .holdto/gate/bad/gate.yaml"],
  ["a skill", bad(`${ON}require: [{ skill: review }]`), "does not support skills"],
  ["a citation", bad(`${ON}require: [{ citation: {} }]`), "does not support citations"],
  ["a judge", bad(`${ON}checks: [{ judge: ask.md }]`), "does not support model judges"],
  ["tags", context("bad", { event: "PostTagWrite" }), "does not support tags"],
  ["markers", gate("bad", { event: "PreFileWrite", match: "len(event.newMarkers) > 0" }, ""), "support markers"],
  ["a file-guard", { ".sloprail/file-guard/bad/file-guard.yaml": "match: src/**" }, "does not support file-guards"],
])("a rule with %s is reported by name, and the others load", async (_name, files, message) => {
  const { names, problems } = await load({ ...GOOD, ...files });
  expect([names, problems]).toEqual([["good"], [has(message)]]);
  expect(problems[0]).toContain('"bad" is not enforced');
});

test("structure and plugins are reported", async () => {
  const settings = { enabledPlugins: { "sloprail@market": true, "other@market": true } };
  const files = { ".sloprail/file-guard/structure.yaml": "allow: []", ".claude/settings.json": settings };
  expect((await load(files)).problems).toEqual([has("does not support structure"), has('plugin "sloprail@market"')]);
});

test("all of a rule's faults are reported at once", async () => {
  expect((await load(bad("on: [{ event: A }, { event: B }]\nchecks: [{}]"))).problems).toHaveLength(3);
});

test.each([
  ["plain", '  match: event.path == "a" and event.pth == "b"', "3:38"],
  ["quoted", "  match: 'event.path == ''a'' and event.pth == ''b'''", "3:41"],
  ["folded", '  match: >-\n    event.path == "a"\n    and event.pth == "b"', "5:15"],
])("a fault in a %s match has its line, its column and a pointer", async (_name, match, place) => {
  const [problem] = (await load(bad(`on:\n- event: PreFileWrite\n${match}\n${CHECKS}`))).problems;
  const [head, line, pointer] = problem.split("\n");
  expect([head, line.slice(pointer.indexOf("^"))]).toEqual([has(`gate.yaml:${place}:`), expect.stringMatching(/^pth/)]);
});

test.each([
  ["is missing", bad(`${ON}checks: [{ script: ./gone.sh }]`), "does not exist"],
  ["has CRLF", { ...bad(ON + CHECKS), ".holdto/gate/bad/check.sh": "#!/bin/sh\r\n" }, "Windows line endings"],
  ["reads markers", gate("bad", STOP, "jq .event.newMarkers"), "does not support markers"],
  ["cites", gate("bad", STOP, "sr-session trajectory cite x"), "does not support citations"],
])("a rule whose script %s loads with a warning", async (_name, files, message) => {
  expect(await load(files)).toMatchObject({ names: ["bad"], problems: [has(message)] });
});

test("slips in a key, a context's name or a script's mode are warned of", async () => {
  const files = {
    ...context("goal", { event: "PreToolUse", mach: "true" }),
    ...gate("good", { event: "Stop", match: "context.gaol.active" }, "true"),
  };
  const { problems } = await load(files, (folder) => chmodSync(`${folder}/.holdto/gate/good/check.sh`, 0o644));
  expect(problems).toEqual([has('Did you mean "match"'), has('no context "gaol"'), has("chmod +x")]);
});

test("config.yaml switches rules off and on, and sets the cap", async () => {
  const shippedOff = (name) => gate(name, STOP, "true", { enabled: false });
  const config = { disabled: ["gate/good"], enabled: ["gate/wanted"], stop_hook_block_cap: 0 };
  const rules = await load({ ...GOOD, ...shippedOff("wanted"), ...shippedOff("off"), ".holdto/config.yaml": config });
  expect(rules).toMatchObject({ names: ["wanted"], refusalCap: 0, problems: [] });
});

test.each(["disabled: [", "[]", "disabled: gate/good", "disabled: [good]", "stop_hook_block_cap: -1", "\0"])(
  "a config.yaml of %j is reported, and switches nothing off",
  async (text) => {
    const rules = await load({ ...GOOD, ".holdto/config.yaml": text });
    expect(rules).toMatchObject({ names: ["good"], refusalCap: 8, problems: [has(".holdto/config.yaml:")] });
  },
);

test("a config.yml is reported", async () => {
  expect((await load({ ".holdto/config.yml": "enabled: []" })).problems).toEqual([has("Name it config.yaml")]);
});

test("a gate that requires a broken context is reported, instead of refusing for ever", async () => {
  const rules = await load({ ...context("broken", STOP), ...bad(`${ON}require: [{ context: broken }]`) });
  expect(rules).toMatchObject({ names: [], problems: [has("never active"), has("cannot listen to Stop")] });
});

test.each([
  ["a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a rule saved with %s is the same rule", async (_name, saved) => {
  const text = `on:\n- event: PreFileWrite\n  match: >-\n    event.path == "é"\n    or false\n${CHECKS}`;
  const { gates } = await load(bad(text));
  expect([gates.length, (await load(bad(saved(text)))).gates]).toEqual([1, gates]);
});

test("`rules check` lists the rules, and exits 1 on any problem", async () => {
  const p = project({ ...GOOD, "src/a": "" });
  expect(await p.holdto("rules", "check", { cwd: "src" })).toMatchObject({
    code: 0,
    stdout: has('gate "good", on Stop'),
  });
  p.write(bad(ON));
  expect(await p.holdto("rules", "check", "--json")).toMatchObject({
    code: 1,
    json: { ok: false, rules: [{ nature: "gate", name: "good", on: ["Stop"] }], problems: [has('gate "bad"')] },
  });
  expect(p.has("../state")).toBe(false);
});

test("`rules check` and `rules try` say that a subfolder's rules are not read", async () => {
  const p = project({ "app/.holdto/gate/a/gate.yaml": ON + CHECKS, "app/src/a": "" });
  const problems = [has("app/.holdto is not enforced")];
  expect(await p.holdto("rules", "check", "--json", { cwd: "app" })).toMatchObject({ code: 1, json: { problems } });
  expect((await p.holdto("rules", "try", "--stop", "--json", { cwd: "app/src" })).json.problems).toEqual(problems);
});

test.each(["utf8", "utf16le"])("a script in %s with a BOM is told apart from one with no #! line", async (encoding) => {
  const script = ".holdto/gate/good/check.sh";
  const resave = (folder) => writeFiles(folder, { [script]: Buffer.from("\ufeff#!/bin/sh\n", encoding) });
  expect((await load(GOOD, resave)).problems).toEqual([has("byte order mark")]);
});

test("data past the limit is left out, and the rules still load", async () => {
  const data = ".holdto/gate/good/data";
  const rules = await load({ ...GOOD, [data]: "" }, (folder) => truncateSync(`${folder}/${data}`, 65 * 2 ** 20));
  expect(rules).toMatchObject({ names: ["good"], problems: [has("more than 64 MB")] });
});

test("files past the limit on their number are reported, and the rules still load", async () => {
  const data = Array.from({ length: 5000 }, (_, n) => [`.holdto/gate/good/data/${n}`, ""]);
  const rules = await load({ ...GOOD, ...Object.fromEntries(data) });
  expect(rules).toMatchObject({ names: ["good"], problems: [has("more than 5000 files")] });
});
