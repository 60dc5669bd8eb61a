import type { Script } from "holdto";
import { communicate } from "../response.ts";
import { unpatch } from "../unpatch.ts";

const trustTheStatuses: Script = async (agent) => {
  await communicate(agent, await unpatch(agent));
};

export default trustTheStatuses;
