import { mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { tempFolder } from "../../base/folders.ts";
import { shellQuote } from "../../base/text.ts";
import type { Observation } from "../checks/observation.ts";
import { KEEP_GOING_VARIABLE, KIT_VARIABLE, NODE_FLAGS_VARIABLE, ROLL_VARIABLE } from "../runners/plugins/events.ts";
import { endingOf, HOLDTO_MOUNTS, type Site } from "../site.ts";
import { compilerShims } from "../toolchains.ts";
import { openKeyPipe } from "./keys.ts";
import { readLogs } from "./logs.ts";
import { type Tally, tally } from "./tally.ts";

export type RollCall = Observation &
  Tally & {
    /** Why the runners' reports cannot be trusted. */
    damage?: string;
  };

export const LOGS = `${HOLDTO_MOUNTS}/roll`;

/** Takes the command, then the sandbox's copies of the virtualenvs, and installs holdto's Python plugin in each first. */
const IN_VIRTUALENVS = `
line=$1
shift
for virtualenv; do
  for packages in "$virtualenv"/lib/*/site-packages; do cp "$${KIT_VARIABLE}/python/holdto.pth" "$packages/" 2>/dev/null; done
done
exec /bin/sh -c "$line" sh`;

/** The variables that make each known runner report to `logs`, however deep in scripts it is started. */
function rollEnvironment(env: Readonly<Record<string, string>>, kit: string, logs: string): Record<string, string> {
  const nodeFlags = [
    `--require ${JSON.stringify(join(kit, "preload.cjs"))}`,
    `--test-reporter=${pathToFileURL(join(kit, "node-reporter.mjs"))} --test-reporter-destination=stderr`,
    "--test-reporter=spec --test-reporter-destination=stdout",
  ].join(" ");
  const before = (name: string, value: string, separator: string): Record<string, string> => ({
    [name]: [value, env[name]].filter(Boolean).join(separator),
  });
  return {
    [ROLL_VARIABLE]: logs,
    [KIT_VARIABLE]: kit,
    [NODE_FLAGS_VARIABLE]: nodeFlags,
    ...before("PATH", join(kit, "bin"), delimiter),
    ...before("NODE_OPTIONS", nodeFlags, " "),
    ...before("PYTHONPATH", join(kit, "python"), delimiter),
    // For `PYTHONPATH=. /usr/bin/pytest`, which gets past both the variable and the shim.
    ...before("PYTEST_ADDOPTS", `--junitxml=${shellQuote(join(logs, "holdto-fallback.xml"))}`, " "),
  };
}

/** Runs a command, and collects the result of every test that a known runner runs under it. */
export async function takeRoll(
  line: string,
  site: Site,
  { timeoutSeconds, keepGoing }: { timeoutSeconds: number; keepGoing: boolean },
): Promise<RollCall> {
  using folder = tempFolder(site.lab.scratch);
  const logs = join(folder.path, "logs");
  mkdirSync(logs);
  using pipe = openKeyPipe(logs);
  await using room = await site.open([{ mode: "write", source: logs, target: LOGS }]);
  const shims = compilerShims(site.compilers, room);
  const virtualenvs = site.virtualenvs.map((path) => join(room.root, path));
  const exit = await room.run(virtualenvs.length > 0 ? IN_VIRTUALENVS : line, {
    timeoutSeconds,
    args: virtualenvs.length > 0 ? [line, ...virtualenvs] : [],
    env: (env) => ({
      ...shims(env),
      ...rollEnvironment({ ...env, ...shims(env) }, room.kit, room.path(LOGS)),
      ...(keepGoing && { [KEEP_GOING_VARIABLE]: "1" }),
    }),
  });
  const { events, damage } = await readLogs(logs, room.root, pipe.keys());
  const tallied = tally(events, room.root);
  // A test file is frozen by being on the roll, whatever its name.
  const isWork = (file: string): boolean =>
    !site.isFrozen(file) && (!tallied.items.has(file) || tallied.productFiles.has(file));
  return {
    ...tallied,
    meddling: tallied.meddling.filter(({ file }) => file === undefined || isWork(file)),
    damage,
    code: exit.code,
    ending: endingOf(exit, timeoutSeconds),
    output: exit.stdout,
  };
}
