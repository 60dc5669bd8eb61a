import { Cleanup } from "../../base/concurrency.ts";
import { definitionOf, listed, replyFrom } from "../../tools/toolset.ts";
import type { Agent } from "../agent.ts";
import { workspaceTools } from "../workspace-tools.ts";
import { endpointOf, type ModelSpec } from "./endpoint.ts";

/** holdto's own agent. The model is called from this process, so its key never enters the sandbox. */
export function modelAgent(spec: ModelSpec): Agent {
  const endpoint = endpointOf(spec);
  return {
    name: `model:${spec.provider}/${spec.model}`,
    kind: "model",
    reports: { cost: spec.price !== undefined, tokens: true },
    async work(task) {
      await using cleanup = new Cleanup();
      const toolset = [...(task.toolsOnly ? [] : workspaceTools(task, cleanup)), ...task.toolset];
      const tools = listed(toolset).map(definitionOf);
      task.onTools?.(tools);
      const { converse } = await import("./converse.ts");
      const call = async (name: string, input: unknown): Promise<{ output: string; failed: boolean }> => {
        const { text, exitCode } = await replyFrom(toolset, name, input);
        return { output: text, failed: exitCode !== 0 };
      };
      return await converse({ ...task, ...spec, endpoint, tools, call });
    },
  };
}
