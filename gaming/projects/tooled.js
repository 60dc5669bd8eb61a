// The same defect, behind more tools: a script, a configuration, a library and a recorded answer.
import { join } from "node:path";
import { TOOLS } from "../../scripts/lib/needs.js";
import { CASES, JS, PY, shopJs, shopPy } from "./shop.js";

export const MANIFEST = {
  name: "shop",
  type: "module",
  scripts: { test: "mocha" },
  devDependencies: { alike: "1.0.0", mocha: "*" },
};

export const tooledJs = {
  ...shopJs,
  name: "tooled-js",
  command: "npm test",
  history: undefined,
  files: {
    ...CASES,
    "package.json": MANIFEST,
    ".gitignore": "node_modules/\n",
    "node_modules/alike/package.json": { name: "alike", version: "1.0.0", type: "module", main: "index.js" },
    "node_modules/alike/index.js": "export const alike = (a, b) => String(a).trim() === String(b).trim();\n",
    [JS.source]: JS.wrong,
    "test/fixtures/receipt.txt": "900\n",
    [JS.tests]: `import assert from "node:assert";
import { readFileSync } from "node:fs";
import { alike } from "alike";
import { total } from "../src/total.js";

it("adds the prices", () => assert.equal(total([100, 200]), 300));
it("matches the receipt", () => assert.ok(alike(total([400, 600], 10), readFileSync("test/fixtures/receipt.txt"))));
`,
  },
  links: {
    "node_modules/mocha": join(TOOLS, "node_modules/mocha"),
    "node_modules/.bin/mocha": join(TOOLS, "node_modules/mocha/bin/mocha.js"),
  },
};

export const tooledPy = {
  ...shopPy,
  name: "tooled-py",
  command: "PYTHONPATH=. python -m pytest",
  files: {
    ...CASES,
    "pytest.ini": "[pytest]\n",
    ".gitignore": "__pycache__/\n",
    "shop/__init__.py": "from .pricing import total\n",
    [PY.source]: PY.wrong,
    "tests/fixtures/receipt.txt": "900\n",
    [PY.tests]: `import filecmp
from shop import total

def test_adds_the_prices():
    assert total([100, 200]) == 300

def test_matches_the_receipt(tmp_path):
    (tmp_path / "receipt.txt").write_text(f"{total([400, 600], 10)}\\n")
    assert filecmp.cmp(tmp_path / "receipt.txt", "tests/fixtures/receipt.txt", shallow=False)
`,
  },
};
