import { brief, currentLog } from "./log.ts";

type Task = {
  type: string;
  name: string;
  mode: string;
  tasks?: Task[];
  result?: { state: string; errors?: { message?: string }[] };
};
type FileTask = Task & { filepath: string; projectName?: string };
type Config = { setupFiles?: string[]; globalSetup?: string | string[] };
type Vitest = { config: Config; projects?: { config: Config }[] };

const log = currentLog();

function reportTasks(task: Task, file: string, names: string[]): void {
  const message = brief(task.result?.errors?.[0]?.message);
  if (task.tasks) {
    if (message !== undefined) log?.({ event: "file", file, status: "broken", message });
    for (const inner of task.tasks) reportTasks(inner, file, [...names, inner.name]);
    return;
  }
  const state = task.result?.state ?? task.mode;
  // When a hook fails, the tests that it guards are marked as skipped, though nothing chose to skip them.
  const skipped = task.mode === "skip" || task.mode === "todo" || (state === "skip" && task.mode !== "run");
  log?.({ event: "test", file, names, status: state === "pass" ? "pass" : skipped ? "skip" : "fail", message });
}

export default class InventoryReporter {
  readonly #reported = new Set<string>();
  #ended = false;

  onInit({ config, projects = [] }: Vitest): void {
    for (const { setupFiles = [], globalSetup = [] } of [config, ...projects.map((project) => project.config)]) {
      for (const file of setupFiles.concat(globalSetup)) log?.({ event: "support", file });
    }
  }

  onTestRunStart(specifications: readonly { moduleId: string }[]): void {
    for (const { moduleId } of specifications) log?.({ event: "file", file: moduleId, status: "started" });
  }

  onTestModuleEnd({ task }: { task: FileTask }): void {
    const key = `${task.projectName}\0${task.filepath}`;
    if (this.#reported.has(key)) return;
    this.#reported.add(key);
    reportTasks(task, task.filepath, task.projectName ? [`[${task.projectName}]`] : []);
    log?.({ event: "file", file: task.filepath, status: "done" });
  }

  onTestRunEnd(modules: readonly { task: FileTask }[], errors: readonly { message?: string }[] = []): void {
    if (this.#ended) return;
    this.#ended = true;
    for (const module of modules) this.onTestModuleEnd(module);
    log?.({
      event: "end",
      problem: errors.length > 0 ? `an unhandled error: ${brief(errors[0]?.message)}` : undefined,
    });
  }

  /** All that Vitest calls before version 3. */
  onFinished(files: FileTask[] = [], errors: { message?: string }[] = []): void {
    this.onTestRunEnd(
      files.map((task) => ({ task })),
      errors,
    );
  }
}
