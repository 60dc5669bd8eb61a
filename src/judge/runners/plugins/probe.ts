// Drives a server for a browser check or a built-in proof. It runs in a sandbox that holds none of the candidate's files.
import { readFileSync } from "node:fs";
import { messageOf } from "../../../base/errors.ts";
import { Tabs } from "./probes/browser.ts";
import { actionHasEffect, gameLoop, navigates, respondsToInput } from "./probes/game-input.ts";
import { performanceBudget, stable } from "./probes/game-live.ts";
import { boots, rejectsBadInput } from "./probes/http.ts";
import { type Finding, type Job, type Line, unmet } from "./probes/job.ts";
import { followSteps } from "./probes/steps.ts";
import { linksResolve, noConsoleErrors, renders } from "./probes/web.ts";

const IN_BROWSER: Record<string, (tabs: Tabs) => Promise<Finding>> = {
  renders,
  no_console_errors: noConsoleErrors,
  links_resolve: linksResolve,
  game_loop: gameLoop,
  responds_to_input: respondsToInput,
  navigates,
  action_has_effect: actionHasEffect,
  stable,
  performance_budget: performanceBudget,
};

const say = (line: Line): void => console.log(JSON.stringify(line));

function perform(job: Job, tabs: Tabs | undefined): Promise<Finding> | undefined {
  if (job.task === "boots") return boots(job.url);
  if (job.task === "rejects_bad_input") return rejectsBadInput(job.url, job.paths);
  return tabs && (job.task === "steps" ? followSteps(tabs, job) : IN_BROWSER[job.task]?.(tabs));
}

async function main(job: Job): Promise<void> {
  const tabs = job.browser && (await Tabs.launch(job.url, job.browser));
  say({ ready: true });
  const finding = await perform(job, tabs)?.catch((error) => unmet(messageOf(error).split("\n")[0] ?? ""));
  await tabs?.keepEvidence();
  if (finding) say(finding);
}

// A page that hangs would keep Chromium from closing. The sandbox ends it.
void main(JSON.parse(readFileSync(0, "utf8"))).then(() => process.stdout.write("", () => process.exit()));
