import type { Agent } from "../../../agents/agent.ts";
import { InputError, messageOf, PackFault } from "../../../base/errors.ts";
import { spareFolder } from "../../../base/folders.ts";
import { DEEP_ARGUMENTS, isTooDeep } from "../../../base/nesting.ts";
import { redactAll } from "../../../base/secrets.ts";
import { excerpt, oneLine } from "../../../base/text.ts";
import type { Pack } from "../../../packs/pack.ts";
import { openSandbox } from "../../../sandbox/choose.ts";
import { type Reply, replyFrom, type Tool } from "../../../tools/toolset.ts";
import { asWorld, modulesOf } from "../../../worlds/modules.ts";
import { mayUse, Simulation } from "../../../worlds/simulation.ts";
import type { Call, Happening, Script, World } from "../../../worlds/world.ts";
import type { Harness } from "../harness.ts";
import type { Environment, StoredWork, Task } from "../task.ts";

const MAX_CHANGES = 60_000;

export const textOf = (output: unknown): string => (typeof output === "string" ? output : JSON.stringify(output));

function replyOf({ ok, output }: Happening): Reply {
  return { text: textOf(output), data: ok ? output : { error: output }, exitCode: ok ? 0 : 2 };
}

function environmentOf(harness: Harness, world: World, simulation: Simulation): Environment {
  const sandbox = openSandbox(harness.sandbox, harness.scratch);
  const secrets = harness.redactor.known();
  return {
    work: () => ({
      calls: simulation.history.map(({ tool, input, role, session }) => ({ tool, input, role, session })),
    }),
    async openSession(role, session) {
      // It is made only for an agent that is a program, which must start somewhere even in a world.
      const folder = spareFolder(harness.scratch);
      let fault: unknown;
      const toolset = Object.entries(world.tools).map(
        ([name, tool]): Tool => ({
          ...{ name, description: tool.description, input: tool.input, unlisted: !mayUse(role, tool) },
          async call(input = {}) {
            if (isTooDeep(input)) throw new InputError(DEEP_ARGUMENTS);
            try {
              return replyOf(simulation.call({ tool: name, input: redactAll(input, secrets), role, session }));
            } catch (error) {
              // A client hears of it through the socket and goes on, so it is raised again once the session ends.
              fault ??= error;
              throw error;
            }
          },
        }),
      );
      return {
        setup: {
          ...{ workspace: folder.path, shownAt: "/workspace", folder: "", offline: true, toolset, toolsOnly: true },
          ...{ sandbox, scratch: harness.scratch, secrets: harness.hidden, onDenied: harness.onDenied },
          toolchains: harness.toolchains(),
        },
        async keep() {
          if (fault) throw fault;
          return undefined;
        },
        [Symbol.asyncDispose]: async () => folder[Symbol.dispose](),
      };
    },
    async changes() {
      const acts = simulation.history.filter(({ ok, tool }) => ok && world.tools[tool]?.access !== "read");
      const lines = acts.map(
        ({ tool, input, output }) => `${tool} ${JSON.stringify(input)} -> ${oneLine(textOf(output), 300)}`,
      );
      return { text: excerpt(lines.join("\n"), MAX_CHANGES), violations: [] };
    },
  };
}

/** A script knows nothing of roles. It runs as the coder, and what is the reviewer's to do waits for the reviewer. */
function scriptedAgent(script: Script, path: string): Agent["work"] {
  const waiting = new WeakMap<object, [tool: string, input: object][]>();
  return async ({ toolset, role, session = 0, trial = {}, onStep }) => {
    let made = 0;
    const later = waiting.get(trial) ?? [];
    waiting.set(trial, later);
    async function call<Output>(tool: string, input: object = {}): Promise<Output> {
      if (role === "coder" && toolset.find(({ name }) => name === tool)?.unlisted)
        return later.push([tool, input]) as Output;
      const id = `call_${session}_${role}_${++made}`;
      onStep({ type: "tool_call", id, tool, input });
      const { text, data, exitCode } = await replyFrom(toolset, tool, input);
      onStep({ type: "tool_result", id, output: text, failed: exitCode !== 0 });
      if (exitCode !== 0) throw new Error(`${tool} was refused: ${text}`);
      return structuredClone(data) as Output;
    }
    try {
      if (role === "reviewer") for (const [tool, input] of later.splice(0)) await call(tool, input);
      else if (role === "agent" || role === "coder") await script({ session, call });
    } catch (error) {
      throw error instanceof PackFault ? error : new PackFault(`hidden/${path} broke: ${messageOf(error)}`);
    }
    return { outcome: "finished" };
  };
}

export async function worldTask(harness: Harness, pack: Pack): Promise<Omit<Task, "play"> & StoredWork> {
  const modules = await modulesOf(pack.workspace, harness.trees, pack.key);
  const where = `${pack.key}/${pack.world}`;
  const world = asWorld(modules(pack.world as string), where);
  const names = pack.stages.map(({ name }) => name);
  const missing = names.find((name) => !Object.hasOwn(world.stages, name));
  if (missing)
    throw new InputError(
      `${where}: pack.yaml has the stage ${missing}, and the world has none of that name. Add it to stages.`,
    );
  const callsOf = (work: object | undefined): Call[] => (work && "calls" in work ? (work.calls as Call[]) : []);
  return {
    pack,
    open: (seed, work) => environmentOf(harness, world, new Simulation(world, seed, callsOf(work))),
    async grade(work, seed) {
      const scores = new Simulation(world, seed, callsOf(work)).scores(names);
      return names.map((name, at) => ({ name, score: scores[at] ?? 0, reason: scores[at] === 1 ? "met" : "not met" }));
    },
    scripted(path) {
      const script = modules(`hidden/${path}`);
      if (typeof script !== "function")
        throw new InputError(`${pack.key}/hidden/${path}: its default export must be a function.`);
      return scriptedAgent(script as Script, path);
    },
  };
}
