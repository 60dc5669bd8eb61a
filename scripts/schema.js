// Writes holdto.schema.json from the contract's schema. A test fails when the two differ.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./lib/install.js";

const entryPoints = [join(ROOT, "src/contract/schema.ts")];
const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", platform: "node", write: false });
const { contractJsonSchema } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
writeFileSync(join(ROOT, "holdto.schema.json"), `${JSON.stringify(contractJsonSchema(), null, 2)}\n`);
