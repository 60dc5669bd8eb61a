// Mocha takes one reporter only, so roll call listens to its runner instead.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import type { TestStatus } from "./events.ts";
import { brief, currentLog, hideFromChildren, type Log, startRunner } from "./log.ts";

type Test = { type?: string; file?: string; titlePath(): string[]; fullTitle(): string; isPending(): boolean };
type Suite = { suites: Suite[]; tests: Test[]; bail(on: boolean): void };
type Pool = { run(file: string, options: unknown): Promise<unknown> };
type Runner = {
  suite: Suite;
  _grep?: RegExp;
  _invert?: boolean;
  _createFileRunner?(pool: Pool, options: unknown): unknown;
  emit(event: string, test: Test, error?: Error): boolean;
};
type Mocha = {
  files: string[];
  suite: Suite;
  options: { bail?: boolean; file?: string[]; ui?: string };
  ui(name?: string): void;
  loadFilesAsync(...args: unknown[]): Promise<void>;
  run(done?: (failures: number) => void): unknown;
};
type Library = { prototype: Mocha; Runner: { prototype: Runner } };
type Helpers = { handleRequires(modules?: string[], ...rest: unknown[]): unknown };

const DECLARES_TESTS = /(^|[^.\w])x?(it|test|specify|describe|suite|context)\s*[.(]|["']mocha["']/;
const OUTCOMES: Record<string, TestStatus> = { pass: "pass", fail: "fail", pending: "skip" };

const sourceOf = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");
const suitesIn = (suite: Suite): Suite[] => [suite, ...suite.suites.flatMap(suitesIn)];
const testsIn = (suite: Suite): Test[] => suitesIn(suite).flatMap(({ tests }) => tests);

/** Not before Mocha is known to run here: given flags for Node, it only starts a second process that does. */
function runnerLog(): Log {
  const log = currentLog() ?? (startRunner("mocha") as Log);
  hideFromChildren();
  return log;
}

function reportSupport(modules: (string | undefined)[]): void {
  const log = runnerLog();
  const local = createRequire(resolve("index.js"));
  for (const name of modules) {
    try {
      if (name) log({ event: "support", file: local.resolve(resolve(name)) });
    } catch {
      // It is a package, and frozen with the other dependencies.
    }
  }
}

/** One run of one Mocha. Those that tests make for themselves are not watched. */
class Watch {
  readonly #log = runnerLog();
  readonly #loadErrors = new Set<unknown>();
  #declared: Test[] = [];
  #problem: string | undefined;
  readonly mocha: Mocha;

  constructor(mocha: Mocha) {
    this.mocha = mocha;
    const { file: setUp = [], ui } = mocha.options;
    reportSupport([...setUp, ui]);
    for (const file of mocha.files.map((path) => resolve(path))) {
      const script = !DECLARES_TESTS.test(sourceOf(file));
      this.#log({ event: "file", file, status: "started", script });
      if (script) this.#log({ event: "product", file });
    }
  }

  async #watchFile<T>(path: string, work: Promise<T>): Promise<T> {
    const file = resolve(path);
    try {
      const result = await work;
      this.#log({ event: "file", file, status: "done" });
      return result;
    } catch (error) {
      this.#loadErrors.add(error);
      this.#log({ event: "file", file, status: "broken", message: brief((error as Error)?.message ?? error) });
      throw error;
    }
  }

  /** Mocha gives up at the first file that does not load. This goes on to the others, and gives how many failed. */
  async loadEach(load: () => Promise<void>): Promise<number> {
    const { mocha } = this;
    const { files } = mocha;
    for (const file of files) {
      const lists = Object.values(mocha.suite).filter((value) => Array.isArray(value));
      const lengths = lists.map(({ length }) => length);
      mocha.files = [file];
      await this.#watchFile(file, load()).catch((error) => {
        console.error(`\n Exception while loading ${file}:`, error);
        for (const [index, list] of lists.entries()) list.length = lengths[index] as number;
        // A `describe` that threw is still open, and would take in the next file's tests.
        mocha.ui(mocha.options.ui);
      });
    }
    mocha.files = files;
    return this.#loadErrors.size;
  }

  beforeRun(): void {
    this.mocha.options.bail = false;
    // An `only` that no test file holds is the product's, and the tests that it pushes aside are still expected.
    if (!this.mocha.files.some((file) => /\.only\b/.test(sourceOf(file)))) this.#declared = testsIn(this.mocha.suite);
  }

  #report(test: Test, status: TestStatus, message?: string): void {
    this.#log({ event: "test", file: resolve(test.file ?? ""), names: test.titlePath(), status, message });
  }

  #start(runner: Runner): void {
    for (const suite of suitesIn(runner.suite)) suite.bail(false);
    for (const test of new Set([...this.#declared, ...testsIn(runner.suite)])) {
      const matches = !runner._grep || test.fullTitle().search(runner._grep) >= 0;
      if (matches !== Boolean(runner._invert)) this.#report(test, test.isPending() ? "expected skip" : "expected");
    }
    const inWorkers = runner._createFileRunner?.bind(runner);
    if (!inWorkers) return;
    runner._createFileRunner = (pool, options) => {
      const run = pool.run.bind(pool);
      pool.run = (file, given) => this.#watchFile(file, run(file, given));
      return inWorkers(pool, options);
    };
  }

  hear(runner: Runner, event: string, test: Test, error?: Error): void {
    const status = OUTCOMES[event];
    const message = brief(error?.message);
    if (event === "start") this.#start(runner);
    else if (event === "end") this.#log({ event: "end", problem: this.#problem });
    else if (status && test.type === "test") this.#report(test, status, message);
    else if (event !== "fail" || this.#loadErrors.has(error)) return;
    else if (test.file) this.#log({ event: "file", file: resolve(test.file), status: "broken", message });
    else this.#problem ??= `an error outside the tests: ${message}`;
  }
}

/** `folder` is that of the Mocha package whose command line is about to start. */
export function joinMocha(folder: string): void {
  const part = (name: string): unknown =>
    require([".cjs", ".js"].map((end) => join(folder, "lib", name + end)).find(existsSync) ?? "");
  if (!existsSync(join(folder, "lib/cli"))) return;
  const { prototype: mocha, Runner } = part("mocha") as Library;
  const helpers = part("cli/run-helpers") as Helpers;
  const [{ loadFilesAsync, run }, { emit }, { handleRequires }] = [mocha, Runner.prototype, helpers];
  let watch: Watch | undefined;
  let watched: Runner | undefined;
  let unloaded = 0;

  helpers.handleRequires = (modules, ...rest) => {
    reportSupport(modules ?? []);
    return handleRequires(modules, ...rest);
  };
  mocha.loadFilesAsync = async function (...args) {
    const load = (): Promise<void> => loadFilesAsync.apply(this, args);
    if (watch) return load();
    watch = new Watch(this);
    unloaded = await watch.loadEach(load);
  };
  mocha.run = function (done) {
    watch ??= new Watch(this);
    if (watch.mocha !== this) return run.call(this, done);
    watch.beforeRun();
    return run.call(this, (failures) => done?.(failures + unloaded));
  };
  Runner.prototype.emit = function (...args) {
    // A runner's `suite` is the root only until it starts.
    if (this.suite === watch?.mocha.suite) watched ??= this;
    if (this === watched) watch?.hear(this, ...args);
    return emit.apply(this, args);
  };
}
