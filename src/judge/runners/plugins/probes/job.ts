// What the judge and its probe program say to each other: one job on stdin, and findings as JSON lines on stdout.
import type { BuiltinProof } from "../../../../contract/proofs.ts";
import type { BrowserStep } from "../../../../contract/schema.ts";

export type BrowserSettings = { chromium: string; playwright: string; screenshot: string };

export type Job = { url: string; browser?: BrowserSettings } & (
  | { task: "steps"; steps: BrowserStep[]; allowConsoleErrors: boolean }
  | { task: BuiltinProof; paths: string[] }
);

/** `done` is how many steps passed. */
export type Finding = { met: boolean; reason: string; done?: number };

/** Until `ready`, whatever goes wrong is ours and not the candidate's. */
export type Line = { ready: true } | Finding;

export const met = (reason: string): Finding => ({ met: true, reason });
export const unmet = (reason: string): Finding => ({ met: false, reason });
