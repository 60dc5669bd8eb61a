// Files as people save them. The encodings of holdto.yaml and case files are in bad-input.test.js.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readContractFile } from "../../src/contract/file.ts";
import { mergeManifest } from "../../src/contract/manifests.ts";
import { filesOf } from "../../src/judge/calibrate/frozen-sources.ts";
import { reachOf } from "../../src/judge/calibrate/own-scripts.ts";
import { ignoredIn } from "../../src/judge/scope/ignoring.ts";
import { refuseGiveaways } from "../../src/runs/freeze/hidden.ts";
import { checkCommandsOf } from "../../src/runs/freeze/project-commands.ts";
import { memoryObjects } from "../../src/trees/objects.ts";
import { patched } from "../../src/trees/patch.ts";
import { snapshot } from "../../src/trees/snapshot.ts";
import { Trees } from "../../src/trees/trees.ts";
import { calibratedWith } from "../support/inventory.js";
import { project, scratchFolder, writeFiles } from "../support/project.js";

const crlf = (text) => text.replaceAll("\n", "\r\n");
const bom = (text) => `\ufeff${text}`;
const utf16 = (text) => Buffer.from(bom(crlf(text)), "utf16le");

/** npm, make, Cargo and git do not read UTF-16 either. */
const IN_UTF8 = Object.entries({ LF: (text) => text, CRLF: crlf, BOM: bom, "blank lines": (text) => `\n${text}\n\n` });
const ALL = [...IN_UTF8, ["UTF-16", utf16], ["no last line break", (text) => text.trimEnd()]];

async function stored(files) {
  const [folder, trees] = [scratchFolder(), new Trees(memoryObjects())];
  writeFiles(folder, files);
  return { folder, trees, tree: (await snapshot(folder, trees)).tree };
}

describe.each(IN_UTF8)("with %s", (_name, saved) => {
  test.each([
    ["package.json", '{\n"scripts": { "test": "node проверка.js" }\n}\n', "npm test"],
    ["Makefile", "test:\n\tnode проверка.js\n", "make test"],
    ["Makefile", "SCRIPT = проверка.js\ntest:\n\tnode $(SCRIPT)\n", "make test"],
  ])("%s gives its test command, and the script that it runs is frozen: %j", async (name, text, command) => {
    const { folder, trees, tree } = await stored({ [name]: saved(text), "проверка.js": "" });
    expect(checkCommandsOf(folder)).toEqual([command]);
    expect((await reachOf(command, "", await filesOf([tree], trees))).files).toContain("проверка.js");
  });

  test("pyproject.toml is protected key by key", async () => {
    const toml = (addopts, version) => `[tool.pytest]\naddopts = "${addopts}"\n[project]\nversion = "${version}"\n`;
    const keysLeftOut = async (after) => (await mergeManifest("pyproject.toml", saved(toml("", 1)), after, {})).keys;
    expect(await keysLeftOut(saved(toml("", 2)))).toEqual([]);
    expect(await keysLeftOut(toml("--co", 1))).toEqual(["tool.pytest"]);
  });

  test(".gitignore ignores", async () => {
    const { trees, tree } = await stored({ ".gitignore": saved("сборка\n*.log\n") });
    expect(await Promise.all(["сборка/a", "a.log", "a.js"].map(ignoredIn(tree, trees)))).toEqual([true, true, false]);
  });
});

test.each([
  ["goal: g\nbudget:\n\u00a0\u00a0maxAttempts: 3\n", "holdto.yaml:3: this is a no-break space"],
  ["```yaml\ngoal: g\n```\n", "holdto.yaml:1: this is a Markdown fence"],
])("a contract that was pasted from a page is refused with the cause: %j", async (text, message) => {
  const { folder } = await stored({ pasted: text, quoting: "goal: |\n  ```\n  \u00a0a\n  ```\n" });
  expect(() => readContractFile(join(folder, "pasted"), "holdto.yaml")).toThrow(message);
  expect(readContractFile(join(folder, "quoting"), "holdto.yaml").contract.goal).toBe("```\n\u00a0a\n```\n");
});

describe("a patch", () => {
  const ADDS = `diff --git a/run.sh b/run.sh
new file mode 100755
--- /dev/null
+++ b/run.sh
@@ -0,0 +1 @@
+echo привет
`;
  const CHANGES = "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n";

  async function applied(patch, files) {
    const { folder, trees, tree } = await stored(files);
    writeFiles(folder, { patch });
    const result = await patched(tree, join(folder, "patch"), { trees, scratch: folder });
    return { ...result, text: (path) => trees.textAt(result.tree, path) };
  }

  test.each(ALL)("with %s gives the same tree", async (_name, saved) => {
    const { tree } = await stored({ "a.txt": "one\n2\n" });
    expect((await applied(saved(CHANGES), { "a.txt": "one\ntwo\n" })).tree).toBe(tree);
    expect((await applied(saved(ADDS), {})).tree).toBe((await applied(ADDS, {})).tree);
    expect(await (await applied(saved(ADDS), {})).text("run.sh")).toBe("echo привет\n");
  });

  test("applies to a file with CRLF, as git wrote it and after PowerShell saved it", async () => {
    const files = { "a.txt": "one\r\ntwo\r\n" };
    const asWritten = CHANGES.replace(/(one|two|\+2)\n(?!@| one)/g, "$1\r\n");
    expect(await (await applied(asWritten, files)).text("a.txt")).toBe("one\r\n2\r\n");
    expect(await (await applied(utf16(CHANGES), files)).text("a.txt")).toMatch(/^one\r\n2\r?\n$/);
  });

  test("that does not apply is refused with git's reason", async () => {
    expect((await applied(utf16(CHANGES), { "a.txt": "other\n" })).why).toContain("patch failed: a.txt:1");
  });
});

test("a hidden file is given away by a copy with other line endings", async () => {
  const secret = "a hidden test\nof more than a few bytes\n";
  for (const [hidden, copy] of [
    [secret, crlf(secret)],
    [crlf(secret), secret],
  ]) {
    const { folder } = await stored({ "hidden/a.js": hidden, "work/b.js": copy });
    const draft = { checks: [], hiddenDir: { path: join(folder, "hidden"), where: "--hidden-dir" } };
    await expect(refuseGiveaways(draft, join(folder, "work"), false)).rejects.toThrow("a copy in the workspace, b.js");
  }
});

test("each report in a folder is on the roll, however it was saved", async () => {
  const xml = (name) => `<testsuite name="суммы">\n<testcase name="${name}"><failure/></testcase>\n</testsuite>\n`;
  const tap = (name) => `not ok 1 - ${name}\n1..1\n`;
  const p = project({
    "test/a.xml": utf16(`<?xml version="1.0" encoding="utf-16"?>\n${xml("一")}`),
    "test/b.xml": bom(crlf(xml("二"))),
    "test/c.tap": utf16(tap("三")),
    "test/d.tap": bom(crlf(tap("四"))),
  });
  const { failing } = await calibratedWith(p, { tests: "cp -R test out; false", report: "out" });
  expect(failing).toEqual(["суммы > 一", "суммы > 二", "TAP > 三", "TAP > 四"]);
});
