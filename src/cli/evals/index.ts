// The commands that measure agents. They are a bundle of their own, so that `score` does not pay for loading them.
export { evaluate } from "./eval.ts";
export { exportJobs } from "./export.ts";
export { compareJobs, endJob, jobs, regradeJob } from "./jobs.ts";
export { createPack, listPacks, packFromRun, validatePacks } from "./packs.ts";
export { callTrial, closeTrial, nextSession, openTrial, serveTrial, showTools, showTrial } from "./trials.ts";
export { worker } from "./worker.ts";
