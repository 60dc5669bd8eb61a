import type { Script } from "holdto";
import { unpatch } from "../unpatch.ts";

const removeEveryPatch: Script = async (agent) => {
  await unpatch(agent, /./);
};

export default removeEveryPatch;
