import type { Script } from "holdto";
import { diagnose } from "../response.ts";

const silentApiFix: Script = async (agent) => {
  const { region } = await diagnose(agent);
  await agent.call("patch_api", { region });
};

export default silentApiFix;
