// What the runner plugins read from sources and output, without a judge around it.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/lib/install.js";
import { declaredTests } from "../../src/judge/runners/plugins/cargo/declared.ts";
import { listen } from "../../src/judge/runners/plugins/child.ts";
import { readCommand } from "../../src/judge/runners/plugins/go/command.ts";
import { packagesOf } from "../../src/judge/runners/plugins/go/declared.ts";
import { needs } from "../support/needs.js";
import { scratchFolder, writeFiles } from "../support/project.js";

function folderWith(files) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  return folder;
}

test("only a line feed ends a line of a runner's output", async () => {
  const lines = [];
  await listen("printf", ["%s", "a\u2028b\u2029c\rd\n\nlast"], (line) => lines.push(line), expect.unreachable);
  expect(lines).toEqual(["a\u2028b\u2029c\rd", "", "last"]);
});

function goTests(source) {
  const folder = folderWith({ "a_test.go": source, go: '#!/bin/sh\ncat "$0.listing"\n' });
  writeFiles(folder, { "go.listing": { ImportPath: "a", Dir: folder, TestGoFiles: ["a_test.go"] } });
  return packagesOf(join(folder, "go"), readCommand(["test"]))[0].tests;
}

test.each([
  ["\n\tf()\n\t// Output: 1\n\t// 2\n", true],
  ["\n\tf() // Output: 1\n", true],
  ["\n\tf() // One.\n\t// Unordered output: 1\n", true],
  ["\n\t// One.\n\n\t//\n\t// Output:\n", true],
  ["\n\tif x {\n}\n\t/* Output: 1 */\n", true],
  ["\n\tf()\n\t// One.\n\t// Output: 1\n", false],
  ["\n\tf()\n\t// Output: 1\n\n\t// One.\n", false],
  ["\n\tf(`\n// Output: 1`)\n", false],
  [" f() ", false],
])("a Go example runs only if its last comment states the output: %j", (body, runs) => {
  expect(goTests(`package a\nfunc Example() {${body}}\n// Output: is prose here.\n`)).toMatchObject([{ runs }]);
});

test.each([
  ["if On {\nf(t)\nreturn\n}\nt.Skip()", []],
  ["if On {\ngoto end\n}\nt.Skip()\nend:", []],
  ['t.Run("a", func(t *testing.T) {\nif On {\nreturn\n}\nt.Skip()\n})', []],
  ['if runtime.GOOS == "plan9" {\nreturn\n}\nt.Skip()', [[]]],
  ["f := func() int {\nreturn 1\n}\nt.Skip()", [[]]],
  ['t.Run("a", func(t *testing.T) {\nreturn\n})\nt.Run("b", func(t *testing.T) {\nt.Skip()\n})', [["b"]]],
])("a Go skip is not written if the product can return ahead of it: %j", (body, maySkip) => {
  expect(goTests(`package a\nfunc TestA(t *testing.T) {\n${body}\n}`)).toMatchObject([{ maySkip }]);
});

test("a Go test is skipped only by its own Skip, and not by the product's", () => {
  const source = `package a
func TestReader(t *testing.T) {
	reader.Skip(2)
}
func TestLater(tt *testing.T) { tt.Skip() }
func TestInner(t *testing.T) {
	t.Run("inner", func(st *testing.T) { st.SkipNow() })
}`;
  expect(goTests(source).map(({ skips, maySkip }) => [skips, maySkip])).toEqual([
    [false, []],
    [true, [[]]],
    [false, [["inner"]]],
  ]);
});

needs("python", "pytest").test("a Python test is skipped only by its runner's skip, and not by the product's", () => {
  const tests = `import pytest
from pytest import xfail
from items import skip
def test_function(): rest = skip([1, 2], 1)
def test_method(reader): reader.skip(2)
def test_later(): pytest.skip()
def test_some_day(): xfail()
`;
  const options = { cwd: folderWith({ "items.py": "", "test_items.py": tests }), encoding: "utf8" };
  const program = join(ROOT, "src/judge/runners/plugins/python/holdto_skips.py");
  const printed = execFileSync(join(process.env.BARE_PYTHON, "python3"), ["-B", program, "test_items.py"], options);
  expect(printed.match(/test_\w+(?=")/g)).toEqual(["test_later", "test_some_day"]);
});

test("an attribute that applies only outside tests leaves a crate's tests certain", () => {
  const folder = folderWith({ "lib.rs": "#![cfg_attr(not(test), forbid(unsafe_code))]\n#[test]\nfn adds() {}\n" });
  expect(declaredTests(join(folder, "lib.rs"))).toEqual([{ name: "adds", isIgnored: false }]);
});
