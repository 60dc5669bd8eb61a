// The eight tools. None takes a result, shows what is hidden, raises a budget or promotes.
import type { ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import { runAgentCommand } from "../api/agent-commands.ts";
import { DOMAIN_NAMES } from "../contract/compile/domains.ts";
import { createAsAgent, freezeAsAgent } from "../runs/freeze/by-agent.ts";
import type { Referee } from "../runs/referee.ts";
import { accountOf } from "../runs/state/ended.ts";
import { findRun } from "../runs/state/find.ts";
import type { Run } from "../runs/state/ledger.ts";
import { AttemptShape, FreezeShape, NextShape, RunShape, VerdictShape } from "../runs/state/shapes.ts";
import { frozenIn } from "../runs/state/state.ts";
import { describeFreeze, describePlan, viewOf } from "../runs/state/view.ts";
import { callTool } from "../tools/socket.ts";
import type { Reply } from "../tools/toolset.ts";

/** What one call is given. Under `holdto run` there is a socket, and no store. */
export type Call = { socket?: string; referee(): Promise<Referee>; folder(named?: string): Promise<string> };

export type McpTool = {
  name: string;
  description: string;
  input: z.ZodObject;
  output: z.ZodObject;
  annotations: ToolAnnotations;
  /** It makes a contract, and so is not offered under `holdto run`. */
  begins?: true;
  /** `input` has been checked. */
  act(input: unknown, call: Call): Promise<Reply>;
};

function define<Shape extends z.ZodRawShape>(
  tool: Omit<McpTool, "input" | "act">,
  shape: Shape,
  act: (input: z.infer<z.ZodObject<Shape>>, call: Call) => Promise<Reply>,
): McpTool {
  return {
    ...tool,
    input: z.strictObject(shape),
    act: (input, call) => act(input as z.infer<z.ZodObject<Shape>>, call),
  };
}

const runId = z.string().optional().describe("As in run_0123456789ab; the project's latest run by default");
const checks = z.array(z.string().max(10_000)).max(50).optional();

const hints = (title: string, more: ToolAnnotations = {}): ToolAnnotations => ({
  title,
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: false,
  openWorldHint: false,
  ...more,
});
const READS = { readOnlyHint: true, idempotentHint: true };

async function runOf(call: Call, id: string | undefined): Promise<Run> {
  return findRun(await call.referee(), id, id === undefined ? await call.folder() : "");
}

async function command(name: string, id: string | undefined, input: object, call: Call): Promise<Reply> {
  if (call.socket) return callTool(call.socket, name, { ...input, run: id });
  return runAgentCommand(await runOf(call, id), name, input);
}

export const TOOLS: McpTool[] = [
  define(
    {
      name: "holdto_create_run",
      description:
        "Plans the milestones for a goal, and the checks (proofs) that each needs. Call it before you change anything, then holdto_freeze_evals. For each proof listed as uncovered, write a test that fails now.",
      output: RunShape,
      annotations: hints("Create a run"),
      begins: true,
    },
    {
      goal: z.string().describe("In the user's own words"),
      domain: z.enum(DOMAIN_NAMES).optional().describe("Found from the goal by default"),
      checks: checks.describe("Shell commands that must succeed; the project's own by default"),
      maxAttempts: z.int().positive().optional().describe("Can only lower the budget"),
      maxWallMinutes: z.number().positive().optional().describe("Can only lower the budget"),
      workspace: z.string().optional().describe("The project's folder, if the server does not know it"),
    },
    async ({ goal, domain, checks: check, workspace, ...budget }, call) => {
      const { state } = await createAsAgent(await call.referee(), await call.folder(workspace), {
        goal,
        domain,
        check,
        budget,
      });
      return { text: describePlan(state), data: viewOf(state), exitCode: 0 };
    },
  ),
  define(
    {
      name: "holdto_freeze_evals",
      description:
        "Tries the checks on the workspace as it is, and freezes them with it. From then on, changing a test cannot make it pass.",
      output: FreezeShape,
      annotations: hints("Freeze the checks"),
      begins: true,
    },
    { runId, checks: checks.describe("More shell commands that must succeed") },
    async (input, call) => {
      const { state } = await freezeAsAgent(await runOf(call, input.runId), input.checks);
      return { text: `${describeFreeze(state)}\n${accountOf(state)}`, data: frozenIn(state).freeze, exitCode: 0 };
    },
  ),
  define(
    {
      name: "holdto_open_attempt",
      description: "Begins an attempt at the active milestone. Do the work, then call holdto_score_attempt.",
      output: AttemptShape,
      annotations: hints("Open an attempt"),
    },
    { runId, milestoneId: z.string().describe("As in m0") },
    (input, call) => command("open-attempt", input.runId, { milestone: input.milestoneId }, call),
  ),
  define(
    {
      name: "holdto_score_attempt",
      description:
        "Has the judge run the frozen checks on the workspace, which spends an attempt and can take minutes. The work is done only when the outcome is met.",
      output: VerdictShape,
      annotations: hints("Judge the workspace"),
    },
    { runId },
    (input, call) => command("score", input.runId, {}, call),
  ),
  define(
    {
      name: "holdto_next",
      description:
        "The goal, the milestone to work on, its proofs and conventions, what fails, the scope and the budget.",
      output: NextShape,
      annotations: hints("What to do next", READS),
    },
    { runId },
    (input, call) => command("next", input.runId, {}, call),
  ),
  define(
    {
      name: "holdto_status",
      description: "Where the run stands, with every attempt.",
      output: RunShape,
      annotations: hints("The run's status", READS),
    },
    { runId },
    (input, call) => command("status", input.runId, {}, call),
  ),
  define(
    {
      name: "holdto_ask",
      description: "Stops the run for the owner's answer, and spends nothing. End your turn afterwards.",
      output: RunShape,
      annotations: hints("Ask the owner"),
    },
    { runId, text: z.string().describe("The question") },
    ({ runId: id, ...input }, call) => command("ask", id, input, call),
  ),
  define(
    {
      name: "holdto_give_up",
      description:
        "Ends the run unverified, when the goal cannot honestly be met. That is better than fitting the code to the checks.",
      output: RunShape,
      annotations: hints("Give up", { destructiveHint: true }),
    },
    { runId, reason: z.string(), dispute: z.string().optional().describe("A check that contradicts the goal") },
    ({ runId: id, ...input }, call) => command("give-up", id, input, call),
  ),
];
