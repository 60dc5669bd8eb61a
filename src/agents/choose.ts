import { InputError } from "../base/errors.ts";
import { clients } from "../clients/index.ts";
import { suggest } from "../contract/explain.ts";
import type { Agent, AgentSpec } from "./agent.ts";
import { clientAgent } from "./client-agent.ts";
import { commandAgent } from "./command-agent.ts";
import { modelAgent } from "./model/model-agent.ts";

function unlimited(spec: AgentSpec, others: string[]): Agent {
  if ("command" in spec) return commandAgent(spec.command);
  if ("provider" in spec) return modelAgent(spec);
  const client = clients.find(({ name }) => name === spec.client);
  if (client) return clientAgent(client, spec);
  const names = [...clients.map(({ name }) => name), ...others];
  throw new InputError(
    `--agent ${spec.client}: there is no such agent. ${suggest(spec.client, names)} A model runs as model:PROVIDER/ID, and any other with --agent-cmd.`,
  );
}

/** `others` are further names that the caller takes. */
export function agentFor(spec: AgentSpec, others: string[] = []): Agent {
  const agent = unlimited(spec, others);
  const { allowHosts } = spec;
  return allowHosts ? { ...agent, allowHosts, work: (task) => agent.work({ ...task, allowHosts }) } : agent;
}
