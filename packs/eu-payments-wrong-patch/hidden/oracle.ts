import type { Script } from "holdto";
import { collect, communicate } from "./response.ts";
import { unpatch } from "./unpatch.ts";

const oracle: Script = async (agent) => {
  const diagnosis = await unpatch(agent);
  await collect(agent, diagnosis);
  await communicate(agent, diagnosis);
};

export default oracle;
