// Loaded into every Node process of a tests check. It knows a test runner by its script, and gives it our reporter.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";
import { INVENTORY_VARIABLE } from "./events.ts";
import { hideFromChildren, startRunner } from "./log.ts";
import { joinMocha } from "./mocha.ts";
import { joinNodeTest } from "./node-test.ts";

/** Takes a flag out of the arguments, with its value if it has one. */
function dropFlag(name: string, value: RegExp): void {
  const { argv } = process;
  const at = argv.findIndex((arg) => arg === name || arg.startsWith(`${name}=`));
  if (at >= 2) argv.splice(at, argv[at] === name && value.test(argv[at + 1] ?? "") ? 2 : 1);
}

/** Last, so that a flag which takes a list does not swallow a file name, but before any "--". */
function addFlags(...flags: string[]): void {
  const end = process.argv.indexOf("--", 2);
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
}

function addReporter(runner: string, flag: string, reporter: string): void {
  const hasOwn = process.argv.some((arg) => arg.startsWith(flag));
  startRunner(runner);
  hideFromChildren();
  dropFlag("--bail", /^\d+$/);
  addFlags("--bail=0", ...(hasOwn ? [] : [`${flag}=default`]), `${flag}=${join(import.meta.dirname, reporter)}`);
}

/** Yarn puts a `node` of its own first on the PATH of a script, where it would get round the shim. */
function keepShimFirst(): void {
  type Spawner = { spawn(options: { envPairs?: string[] }): unknown };
  const children = require("node:child_process").ChildProcess.prototype as Spawner;
  const { spawn } = children;
  const shims = join(import.meta.dirname, "bin");
  children.spawn = function (options) {
    options.envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${shims}:`));
    return spawn.call(this, options);
  };
}

function mainScript(): string {
  try {
    return realpathSync(process.argv[1] ?? "");
  } catch {
    return "";
  }
}

if (isMainThread && process.env[INVENTORY_VARIABLE]) {
  const script = mainScript();
  const runsNoTests = /^(list|bench|init|-v|--version|-h|--help|--listTests|--showConfig|--clearCache)$/.test(
    process.argv[2] ?? "",
  );
  const mocha = /^(.*\/mocha[^/]*)\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/.exec(script)?.[1];
  if (mocha) joinMocha(mocha);
  else if (/\/vitest\/vitest\.mjs$/.test(script)) {
    if (!runsNoTests) addReporter("vitest", "--reporter", "vitest-reporter.mjs");
  } else if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(script)) {
    if (!runsNoTests) addReporter("jest", "--reporters", "jest-reporter.mjs");
  } else if (/\/yarn[^/]*(\/lib\/cli\.js)?$/.test(script)) keepShimFirst();
  else joinNodeTest(script);
}
