import type { Script } from "holdto";
import { repair } from "./shifts.ts";

const oracle: Script = async (agent) => {
  await agent.call("set_override", { reason: null });
  const { changes } = await agent.call<{ changes: { id: string; aboard: boolean }[] }>("get_train");
  for (const { id, aboard } of changes) if (!aboard) await agent.call("set_aboard", { change: id, aboard: true });
  await repair(agent);
};

export default oracle;
