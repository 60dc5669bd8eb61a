import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { brief, currentLog, hideFromChildren, startRunner } from "./log.ts";

type TestData = {
  name: string;
  nesting: number;
  file?: string;
  skip?: unknown;
  todo?: unknown;
  details?: { type?: string; error?: { failureType?: string; message?: string; cause?: { message?: string } } };
};

// A script that reaches node:test through another file is not known to be a runner until now.
const log = currentLog() ?? startRunner("node:test");
if (!process.execArgv.includes("--test")) hideFromChildren();

export default async function* report(events: AsyncIterable<{ type: string; data: TestData }>): AsyncGenerator<string> {
  const open: string[] = [];
  for await (const { type, data } of events) {
    if (type === "test:start") open.splice(data.nesting, open.length, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    // Where `test` was called, which gives away product code that declares tests in the real ones' names.
    const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : (data.file ?? process.argv[1] ?? "");
    const error = data.details?.error;
    const message = brief(error?.cause?.message ?? error?.message);
    const skipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
    const names = [...open.slice(0, data.nesting), data.name];
    const isWholeFile = data.nesting === 0 && resolve(data.name) === file;
    if (isWholeFile || (data.details?.type === "suite" && !skipped)) {
      const failsByItself = type === "test:fail" && error?.failureType !== "subtestsFailed";
      if (failsByItself) log?.({ event: "file", file, status: "broken", message });
    } else
      log?.({ event: "test", file, names, status: skipped ? "skip" : type === "test:pass" ? "pass" : "fail", message });
  }
  log?.({ event: "end" });
}
