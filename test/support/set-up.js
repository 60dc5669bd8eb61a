// What all test files share, made once.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { barePython } from "../../scripts/lib/bare-python.js";
import { ROOT } from "../../scripts/lib/install.js";
import { missing } from "../../scripts/lib/needs.js";

export default function setUp() {
  // Each test has a store of its own, in which holdto would find no bytecode.
  mkdirSync(join(ROOT, "dist/bytecode"), { recursive: true });
  // Found once, for all the files.
  if (process.env.CI === "true") missing();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "python-")));
  if (missing(["python", "pytest"]).length === 0) process.env.BARE_PYTHON = barePython(folder);
  return () => rmSync(folder, { recursive: true });
}
