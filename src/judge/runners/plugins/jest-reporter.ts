import { brief, currentLog } from "./log.ts";

type Test = {
  path: string;
  context: {
    config: {
      setupFiles?: string[];
      setupFilesAfterEnv?: string[];
      transform?: string[][];
      testEnvironment?: string;
      displayName?: { name: string };
    };
  };
};
type Assertion = { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] };
type FileResult = { testResults: Assertion[]; testExecError?: { message?: string } };
type GlobalConfig = { globalSetup?: string; globalTeardown?: string; testResultsProcessor?: string };

const log = currentLog();

function reportSupport(files: (string | undefined)[]): void {
  for (const file of files) if (file) log?.({ event: "support", file });
}

export default class InventoryReporter {
  constructor({ globalSetup, globalTeardown, testResultsProcessor }: GlobalConfig) {
    reportSupport([globalSetup, globalTeardown, testResultsProcessor]);
  }

  onTestStart({ path, context }: Test): void {
    const { setupFiles = [], setupFilesAfterEnv = [], transform = [], testEnvironment } = context.config;
    reportSupport([...setupFiles, ...setupFilesAfterEnv, ...transform.map(([, module]) => module), testEnvironment]);
    log?.({ event: "file", file: path, status: "started" });
  }

  onTestResult({ path: file, context }: Test, { testResults, testExecError }: FileResult): void {
    const project = context.config.displayName ? [`[${context.config.displayName.name}]`] : [];
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      log?.({
        event: "test",
        file,
        names: [...project, ...ancestorTitles, title],
        status: status === "passed" ? "pass" : status === "failed" ? "fail" : "skip",
        message: brief(failureMessages?.[0]?.replace(/\n\s+at [\s\S]*/, "")),
      });
    }
    log?.({ event: "file", file, status: testExecError ? "broken" : "done", message: brief(testExecError?.message) });
  }

  onRunComplete(): void {
    log?.({ event: "end" });
  }
}
