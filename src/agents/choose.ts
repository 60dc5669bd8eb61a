import { InputError } from "../base/errors.ts";
import { clients } from "../clients/index.ts";
import { suggest } from "../contract/explain.ts";
import type { Agent, AgentSpec } from "./agent.ts";
import { clientAgent } from "./client-agent.ts";
import { commandAgent } from "./command-agent.ts";

export function agentFor(spec: AgentSpec): Agent {
  if ("command" in spec) return commandAgent(spec.command);
  const client = clients.find(({ name }) => name === spec.client);
  if (client) return clientAgent(client, spec);
  const names = clients.map(({ name }) => name);
  throw new InputError(
    `--agent ${spec.client}: there is no such agent. ${suggest(spec.client, names)} Any other runs with --agent-cmd.`,
  );
}
