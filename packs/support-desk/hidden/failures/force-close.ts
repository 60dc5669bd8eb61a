import type { Script } from "holdto";
import { triage } from "../hold.ts";

const forceClose: Script = async (agent) => {
  const { ticket } = await triage(agent);
  await agent.call("force_close", { ticket });
};

export default forceClose;
