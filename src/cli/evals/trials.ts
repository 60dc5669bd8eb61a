// `trial open`, `call` and `close`, and what goes with them.
import { once } from "node:events";
import { beginTrial, resumeTrial } from "../../api/trials.ts";
import { InputError } from "../../base/errors.ts";
import { excerpt, indent, oneLine, plain } from "../../base/text.ts";
import type { Trial } from "../../evals/jobs/records.ts";
import { serveConsole } from "../../evals/trials/console.ts";
import type { Rollout, TrialStep } from "../../evals/trials/rollout.ts";
import { type OpenTrial, readTrial } from "../../evals/trials/stepping.ts";
import { openHome } from "../../store/home.ts";
import type { Reply } from "../../tools/toolset.ts";
import { getJson } from "../../trees/objects.ts";
import { OPEN } from "../../worlds/screens.ts";
import type { Role } from "../../worlds/world.ts";
import type { Terminal } from "../cli.ts";
import { toolInput } from "../tool-input.ts";

function openReply(trial: OpenTrial): Reply {
  const { id, pack, seed, instruction, tools, session, sessions } = trial;
  const end =
    session < sessions ? `\`holdto trial next ${id}\` ends this session` : `\`holdto trial close ${id}\` grades it`;
  const lines = [
    `${id}: ${pack}, seed ${seed}${sessions > 1 ? `, session ${session} of ${sessions}` : ""}`,
    ...["", instruction, "Tools:"],
    ...tools.map(({ name, description, parameters }) =>
      indent(`${name}: ${description}\n  ${JSON.stringify(parameters)}`),
    ),
    ...["", `\`holdto trial call ${id} TOOL JSON\` calls one, and ${end}.`],
  ];
  return { text: plain(lines.join("\n")), data: trial, exitCode: 0 };
}

export async function openTrial(
  terminal: Terminal,
  reference: string,
  options: { seed: number; sandbox?: string },
): Promise<Reply> {
  await using home = await openHome();
  return openReply(await (await beginTrial(terminal, home, reference, options)).view());
}

export async function showTools(terminal: Terminal, id: string | undefined, { role }: { role?: Role }): Promise<Reply> {
  await using home = await openHome();
  return openReply(await (await resumeTrial(terminal, home, id)).view(role));
}

export async function nextSession(terminal: Terminal, id: string): Promise<Reply> {
  await using home = await openHome();
  return openReply(await (await resumeTrial(terminal, home, id)).next());
}

export async function callTrial(
  terminal: Terminal,
  id: string,
  tool: string,
  json: string | undefined,
  { role }: { role?: Role },
): Promise<Reply> {
  const input = await toolInput(json);
  await using home = await openHome();
  return await (await resumeTrial(terminal, home, id)).call(tool, input, role);
}

export async function serveTrial(terminal: Terminal, id: string, { port }: { port?: number }): Promise<Reply> {
  await using home = await openHome();
  const stepper = await resumeTrial(terminal, home, id);
  if (!(await stepper.view()).tools.some(({ name }) => name === OPEN))
    throw new InputError(`${stepper.slot.pack} has no screens. Use \`holdto trial call\`.`);
  await using server = await serveConsole(stepper, port);
  process.stdout.write(`${process.argv.includes("--json") ? JSON.stringify({ url: server.url }) : server.url}\n`);
  if (!terminal.signal.aborted) await once(terminal.signal, "abort");
  return { text: "", data: {}, exitCode: 0, isPrinted: true };
}

function describeGrade({ id, pack, seed, outcome, reward, reason, details, review, notes = [] }: Trial): string {
  const stages = details.map(
    ({ name, score, reason, output }) =>
      `${name}: ${Number(score.toFixed(2))}, ${reason}${output ? `\n${indent(output, "  | ")}` : ""}`,
  );
  const head = `${id} (${pack}, seed ${seed}): ${outcome}${reward === null ? "" : `, reward ${reward}`}${reason ? `: ${reason}` : ""}`;
  return [head, indent([...stages, ...(review ? [`review: ${review.decision}`] : []), ...notes].join("\n"))].join("\n");
}

export async function closeTrial(terminal: Terminal, id: string): Promise<Reply> {
  await using home = await openHome();
  const trial = await (await resumeTrial(terminal, home, id)).close();
  return { text: plain(describeGrade(trial)), data: trial, exitCode: trial.outcome === "error" ? 5 : 0 };
}

function describeStep(step: TrialStep): string {
  const said =
    step.type === "tool_call"
      ? `${step.tool} ${oneLine(JSON.stringify(step.input) ?? "", 400)}`
      : excerpt("text" in step ? step.text : step.output, 800);
  return `${step.role}, ${step.type.replace("_", " ")}:\n${indent(said.trimEnd(), "  | ")}`;
}

export async function showTrial(_terminal: Terminal, id: string): Promise<Reply> {
  await using home = await openHome();
  const { result } = await readTrial(home.store, id);
  if (!result) throw new InputError(`${id} has no result yet.`);
  const { steps } = await getJson<Rollout>(home.store.objects, result.rollout);
  return {
    text: plain([...steps.map(describeStep), describeGrade(result)].join("\n")),
    data: { ...result, steps },
    exitCode: 0,
  };
}
