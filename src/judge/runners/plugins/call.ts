// Calls one function for one case: arguments on stdin, the answer on descriptor 3. It never knows what is expected.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const member = (owner: unknown, name: string): unknown => (owner as Record<string, unknown> | undefined)?.[name];

function plainData(_key: string, value: unknown): unknown {
  const lossy = typeof value === "number" ? !Number.isFinite(value) : value instanceof Map || value instanceof Set;
  if (lossy || typeof value === "function") throw new Error(`the result holds ${String(value)}, which JSON cannot`);
  return value;
}

async function answer(file: string, path: string): Promise<string> {
  const args: unknown[] = JSON.parse(readFileSync(0, "utf8"));
  const module: unknown = await import(pathToFileURL(resolve(file)).href);
  const names = path.split(".");
  const name = names.pop() as string;
  // A CommonJS module's exports are not always visible by name.
  const owner = [module, member(module, "default")]
    .map((root) => names.reduce(member, root))
    .find((candidate) => typeof member(candidate, name) === "function");
  if (!owner) return JSON.stringify({ failure: `${file} exports no function ${path}` });
  const returns: unknown = await Reflect.apply(member(owner, name) as () => unknown, owner, args);
  return JSON.stringify(returns === undefined ? { failure: "returned undefined" } : { returns }, plainData);
}

answer(process.argv[2] ?? "", process.argv[3] ?? "")
  .catch((error: unknown) => JSON.stringify({ failure: `threw ${String(error)}` }))
  .then((json) => {
    writeFileSync(3, json);
    process.exit(0);
  });
