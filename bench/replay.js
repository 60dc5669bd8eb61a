// Puts COUNT hook calls through the built hook in one process, taking the INPUTs in turn.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [count, ...inputs] = process.argv.slice(2);
const { hook } = createRequire(import.meta.url)("../dist/hook.js");
const files = inputs.map((_, index) => join(process.env.HOME, `input-${index}`));
for (const [index, file] of files.entries()) writeFileSync(file, inputs[index]);

for (let n = 0; n < Number(count); n++) {
  // A file that is opened takes the lowest free descriptor, which is then stdin's.
  closeSync(0);
  if (openSync(files[n % files.length], "r") !== 0) throw new Error("stdin could not be replaced.");
  await hook(["claude"]);
  process.removeAllListeners("uncaughtException");
}
