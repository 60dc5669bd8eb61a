import { expect, test } from "vitest";
import { helpersImportedBy, relativeImports } from "../../src/judge/calibrate/product-files.ts";

test.each([
  ["a.js", '// import "./old.js";\nconst help = "run require(\'./old.js\')";\nimport "./b.js";', ["./b.js"]],
  ["a.js", 'await import(/* lazy */ "./b.js"); require(`./c.js`); require("./d" + e + "");', ["./b.js", "./c.js"]],
  ["a.mjs", 'export * from "./b.js"; export { c } from ".."; import "lodash";', ["./b.js", ".."]],
  ["a.ts", 'import b = require("./b"); @sealed class A { c = <B>b; }', ["./b"]],
  ["a.js", '// @flow\nimport b from "./b"; // import "./old"\nconst a = (c: ?string) => <p />;', ["./b"]],
  ["a.cjs", 'if (done) return;\nrequire("./b"); // require("./old")', ["./b"]],
  ["broken.js", 'import "./b.js";\nfunction (', ["./b.js"]],
  ["a.sh", "node -e 'require(\"./b.js\")'", ["./b.js"]],
])("the imports of %s are found: %j", async (path, text, paths) => {
  expect(new Set(await relativeImports(path, text))).toEqual(new Set(paths));
});

test.each([
  ["check.py", "import a, b.c as d; from .e import f\nfrom . import g\nfrom h import *", ["a", "b", "e", "g", "h"]],
  ["check.py", '"""\nimport a\n"""\nif b: import c', ["c"]],
  ["check.py", "\ufeffimport a\r\nimport b\r\ndef broken(:\n    import c", ["a", "b", "c"]],
  ["check.sh", "python3 - <<END\nimport a\nEND", ["a"]],
])("the Python helpers of %s are found: %j", async (path, text, modules) => {
  expect(await helpersImportedBy(path, text)).toEqual(modules.map((name) => `${name}.py`));
});
